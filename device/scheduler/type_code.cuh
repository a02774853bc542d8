// How an actor type's entries are defined, and how the scheduler calls one. GPU only.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/device/scheduler/entry_layouts.cuh>
#include <ringlet/device/scheduler/type_table.cuh>

#define RINGLET_DETAIL_DEFINE_TELLS(entry, symbol, ...)                                     \
  RINGLET_DETAIL_ENTRY(symbol##_tells_##entry) {                                            \
    return ::ringlet::detail::enter_tells<__VA_ARGS__, entry>(batch, at, header, to, group, \
                                                              tally);                       \
  }

/// Defines the symbols of an actor type, which all start with `symbol`. It needs type_entry.hpp.
#define RINGLET_DETAIL_DEFINE_TYPE(symbol, ...)                                                \
  RINGLET_DETAIL_FOR_TELL_ENTRIES(RINGLET_DETAIL_DEFINE_TELLS, symbol, __VA_ARGS__)            \
  RINGLET_DETAIL_ENTRY(symbol##_thread) {                                                      \
    return ::ringlet::detail::enter_general<__VA_ARGS__>(batch, at, header, to, group, tally); \
  }                                                                                            \
  RINGLET_DETAIL_ENTRY(symbol##_team) {                                                        \
    return ::ringlet::detail::enter_team<__VA_ARGS__>(batch, at, header, to, group, tally);    \
  }                                                                                            \
  RINGLET_DETAIL_EVENTS_ENTRY(symbol##_events) {                                               \
    return ::ringlet::detail::enter_events<__VA_ARGS__>(batch, at, header, to, group, tally);  \
  }                                                                                            \
  extern "C" {                                                                                 \
  __device__ bool symbol##_has_team =                                                          \
      ::ringlet::detail::has_team_handler(::ringlet::detail::DeclarationOf<__VA_ARGS__>{});    \
  }

namespace ringlet::detail {

template <class... Parts, class... Others>
constexpr bool have_same_layouts(Handled (*)(Parts...), entry_layouts::Handled (*)(Others...)) {
  return sizeof(Handled) == sizeof(entry_layouts::Handled) &&
         alignof(Handled) == alignof(entry_layouts::Handled) &&
         ((sizeof(Parts) == sizeof(Others) && alignof(Parts) == alignof(Others)) && ...);
}
static_assert(sizeof(TypeCode::thread) == (general_entry + 1) * sizeof(TypeEntry));
static_assert(!on_gpu || have_same_layouts(TypeEntry{}, entry_layouts::TypeEntry{}));

RINGLET_DETAIL_INLINE Handled call_entry(TypeEntry entry, BlockPointer<Batch> batch, Cursor at,
                                         Header header, Placement to, GroupExtent group,
                                         BlockPointer<u32> tally) {
  Handled handled;
  RINGLET_DETAIL_ENTRY_ABI
  handled = entry(batch, at, header, to, group, tally);
  return handled;
}

/// Returns the number of events that the actor has handled.
RINGLET_DETAIL_INLINE u32 call_events_entry(TypeEntry entry, BlockPointer<Batch> batch,
                                            Header actor, Placement to, GroupExtent group,
                                            BlockPointer<u32> tally) {
  Handled handled;
  RINGLET_DETAIL_EVENTS_ABI
  handled = entry(batch, {}, actor, to, group, tally);
  return handled.count;
}

}  // namespace ringlet::detail
