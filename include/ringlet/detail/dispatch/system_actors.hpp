// The engine's own actors. They are in every kernel, in one function that no other message enters.
#pragma once

#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <ringlet/detail/dispatch/topic_actor.hpp>

namespace ringlet::detail {

/// The host's answer to an actor's request. Only the node knows where it goes.
struct HostAnswer {
  u64 request;
  u32 status;
  u32 size;  ///< Of the answer, which follows.
};

RINGLET_DETAIL_INLINE void pass_answer(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  // A packed answer's own head comes first, where a rejection looks for it.
  const bool packed = delivery.header.packed();
  const u32* from = delivery.message() + (packed ? 2 : 0);
  const auto answer = read_as<HostAnswer>(from);
  // What outgrew the scratch is more than any asker here reads.
  const u32 room = node.queues.scratch_bytes - 64;
  const ReturnPath path = return_path(node, answer.request, answer.status);
  if (post_to(worker, path.queue, {path.header.bits | (packed ? packed_bit : 0)}, path.token,
              bytes_of(*from) + sizeof answer, answer.size < room ? answer.size : room)) {
    return;
  }
  lose_answer(node, answer.request, Cause::queues);
  if (packed) release_body(node.bodies, delivery.message());
}

/// Gives `status_ok`, or the reason to reject the message.
RINGLET_DETAIL_INLINE u32 run_builtin(Worker& worker, u32 type, const Delivery& delivery) {
  if (type == topic_type) return run_topic(worker, delivery);
  if (!delivery.header.signal()) return status_of(DeadLetterReason::no_receiver);
  if (type == phase_type) return run_phase(worker, delivery);
  signal_of(delivery.header) == Signal::wave ? pass_marker(worker, delivery)
                                             : pass_answer(worker, delivery);
  return status_ok;
}

}  // namespace ringlet::detail
