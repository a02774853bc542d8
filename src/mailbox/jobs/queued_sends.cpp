#include "mailbox/jobs/queued_sends.hpp"

#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/detail/node/answers.hpp>

#include "mailbox/send/packed_send.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// The answer goes to a system actor, as a signal.
void send_answer(SendPath& path, u64 request, u32 status, Bytes value, bool packed) {
  LaneSet& lanes = path.lanes.of_this_thread();
  const Topology& topology = path.routing.topology();
  // The node that has the request's timer, unless that has moved.
  const u32 record = TimerToken{request}.record();
  const u32 node = topology.local.first + topology.local.proxy_of(record % topology.node_count);
  Header system_actor = signal_to(
      system_actor_on(node, record / topology.node_count % topology.shards.count), Signal::answer);
  std::vector<std::byte> wire;
  std::optional<PackedSend> wrapped;
  if (packed) {
    system_actor.bits |= packed_bit;
    wrapped.emplace(lanes, PackedEnvelope{system_actor, {}, value}).place();
    value = wrapped->bytes();
    wire.assign(value.begin(), value.begin() + sizeof(PackedHead));
  }
  const HostAnswer head{request, status, static_cast<u32>(value.size())};
  wire.insert(wire.end(), bytes_of(head), bytes_of(head) + sizeof head);
  wire.insert(wire.end(), value.begin(), value.end());
  tell(lanes, system_actor, wire);
  if (wrapped) wrapped->sent();
}

void send_report(SendPath& path, Header to, const DeadLetter& notice) {
  if (to.bits == 0) return;
  try {
    LaneSet& lanes = path.lanes.of_this_thread();
    if (is_actor(to)) return retry_while_full([&] { tell(lanes, to, wire_bytes(notice)); });
    // A port takes the report as if from an actor, so a full port holds up no later answers.
    if (const auto port = path.ports.find(to)) port->deliver(wire_bytes(notice), 0);
    path.ports.forward({to}, wire_bytes(notice));
  } catch (const Closed&) {
    // The dead letters are counted even so.
  }
}

}  // namespace

void queue_answer(SendQueue& queue, DeadLetterLog& dead_letters, u64 request, u32 status,
                  Bytes value, bool packed) {
  const auto lose = [&dead_letters, status](Cause cause) {
    if (status == status_ok) dead_letters.count(cause, any_asker);
  };
  auto job = [=, &path = queue.path(), bytes = std::vector<std::byte>{value.begin(), value.end()}] {
    try {
      try {
        retry_while_full([&] { send_answer(path, request, status, bytes, packed); });
      } catch (const InvalidArgument& error) {
        log().error("an answer to an actor could not be sent: {}", error.what());
        lose(Cause::bodies);
        constexpr u32 no_memory = status_of(DeadLetterReason::out_of_memory);
        retry_while_full([&] { send_answer(path, request, no_memory, {}, false); });
      }
    } catch (const Closed&) {
      lose(Cause::cancelled);
    }
  };
  if (!queue.push(Task<>::of(std::move(job)))) lose(Cause::cancelled);
}

bool queue_dead_letter_reports(SendQueue& queue, DeadLetterLog& dead_letters) {
  return dead_letters.take_unreported([&](const DeadLetter& notice) {
    queue.push(Task<>::of([&path = queue.path(), &dead_letters, notice] {
      send_report(path, dead_letters.receiver(), notice);
    }));
  });
}

}  // namespace ringlet::detail
