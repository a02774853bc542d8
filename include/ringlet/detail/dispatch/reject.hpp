// What becomes of a message that is not handled. Call these only inside `Worker::out_of_line`.
#pragma once

#include <ringlet/detail/dispatch/life_events.hpp>
#include <ringlet/detail/node/answers.hpp>

namespace ringlet::detail {

/// Acts on a signal that nobody handled. An escalation goes to the host, a probe withdraws its
/// watcher's monitors, and a monitor of an absent actor gets its Ended at once.
RINGLET_DETAIL_INLINE void reject_signal(Worker& worker, Header header, const u32* message,
                                         DeadLetterReason reason) {
  if (signal_of(header) == Signal::escalate) {
    const auto escalation = read_as<Escalation>(message);
    record_failure(worker, escalation.child, LineKind::escalated, escalation.failure);
  } else if (signal_of(header) == Signal::probe) {
    const auto probe = read_as<Probe>(message);
    post_value(worker, signal_to(probe.watched, Signal::demonitor), 0,
               Header{probe.watcher.bits | every_monitor_bit});
  } else if (signal_of(header) == Signal::monitor && reason == DeadLetterReason::no_receiver) {
    tell_watcher(worker, read_as<Header>(message),
                 Ended{Access::make<AnyRef>(header.receiver()), EndCause::absent, {}});
  }
}

/// Frees any body or timer that the message holds, counts it as a dead letter if it is one, and
/// answers its asker with the reason.
RINGLET_DETAIL_OUT_OF_LINE void reject(Worker& worker, Header header, const u32* body,
                                       DeadLetterReason reason, const Failure* detail = nullptr) {
  const u32* message = message_of(header, body);
  if (is_signal(header, Signal::event) && !stamp_in(message).is_start())
    header = header.receiver().with_form(Form::tell).with_message(stamp_in(message).message);
  if (const Cause cause = cause_of_null(header); cause != Cause::none && !header.signal()) {
    worker.node().note(cause, group_of_null(header).with_message(header.message()));
    if (is_limit(cause)) reason = DeadLetterReason::out_of_memory;
  }
  const bool absent = reason == DeadLetterReason::no_receiver;
  if (header.packed()) release_body(worker.node().bodies, message);

  bool counts = !header.signal() || reason == DeadLetterReason::out_of_memory;
  if (header.form() == Form::timed) {
    // No list needs updating. If the timer is still open, its owner has no Life or will never run
    // again: any other owner closed its own timers when it ended.
    const TimerToken token{token_of(body)};
    worker.node().timers.close(header, token, nullptr);
    counts = token.status() == status_ok;
  } else if (header.form() == Form::published && absent) {
    // A subscription ends with its subscriber.
    const Header subscriber{header.with_form(Form::continuation).bits & ~(lap_bit | more_bit)};
    notify(worker, signal_to({token_of(body)}, Signal::unsubscribe), subscriber);
    counts = false;
  } else if (header.form() == Form::broadcast && header.pooled() && absent) {
    counts = false;
  } else if (header.form() == Form::ask && !header.signal() && absent &&
             worker.node().groups.is_lookup(header)) {
    // Asking for a key that has no actor is no mistake, and the asker is told.
    counts = false;
  } else if (header.signal()) {
    reject_signal(worker, header, message, reason);
  }

  if (counts) report_dead_letter(worker, header, reason);
  if (counts && header.is_question()) fail_question(worker, status_of(reason), {});
  answer_bytes(worker, header.form() == Form::ask ? token_of(body) : 0, status_of(reason),
               reinterpret_cast<const std::byte*>(detail), detail != nullptr ? sizeof *detail : 0);
}

/// Counts a pending event whose actor has ended. Its own events just end with it, as timers do.
RINGLET_DETAIL_OUT_OF_LINE void report_dropped(Worker& worker, ActorLocation site,
                                               const EventStamp& event) {
  if (event.is_start() || (event.has(EventStamp::own) && !event.has(EventStamp::by_key))) return;
  report_dead_letter(worker, site.self.with_message(event.message), DeadLetterReason::no_receiver);
}

RINGLET_DETAIL_INLINE Failure failure_of(const Deserializer& from) {
  return {static_cast<i32>(from.offset()), from.problem()};
}

RINGLET_DETAIL_OUT_OF_LINE void reject_malformed(Worker& worker, ActorLocation site, Header header,
                                                 const u32* body, const Deserializer& from) {
  const Failure failure = failure_of(from);
  if (header.form() != Form::ask) record_failure(worker, site, LineKind::malformed, failure);
  reject(worker, header, body, DeadLetterReason::malformed, &failure);
}

}  // namespace ringlet::detail
