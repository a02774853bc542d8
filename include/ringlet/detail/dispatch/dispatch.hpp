// The start of the path from an unpacked message to its handler. Both backends run this.
//
// 1. A shard reads a message from its queue and calls `deliver`, which looks up the receiver's
//    group.
// 2. The backend's `handle` turns the group's type number into a call of `handle_as<A>`.
// 3. `handle_as` (handling.hpp) finds the actor, calls its handler and sends any answer.
// 4. If the result is not `status_ok`, the shard calls `finish_delivery`. That sends an answer that
//    is still owed, runs one of the engine's own actors, or rejects the message (reject.hpp).
#pragma once

#include <ringlet/detail/dispatch/handling.hpp>
#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

/// Looks up a message's receiver and calls `handle(type, delivery)`. That must return the result of
/// `handle_as` for the user's type with that number, and a reason to reject the message for any
/// other number. Unless the result is `status_ok`, the caller must go on to `finish_delivery`.
template <class Handle>
RINGLET_DETAIL_INLINE u32 deliver(const Lease& lease, Worker& worker, Header header,
                                  const u32* body, Handle handle) {
  const Node& node = worker.node();
  const GroupEntry group = node.groups.entry_of(header);
  const u32 position = group.position_of(header);
  const Home home = node.linked() ? node.home_of(header) : Home{0, position};
  if (home.node != node.self()) {
    // A broadcast's range may cover actors on other nodes, which get parts of their own.
    return header.form() == Form::broadcast ? status_ok : status_of(DeadLetterReason::no_receiver);
  }
  if (position >= group.count || lease.cancelling != 0) [[unlikely]] {
    // `finish_delivery` tells the two cases apart.
    return status_of(DeadLetterReason::cancelled);
  }
  return handle(group.type, Delivery{header, body, group.states, home.slot});
}

/// Does whatever `deliver` left undone, given its status: it sends an owed answer, runs one of the
/// engine's own actors, or rejects the message.
RINGLET_DETAIL_INLINE void finish_delivery(Worker& worker, Header header, const u32* body,
                                           u32 status) {
  worker.out_of_line([header, body, given = status](Worker& callee) {
    if (given == status_ok) return;
    if (given == status_owed) return answer_bytes(callee, token_of(body), status_ok);
    const GroupEntry group = callee.node().groups.entry_of(header);
    const Delivery delivery{header, body, group.states, group.position_of(header)};
    u32 outcome = given;
    if (delivery.position >= group.count) {
      outcome = status_of(DeadLetterReason::no_receiver);
    } else if (group.type >= system_actor_type && given != status_of(DeadLetterReason::cancelled)) {
      outcome = run_builtin(callee, group.type, delivery);
    }
    if (outcome != status_ok) reject(callee, header, body, reason_of(outcome));
  });
}

/// Returns the header for the `n`th receiver of a staged message, or zero past the last.
RINGLET_DETAIL_INLINE Header staged_receiver(const Node& node, Header header, const u32* body,
                                             u32 n) {
  if (header.form() != Form::broadcast) return n == 0 ? header : Header{};
  const u64 index =
      node.queues.shards.nth_on_shard(node.groups[header.group()].spread, header.index(), n);
  return index < body[0] ? header.with_index(static_cast<u32>(index)) : Header{};
}

}  // namespace ringlet::detail
