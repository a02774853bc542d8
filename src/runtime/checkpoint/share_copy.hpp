// Reading one node's share of a group as a StoredShare, which does not depend on the node's shards.
// Checkpoints and moves both use it. group_rebuild.hpp goes the other way.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// Where a share's arrays are in its node's memory.
struct ShareLocation {
  u32 node;
  u32 slots;
  std::size_t state_size;
  std::size_t key_size;
  const std::byte* states;
  const GroupDetails* node_details;
  GroupDetails details;
  Heap heap;
  u32 event_bytes;

  static ShareLocation of(const Groups::Record& record, const NodeMemory& node);
};

/// Describes a group but for its type and its shares.
StoredGroup outline_group(NodeSet& node_set, const Groups::Record& record);

/// The snapshots of some nodes' heaps. Each is taken when a share first needs it.
class HeapSnapshots {
 public:
  HeapSource of(NodeBackend& backend, const ShareLocation& location, const ContainerLayout& layout);

 private:
  std::map<const NodeBackend*, HeapSource> taken_;
};

/// A share's raw arrays. Make it between leases, which is quick. It can be read while later leases
/// run.
class ShareCopy {
 public:
  /// A share may stay `in_place` if none of its actors runs until the copy is destroyed.
  enum class Keeping { snapshot, in_place };

  /// `heap` is kept in the same way. It is needed only for containers and events.
  ShareCopy(NodeBackend& backend, GroupKind kind, const ShareLocation& location, Keeping keeping,
            ContainerLayout layout, HeapSource heap);

  u32 node() const { return location_.node; }

  /// `monitors` has the node's records, and times are stored relative to `cut`. The result's
  /// monitors include those of topics on their subscribers, and it may have `slots` unless its
  /// actors have containers or events.
  StoredShare read(const GroupOutline& group, std::span<const Monitor> monitors, u64 cut);
  /// Does the same in the form that a file holds, which has neither.
  StoredShare read_for_file(const GroupOutline& group, std::span<const Monitor> monitors, u64 cut);

  /// The roots of the actors' trees of monitors, as of `read`.
  std::span<const Link> monitor_roots() const { return monitor_roots_; }

 private:
  void add_actors(const GroupOutline& group, std::span<const Monitor> monitors, u64 cut,
                  StoredShare& share);
  bool uses_heap() const { return layout_.has_containers() || location_.event_bytes != 0; }
  /// Leaves only the actors' own elements in the share's blobs, and flattens its states.
  void compact(StoredShare& share) const;
  void add_actor(StoredShare& share, Header address, const Life& life, FromCut last_message,
                 std::span<const Monitor> monitors);
  void read_vacancies(const GroupOutline& pool, std::span<const Life> lives,
                      StoredShare& share) const;
  void read_spent(const GroupOutline& keyed, StoredShare& share) const;

  ShareLocation location_;
  ContainerLayout layout_;
  HeapSource heap_;
  Blob states_;
  Blob restart_states_;
  Blob lives_;
  Blob keys_;
  Blob event_queues_;
  Blob buckets_;     ///< Empty unless some bucket has a spent address.
  Blob free_cells_;  ///< Of a pool's free list.
  std::vector<Link> monitor_roots_;
};

}  // namespace ringlet::detail
