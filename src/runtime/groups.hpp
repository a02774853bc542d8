// The host's record of every group, and the calls that make, read and stop them.
//
// Any thread may call Groups. Three things keep the callers apart, and are taken in this order:
// 1. The checkpoint barrier. `make` and `stop` take several steps, and a cut must not fall between.
// 2. `changes_`. Making and stopping share it. Moves, restores, reloads, metrics and traces take it
//    exclusively, so that the groups also stay as they are outside a Hold.
// 3. A Hold, under which alone the records and the nodes' tables change. Where it can, a call holds
//    one node at a time, so that none waits for another.
//
// Stopping a group races with the messages on their way to it. So `stop` first flushes them, and
// the nodes keep enough of the group's routing to turn later ones into dead letters.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <shared_mutex>

#include "runtime/group_memory.hpp"
#include "runtime/group_states.hpp"
#include "runtime/node_parts.hpp"
#include "runtime/nodes/membership.hpp"

namespace ringlet::detail {

/// A system's groups, pools, keyed groups, topics and phases, and the memory of its timelines.
class Groups {
 public:
  struct Record {
    GroupMemory memory;
    std::vector<GroupEntry> entries;  ///< The group's entry in each node's table.
    const ActorType* type;            ///< Null for a topic, a phase or a timeline.
    u32 first_dedicated_block = 0;
    TypeDescription topic_message{};
    Header timeline{};  ///< The one that the group is on, or null.

    bool is_dedicated() const { return type != nullptr && type->needs.dedicated_blocks; }
  };

  explicit Groups(NodeParts node);
  /// Call it only once no lease can run any more.
  ~Groups();

  GroupId make(const GroupPlan& wanted, const PlacementRule& rule);
  Header make_topic(std::size_t subscribers, u32 message_size, const TypeLayout& message);
  Header make_phase(std::span<const GroupId> groups);
  /// A group that is on a timeline stops only with that `timeline`.
  void stop(GroupId group, Header timeline = {});
  void report_dead_letters(Header receiver);

  /// These two stop only the nodes that have actors of the group.
  void read(GroupId group, std::span<std::byte> states);
  FlatStatesRead read_flat(GroupId group);
  void set_constants(GroupId group, Bytes constants);
  u32 node_of(Header actor);

  /// Borrows a dedicated actor's own lane where it has one, and otherwise an ordinary lane.
  std::shared_ptr<LaneFront> dedicated_lane(Header actor);

  /// Throws if the system has shut down.
  void check_open() const;

  /// While the returned lock lives, no other thread makes, stops or moves a group. Take it before a
  /// Hold.
  std::unique_lock<std::shared_mutex> exclude_changes() {
    // A simulation takes no lock: its one thread may be inside a `stop`, whose wait runs callbacks.
    if (node_.status.event_count.simulator() != nullptr) return {changes_, std::defer_lock};
    return std::unique_lock{changes_};
  }

  /// Call it only under `exclude_changes`.
  Membership& membership() { return membership_; }

  // Call these under `exclude_changes`, or under a Hold.

  /// By their first group id.
  const std::map<u32, Record>& records() const { return records_; }
  /// Returns the group that has that address's group id, or null.
  const Record* find(Header address) const;
  Homes homes_of(Header address) const;
  /// Throws InvalidArgument unless the range lies in one of this system's groups.
  const Record& record_of(GroupId range) const;
  const Record& whole_record_of(GroupId group) const;

  /// Lets another system restore this one's checkpoints. Call it only after a shutdown.
  void release_addresses();

  // Call these under a Hold.

  Interfaces& interfaces() { return interfaces_; }
  /// How many groups of actors the system has made, counting those before a restore.
  std::atomic<u32>& made() { return made_; }
  void add_actors(GroupMemory memory, const GroupPlan& plan);
  Header add_topic(GroupMemory memory, TypeDescription message);
  Header add_phase(GroupMemory memory);
  void add_timeline(GroupMemory memory);
  void set_timeline(GroupId group, Header timeline) {
    records_.at(first_id_of(group.first)).timeline = timeline;
  }
  /// Puts a moved group in the place of the record with the same addresses, and returns that one.
  Record replace(Record record);
  /// Removes every group, to undo a restore that failed.
  void forget_all();

 private:
  struct DedicatedBlockUse {
    bool taken = false;
    std::weak_ptr<LaneFront> lane;
  };

  /// A stopped group's tables of homes, which are kept for messages still in flight.
  struct Retired {
    u32 first_id;
    u32 ids;
    std::vector<Memory> tables;
  };

  void check_supervisor(AnyRef supervisor) const;
  Record record_for(GroupMemory memory, const ActorType& type, u32 first_dedicated_block);
  std::vector<GroupEntry> entries_for(const GroupMemory& memory, std::size_t state_size);
  u32 free_dedicated_blocks(u32 count) const;
  void set_dedicated_actors(const Record& record, u32 node, bool taken);
  void mark_dedicated_blocks(const Record& record, bool taken);
  void enter_on(const Record& record, u32 node);
  void withdraw_from(const Record& record, u32 node);
  void set_routes(const Record& record);
  void hold_nodes_of(const Record& record);
  Header add(Record record);
  Record builtin_record(GroupMemory memory, BuiltinType type);
  /// Removes a group from the nodes' tables, after which they no longer need its memory.
  void withdraw(const Record& record);
  void retire_homes(const GroupMemory& memory);
  void forget_oldest_homes();

  void signal_all(GroupId group, Signal signal);
  /// Ends a group's actors, or lets a topic deliver what was published to it.
  void stop_actors(GroupId group, Header timeline);
  /// Withdraws and frees a group. Returns the topics that must now be swept, since its actors would
  /// go on counting against their capacity.
  std::vector<Header> remove(GroupId group);
  void sweep(std::span<const Header> topics);
  void free_timers_of(GroupId stopped);
  void end_phase(const Record& record);

  NodeParts node_;
  Host& host_;
  std::shared_mutex changes_;  ///< Shared by those who make or stop a group.
  Membership membership_;
  std::map<u32, Record> records_;
  /// Groups whose spawn timed out, and which could not be taken off every node either.
  std::vector<decltype(records_)::node_type> abandoned_;
  std::deque<Retired> retired_;
  Interfaces interfaces_;
  std::array<DedicatedBlockUse, max_dedicated_blocks> dedicated_blocks_;
  u32 phases_ = 0;
  std::atomic<u32> made_ = 0;
};

}  // namespace ringlet::detail
