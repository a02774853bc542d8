#include "runtime/moves/mover.hpp"

#include <fmt/format.h>

#include "runtime/moves/live_move.hpp"
#include "runtime/moves/senders_wait.hpp"
#include "runtime/moves/stopped_move.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {

Duration Mover::run(const std::vector<Move>& moves, const std::function<void()>& time_out) {
  // The flush needs this thread's lanes, and making them is too slow for the pause.
  parts_.hosts.own().lanes().of_this_thread();
  const Timelines::Suspension suspension{timelines_};
  std::vector<Header> on_timelines;
  for (const Move& move : moves) {
    if (move.record->timeline.bits != 0) on_timelines.push_back(move.record->memory.first());
  }
  MovedGroups moved{parts_, groups_, moves};
  const AllSendersWait senders{parts_.hosts, moves};
  const Leases::Hold hold{parts_.leases};
  const Deadline start = Clock::now();
  groups_.check_open();
  const bool can_be_live =
      on_timelines.empty() && senders.have_lanes_been_taken() && can_move_live(parts_, moves);
  if (!can_be_live || !move_live(parts_, moved, time_out)) {
    groups_.check_open();
    move_stopped(parts_, moved);
    do_or_fail(parts_.leases, [&] { timelines_.note_moved(on_timelines); });
  }
  return Clock::now() - start;
}

Duration Mover::migrate(std::vector<Move> moves) {
  groups_.check_open();
  std::erase_if(moves, [](const Move& move) {
    return move.distribution == *move.record->memory.distribution;
  });
  if (moves.empty()) return {};
  if (last_.valid() && last_.wait_until(deadline_after(parts_.status.options.pause_timeout)) ==
                           std::future_status::timeout)
    throw Timeout{"an earlier move is still waiting for a handler to return"};
  std::promise<Duration> promise;
  std::future<Duration> result = promise.get_future();
  last_ = std::async(std::launch::async,
                     [this, moves = std::move(moves), promise = std::move(promise)]() mutable {
                       bool is_settled = false;
                       const auto throw_to_caller = [&] {
                         if (!std::exchange(is_settled, true))
                           promise.set_exception(std::current_exception());
                       };
                       try {
                         const Duration pause = run(moves, throw_to_caller);
                         if (!is_settled) promise.set_value(pause);
                       } catch (const std::exception&) {
                         throw_to_caller();
                       }
                     });
  return result.get();
}

Duration Mover::move(GroupId range, const PlacementRule& rule) {
  const auto alone = groups_.exclude_changes();
  const Groups::Record& record = groups_.record_of(range);
  const GroupMemory& memory = record.memory;
  const Distribution part =
      groups_.membership().place_again({memory.kind, memory.grows}, rule, range.count);
  return migrate(
      {{&record, memory.distribution->with(range.first.index() - memory.first().index(), part)}});
}

OpenNodes Mover::with_buffers_of(u32 drained, OpenNodes open) const {
  const std::vector<u32>& ranks = parts_.node_set.rank_of_node();
  const auto is_elsewhere = [&](u32 node) { return ranks[node] != ranks[drained]; };
  const Leases::Hold hold{parts_.leases, Leases::Hold::Nodes::none_yet};
  if (std::ranges::all_of(buffers_.entries(), [&](const Buffers::Entry& buffer) {
        return buffer.replicated || is_elsewhere(buffer.node);
      }))
    return open;
  std::erase_if(open.open, is_elsewhere);
  if (!open.open.empty()) return open;
  throw InvalidArgument{fmt::format(
      "the actors of node {} may use the buffers of rank {}, which has no other node for them; "
      "first release those buffers, or move the actors yourself",
      drained, ranks[drained])};
}

Duration Mover::drain(u32 node) {
  const auto alone = groups_.exclude_changes();
  OpenNodes rest = groups_.membership().without(node);
  std::optional<OpenNodes> homes;
  std::vector<Move> moves;
  for (const auto& [id, record] : groups_.records()) {
    if (record.type == nullptr || record.memory.distribution->slots(node) == 0) continue;
    if (!homes) homes = with_buffers_of(node, rest);
    moves.push_back({&record, record.memory.distribution->without(node, *homes)});
    ++homes->turn;
  }
  const Duration pause = migrate(std::move(moves));
  groups_.membership().set(std::move(rest));
  return pause;
}

}  // namespace ringlet::detail
