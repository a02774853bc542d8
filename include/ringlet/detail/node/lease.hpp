// What the host and a node exchange about one lease: the Lease that starts it, the LeaseControl
// that cuts it short, and the LeaseReport that the node writes at its end.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

/// Names a handler that may be running, for the watchdog or for the report of a fault.
struct RunningHandler {
  static constexpr u32 any_position = ~0U;

  Header header{};
  u32 type = 0;
  u32 position = any_position;

  static constexpr RunningHandler in(Word word) {
    return {{word.control}, static_cast<u32>(word.payload), static_cast<u32>(word.payload >> 32)};
  }
  constexpr Word word() const { return {header.bits, u64{position} << 32 | type}; }
};

/// The words in host memory that the host and a node share while a lease runs. `hurry` and `stop`
/// each hold the number of the last lease that they apply to. Those of a process's nodes form an
/// array.
struct LeaseControl {
  u32 hurry = first_ticket;     ///< Asks a lease to end as if its time were up.
  u32 stop = first_ticket;      ///< Asks a CPU node's lease to end even if it is busy.
  alignas(64) u32 running = 0;  ///< Set by the GPU while a lease holds the node's lock.
  Word breadcrumb{};            ///< A GPU's RunningHandler; see fault_breadcrumb.cuh.
  /// Set by whoever has written to one of the node's channels, so that a parked node wakes. The
  /// node's launch thread clears it before each lease.
  alignas(64) u32 has_input = 0;
};

/// Returns the LeaseControl of a node in the same process as `node`.
RINGLET_DETAIL_INLINE LeaseControl& control_of(const Node& node, u32 peer) {
  return node.control[ahead(peer, node.links.self)];
}

/// The state of a node once every worker has left a lease. It lies in host memory.
struct LeaseReport {
  u64 dead_letters[reason_count];
  CauseTable causes;  ///< Counted since the previous report.
  u32 losses;         ///< A copy of `NodeCounters::losses`.
  u32 lane_heads[max_lanes];
  u64 next_timer = never_due;  ///< No timer is due before this time.
  /// The sum of this over all nodes is zero if every word written to a channel has been received.
  /// Otherwise the sum is zero only with a chance of 2^-64.
  u64 balance;
  u64 backlog;       ///< A measure without a unit, which falls as queued messages are handled.
  u64 column_words;  ///< A copy of `NodeCounters::column_words`.
  u32 consumed;      ///< The sum of the queues' heads: it changes when anything happens.
  /// Whether a queue or an incoming channel holds a word, a message is unfinished or a phase waits.
  u32 busy;
  u32 in_transit;  ///< Whether any queue for which `Node::is_transit_queue` holds has a word.
  u32 held_words;
};

// A stream waits for these bits in the first word of a reply cell. An answer sets `lap_bit`. The
// host sets `wait_released_by_host` to release the stream without an answer, and
// `wait_fallback_requested` to start the fallback launch. It sets them only while there is no
// answer.
inline constexpr u64 wait_released_by_host = more_bit;
inline constexpr u64 wait_fallback_requested = signal_bit;
inline constexpr u64 wait_released = lap_bit | wait_released_by_host;

/// The extra arguments of a fallback launch: a lease that runs in a waiting stream until that
/// stream is released. See StreamWaits.
struct FallbackLaunch {
  const Word* awaited;  ///< The word that the stream waits on. Null in the launch thread's leases.
  u64* verdict;         ///< In node memory. The first block tells the others there whether to run.
  u64 serial;           ///< Tells this launch's verdict from an earlier one.
};

/// The arguments of one lease.
struct Lease {
  u32 number;
  u32 cancelling;  ///< If set, messages become dead letters instead of being handled.
  u32 timers_fire;
  u64 nanoseconds;  ///< How long the lease should last.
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
