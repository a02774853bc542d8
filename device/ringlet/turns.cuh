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

/// Whether this lease has the turn now.
RINGLET_DETAIL_INLINE bool try_turn(const Node& node, const Lease& lease) {
  const u64 ours = u64{1} << 32 | lease.number;
  return fill_cell(node.counters->turn, ours) || observe(node.counters->turn) == ours;
}

/// The release may come at any moment, and reads of one word of the host's go one at a time, so the
/// first block decides for all.
RINGLET_DETAIL_INLINE bool stands_in(const Node& node, const Lease& lease) {
  const StandIn& stand_in = lease.stand_in;
  if (blockIdx.x == 0) {
    bool needed = true;
    while ((needed = !is_released(stand_in)) && !try_turn(node, lease)) __nanosleep(500);
    publish(*stand_in.verdict, stand_in.serial * 2 + (needed ? 1 : 0));
  }
  u64 verdict = 0;
  while ((verdict = observe(*stand_in.verdict)) / 2 != stand_in.serial) __nanosleep(100);
  return verdict % 2 != 0;
}

/// Every thread calls it. False in the whole grid if this is a stand-in that is not needed.
RINGLET_DETAIL_INLINE bool take_turn(const Node& node, const Lease& lease) {
  const bool needed =
      threadIdx.x == 0 && (lease.stand_in.awaited == nullptr || stands_in(node, lease));
  if (needed) {
    while (!try_turn(node, lease)) __nanosleep(500);
    // Acquires what `end_turn` released.
    fence<Scope::node>();
    if (blockIdx.x == 0) publish<Scope::system>(node.control->running, 1U);
  }
  return __syncthreads_or(needed) != 0;
}

/// The last block to leave calls it.
RINGLET_DETAIL_INLINE void end_turn(const Node& node) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  publish<Scope::system>(node.control->running, 0U);
  fence<Scope::system>();
  publish(node.counters->turn, u64{0});
}

}  // namespace ringlet::detail
