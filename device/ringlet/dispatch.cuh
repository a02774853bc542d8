// From an unpacked message to its receiver's type. Both backends run this.
#pragma once

#include <ringlet/builtins.cuh>
#include <ringlet/handling.cuh>

namespace ringlet::detail {

/// `handle(type, delivery)` calls `handle_as` or `run_builtin` for the type with that number.
template <class Members, class Handle>
RINGLET_DETAIL_INLINE void deliver(const Lease& lease, Worker& worker, Header header,
                                   const u32* body, Handle handle) {
  const GroupEntry group = in_node_memory(worker.node().groups)[header.group()];
  const u32 position = group.position_of(header);
  u32 status = status_of(position < group.count ? DeadLetterReason::cancelled
                                                : DeadLetterReason::no_receiver);
  if (position < group.count && lease.cancelling == 0) {
    status = handle(group.type, Delivery{header, body, group.states, position});
  }
  if (status == status_ok || !Members::leads()) return;
  worker.apart([=](Worker& apart) { reject(apart, header, body, reason_of(status)); });
}

/// The header for the `n`th receiver of a solo message, or zero past the last.
RINGLET_DETAIL_INLINE Header solo_receiver(const Node& node, Header header, const u32* body,
                                           u32 n) {
  if (header.form() != Form::broadcast) return n == 0 ? header : Header{};
  const u64 index = node.shards.nth_on_shard(node.groups[header.group()].spread, header.index(), n);
  return index < token_of(body) ? header.with_index(static_cast<u32>(index)) : Header{};
}

/// Tells the owners of one leaf's due timers.
RINGLET_DETAIL_INLINE void fire_timers(Worker& worker, u32 leaf, u64 now) {
  worker.node().timers.sweep(leaf, now, [&](Header owner, TimerToken token) {
    return worker.post(owner.with_form(Form::timed), token.bits, NoValue{});
  });
}

}  // namespace ringlet::detail
