#include "mailbox/losses/dead_letter_log.hpp"

#include <ringlet/detail/host/lane_front.hpp>

#include "mailbox/losses/refused_spawns.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

Header receiver_in(CauseKey key) {
  const Header to = key.header();
  return to.group() == host_group ? Header::address(host_group, to.message()) : to;
}

}  // namespace

void DeadLetterLog::count(Cause cause, Header port, u64 count) {
  if (count == 0) return;
  record(Source::host, cause, port, count);
  counted_[place_of(reason_for(cause))] += count;
  // A report of a lost report would be lost in turn.
  if (port.receiver() != receiver().receiver()) note_unreported(reason_for(cause), count);
}

void DeadLetterLog::add_causes(const CauseTable& causes, Source source) {
  for (const auto [bits, count] : causes.entries) {
    if (count == 0) continue;
    const CauseKey key{bits};
    const Header to = receiver_in(key);
    if (const Header handler = receiver(); is_actor(handler) &&
                                           bits == CauseKey::of(Cause::no_receiver, handler).bits &&
                                           forget_receiver(handler)) {
      record(source, Cause::reports, to, 1);
    }
    record(source, key.cause(), to, count);
  }
}

void DeadLetterLog::add(const LeaseReport& before, const LeaseReport& report) {
  add_causes(report.causes, Source::node);
  // A node reports the other reasons itself.
  const std::size_t place = place_of(DeadLetterReason::out_of_memory);
  note_unreported(DeadLetterReason::out_of_memory,
                  report.dead_letters[place] - before.dead_letters[place]);
  nodes_losses_ += report.losses - before.losses;
  status_.log_limiter.write_due();
}

void DeadLetterLog::add_losses(const CauseTable& causes, u32 nodes_losses) {
  add_causes(causes, Source::other_host);
  nodes_losses_ = nodes_losses;
}

void DeadLetterLog::note_reported(u64 number) {
  reported_ = number;
  if (report_waiters_ != 0) status_.event_count.notify();
}

bool DeadLetterLog::forget_receiver(Header ended) {
  return receiver_.compare_exchange_strong(ended.bits, 0) && receiver_has_losses_.exchange(false);
}

bool DeadLetterLog::is_handled_by_user(Source source, Cause cause, Header to) const {
  const Header handler = receiver();
  // These causes make no dead letter, so the receiver would never hear of them.
  const bool unreported = cause == Cause::remote_buffer || cause == Cause::released_buffer ||
                          cause == Cause::addresses || cause == Cause::no_event ||
                          cause == Cause::late || cause == Cause::exception ||
                          (cause == Cause::pool && to.signal());
  if (handler.group() == null_group || unreported) return false;
  // Another rank's inbox may have closed. That rank then throws a node's loss, but not this host's.
  return is_actor(handler) ||
         (to.receiver() != handler.receiver() &&
          (ports_.find(handler) || (source != Source::host && ports_.is_elsewhere(handler))));
}

void DeadLetterLog::record(Source source, Cause cause, Header to, u64 count) {
  const DroppedWork work{cause, to, names_.of(to)};
  const bool lost = is_loss(cause) && !is_handled_by_user(source, cause, to);
  if (lost) losses_.add(work, count);
  if (is_loss(cause) && !lost) receiver_has_losses_ = true;
  // The actor log has its own line for a malformed message, with the place of the mistake.
  if (cause == Cause::malformed || source == Source::other_host) return;
  status_.log_limiter.submit(work.kind(), count, [work, lost, this](u64 events) {
    log().log(lost ? spdlog::level::err : spdlog::level::warn, "{}",
              work.describe(events, lost, status_.options));
  });
}

void DeadLetterLog::note_unreported(DeadLetterReason reason, u64 count) {
  if (count == 0 || receiver().bits == 0) return;
  unreported_[place_of(reason)] += count;
  status_.event_count.notify();
}

void DeadLetterLog::count_refused_spawns(Header refusal, u64 count) {
  record(Source::host, Cause::pool, signal_to(group_of_null(refusal), Signal::create), count);
}

void DeadLetterLog::await_reports() {
  const std::optional<u64> number = status_.gate.cut_leases_short();
  if (!number) return;
  ++report_waiters_;
  status_.event_count.wait(status_.event_count.after(status_.options.pause_timeout),
                           [&] { return reported_ >= *number || status_.finished(); });
  --report_waiters_;
}

void DeadLetterLog::throw_losses() {
  count_own_refused_spawns(*this);
  losses_.throw_new();
}

}  // namespace ringlet::detail
