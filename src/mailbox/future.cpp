// The functions behind Future: waiting for an ask, reading its answers, and ending it.
#include <fmt/format.h>

#include "mailbox/mailbox.hpp"

namespace ringlet::detail {

void EndAsk::operator()(Ask* ask) const noexcept {
  if (ask->mailbox().status.gate.any(Gate::inherited) || !ask->let_go()) return;
  const bool answered = ask->abandon();
  if (answered && ask->is_small() && ask->mailbox().replies.keep_for_later(ask)) return;
  std::unique_ptr<Ask> owned{ask};
  if (answered) return;
  const auto mailbox = owned->mailbox().shared_from_this();
  mailbox->receive.progress_thread.free_when_answered(std::move(owned));
}

bool wait_for(Ask& ask, Duration timeout) {
  Mailbox& mailbox = ask.mailbox();
  mailbox.status.refuse_if_inherited();
  const auto settled = [&] {
    // A promise's answer comes through an egress ring, which the waiter drains itself.
    if (ask.has_promises())
      mailbox.receive.egress_rings.drain(egress_ring_of(answers_port), /*fully=*/false);
    return ask.answered() || mailbox.status.finished();
  };
  EventCount& event_count = mailbox.status.event_count;
  const bool ended = timeout > Duration::zero() || event_count.simulator() != nullptr
                         ? event_count.wait_interruptibly(
                               std::min(event_count.after(timeout), ask.deadline()), settled)
                         : settled();
  return ended || ask.ended(event_count.now());
}

std::size_t answer_count(const Ask& ask) { return ask.count(); }

void check_answer_count(const Ask& ask, std::size_t count) {
  if (count == ask.count()) return;
  throw InvalidArgument{fmt::format("the bulk ask has {} answers, but the array has {} elements",
                                    ask.count(), count)};
}

void read_answers(Ask& ask, std::span<std::byte> values) { ask.read(values); }

std::vector<std::byte> take_answer(Ask& ask) { return ask.take(); }

void when_ended(Ask& ask, Task<> task) {
  // The task may end the ask, which may be all that keeps the mailbox alive.
  const auto mailbox = ask.mailbox().shared_from_this();
  mailbox->status.refuse_if_inherited();
  mailbox->receive.progress_thread.call_when_ended(ask, std::move(task));
}

}  // namespace ringlet::detail
