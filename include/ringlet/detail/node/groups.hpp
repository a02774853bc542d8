// A node's tables of groups, by group id. They change only between leases.
#pragma once

#include <ringlet/detail/node/group_details.hpp>

namespace ringlet::detail {

struct GroupTables {
  const GroupEntry* entries;
  GroupDetails* const* details;
  const GroupDetails* const* expiring;  ///< The keyed groups whose actors expire.
  u32 expiring_count;

  RINGLET_DETAIL_INLINE const GroupEntry& operator[](u32 id) const { return entries[id]; }

  RINGLET_DETAIL_INLINE GroupEntry entry_of(Header actor) const {
    return read_table(entries[actor.group()]);
  }

  RINGLET_DETAIL_INLINE GroupDetails& details_of(Header actor) const {
    return *in_node_memory(in_node_memory(details)[actor.group()]);
  }

  /// Reads a detail that no lease changes. Such loads may be shared, and need not wait for stores.
  template <class T>
  RINGLET_DETAIL_INLINE T fixed_detail(Header actor, T GroupDetails::*detail) const {
    return read_table(read_table(details[actor.group()])->*detail);
  }

  RINGLET_DETAIL_INLINE EventQueue& event_queue(Header actor, u32 slot) const {
    return in_node_memory(fixed_detail(actor, &GroupDetails::event_queues))[slot];
  }

  RINGLET_DETAIL_INLINE bool is_lookup(Header to) const {
    return to.pooled() && entry_of(to).holds(to) && details_of(to).is_lookup(to);
  }

  /// Whether the group or phase that starts at the address `first` exists and has not been stopped.
  RINGLET_DETAIL_INLINE bool still_has(Header first) const {
    const GroupEntry& entry = entries[first.group()];
    return entry.count != 0 && entry.first == first.index() &&
           (!first.pooled() || details_of(first).first == first);
  }
};

}  // namespace ringlet::detail
