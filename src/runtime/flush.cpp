#include "runtime/flush.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/thread_lanes.hpp"

namespace ringlet::detail {
namespace {

class Flush {
 public:
  /// The flush gives up as soon as the gate has any of the flags in `halts`.
  Flush(NodeParts node, u32 halts) : node_(node), status_(node.status), halts_(halts) {}

  bool halted() const { return status_.gate.any(halts_); }

  /// Waits until the lanes' words up to `marks` are in the queues. A lane's head moves before they
  /// are, so only a lease's report proves it. Returns false if it gave up.
  bool await_ingress(std::span<const Lanes::Mark> marks) const {
    if (marks.empty()) return true;
    if (!wait([&] { return node_.lanes.heads_have_passed(marks); })) return false;
    status_.gate.cut_leases_short();
    return wait([&] { return Lanes::consumed_by(node_.launch_thread.last_report(), marks); });
  }

  /// Sends one ask through every queue. Returns how far that has flushed the calling thread's lane,
  /// or nothing if it gave up.
  std::optional<Lanes::Mark> pass_all_queues() const {
    Lane& lane = *node_.lanes.of_this_thread().lane;
    const Backpressure::Exemption exemption;
    // In a shared lane, another thread's words may follow the ask. So take the mark before it.
    Lanes::Mark mark = node_.lanes.mark_of(lane);
    constexpr u32 ask_words = words_for(token_bytes + sizeof(Header));
    if (!wait([&] { return ahead(lane.ring().limit(), lane.ring().tail() + ask_words) >= 0; }))
      return std::nullopt;
    const AskHandle ask = ask_engine(lane, Header::address(flush_group, 0), Signal::await_quiet,
                                     wire_bytes(Header{}), forever);
    if (node_.lanes.mark_of(lane).tail == mark.tail + ask_words) mark.tail += ask_words;
    const auto answered = [&] {
      node_.egress_rings.drain(egress_ring_of(answers_port), false);
      return ask->answered() || status_.finished();
    };
    if (!wait(answered)) return std::nullopt;
    u32 losses = 0;
    ask->read({writable_bytes_of(losses), sizeof losses});
    return mark;
  }

 private:
  /// Waits until `ready()`. Returns false if it gave up.
  template <class Ready>
  bool wait(Ready ready) const {
    const auto over = [&] { return halted() || ready(); };
    const auto over_by = [&](Deadline deadline) {
      if (status_.event_count.wait(deadline, over)) return true;
      // A busy CPU node would otherwise stay in its lease, and so give no report, for a long time.
      status_.gate.cut_leases_short();
      return false;
    };
    const auto backlog = [&] {
      return std::array<u64, 2>{node_.lanes.words_waiting(),
                                node_.launch_thread.last_report().backlog};
    };
    if (over() ||
        wait_while_shrinking(status_.event_count, status_.options.pause_timeout, over_by, backlog))
      return !halted();
    throw Timeout{
        fmt::format("the messages that were sent before this call are not handled yet, and the "
                    "backlog has not shrunk within Options::pause_timeout, {} s",
                    seconds(status_.options.pause_timeout))};
  }

  NodeParts node_;
  Status& status_;
  u32 halts_;
};

}  // namespace

void flush(NodeParts node) { Flush{node, 0}.pass_all_queues(); }

void await_sends(NodeParts node, u32 topic_levels) {
  const Flush flush{node, Gate::paused | Gate::draining | Gate::closed};
  if (flush.halted()) return;
  Lanes& lanes = node.lanes;
  const Lane* own = ThreadLanes::of_this_thread().find(lanes);
  std::vector<Lanes::Mark> marks = lanes.unflushed(own);
  if (marks.empty()) return;
  const LeaseReport report = node.launch_thread.last_report();
  if (report.busy == 0 && Lanes::consumed_by(report, marks)) return lanes.set_flushed(marks);

  if (own != nullptr) {
    const u32 own_number = lanes.mark_of(*own).lane;
    std::erase_if(marks, [&](Lanes::Mark mark) { return mark.lane == own_number; });
  }
  try {
    if (!flush.await_ingress(marks)) return;
    for (u32 level = 0; level <= topic_levels; ++level) {
      const std::optional<Lanes::Mark> mark = flush.pass_all_queues();
      if (!mark) return;
      marks.push_back(*mark);
    }
    lanes.set_flushed(marks);
  } catch (const Error&) {
    // A shutdown that began meanwhile has refused the ask.
    if (!flush.halted()) throw;
  }
}

}  // namespace ringlet::detail
