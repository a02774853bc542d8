#include "runtime/moves/live_move.hpp"

#include "runtime/hosts/flush.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

class LiveMove {
 public:
  LiveMove(NodeParts parts, MovedGroups& moved)
      : parts_(parts), node_set_(parts.node_set), leases_(parts.leases), moved_(moved) {}

  /// All nodes must be held.
  void hold_messages() {
    const u64 in_flight = leases_.totals().backlog / Queues::backlog_of_word;
    const u64 more = nominal_queue_bytes(parts_.status.options) / sizeof(Word) / 8;
    const auto most =
        static_cast<u32>(std::min<u64>(in_flight + more, max_queue_bytes / sizeof(Word) / 4));
    do_or_fail(leases_, [&] {
      set_homes(true);
      for (NodeMemory& memory : node_set_) memory.set_most_held(most);
    });
  }

  /// Returns false if the move cannot be finished in this way. Otherwise all nodes are held.
  bool prepare() {
    leases_.release_nodes();
    if (!flush_for_move(parts_.hosts.own())) return false;
    leases_.hold_all_nodes();
    moved_.look();
    leases_.release_nodes();
    moved_.copy();
    leases_.hold_all_nodes();
    if (!grow_queues()) return false;
    moved_.prepare();
    return true;
  }

  void commit() {
    do_or_fail(leases_, [&] {
      moved_.commit();
      release_messages();
    });
  }

  /// Sends the held messages to the old homes. Returns false if it has called `time_out`.
  bool undo(const std::function<void()>& time_out) {
    bool is_stuck = false;
    for (;;) {
      try {
        // The other nodes need not wait for a stuck one.
        if (is_stuck) leases_.for_each_node([](u32 /*node*/) {});
        leases_.hold_all_nodes();
        break;
      } catch (const Timeout&) {
        time_out();
        leases_.release_nodes();
        is_stuck = true;
      }
    }
    do_or_fail(leases_, [&] {
      // Without a flush, older messages may still be on other channels than the release takes.
      empty_links();
      set_homes(false);
      release_messages();
    });
    return !is_stuck;
  }

 private:
  void set_homes(bool is_held) {
    for (const Move& move : moved_.moves()) {
      const GroupMemory& memory = move.record->memory;
      for (u32 node = 0; node < node_set_.size(); ++node) {
        Homes homes = memory.parts[node].homes;
        homes.is_held = is_held;
        node_set_[node].set_homes(memory.addresses->first_id(), memory.addresses->ids(), homes);
      }
    }
  }

  /// Makes sure that each new home could take all the held messages. Returns false if one cannot.
  bool grow_queues() {
    const u64 held = leases_.totals().held_words;
    for (u32 node = 0; node < node_set_.size(); ++node) {
      if (std::ranges::none_of(
              moved_.moves(), [&](const Move& move) { return move.distribution.slots(node) != 0; }))
        continue;
      const NodeMemory& memory = node_set_[node];
      const Queues& queues = memory.node().queues;
      const auto used = static_cast<u32>(
          ahead(queues.full_credit, fetch_one(memory.backend(), &queues.arena.counters->credit)));
      const u64 wanted = (used + held) * 5 / 4;
      if (wanted > max_queue_bytes / sizeof(Word) ||
          queues.full_credit - memory.grow_queues(static_cast<u32>(wanted)) < wanted)
        return false;
    }
    return true;
  }

  void release_messages() {
    for (NodeMemory& memory : node_set_) memory.set_most_held(0);
    for (const auto& [id, record] : moved_.groups().records()) {
      if (record.entries.front().type != phase_type) continue;
      const u32 home = record.memory.builtin_home();
      auto* state = reinterpret_cast<PhaseState*>(record.memory.parts[home].states);
      store_one(node_set_[home].backend(), &state->living_groups, ~0U);
    }
    empty_links();
    parts_.hosts.each<&Host::collect_egress>();
  }

  /// Runs leases for transit until they have nothing left to do. Their reports know of no timers,
  /// so an ordinary lease must follow.
  void empty_links() {
    const Duration patience = parts_.status.options.pause_timeout;
    Deadline deadline = deadline_after(patience);
    for (u32 consumed = 0;;) {
      leases_.run_without_handlers(LeaseWork::transit, leases_.totals().held_words);
      const ReportTotals totals = leases_.totals();
      if (!totals.in_transit) return leases_.note_work();
      if (std::exchange(consumed, totals.consumed) != totals.consumed)
        deadline = deadline_after(patience);
      if (Clock::now() > deadline)
        throw OutOfMemory{"a node's queues have no room for its messages"};
    }
  }

  NodeParts parts_;
  NodeSet& node_set_;
  Leases& leases_;
  MovedGroups& moved_;
};

/// A held queue keeps only each sender's own order, and only for messages that name their receiver.
bool can_be_held(const Groups::Record& record) {
  // A tell from another node could overtake the spawn of its receiver.
  if (record.memory.kind == GroupKind::pool) return false;
  // An answer names a timer, so its sender cannot hold it, and a later tell could overtake it.
  if (std::ranges::any_of(record.type->messages, &MessageType::is_answer)) return false;
  // One held body would keep its whole ring from being reused.
  return !record.type->needs.bodies;
}

}  // namespace

bool can_move_live(NodeParts parts, std::span<const Move> moves) {
  if (parts.status.options.queue_bytes || parts.status.gate.any(Gate::paused)) return false;
  // Only handlers make room for more bodies from other ranks, and a lease for transit runs none.
  const bool has_bodies = parts.hosts.own().mailbox().send.bodies.to_node().capacity != 0;
  if (has_bodies && parts.node_set.ranks().size() > 1) return false;
  return std::ranges::all_of(moves, [](const Move& move) { return can_be_held(*move.record); });
}

bool move_live(NodeParts parts, MovedGroups& moved, const std::function<void()>& time_out) {
  LiveMove move{parts, moved};
  move.hold_messages();
  bool is_prepared = false;
  try {
    is_prepared = move.prepare();
  } catch (const Timeout&) {
    time_out();
    move.undo(time_out);
    throw;
  } catch (const std::exception&) {
    move.undo(time_out);
    throw;
  }
  if (is_prepared) {
    move.commit();
  } else if (!move.undo(time_out)) {
    throw Timeout{"the caller of the move has gone"};
  }
  return is_prepared;
}

}  // namespace ringlet::detail
