#include "mailbox/send/relay.hpp"

#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/error.hpp>

#include "mailbox/mailbox.hpp"
#include "mailbox/send/packed_send.hpp"
#include "support/log.hpp"

namespace ringlet::detail {

bool Relay::push(Task<> job) {
  const std::lock_guard lock{mutex_};
  if (joined_ || mailbox_.status.gate.any(Gate::closed)) return false;
  if (!thread_) thread_.emplace(mailbox_.shared_status());
  return thread_->push(job);
}

void Relay::join() {
  {
    const std::lock_guard lock{mutex_};
    joined_ = true;
  }
  thread_.reset();
}

void Relay::answer(u64 request, u32 status, Bytes value, bool packed) {
  const auto lose = [this, status](Cause cause) {
    if (status == status_ok) mailbox_.dead_letters.count(cause, any_asker);
  };
  auto job = [=, this, bytes = std::vector<std::byte>{value.begin(), value.end()}] {
    try {
      try {
        deliver(request, status, bytes, packed);
      } catch (const InvalidArgument& error) {
        log().error("an answer to an actor could not be sent: {}", error.what());
        lose(Cause::bodies);
        deliver(request, status_of(DeadLetterReason::out_of_memory), {}, false);
      }
    } catch (const Closed&) {
      lose(Cause::cancelled);
    }
  };
  if (!push(Task<>::of(std::move(job)))) lose(Cause::cancelled);
}

void Relay::deliver(u64 request, u32 status, Bytes value, bool packed) {
  for (bool sent = false; !sent;) {
    try {
      send_answer(request, status, value, packed);
      sent = true;
    } catch (const MailboxFull&) {
      // The asker may wait for good, so this does too. A shutdown ends it.
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }
}

void Relay::send_answer(u64 request, u32 status, Bytes value, bool packed) {
  Lane& lane = *mailbox_.lane_of_this_thread().lane;
  const u32 shard = TimerToken{request}.record() % mailbox_.reach.shards.count;
  Header system_actor = signal_to(Header::address(system_actor_group, shard), Signal::answer);
  std::vector<std::byte> wire;
  std::optional<PackedSend> wrapped;
  if (packed) {
    system_actor.bits |= packed_bit;
    wrapped.emplace(lane, PackedEnvelope{system_actor, {}, value}).place();
    value = wrapped->bytes();
    wire.assign(value.begin(), value.begin() + sizeof(PackedHead));
  }
  const HostAnswer head{request, status, static_cast<u32>(value.size())};
  wire.insert(wire.end(), bytes_of(head), bytes_of(head) + sizeof head);
  wire.insert(wire.end(), value.begin(), value.end());
  tell(lane, system_actor, wire);
  if (wrapped) wrapped->sent();
}

bool Relay::report_dead_letters() {
  bool any = false;
  for (u32 i = 0; i < reason_count; ++i) {
    const auto reason = static_cast<DeadLetterReason>(i);
    if (mailbox_.dead_letters.unreported(reason) == 0) continue;
    const std::lock_guard lock{reporting_};
    const DeadLetter notice{{}, mailbox_.dead_letters.unreported(reason), reason};
    if (notice.count == 0) continue;
    any = true;
    push(Task<>::of([this, notice] {
      const Header to = mailbox_.dead_letters.receiver();
      try {
        if (to.bits == 0) return;
        Lane& lane = *mailbox_.lane_of_this_thread().lane;
        // A port takes it as from an actor, so that a full one holds up no answers behind this.
        if (is_actor(to)) return tell(lane, to, wire_bytes(notice));
        if (const auto port = mailbox_.ports.find(to)) port->deliver(wire_bytes(notice), 0);
      } catch (const Closed&) {
        // They are counted still.
      }
    }));
    // Only now, so that whoever finds nothing left also finds the job.
    mailbox_.dead_letters.mark_reported(reason, notice.count);
  }
  return any;
}

}  // namespace ringlet::detail
