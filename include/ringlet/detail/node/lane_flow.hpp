// How much a node takes from one of the host's lanes. Only the lane's reader uses a LaneFlow.
//
// Two rules hold a lane back, and neither lets one lane shut out another:
// - A lane that has left a shard's host queue over `host_queue_words` long waits until it is no
//   longer so. The rest of a flood therefore stays in its own lane, and another sender's message
//   finds little before it.
// - While the queues hold over a quarter of the credit, a lane may pass only its allowance for each
//   turnover: the time in which every queue gets through all that it held. A backlog that the host
//   has caused is gone by then, so the host cannot overfill the queues. One that the actors keep up
//   by themselves never shuts the host out. The allowance is paid for even if handlers have used up
//   the credit, from a reserve that only the host may draw on.
#pragma once

#include <ringlet/detail/node/queues.hpp>

namespace ringlet::detail {

inline constexpr u32 host_queue_words = 8192;

struct LaneFlow {
  /// The host queue that the lane waits for, or zero. From the top: by how much that was too long,
  /// the queue's number, and the ticket that its head must reach.
  u64 crowded;
  u64 turn;    ///< The turn that the lane waits for, to exceed its allowance, or zero.
  u32 credit;  ///< Paid ahead.
  u32 spent;   ///< How much of the allowance has been used.

  /// Notes that the lane's messages have taken that queue's tickets up to `end`. Several threads
  /// may call it at once.
  RINGLET_DETAIL_INLINE void note_sent(const Queues& queues, u32 queue, u32 end) {
    if (queue < queues.host_of(0) || queue >= queues.spill_of(0)) return;
    const u32 until = end - host_queue_words;
    const i32 excess = ahead(until, observe(queues.consumers[queue].queue.head));
    if (excess <= 0) return;
    const u32 capped = excess < 0xFFFF ? static_cast<u32>(excess) : 0xFFFF;
    raise_in_block(crowded, u64{capped << 16 | queue} << 32 | until);
  }

  /// Whether that many words may be taken without a call to `afford`.
  RINGLET_DETAIL_INLINE bool allows(u32 words) const { return crowded == 0 && words <= credit; }

  /// Pays for at least `least` and up to `most` words, and returns for how many. It returns zero if
  /// the lane must wait. Below `floor`, the arena's credit is for the handlers.
  RINGLET_DETAIL_INLINE u32 afford(const Queues& queues, u32 floor, u32 least, u32 most) {
    if (crowded != 0) {
      // Tickets wrap while a lane is idle, so it waits only for one that is still in the queue.
      const u32 queue = crowded >> 32 & 0xFFFF;
      const u32 head = observe(queues.consumers[queue].queue.head);
      const u32 until = static_cast<u32>(crowded);
      if (ahead(until, head) > 0 && ahead(observe(queues.tails[queue].tail), until) >= 0) return 0;
      crowded = 0;
    }
    if (credit < most) top_up(queues, floor, least, most);
    return credit < least ? 0 : credit < most ? credit : most;
  }

  /// Gives back what was paid ahead.
  RINGLET_DETAIL_INLINE void release(const Queues& queues) {
    if (credit != 0) queues.arena.refund(credit);
    spent -= credit < spent ? credit : spent;
    credit = 0;
  }

  RINGLET_DETAIL_INLINE void renew(const Queues& queues) {
    spent -= queues.lane_allowance() < spent ? queues.lane_allowance() : spent;
  }

 private:
  /// In each turnover, one lane may pass a message that its allowance does not cover. They take
  /// turns in the order in which they ask.
  RINGLET_DETAIL_INLINE bool takes_turn(ArenaCounters& counters) {
    const u64 now = observe(counters.turn);
    if (turn == 0 || turn < now) turn = fetch_add(counters.turns_taken, u64{1}) + 1;
    if (turn != now) return false;
    turn = 0;
    return true;
  }

  RINGLET_DETAIL_OUT_OF_LINE void top_up(const Queues& queues, u32 floor, u32 least, u32 most) {
    const Arena& arena = queues.arena;
    if (arena.admit(most - credit, static_cast<i32>(floor))) {
      credit = most;
      return;
    }
    const u32 left = spent < queues.lane_allowance() ? queues.lane_allowance() - spent : 0;
    u32 amount = most - credit < left ? most - credit : left;
    if (credit + amount < least) {
      if (!takes_turn(*arena.counters)) return;
      amount = least - credit;
    }
    if (amount == 0 || !arena.pay(amount, no_floor, queues.host_reserve)) return;
    credit += amount;
    spent += amount;
  }
};

}  // namespace ringlet::detail
