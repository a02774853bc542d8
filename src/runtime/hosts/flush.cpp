#include "runtime/hosts/flush.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/thread_lanes.hpp"

namespace ringlet::detail {
namespace {

class Flush {
 public:
  /// The flush gives up as soon as the gate has any of the flags in `halts`, or `gives_up()`.
  Flush(Host& host, u64 halts, std::function<bool()> gives_up = {})
      : host_(host), status_(host.status()), halts_(halts), gives_up_(std::move(gives_up)) {}

  bool halted() const { return status_.gate.any(halts_) || (gives_up_ && gives_up_()); }

  /// Waits until the nodes have taken the lanes' words up to `marks`. Returns false if it gave up.
  /// Meanwhile it keeps the number of those words in `left`, if that is given.
  bool await_heads(std::span<const Lanes::Mark> marks, std::atomic<u64>* left = nullptr) const {
    return wait(marks, [&] {
      const u64 words = host_.lanes().words_before(marks);
      if (left != nullptr) *left = words;
      return words == 0;
    });
  }

  /// Waits until those words are in the queues. A dedicated block moves its lane's head while it
  /// is still handling them, so on a lone node only a lease's report proves it. Returns false if it
  /// gave up.
  bool await_ingress(std::span<const Lanes::Mark> marks) const {
    if (marks.empty()) return true;
    if (!await_heads(marks)) return false;
    if (host_.routing().has_routes()) return true;
    status_.gate.cut_leases_short();
    return wait(marks, [&] { return host_.covers(host_.totals(), marks); });
  }

  /// Sends one ask through every queue. Returns how far that has flushed the calling thread's
  /// lanes, or nothing if it gave up.
  std::optional<std::vector<Lanes::Mark>> pass_all_queues() const {
    LaneSet& lanes = host_.lanes().of_this_thread();
    const Backpressure::Exemption exemption;
    std::vector<Lanes::Mark> marks = Lanes::marks_of(lanes);
    // The ask comes after a signal for each other lane.
    const u32 words =
        std::min(lanes.size() * words_for(token_bytes + sizeof(Header)), lanes.capacity());
    const RingBuffer first = lanes[0].ring();
    if (!wait(marks, [&] { return ahead(first.limit(), first.tail() + words) >= 0; }))
      return std::nullopt;
    const AskHandle ask = ask_engine(lanes, Header::address(flush_group, 0), Signal::await_quiet,
                                     wire_bytes(Header{}), forever);
    // In shared lanes, another thread's words may have followed the ask.
    if (!lanes.is_shared()) marks = Lanes::marks_of(lanes);
    const auto answered = [&] {
      host_.mailbox().receive.egress_rings.drain(egress_ring_of(answers_port), false);
      return ask->answered() || status_.finished();
    };
    if (!wait(marks, answered)) return std::nullopt;
    u32 losses = 0;
    ask->read({writable_bytes_of(losses), sizeof losses});
    return marks;
  }

 private:
  /// Waits until `ready()`, for which the lanes must be read up to `marks`. Returns false if it
  /// gave up.
  template <class Ready>
  bool wait(std::span<const Lanes::Mark> marks, Ready ready) const {
    const auto over = [&] { return halted() || ready(); };
    const auto over_by = [&](Deadline deadline) {
      if (status_.event_count.wait_interruptibly(deadline, over)) return true;
      // A busy CPU node would otherwise stay in its lease, and so give no report, for a long time.
      status_.gate.cut_leases_short();
      return false;
    };
    const auto backlog = [&] {
      return std::array<u64, 3>{host_.lanes().words_before(marks), host_.lanes().words_waiting(),
                                host_.totals().backlog};
    };
    if (over() ||
        wait_while_shrinking(status_.event_count, status_.options.pause_timeout, over_by, backlog))
      return !halted();
    throw Timeout{
        fmt::format("the messages that were sent before this call are not handled yet, and the "
                    "backlog has not shrunk within Options::pause_timeout, {} s",
                    seconds(status_.options.pause_timeout))};
  }

  Host& host_;
  Status& status_;
  u64 halts_;
  std::function<bool()> gives_up_;
};

constexpr u64 paused_or_ending = Gate::paused | Gate::draining | Gate::closed;

std::shared_lock<std::shared_timed_mutex> exclude_moves(Host& host) {
  const Duration timeout = host.status().options.pause_timeout;
  std::shared_lock lock{host.routing().moves(), deadline_after(timeout)};
  if (lock) return lock;
  throw Timeout{fmt::format("a move was still under way after Options::pause_timeout, {} s",
                            seconds(timeout))};
}

}  // namespace

void flush(Host& host) {
  const auto unmoved = exclude_moves(host);
  Flush{host, 0}.pass_all_queues();
}

bool flush_for_move(Host& host) try {
  const Flush flush{host, paused_or_ending, [&] { return host.totals().holds_too_much; }};
  return !flush.halted() && flush.pass_all_queues();
} catch (const Closed&) {
  return false;
}

void await_lanes(Host& host, std::span<const Lanes::Mark> marks) {
  Flush{host, Gate::paused | Gate::closed}.await_heads(marks, &host.status().words_before_move);
}

void await_sends(Host& host, Lanes::OtherThreads others) {
  const Flush flush{host, paused_or_ending};
  if (flush.halted()) return;
  Lanes& lanes = host.lanes();
  const LaneSet* own = ThreadLanes::of_this_thread().find(lanes);
  std::vector<Lanes::Mark> marks = lanes.unflushed(own, others);
  if (marks.empty()) return;
  const ReportTotals totals = host.totals();
  if (!totals.busy && host.covers(totals, marks)) return lanes.set_flushed(marks);

  const auto unmoved = exclude_moves(host);
  if (own != nullptr)
    std::erase_if(marks, [&](Lanes::Mark mark) { return mark.set == own->number(); });
  try {
    if (!flush.await_ingress(marks)) return;
    for (u32 level = 0; level <= host.topic_levels(); ++level) {
      const auto passed = flush.pass_all_queues();
      if (!passed) return;
      marks.insert(marks.end(), passed->begin(), passed->end());
    }
    lanes.set_flushed(marks);
  } catch (const Error&) {
    // A shutdown that began meanwhile has refused the ask.
    if (!flush.halted()) throw;
  }
}

void await_sends_and_reports(Host& host) {
  await_sends(host);
  if (host.routing().has_routes()) host.dead_letters().await_reports();
}

}  // namespace ringlet::detail
