#include "runtime/migration.hpp"

#include <fmt/format.h>

#include <set>

#include "runtime/checkpoint/group_copy.hpp"
#include "runtime/checkpoint/messages.hpp"
#include "runtime/flush.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

struct Move {
  const Groups::Record* record;
  Distribution distribution;
};

/// One move, which lives within one Hold. The constructor does all that can be refused, and only
/// `commit` changes what the nodes run on.
class Migration {
 public:
  Migration(NodeParts parts, Groups& groups, const std::vector<Move>& moves)
      : parts_(parts),
        node_set_(parts.node_set),
        groups_(groups),
        monitors_(node_set_),
        queues_(parts, [this](Header to) { return find(to); }) {
    parts.egress_rings.drain_all(true);
    timers_ = TimerCopy{node_set_}.read();
    for (const Move& move : moves) rebuild_group(move);
    if (monitors_.extent() > node_set_.options().max_monitors) {
      throw OutOfMemory{
          fmt::format("one node would have {} monitors, and Options::max_monitors is {}",
                      monitors_.extent(), node_set_.options().max_monitors)};
    }
    restart_phase(Header::address(flush_group, 0), 0,
                  [&](u32 node) { return node_set_[node].flush_state(); });
    for (const auto& [id, record] : groups.records()) {
      if (record.entries.front().type != phase_type) continue;
      restart_phase(record.memory.first(), record.memory.builtin_home(),
                    [&parts = record.memory.parts](u32 node) {
                      return reinterpret_cast<PhaseState*>(parts[node].states);
                    });
    }
    for_each_in_nodes(parts,
                      [&](const QueuedMessage& message, u32 node) { redirect(message, node); });
    queues_.check_headroom();
  }

  /// Returns the groups' old records. The caller frees their memory after the Hold has ended.
  std::vector<Groups::Record> commit() try {
    for (const u32 unit : node_set_.reset_links()) host_bodies_.insert(unit);
    for (const u32 unit : host_bodies_) parts_.bodies.to_node().release(unit);
    parts_.egress_rings.restart();
    queues_.upload();
    for (const PhaseReset& phase : phases_)
      store_one(node_set_[phase.node].backend(), phase.at, phase.state);
    monitors_.upload();
    std::move(timers_).upload(node_set_, [&](Header owner) {
      const Groups::Record* record = find(owner);
      return record != nullptr ? record->memory.homes().of(owner.index()).node : 0;
    });
    std::vector<Groups::Record> before;
    for (auto& [id, record] : moved_) before.push_back(groups_.replace(std::move(record)));
    queues_.deliver_to_ports();
    parts_.leases.note_work();
    return before;
  } catch (const std::exception& error) {
    const DeviceFault fault{fmt::format("a move failed half-way: {}", error.what())};
    parts_.leases.fail(fault.what());
    throw DeviceFault{fault};
  }

 private:
  struct PhaseReset {
    u32 node;
    PhaseState* at;
    PhaseState state;
  };

  const Groups::Record* find(Header to) const {
    const auto found = moved_.find(first_id_of(to));
    return found != moved_.end() ? &found->second : groups_.find(to);
  }

  void rebuild_group(const Move& move) {
    const Groups::Record& record = *move.record;
    const GroupCopy copy{node_set_, record};
    const u64 now = clock_reading(parts_.status.event_count);
    StoredGroup group = copy.read([&](u32 node) { return monitors_.records(node); }, now);
    for (Blob* blob : {&group.states, &group.initial, &group.restart_states, &group.keys})
      *blob = blob->on_host();
    copy.release_monitors(monitors_);
    if (!timer_lists_ && record.type->traits.lifecycle && record.type->traits.timers)
      timer_lists_ = timers_.lists();
    const std::unordered_map<u64, Link> none;
    GroupMemory memory =
        rebuild(node_set_, group, *record.type, move.distribution, record.memory.addresses,
                {monitors_, timer_lists_ ? *timer_lists_ : none, now});
    moved_.emplace(first_id_of({group.first}), groups_.record_for(std::move(memory), *record.type,
                                                                  record.first_dedicated_block));
  }

  /// Drops a phase's wave, and queues its waiter's request again. A wave relies on the order of the
  /// queues, and on stamps that a move may replace.
  void restart_phase(Header address, u32 home, const std::function<PhaseState*(u32)>& state_on) {
    const PhaseState state = fetch_one(node_set_[home].backend(), state_on(home));
    if (state.waves == 0) return;
    const Header again =
        signal_to(address, Signal::await_quiet, state.asker != 0 ? Form::ask : Form::tell);
    queues_.add({again.bits, state.asker, 0, 0, {wire_bytes(state.listener)}, {}});
    PhaseState fresh{};
    std::copy_n(state.groups, max_phase_groups, fresh.groups);
    for (u32 node = 0; node < node_set_.size(); ++node)
      phases_.push_back({node, state_on(node), fresh});
  }

  void redirect(const QueuedMessage& message, u32 node) {
    const Header header{message.header};
    if (is_part_of_wave(header)) return;
    if (header.form() != Form::broadcast) {
      queues_.add(message);
      if (message.body.bytes.empty()) return;
      // The nodes' body rings are replaced whole. The host's is in use, so its bodies are released
      // one by one, now that the draft has copies.
      const auto head =
          read_as<PackedHead>(reinterpret_cast<const u32*>(message.bytes.bytes.data()));
      if (head.route() == BodyRoute::to_node) host_bodies_.insert(head.unit());
    } else if (moved_.contains(first_id_of(header))) {
      for_receivers_on_node(message, node, groups_.homes_of(header),
                            [&](const QueuedMessage& each) { queues_.add(each); });
    } else {
      queues_.keep(message, node);
    }
  }

