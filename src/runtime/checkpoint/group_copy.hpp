// A group of actors out of its nodes, into a form that knows of none, and back.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/tables.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// It is quick to make between leases, and can be read while they run.
class GroupCopy {
 public:
  GroupCopy(Fleet& fleet, const Groups::Record& record);

  /// `monitors(node)` gives that node's records. `cut` is the time from which the others count.
  StoredGroup read(const std::function<std::span<const Monitor>(u32)>& monitors, u64 cut) const;
  /// For a group that is leaving its nodes.
  void release_monitors(MonitorDraft& monitors) const;

 private:
  struct Part {
    Blob states{};
    Blob restart_states{};
    Blob lives{};
    Blob free_cells{};
    Blob buckets{};
    Blob keys{};
  };

  /// From each node's slots to an array with `size` bytes for each position.
  Blob collect(Blob Part::*array, std::size_t size) const;
  void merge_keyed(StoredGroup& group, std::vector<std::vector<StoredLife>>& lives) const;

  StoredGroup start_{};
  std::size_t state_size_;
  std::size_t key_size_;
  std::shared_ptr<const Distribution> distribution_;
  std::vector<Part> parts_;
};

/// What to make for a stored group whose states are in that type's layout. It refers to both.
GroupPlan plan_for(const StoredGroup& group, const ActorType& type);
u32 positions_of(const StoredGroup& group);

/// New memory with that group in it. The blobs must be the host's. `cut` is the time from which the
/// group's count.
GroupMemory rebuild(Fleet& fleet, const StoredGroup& group, const ActorType& type,
                    Distribution distribution, std::shared_ptr<AddressRange> addresses,
                    MonitorDraft& monitors, u64 cut);

}  // namespace ringlet::detail
