// A group of actors out of its nodes, into a form that knows of none, and back.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/tables.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// It is quick to make between leases, and can be read while they run.
class GroupCopy {
 public:
  GroupCopy(NodeSet& node_set, const Groups::Record& record);

  /// `monitors(node)` gives that node's records. `cut` is the time from which the others count.
  /// The monitors include the subscriptions, which an image leaves out.
  StoredGroup read(const std::function<std::span<const Monitor>(u32)>& monitors, u64 cut) const;
  /// For a group that is leaving its nodes.
  void release_monitors(MonitorDraft& monitors) const;

 private:
  struct Part {
    Blob states{};
    Blob restart_states{};
    Blob lives{};
    Blob free_cells{};  ///< Of a pool.
    Blob buckets{};     ///< Only if any has spent an address.
    Blob keys{};
  };

  /// From each node's slots to an array with `size` bytes for each position.
  Blob collect(Blob Part::*array, std::size_t size) const;
  using MonitorsOn = std::function<std::span<const Monitor>(u32)>;
  void read_spawned(StoredGroup& group, const MonitorsOn& monitors) const;
  void read_living(StoredGroup& group, const MonitorsOn& monitors, u64 cut) const;
  void read_vacancies(StoredGroup& pool) const;
  void read_spent(StoredGroup& keyed) const;

  StoredGroup start_{};
  std::size_t state_size_;
  std::size_t key_size_;
  std::shared_ptr<const Distribution> distribution_;
  std::vector<Part> parts_;
};

/// What to make for a stored group whose states are in that type's layout. It refers to both.
GroupPlan plan_for(const StoredGroup& group, const ActorType& type);
/// What a group's actors have in their nodes' own tables.
struct Belongings {
  MonitorDraft& monitors;
  const std::unordered_map<u64, Link>& timers;  ///< From `AllTimers::lists`.
  u64 cut;                                      ///< The time from which the group's count.
};

/// New memory with that group in it. The blobs must be the host's.
GroupMemory rebuild(NodeSet& node_set, const StoredGroup& group, const ActorType& type,
                    const Distribution& distribution, std::shared_ptr<AddressRange> addresses,
                    const Belongings& belongings);

}  // namespace ringlet::detail
