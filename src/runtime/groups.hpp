#pragma once

#include <array>
#include <map>
#include <mutex>

#include "runtime/group_memory.hpp"
#include "runtime/keeper.hpp"

namespace ringlet::detail {

/// The parts of a running node, for those who keep things in it.
struct NodeParts {
  NodeBackend& backend;
  NodeMemory& memory;
  Mailbox& mailbox;
  Keeper& keeper;
};

/// A node's groups, pools, keyed groups, topics and phases. Any thread may call it: the keeper's
/// Hold is its lock.
class Groups {
 public:
  struct Record {
    GroupMemory memory;
    GroupEntry entry;
    const ActorType* type;  ///< Null for the engine's own.
    u32 first_seat = 0;

    bool is_seated() const { return type != nullptr && type->needs.seats; }
  };

  explicit Groups(NodeParts node) : node_(node) {}
  /// No lease may run any more.
  ~Groups();

  GroupId make(const GroupPlan& plan);
  Header make_topic(std::size_t subscribers, u32 message_size);
  Header make_phase(std::span<const GroupId> groups);
  void stop(GroupId group);
  void report_dead_letters(Header receiver);

  void read(GroupId group, std::span<std::byte> states);
  std::vector<std::byte> read_living(GroupId group);

  /// A dedicated actor's lane, or on the CPU an ordinary one.
  std::shared_ptr<LaneFront> seat_lane(Header actor);

  // Under a Hold.

  /// By the group id of their first address.
  const std::map<u32, Record>& records() const { return records_; }
  Interfaces& interfaces() { return interfaces_; }
  void add_actors(GroupMemory memory, const GroupPlan& plan);
  Header add_builtin(GroupMemory memory, BuiltinType type);
  /// Takes back a restore that failed.
  void forget_all();

 private:
  struct SeatUse {
    bool taken = false;
    std::weak_ptr<LaneFront> lane;
  };

  void check_open() const;
  void provide_for(const GroupPlan& plan);
  void check_supervisor(AnyRef supervisor);
  Spread spread_for(const GroupMemory& memory, std::size_t state_size);
  u32 free_seats(u32 count) const;
  void set_seats(const Record& record, bool taken);
  Header add(Record record);
  /// From the node, which no longer needs its memory then.
  void withdraw(Record& record);

  /// Throws InvalidArgument unless the range lies in one of this system's groups.
  Record& record_of(GroupId range);
  Record& whole_record_of(GroupId group);

  /// Waits until every queue has passed on what this thread has sent.
  void flush();
  void signal_all(GroupId group, Signal signal);
  /// Ends the actors, or lets a topic pass on what it has.
  void wind_down(GroupId group);
  void end_phase(const Record& record);

  NodeParts node_;
  std::map<u32, Record> records_;
  Interfaces interfaces_;
  std::array<SeatUse, max_seats> seats_;
  u32 next_shard_ = 0;
  u32 phases_ = 0;
};

}  // namespace ringlet::detail
