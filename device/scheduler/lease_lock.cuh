// The lock that gives one lease the node to itself. GPU only.
//
// The launch thread's leases follow each other in one stream, but a fallback launch is in a user's
// stream (src/runtime/pipelines/stream_waits.hpp), so the two may start together. Every block takes
// the lock for its lease's number, and the last block to leave releases it. All blocks of a
// cooperative launch are resident, so the lease that has the lock can always finish.
#pragma once

#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

RINGLET_DETAIL_INLINE bool is_released(const FallbackLaunch& fallback) {
  return (observe_word<Scope::system>(*fallback.awaited).control & wait_released) != 0;
}

/// Returns whether this lease holds the lock now.
RINGLET_DETAIL_INLINE bool try_lock_node(const Node& node, const Lease& lease) {
  const u64 ours = u64{1} << 32 | lease.number;
  return fill_cell(node.counters->lease_lock, ours) || observe(node.counters->lease_lock) == ours;
}

/// Returns false if the stream was released before this fallback launch got the lock. The release
/// may come at any moment, so the first block decides for all.
RINGLET_DETAIL_INLINE bool fallback_is_needed(const Node& node, const Lease& lease) {
  const FallbackLaunch& fallback = lease.fallback;
  if (blockIdx.x == 0) {
    bool needed = true;
    while ((needed = !is_released(fallback)) && !try_lock_node(node, lease)) __nanosleep(500);
    publish(*fallback.verdict, fallback.serial * 2 + (needed ? 1 : 0));
  }
  u64 verdict = 0;
  while ((verdict = observe(*fallback.verdict)) / 2 != fallback.serial) __nanosleep(100);
  return verdict % 2 != 0;
}

/// Waits for the lock. Every thread calls it. Returns false in the whole grid if this is a fallback
/// launch that is not needed.
RINGLET_DETAIL_INLINE bool lock_node(const Node& node, const Lease& lease) {
  const bool needed =
      threadIdx.x == 0 && (lease.fallback.awaited == nullptr || fallback_is_needed(node, lease));
  if (needed) {
    while (!try_lock_node(node, lease)) __nanosleep(500);
    // Acquires what `unlock_node` released.
    fence<Scope::node>();
    if (blockIdx.x == 0) publish<Scope::system>(node.control->running, 1U);
  }
  return __syncthreads_or(needed) != 0;
}

/// The last block to leave calls it.
RINGLET_DETAIL_INLINE void unlock_node(const Node& node) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  publish<Scope::system>(node.control->running, 0U);
  fence<Scope::system>();
  publish(node.counters->lease_lock, u64{0});
}

}  // namespace ringlet::detail
