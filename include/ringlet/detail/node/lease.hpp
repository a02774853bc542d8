// What the host gives a node for one lease, and what the node reports back.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

/// In one process.
inline constexpr u32 max_local_nodes = 32;

/// A handler that may be running.
struct RunningHandler {
  static constexpr u32 any_position = ~0U;

  Header header{};  ///< Zero if only its actor's type is known.
  u32 type = 0;
  u32 position = any_position;

  static constexpr RunningHandler in(Word word) {
    return {{word.control}, static_cast<u32>(word.payload), static_cast<u32>(word.payload >> 32)};
  }
  constexpr Word word() const { return {header.bits, u64{position} << 32 | type}; }
};

/// In host memory: how the host cuts leases short. Each holds the last lease number it applies to.
struct LeaseControl {
  u32 hurry;                            ///< End as if the time were up.
  u32 stop;                             ///< End whatever is going on.
  alignas(64) u32 running;              ///< The other way: whether a lease has its turn on the GPU.
  Word breadcrumbs[max_local_nodes]{};  ///< Each GPU's RunningHandler; see fault_breadcrumb.cuh.
};

/// In host memory: the node as it stood once every worker had left a lease.
struct LeaseReport {
  u64 dead_letters[reason_count];
  CauseTable causes;  ///< Since the report before.
  u32 losses;
  u32 lane_heads[max_lanes];
  u64 next_timer = never_due;  ///< No timer is due before it.
  /// Over all nodes it adds up to zero if each channel has landed all that was pumped into it. Else
  /// it does so by a chance of 2^-64.
  u64 balance;
  u64 backlog;   ///< It falls as queued messages are handled, and has no unit.
  u32 consumed;  ///< The sum of the queues' heads: it changes when anything happens.
  u32 busy;      ///< Whether any queue holds a word or any shard an unfinished message.
};

// What a stream waits for, in a reply's first word. The host sets the two bits that are not an
// answer's, and only while there is none.
inline constexpr u64 wait_opened = more_bit;
inline constexpr u64 wait_fallback_requested = signal_bit;
inline constexpr u64 wait_released = lap_bit | wait_opened;

/// Makes a lease one that runs in a waiting stream, until that is released; see StreamWaits.
struct FallbackLaunch {
  const Word* awaited;  ///< Null in the launch thread's leases.
  u64* verdict;         ///< In node memory.
  u64 serial;
};

struct Lease {
  u32 number;
  u32 cancelling;  ///< Messages become dead letters instead of being handled.
  u32 timers_fire;
  u64 nanoseconds;
  u64 simulated_time;
  LeaseReport* report;
  FallbackLaunch fallback;
  u32 lane_capacity;
  RingCursors* lanes[max_lanes];  ///< Null where there is no lane to poll.

  RINGLET_DETAIL_INLINE RingBuffer lane(u32 index) const { return {lanes[index], lane_capacity}; }
};

/// A lease runs this long before it heeds LeaseControl, so that no caller can starve the actors.
inline constexpr u64 min_lease_nanoseconds = 20'000;

}  // namespace ringlet::detail
