#include "runtime/moves/senders_wait.hpp"

#include <fmt/format.h>

#include "runtime/hosts/flush.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {

/// One host's part of an AllSendersWait. The thread that makes it must destroy it.
class SendersWait {
 public:
  SendersWait(Host& host, const std::vector<Header>& groups)
      : host_(host),
        lock_(host.routing().moves(), deadline_after(host.status().options.pause_timeout)) {
    if (!lock_) {
      throw Timeout{
          "a bulk send from device memory, or a call that waits for earlier sends, was still under "
          "way after Options::pause_timeout"};
    }
    const Lanes::Exclusion exclusion{host.lanes()};
    for (const Header first : groups) routes_.push_back(host.routing().route_of(first));
    marks_ = host.lanes().marks();
    set_moving(true);
  }

  /// If the move has been made, these routes have been replaced.
  ~SendersWait() {
    const Lanes::Exclusion exclusion{host_.lanes()};
    set_moving(false);
    host_.status().event_count.notify();
  }

  SendersWait(const SendersWait&) = delete;
  SendersWait& operator=(const SendersWait&) = delete;

  /// The lanes have no message for those groups past these marks.
  std::span<const Lanes::Mark> marks() const { return marks_; }

 private:
  void set_moving(bool is_moving) const {
    for (const auto& route : routes_) route->is_moving = is_moving;
    host_.routing().set_moving(is_moving);
  }

  Host& host_;
  std::unique_lock<std::shared_timed_mutex> lock_;
  std::vector<std::shared_ptr<GroupRoute>> routes_;
  std::vector<Lanes::Mark> marks_;
};

namespace {

struct WordsToTake {
  u64 in_lanes = 0;
  u64 in_columns = 0;
  bool are_sorted = true;  ///< Whether no stream has yet to reach its bulk send.
};

void hold_senders(Host& host, const std::vector<Header>& groups) {
  host.senders_wait() = std::make_shared<SendersWait>(host, groups);
  await_lanes(host, host.senders_wait()->marks());
}

void release_senders(Host& host) { host.senders_wait().reset(); }

WordsToTake words_to_take(Host& host) {
  PendingColumns& columns = host.status().pending_columns;
  return {host.lanes().words_before(host.senders_wait()->marks()), columns.words_left,
          columns.are_sorted()};
}

WordsToTake all_words_to_take(const Hosts& hosts) {
  WordsToTake all;
  for (const WordsToTake& each : hosts.each<&words_to_take>())
    all = {all.in_lanes + each.in_lanes, all.in_columns + each.in_columns,
           all.are_sorted && each.are_sorted};
  return all;
}

}  // namespace

AllSendersWait::AllSendersWait(const Hosts& hosts, const std::vector<Move>& moves) : hosts_(hosts) {
  std::vector<Header> groups;
  groups.reserve(moves.size());
  for (const Move& move : moves) groups.push_back(move.record->memory.first());
  try {
    hosts.each<&hold_senders>(groups);
  } catch (...) {
    release();
    throw;
  }
}

AllSendersWait::~AllSendersWait() { release(); }

void AllSendersWait::release() const {
  hosts_.tell_others<&release_senders>();
  release_senders(hosts_.own());
}

bool AllSendersWait::have_lanes_been_taken() const {
  return all_words_to_take(hosts_).in_lanes == 0;
}

void take_in_lanes(NodeParts parts) {
  // Enough for the queues to grow, and for every lane to have had its turn.
  constexpr u32 most_fruitless_leases = 2 * max_lanes;
  const Options& options = parts.status.options;
  const Deadline deadline = deadline_after(options.pause_timeout);
  u32 fruitless = 0;
  for (WordsToTake left = all_words_to_take(parts.hosts); left.in_lanes != 0;) {
    if (fruitless > most_fruitless_leases) {
      throw OutOfMemory{fmt::format(
          "the system is paused, and the lanes cannot be emptied: their messages do not fit in {}, "
          "or a bulk ask from device memory awaits its answers; resume first",
          queue_limit_text(options))};
    }
    if (Clock::now() > deadline) {
      throw Timeout{"a stream had not reached its bulk send after Options::pause_timeout"};
    }
    parts.leases.run_without_handlers(LeaseWork::intake);
    // Those leases' reports know of no timers.
    parts.leases.note_work();
    const WordsToTake before = std::exchange(left, all_words_to_take(parts.hosts));
    const bool is_stuck =
        left.in_lanes + left.in_columns == before.in_lanes + before.in_columns && left.are_sorted;
    fruitless = is_stuck ? fruitless + 1 : 0;
  }
}

}  // namespace ringlet::detail
