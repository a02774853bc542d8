// How the scheduler reaches the code of the actor types. GPU only.
//
// The scheduler and each type are compiled apart, and are then linked with a table of the types in
// the order of their numbers. kernel_source.cpp writes the sources that use these macros.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>

// By the usual calling convention, a type's entry would save and restore 35 registers for every
// message. This one makes it keep only a few. The compiler allows it only in a unit that does not
// also hold the table.
#if defined(RINGLET_DETAIL_APART) && __CUDACC_VER_MAJOR__ >= 13 && __CUDA_ARCH__ >= 800
#define RINGLET_DETAIL_ENTRY_ABI _Pragma("nv_abi preserve_n_data(16) preserve_n_control(10)")
#else
#define RINGLET_DETAIL_ENTRY_ABI
#endif

#define RINGLET_DETAIL_ENTRY(name)                                           \
  RINGLET_DETAIL_ENTRY_ABI extern "C" ::ringlet::detail::Handled name(       \
      ::ringlet::detail::BlockPointer<::ringlet::detail::Batch> batch,       \
      ::ringlet::detail::Cursor at, ::ringlet::detail::Header header,        \
      ::ringlet::detail::Placement to, ::ringlet::detail::GroupExtent group, \
      ::ringlet::detail::BlockPointer<::ringlet::detail::u32> tally)

/// Defines the symbols of an actor type, which all start with `symbol`. It needs type_entry.hpp.
#define RINGLET_DETAIL_DEFINE_TYPE(symbol, ...)                                             \
  RINGLET_DETAIL_ENTRY(symbol##_thread) {                                                   \
    return ::ringlet::detail::enter_type<__VA_ARGS__, ::ringlet::detail::SingleThread>(     \
        batch, at, header, to, group, tally);                                               \
  }                                                                                         \
  RINGLET_DETAIL_ENTRY(symbol##_team) {                                                     \
    return ::ringlet::detail::enter_team<__VA_ARGS__>(batch, at, header, to, group, tally); \
  }                                                                                         \
  extern "C" {                                                                              \
  __device__ bool symbol##_has_team =                                                       \
      ::ringlet::detail::has_team_handler(::ringlet::detail::DeclarationOf<__VA_ARGS__>{}); \
  }

#define RINGLET_DETAIL_DECLARE_TYPE(symbol) \
  RINGLET_DETAIL_ENTRY(symbol##_thread);    \
  RINGLET_DETAIL_ENTRY(symbol##_team);      \
  extern "C" __device__ bool symbol##_has_team;

/// The type's row of the table.
#define RINGLET_DETAIL_TYPE_CODE(symbol) \
  { symbol##_thread, symbol##_team, &symbol##_has_team }

namespace ringlet::detail {

struct alignas(32) TypeCode {
  TypeEntry thread;
  TypeEntry team;
  const bool* has_team;  ///< Whether any handler takes a team.
};

RINGLET_DETAIL_INLINE Handled call_entry(TypeEntry entry, BlockPointer<Batch> batch, Cursor at,
                                         Header header, Placement to, GroupExtent group,
                                         BlockPointer<u32> tally) {
  Handled handled;
  RINGLET_DETAIL_ENTRY_ABI
  handled = entry(batch, at, header, to, group, tally);
  return handled;
}

}  // namespace ringlet::detail

/// Indexed by type number.
extern "C" __constant__ ringlet::detail::TypeCode ringlet_types[];