  NodeParts parts_;
  NodeSet& node_set_;
  Groups& groups_;
  std::map<u32, Groups::Record> moved_;  ///< By their first group id.
  MonitorDraft monitors_;
  AllTimers timers_;
  std::optional<std::unordered_map<u64, Link>> timer_lists_;
  QueueDraft queues_;
  std::vector<PhaseReset> phases_;
  std::set<u32> host_bodies_;
};

/// While it lives, the host sends nothing to the groups that are moving.
class SendersWait {
 public:
  SendersWait(NodeParts parts, const std::vector<Move>& moves)
      : parts_(parts),
        lock_(parts.routing.moves(), deadline_after(parts.status.options.pause_timeout)) {
    if (!lock_) {
      throw Timeout{
          "a bulk send from device memory was still under way after Options::pause_timeout"};
    }
    if (!parts.routing.has_routes()) return;
    const Lanes::Exclusion exclusion{parts.lanes};
    for (const Move& move : moves)
      routes_.push_back(parts.routing.route_of(move.record->memory.first()));
    marks_ = parts.lanes.marks();
    set_moving(true);
  }

  /// If the move has been made, these routes have been replaced.
  ~SendersWait() {
    const Lanes::Exclusion exclusion{parts_.lanes};
    set_moving(false);
    parts_.status.event_count.notify();
  }

  SendersWait(const SendersWait&) = delete;
  SendersWait& operator=(const SendersWait&) = delete;

  /// The lanes have no message for those groups past these marks.
  std::span<const Lanes::Mark> marks() const { return marks_; }

 private:
  void set_moving(bool is_moving) const {
    for (const auto& route : routes_) route->is_moving = is_moving;
    parts_.routing.set_moving(is_moving);
  }

  NodeParts parts_;
  std::unique_lock<std::shared_timed_mutex> lock_;
  std::vector<std::shared_ptr<GroupRoute>> routes_;
  std::vector<Lanes::Mark> marks_;
};

/// Moves the lanes' words up to `marks` into the queues of a paused system. Call it under a Hold.
void take_in_lanes(NodeParts parts, std::span<const Lanes::Mark> marks) {
  // Enough for the queues to grow, and for every lane to have had its turn.
  constexpr u32 most_fruitless_leases = 2 * max_lanes;
  const Status& status = parts.status;
  const auto left = [&] {
    return parts.lanes.words_before(marks) + status.pending_columns.words_left;
  };
  const Deadline deadline = deadline_after(status.options.pause_timeout);
  for (u32 fruitless = 0; parts.lanes.words_before(marks) != 0;) {
    if (fruitless > most_fruitless_leases) {
      throw OutOfMemory{fmt::format(
          "the system is paused, and the lanes cannot be emptied: their messages do not fit in {}, "
          "or a bulk ask from device memory awaits its answers; resume first",
          queue_limit_text(status.options))};
    }
    if (Clock::now() > deadline) {
      throw Timeout{"a stream had not reached its bulk send after Options::pause_timeout"};
    }
    const u64 before = left();
    parts.leases.take_in_lanes();
    // Those leases' reports know of no timers.
    parts.leases.note_work();
    const bool is_stuck = left() == before && parts.status.pending_columns.are_sorted();
    fruitless = is_stuck ? fruitless + 1 : 0;
  }
}

Duration migrate(NodeParts parts, Groups& groups, std::vector<Move> moves) {
  groups.check_open();
  std::erase_if(moves, [](const Move& move) {
    return move.distribution == *move.record->memory.distribution;
  });
  if (moves.empty()) return {};
  std::vector<Groups::Record> freed_after_the_hold;
  const SendersWait senders{parts, moves};
  await_lanes(parts, senders.marks());
  const Leases::Hold hold{parts.leases};
  const Deadline start = Clock::now();
  groups.check_open();
  take_in_lanes(parts, senders.marks());
  freed_after_the_hold = Migration{parts, groups, moves}.commit();
  return Clock::now() - start;
}

}  // namespace

Duration move_actors(NodeParts parts, Groups& groups, GroupId range, const PlacementRule& rule) {
  const auto alone = groups.exclude_changes();
  const Groups::Record& record = groups.record_of(range);
  const GroupMemory& memory = record.memory;
  const Distribution part =
      groups.membership().place_again(memory.kind, rule, static_cast<u32>(range.count));
  return migrate(
      parts, groups,
      {{&record, memory.distribution->with(range.first.index() - memory.first().index(), part)}});
}

Duration drain_node(NodeParts parts, Groups& groups, u32 node) {
  const auto alone = groups.exclude_changes();
  OpenNodes rest = groups.membership().without(node);
  std::vector<Move> moves;
  for (const auto& [id, record] : groups.records()) {
    if (record.type == nullptr) continue;
    moves.push_back({&record, record.memory.distribution->without(node, rest)});
    ++rest.turn;
  }
  const Duration pause = migrate(parts, groups, std::move(moves));
  groups.membership().set(std::move(rest));
  return pause;
}

}  // namespace ringlet::detail
