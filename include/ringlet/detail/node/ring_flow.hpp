// How much a node takes from a ring that it reads: one of the host's lanes, or a channel from
// another node. Only the ring's reader uses its RingFlow.
//
// Two rules hold a ring back:
// - A ring that has left a queue of the host's messages over `host_queue_words` long waits until it
//   is no longer so. The rest of a flood therefore stays in its own lane, and another sender's
//   message finds little before it.
// - While the credit is below a floor, a ring may pass only its allowance for each turnover: the
//   time in which the queues get through all that they held (turnover.hpp). A backlog that the ring
//   has caused is gone by then, so it cannot overfill the queues. One that the actors keep up by
//   themselves never shuts the ring out. The host's allowance is paid for even if handlers have
//   used up the credit, from a reserve that only the host's messages may draw on.
#pragma once

#include <ringlet/detail/node/queues.hpp>
#include <ringlet/detail/wire/block.hpp>

namespace ringlet::detail {

inline constexpr u32 host_queue_words = 8192;
/// As a `FlowLimits::floor`, this limits a ring to its allowance however much credit is left.
inline constexpr i32 only_allowance = 0x7FFFFFFF;

/// What a ring may take of the arena's credit.
struct FlowLimits {
  i32 floor;      ///< With less credit left than this, the ring passes only its allowance.
  u32 allowance;  ///< In words.
  u32 reserve;    ///< How far below its limit the allowance may take the credit.
  Turns* turns;   ///< Shared by the rings whose allowances are renewed together.
  bool heeds_crowding = true;
};

struct RingFlow {
  /// The queue that the ring waits for, or zero. From the top: by how much that was too long, the
  /// queue's number, and the ticket that its head must reach.
  u64 crowded;
  u64 turn;     ///< The turn that the ring waits for, to exceed its allowance, or zero.
  u32 credit;   ///< Paid ahead.
  u32 spent;    ///< How much of the allowance has been used.
  u32 refused;  ///< How many turnovers have seen the ring unable to pay since it last took a word.

  /// Notes that the host's messages from this ring have taken that queue's tickets up to `end`.
  /// Several threads may call it at once.
  RINGLET_DETAIL_INLINE void note_sent(const Queues& queues, u32 queue, u32 end) {
    if (queue < queues.host_of(0)) return;
    const u32 until = end - host_queue_words;
    const i32 excess = ahead(until, observe(queues.consumers[queue].queue.head));
    if (excess <= 0) return;
    const u32 capped = excess < 0xFFFF ? static_cast<u32>(excess) : 0xFFFF;
    raise_in_block(crowded, u64{capped << 16 | queue} << 32 | until);
  }

  /// Whether that many words may be taken without a call to `afford`.
  RINGLET_DETAIL_INLINE bool allows(u32 words) const { return (crowded == 0) & (words <= credit); }

  /// Pays for at least `least` and up to `most` words, and returns for how many. It returns zero if
  /// the ring must wait.
  RINGLET_DETAIL_INLINE u32 afford(const Queues& queues, FlowLimits limits, u32 least, u32 most) {
    if (crowded != 0) {
      // Tickets wrap while a ring is idle, so it waits only for one that is still in the queue.
      const u32 queue = crowded >> 32 & 0xFFFF;
      const u32 head = observe(queues.consumers[queue].queue.head);
      const u32 until = static_cast<u32>(crowded);
      if (limits.heeds_crowding && ahead(until, head) > 0 &&
          ahead(observe(queues.tails[queue].tail), until) >= 0)
        return 0;
      crowded = 0;
    }
    if (credit < most) top_up(queues.arena, limits, least, most);
    return credit < least ? 0 : credit < most ? credit : most;
  }

  /// Uses credit that was paid ahead, for words that the reader takes.
  RINGLET_DETAIL_INLINE void take(u32 words) {
    credit -= words;
    refused = 0;
  }

  /// Gives back what was paid ahead.
  RINGLET_DETAIL_INLINE void release(const Queues& queues) {
    if (credit != 0) queues.arena.refund(credit);
    spent -= credit < spent ? credit : spent;
    credit = 0;
  }

  /// Starts a new turnover.
  RINGLET_DETAIL_INLINE void renew() {
    spent = 0;
    if (refused != 0 && refused != ~0U) ++refused;
  }

 private:
  /// In each turnover, one ring may pass a message that its allowance does not cover. They take
  /// turns in the order in which they ask. A ring asks only once it has waited for a whole
  /// turnover, since the backlog may be of its own making until then.
  RINGLET_DETAIL_INLINE bool takes_turn(Turns& turns) {
    if (refused <= 2) return false;
    const u64 now = observe(turns.now);
    // Moving actors resets `turns` but not a ColumnPartition's `turn`, which may then be too high.
    if (turn == 0 || turn < now || turn > observe(turns.taken))
      turn = fetch_add(turns.taken, u64{1}) + 1;
    if (turn != now) return false;
    turn = 0;
    return true;
  }

  RINGLET_DETAIL_INLINE bool draw_on_allowance(const Arena& arena, FlowLimits limits, u32 least,
                                               u32 most) {
    const u32 left = spent < limits.allowance ? limits.allowance - spent : 0;
    u32 amount = most - credit < left ? most - credit : left;
    if (credit + amount < least) {
      if (!takes_turn(*limits.turns)) return false;
      amount = least - credit;
    }
    // A refused payment lowers the credit for a moment, which could fail a handler's send.
    const bool fits = arena.credit() - arena.limit() >= ahead(amount, limits.reserve);
    if (amount == 0 || !fits || !arena.pay(amount, no_floor, limits.reserve)) return false;
    credit += amount;
    spent += amount;
    return true;
  }

  RINGLET_DETAIL_OUT_OF_LINE void top_up(const Arena& arena, FlowLimits limits, u32 least,
                                         u32 most) {
    if (limits.floor != only_allowance && arena.admit(most - credit, limits.floor)) {
      credit = most;
    } else if (!draw_on_allowance(arena, limits, least, most) && refused == 0) {
      refused = 1;
    }
  }
};

}  // namespace ringlet::detail
