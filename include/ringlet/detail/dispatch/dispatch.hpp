// The start of the path from a message in a batch to its handler. Both backends run this.
//
// 1. A shard calls `deliver`, which looks up the receiver's group. On a GPU, a plain message
//    skips that: the shard looks up the group itself, and calls `Runner::enter`.
// 2. The backend's `enter` turns the group's type number into a call of one of that type's
//    entries, such as `enter_type<A>` (type_entry.hpp).
// 3. That calls `handle_as` (handling.hpp), which finds the actor, calls its handler and sends any
//    answer.
// 4. `finish_delivery` does what the entry has left. It answers an ask, reports a failure
//    (failures.hpp), runs one of the engine's own actors, or rejects the message (reject.hpp).
#pragma once

#include <ringlet/detail/dispatch/failures.hpp>
#include <ringlet/detail/dispatch/reject.hpp>
#include <ringlet/detail/dispatch/sample_record.hpp>
#include <ringlet/detail/dispatch/staged_receivers.hpp>
#include <ringlet/detail/dispatch/system_actors.hpp>
#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

/// Acts on a status that is neither `status_ok` nor a team's: it answers an ask, reports a failure,
/// runs one of the engine's own actors, or rejects the message.
RINGLET_DETAIL_OUT_OF_LINE void finish_delivery(Batch& batch, Cursor at, u32 spent, Header header,
                                                u32 status) {
  Worker worker{batch, at, spent};
  // A failure is reported from its record alone, since the handler's sends may have overwritten
  // the message that `header` was read from.
  if (status == status_unreported) return report_failure(worker);
  const GroupEntry group = batch.node.groups.entry_of(header);
  const Delivery delivery{{group.states, group.position_of(header)},
                          group.extent(),
                          header,
                          batch.body(at.slot, header)};
  if (status == status_unanswered) return answer_bytes(worker, delivery.asker(), status_ok);
  if (delivery.position >= group.count) {
    status = status_of(DeadLetterReason::no_receiver);
  } else if (group.type >= system_actor_type && status != status_of(DeadLetterReason::cancelled)) {
    status = run_builtin(worker, group.type, delivery);
  }
  if (status != status_ok) reject(worker, header, delivery.body, reason_of(status));
}

/// What a scheduler must know of a message's receiver.
struct Target {
  u32 type;
  Placement placement;
  GroupExtent group;
  bool elsewhere;    ///< Whether the receiver is on another node instead.
  bool for_handler;  ///< Whether the code of a user's type is to get the message.
};

RINGLET_DETAIL_INLINE Target target_of(const Node& node, const Lease& lease, Header header) {
  const GroupEntry group = node.groups.entry_of(header);
  const u32 position = group.position_of(header);
  const Home home = node.linked() ? node.home_of(header) : Home{0, position};
  const bool elsewhere = home.node != node.self();
  return {group.type,
          {group.states, home.slot},
          group.extent(),
          elsewhere,
          !elsewhere && lease.cancelling == 0 && position < group.count &&
              group.type < system_actor_type};
}

RINGLET_DETAIL_INLINE u32 status_without_handler(const Lease& lease, const Target& target,
                                                 Header header) {
  // A broadcast's range may cover actors on other nodes, which get parts of their own.
  if (target.elsewhere && header.form() == Form::broadcast) return status_ok;
  const bool cancelled = !target.elsewhere && lease.cancelling != 0;
  return status_of(cancelled ? DeadLetterReason::cancelled : DeadLetterReason::no_receiver);
}

/// Delivers a message of the batch, unless it needs a team. Every member of a team calls this, and
/// the one that `leads` does what must be done once.
///
/// `header_at(slot)` gives the header for the message's receiver. It is called again where a copy
/// would otherwise have to outlive the handler, since a GPU would keep that copy in memory.
/// `enter(target, at, header)` must call the TypeEntry of the user's type.
template <class HeaderAt, class Enter>
RINGLET_DETAIL_INLINE Handled deliver(const Node& node, const Lease& lease, Batch& batch, Cursor at,
                                      bool leads, HeaderAt header_at, Enter enter) {
  const Header header = header_at(at.slot);
  const Target target = target_of(node, lease, header);
  const bool sampled = header.has(sampled_bit);
  const u64 start = sampled ? node_nanoseconds() : 0;
  Handled handled = target.for_handler
                        ? enter(target, sampled ? preserved(at) : at, header)
                        : Handled::with(status_without_handler(lease, target, header), at);
  if (sampled && handled.count != 0 && leads) [[unlikely]]
    record_sample(batch, handled.at.slot, header_at(handled.at.slot), start);
  handled.flush(batch);
  if (handled.status != status_ok && !needs_team(handled.status)) [[unlikely]] {
    const Cursor last = preserved(handled.at);
    if (leads) finish_delivery(batch, last, handled.spent, header_at(last.slot), handled.status);
    handled = Handled::with(status_ok, last);
  }
  return handled;
}

}  // namespace ringlet::detail
