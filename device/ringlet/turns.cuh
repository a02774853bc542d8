// How a lease gets the node to itself. GPU only.
//
// The keeper's leases follow each other in one stream, but a stand-in is in another. All blocks of
// a cooperative launch are resident, so whichever lease has the turn can finish.
#pragma once

#include <ringlet/node.cuh>

namespace ringlet::detail {

RINGLET_DETAIL_INLINE bool is_released(const StandIn& stand_in) {
  return (observe_word<Scope::system>(*stand_in.awaited).control & wait_released) != 0;
}

/// The release may come while the blocks are starting, so the first to look decides for all.
RINGLET_DETAIL_INLINE bool is_needed(const StandIn& stand_in) {
  u64& verdict = *stand_in.verdict;
  const u64 seen = observe(verdict);
  if (seen / 2 != stand_in.serial) {
    replace(verdict, seen, stand_in.serial * 2 + (is_released(stand_in) ? 0 : 1));
  }
  return observe(verdict) % 2 != 0;
}

/// Every thread calls it. False in the whole grid if this is a stand-in that is not needed.
RINGLET_DETAIL_INLINE bool take_turn(const Node& node, const Lease& lease) {
  bool needed = false;
  if (threadIdx.x == 0 && (lease.stand_in.awaited == nullptr || is_needed(lease.stand_in))) {
    const u64 ours = u64{1} << 32 | lease.number;
    u64& turn = node.counters->turn;
    while (!fill_cell(turn, ours) && observe(turn) != ours) __nanosleep(500);
    // Acquires what `end_turn` released.
    fence<Scope::node>();
    needed = true;
  }
  return __syncthreads_or(needed) != 0;
}

/// The last block to leave calls it.
RINGLET_DETAIL_INLINE void end_turn(const Node& node) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  fence<Scope::node>();
  publish(node.counters->turn, u64{0});
}

}  // namespace ringlet::detail
