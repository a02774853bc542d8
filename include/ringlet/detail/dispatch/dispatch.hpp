// The start of the path from a message in a batch to its handler. Both backends run this.
//
// 1. A shard calls `deliver`, which looks up the receiver's group.
// 2. The backend's `enter` turns the group's type number into a call of `enter_type<A>`
//    (type_entry.hpp).
// 3. That calls `handle_as` (handling.hpp), which finds the actor, calls its handler and sends any
//    answer.
// 4. If no handler has taken the message, `finish_delivery` runs one of the engine's own actors, or
//    rejects the message (reject.hpp).
#pragma once

#include <ringlet/detail/dispatch/reject.hpp>
#include <ringlet/detail/dispatch/sample_record.hpp>
#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

/// Runs one of the engine's own actors, or rejects the message for the reason in `status`.
RINGLET_DETAIL_OUT_OF_LINE void finish_delivery(Batch& batch, Cursor at, Header header,
                                                u32 status) {
  const GroupEntry group = batch.node.groups.entry_of(header);
  // A hook that ran before the rejection may have spent the message's credit.
  const bool unpaid = at.mode == Mode::unpaid || group.has_lives != 0;
  Worker worker = worker_at(batch, {at.slot, unpaid ? Mode::unpaid : Mode::single}, header);
  const Delivery delivery{header, batch.body(at.slot, header), group.states,
                          group.position_of(header)};
  if (delivery.position >= group.count) {
    status = status_of(DeadLetterReason::no_receiver);
  } else if (group.type >= system_actor_type && status != status_of(DeadLetterReason::cancelled)) {
    status = run_builtin(worker, group.type, delivery);
  }
  if (status != status_ok) reject(worker, header, delivery.body, reason_of(status));
}

/// Delivers a message of the batch, unless it needs a team. Every member of a team calls this, and
/// the one that `leads` does what must be done once.
///
/// `header_at(slot)` gives the header for the message's receiver. It is called again where a copy
/// would otherwise have to outlive the handler, since a GPU would keep that copy in memory.
/// `enter(type, at, header, states, position)` must call the TypeEntry of the user's type.
template <class HeaderAt, class Enter>
RINGLET_DETAIL_INLINE Handled deliver(const Node& node, const Lease& lease, Batch& batch, Cursor at,
                                      bool leads, HeaderAt header_at, Enter enter) {
  const Header header = header_at(at.slot);
  const GroupEntry group = node.groups.entry_of(header);
  const u32 position = group.position_of(header);
  const Home home = node.linked() ? node.home_of(header) : Home{0, position};
  const Mode careful = at.mode == Mode::unpaid ? Mode::unpaid : Mode::single;
  Handled handled{status_of(DeadLetterReason::no_receiver), 0, at.slot, 1};
  const bool for_handler = home.node == node.self() && lease.cancelling == 0 &&
                           position < group.count && group.type < system_actor_type;
  if (for_handler && !header.has(sampled_bit)) [[likely]] {
    handled = enter(group.type, at, header, group.states, home.slot);
  } else if (for_handler) {
    const u64 start = node_nanoseconds();
    handled = enter(group.type, Cursor{at.slot, careful}, header, group.states, home.slot);
    if (handled.count != 0 && leads)
      record_sample(batch, handled.last_slot, header_at(handled.last_slot), start);
  } else if (home.node != node.self()) {
    // A broadcast's range may cover actors on other nodes, which get parts of their own.
    if (header.form() == Form::broadcast) handled.status = status_ok;
  } else if (lease.cancelling != 0) {
    handled.status = status_of(DeadLetterReason::cancelled);
  }
  if (handled.status != status_ok && !handled.needs_team()) [[unlikely]] {
    const u32 slot = handled.last_slot;
    if (leads) finish_delivery(batch, {slot, careful}, header_at(slot), handled.status);
    handled = {status_ok, 0, slot, 1};
  }
  return handled;
}

/// A staged message is in slot 0; see `Batch::store_staged`.
constexpr Cursor cursor_for(StagedMessage staged) {
  return {0, staged.header.form() == Form::broadcast ? Mode::unpaid : Mode::single};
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
