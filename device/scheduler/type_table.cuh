// The table through which the scheduler reaches the code of the actor types. GPU only.
//
// The scheduler and each type are compiled apart, and are then linked with this table, which has
// the types in the order of their numbers. kernel_source.cpp writes the sources that use these
// macros. The types of an entry's parameters must be declared first.
#pragma once

// By the usual calling convention, a type's entry would save and restore 35 registers for every
// message. This one makes it keep only a few. The compiler allows it only in a unit that does not
// also hold the table. The entry for events keeps none, since it needs them all and its caller does
// not.
#if defined(RINGLET_DETAIL_APART) && __CUDACC_VER_MAJOR__ >= 13 && __CUDA_ARCH__ >= 800
#define RINGLET_DETAIL_ENTRY_ABI _Pragma("nv_abi preserve_n_data(16) preserve_n_control(10)")
#define RINGLET_DETAIL_EVENTS_ABI _Pragma("nv_abi preserve_n_data(1) preserve_n_control(10)")
#else
#define RINGLET_DETAIL_ENTRY_ABI
#define RINGLET_DETAIL_EVENTS_ABI
#endif

#define RINGLET_DETAIL_ENTRY(name) RINGLET_DETAIL_ENTRY_ABI RINGLET_DETAIL_SIGNATURE(name)
#define RINGLET_DETAIL_EVENTS_ENTRY(name) RINGLET_DETAIL_EVENTS_ABI RINGLET_DETAIL_SIGNATURE(name)
#define RINGLET_DETAIL_SIGNATURE(name)                                       \
  extern "C" ::ringlet::detail::Handled name(                                \
      ::ringlet::detail::BlockPointer<::ringlet::detail::Batch> batch,       \
      ::ringlet::detail::Cursor at, ::ringlet::detail::Header header,        \
      ::ringlet::detail::Placement to, ::ringlet::detail::GroupExtent group, \
      ::ringlet::detail::BlockPointer<unsigned> tally)

/// Expands `each(number, ...)` for each of a type's tell entries; see delivery.hpp.
#define RINGLET_DETAIL_FOR_TELL_ENTRIES(each, ...)                                    \
  each(0, __VA_ARGS__) each(1, __VA_ARGS__) each(2, __VA_ARGS__) each(3, __VA_ARGS__) \
      each(4, __VA_ARGS__)

#define RINGLET_DETAIL_DECLARE_TELLS(entry, symbol) RINGLET_DETAIL_ENTRY(symbol##_tells_##entry);
#define RINGLET_DETAIL_LIST_TELLS(entry, symbol) symbol##_tells_##entry,

#define RINGLET_DETAIL_DECLARE_TYPE(symbol)                             \
  RINGLET_DETAIL_FOR_TELL_ENTRIES(RINGLET_DETAIL_DECLARE_TELLS, symbol) \
  RINGLET_DETAIL_ENTRY(symbol##_thread);                                \
  RINGLET_DETAIL_ENTRY(symbol##_team);                                  \
  RINGLET_DETAIL_EVENTS_ENTRY(symbol##_events);                         \
  extern "C" __device__ bool symbol##_has_team;

/// The type's row of the table.
#define RINGLET_DETAIL_TYPE_CODE(symbol)                                                  \
  {                                                                                       \
    {RINGLET_DETAIL_FOR_TELL_ENTRIES(RINGLET_DETAIL_LIST_TELLS, symbol) symbol##_thread}, \
        symbol##_team, symbol##_events, &symbol##_has_team                                \
  }

namespace ringlet::detail {

struct TypeCode {
  TypeEntry thread[6];  ///< By the entry's number: those for tells, and then the general one.
  TypeEntry team;
  TypeEntry events;
  const bool* has_team;  ///< Whether any handler takes a team.
};

}  // namespace ringlet::detail

/// Indexed by type number.
extern "C" __constant__ ringlet::detail::TypeCode ringlet_types[];
