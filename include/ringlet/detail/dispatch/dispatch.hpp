// From an unpacked message to its receiver's type. Both backends run this.
#pragma once

#include <ringlet/detail/dispatch/handling.hpp>
#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

/// `handle(type, delivery)` gives what `handle_as` does for the user's type with that number, and
/// a refusal for any other number. Unless this gives `status_ok`, `finish_delivery` must follow.
template <class Handle>
RINGLET_DETAIL_INLINE u32 deliver(const Lease& lease, Worker& worker, Header header,
                                  const u32* body, Handle handle) {
  const Node& node = worker.node();
  const GroupEntry group = node.groups.entry_of(header);
  const u32 position = group.position_of(header);
  const Home home = node.linked() ? node.home_of(header) : Home{0, position};
  if (home.node != node.self()) {
    return header.form() == Form::broadcast ? status_ok : status_of(DeadLetterReason::no_receiver);
  }
  if (position >= group.count || lease.cancelling != 0) [[unlikely]] {
    return status_of(DeadLetterReason::cancelled);
  }
  return handle(group.type, Delivery{header, body, group.states, home.slot});
}

/// Everything but a user's handler: the engine's own actors, and what cannot be handled.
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

/// The header for the `n`th receiver of a staged message, or zero past the last.
RINGLET_DETAIL_INLINE Header staged_receiver(const Node& node, Header header, const u32* body,
                                             u32 n) {
  if (header.form() != Form::broadcast) return n == 0 ? header : Header{};
  const u64 index =
      node.queues.shards.nth_on_shard(node.groups[header.group()].spread, header.index(), n);
  return index < body[0] ? header.with_index(static_cast<u32>(index)) : Header{};
}

}  // namespace ringlet::detail
