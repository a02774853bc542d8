// Translating a group of actors between its nodes' memory and a StoredGroup, which does not depend
// on nodes or shards. Checkpoints and moves both use it.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/tables.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// A raw copy of a group's arrays on every node. Make it between leases, which is quick. It can be
/// read while later leases run.
class GroupCopy {
 public:
  GroupCopy(NodeSet& node_set, const Groups::Record& record);

  /// `monitors(node)` gives that node's monitor records, and times are stored relative to `cut`.
  /// The result's monitors include those of topics on their subscribers, which an image leaves out.
  StoredGroup read(const std::function<std::span<const Monitor>(u32)>& monitors, u64 cut) const;
  /// Frees the monitor records of the group's actors, when the group leaves its nodes.
  void release_monitors(MonitorDraft& monitors) const;

 private:
  /// The arrays of one node.
  struct Part {
    Blob states{};
    Blob restart_states{};
    Blob lives{};
    Blob free_cells{};  ///< A pool's free list.
    Blob buckets{};     ///< Empty unless some bucket has a spent address.
    Blob keys{};
  };

  /// Merges one array of all nodes, indexed by slot, into an array with `size` bytes per position.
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

/// Returns the plan that recreates a stored group, whose states must be in the layout of `type`.
/// The plan refers to both arguments.
GroupPlan plan_for(const StoredGroup& group, const ActorType& type);
/// Where a group's actors keep their monitors and timers, which are in tables of the whole node.
struct ActorTables {
  MonitorDraft& monitors;
  const std::unordered_map<u64, Link>& timers;  ///< From `AllTimers::lists`.
  u64 cut;  ///< The time to which the stored group's times are relative.
};

/// Allocates a group's memory on the nodes, and fills it from `group`, whose blobs must be in host
/// memory. The nodes do not know of the group yet.
GroupMemory rebuild(NodeSet& node_set, const StoredGroup& group, const ActorType& type,
                    const Distribution& distribution, std::shared_ptr<AddressRange> addresses,
                    const ActorTables& actor_tables);

}  // namespace ringlet::detail
