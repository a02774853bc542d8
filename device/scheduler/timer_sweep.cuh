// The tables of deadlines that a timer sweep goes through, on both backends: the node's timers, and
// then the expiry times of each keyed group whose actors expire. deadlines.hpp has the races.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

class SweptTable {
 public:
  RINGLET_DETAIL_INLINE static u32 count_in(const Node& node) {
    return 1 + node.groups.expiring_count;
  }

  RINGLET_DETAIL_INLINE SweptTable(const Node& node, u32 number) {
    if (number == 0) {
      deadlines_ = node.timers.deadlines;
      leaves_ = node.timers.leaves_in_use();
    } else {
      const GroupDetails& group = *node.groups.expiring[number - 1];
      deadlines_ = group.expiries;
      leaves_ = leaves_for(group.free.ever_used());
      expiring_ = group.expiring;
    }
  }

  RINGLET_DETAIL_INLINE u32 leaves() const { return leaves_; }

  RINGLET_DETAIL_INLINE bool is_due(u32 leaf, u64 now) const {
    return deadlines_.is_due(leaf, now);
  }

  /// Sends a message to the owner of each due deadline in one leaf. The owner checks that it still
  /// holds.
  RINGLET_DETAIL_INLINE void fire(const Node& node, u32 leaf, u64 now) const {
    u32 due = deadlines_.sweep(leaf, now);
    u32 credit = 0;
    for (u32 rest = due; rest != 0; rest &= rest - 1) ++credit;
    // One payment serves the whole leaf, unless the queues are nearly full.
    const Arena& arena = node.queues.arena;
    if (credit != 0 && !arena.pay(credit)) credit = 0;
    RINGLET_DETAIL_ROLLED
    for (; due != 0; due &= due - 1) {
      const u32 number = leaf * deadlines_per_leaf + bit_width(due & (0 - due)) - 1;
      const Word word = message_for(node, number);
      if (word.control == 0) continue;
      if (credit == 0 && !arena.pay_or_grow(1)) {
        deadlines_.put_back(number, now);
        continue;
      }
      credit -= credit != 0 ? 1 : 0;
      const QueueWriter queue = node.queues.writer(node.shard_or_held(header_of(word)));
      const Claim claim = queue.claim(1);
      queue.write_in(claim.page, claim.ticket, word);
    }
    if (credit != 0) arena.refund(credit);
  }

  /// The earliest deadline, or an earlier time, among every `step`th leaf from `first` on.
  RINGLET_DETAIL_INLINE static u64 earliest_in(const Node& node, u32 first, u32 step) {
    u64 earliest = never_due;
    for (u32 number = 0; number < count_in(node); ++number) {
      const SweptTable table{node, number};
      const u64 due = table.deadlines_.earliest(first, table.leaves_, step);
      if (due < earliest) earliest = due;
    }
    return earliest;
  }

 private:
  /// The message for that number's owner, or zero if it has none any more.
  RINGLET_DETAIL_INLINE Word message_for(const Node& node, u32 number) const {
    if (expiring_ != nullptr)
      return {signal_to({observe(expiring_[number])}, Signal::expire).bits, 0};
    const TimerRecord& record = node.timers.records[number];
    const Header owner{observe(record.owner)};
    const TimerToken token = TimerToken::of(number, observe(record.serial));
    if (owner.bits == 0) return {};
    return {owner.with_form(Form::timed).bits, token.with_status(status_due).bits};
  }

  Deadlines deadlines_;
  u32 leaves_;
  const u64* expiring_ = nullptr;
};

}  // namespace ringlet::detail
