// Dispatch for the engine's own actors: topics, phases and system actors. A node's system actors
// pass on the host's answers, work on reductions (reduction.hpp), and take the signals of
// timelines (windows.hpp).
//
// They are in every kernel, but only inside `finish_delivery`, which keeps them off the hot path.
#pragma once

#include <ringlet/detail/dispatch/number_reducer.hpp>
#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <ringlet/detail/dispatch/windows.hpp>

namespace ringlet::detail {

/// The host's answer to an actor's request. It goes to a system actor, since only the node knows
/// which actor made the request.
struct HostAnswer {
  u64 request;  ///< The request's TimerToken.
  u32 status;
  u32 size;  ///< The size of the answer, whose bytes follow.
};

/// Forwards a HostAnswer to the actor that made the request.
RINGLET_DETAIL_INLINE void pass_answer(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  // A packed answer starts with an extra PackedHead, where `reject` would look for it.
  const bool packed = delivery.header.packed();
  const u32* from = delivery.message() + (packed ? 2 : 0);
  const auto answer = read_as<HostAnswer>(from);
  // An answer that outgrew the scratch is cut short. No asker on this node reads that much.
  const u32 room = node.queues.scratch_bytes - 64;
  const Word head = answer_head(node, answer.request, answer.status);
  if (post_bytes(worker, {head.control | (packed ? packed_bit : 0)}, head.payload,
                 bytes_of(*from) + sizeof answer, answer.size < room ? answer.size : room)) {
    return;
  }
  lose_answer(node, answer.request, Cause::queues);
  if (packed) release_body(node.bodies, delivery.message());
}

/// Handles a message for one of the engine's own actors. Returns `status_ok`, or the reason to
/// reject the message.
RINGLET_DETAIL_INLINE u32 run_builtin(Worker& worker, u32 type, const Delivery& delivery) {
  if (type == topic_type) return run_topic(worker, delivery);
  if (!delivery.header.signal()) return status_of(DeadLetterReason::no_receiver);
  if (type == phase_type) return run_phase(worker, delivery);
  if (type != system_actor_type) return status_of(DeadLetterReason::no_receiver);
  const Signal signal = signal_of(delivery.header);
  if (signal == Signal::contribute) {
    take_contribution(worker, delivery.message());
  } else if (signal == Signal::answer) {
    pass_answer(worker, delivery);
  } else {
    take_timeline_signal(worker.node(), worker.batch().queue, signal, delivery.message());
  }
  return status_ok;
}

}  // namespace ringlet::detail
