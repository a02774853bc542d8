// What a node counts and samples for `System::metrics` and for traces.
//
// All of a node's workers write to one set of meters, and the host reads them while the workers
// run. Nothing is locked, so every shared field is a word that is only ever added to or stored
// whole. The two races:
// - Workers record at the same time. Counts are atomic additions, and each sample gets its place
//   from an atomic counter.
// - The host reads in the middle of an update. Each word is whole, but related words may be from
//   different moments: a histogram's sum may lag its counts, and a Sample may be partly
//   overwritten.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

inline constexpr u32 time_buckets = 36;

/// A histogram of times. Bucket `i` counts those over 2^(i-1) ns and up to 2^i ns, and the last
/// bucket has no upper end.
struct TimeMeter {
  u64 counts[time_buckets];
  u64 sum;

  RINGLET_DETAIL_INLINE void record(u64 nanoseconds) {
    const u32 bucket = nanoseconds == 0 ? 0 : bit_width(nanoseconds - 1);
    add(counts[bucket < time_buckets ? bucket : time_buckets - 1], u64{1});
    add(sum, nanoseconds);
  }
};

struct TypeMeters {
  u64 handled;
  u64 dead_letters;
  u64 failures;
  u64 restarts;
  TimeMeter handler_time;
};

/// The record of one sampled message that was handled.
struct Sample {
  static constexpr u32 key_words = 8;

  u64 header;
  u64 receiver;  ///< The receiver's type number, above its position in its group.
  u64 start;     ///< When the handler started, on the node's own clock.
  u64 span;      ///< The queue's number, above the nanoseconds that the handler took.
  u64 key[key_words];

  static constexpr u32 span_bits = 48;

  constexpr u32 type() const { return static_cast<u32>(receiver >> 32); }
  constexpr u32 position() const { return static_cast<u32>(receiver); }
  constexpr u32 queue() const { return static_cast<u32>(span >> span_bits); }
  constexpr u64 nanoseconds() const { return span % (u64{1} << span_bits); }
};

inline constexpr u32 recent_samples = 4096;

struct NodeMeters {
  u64 samples;  ///< How many have been taken. The newest are in `recent`, which is a ring.
  u64 traced;   ///< The samples since the trace began, including those that found no room.
  u64 last_lease_ended;
  TimeMeter queue_wait;
  Sample recent[recent_samples];
};

/// Times how long a queue takes to get through all that it held at one moment. Only the queue's
/// consumer uses it.
struct QueueProbe {
  u64 since;  ///< When the timing began, or zero if none is under way.
  u32 tail;   ///< The queue's tail at that moment.

  RINGLET_DETAIL_INLINE void start(const u32& queue_tail) {
    if (since == 0) *this = {node_nanoseconds(), observe(queue_tail)};
  }

  RINGLET_DETAIL_INLINE void reach(u32 head, NodeMeters* meters) {
    if (since == 0 || ahead(head, tail) < 0) [[likely]]
      return;
    meters->queue_wait.record(node_nanoseconds() - since);
    since = 0;
  }
};

inline constexpr u32 most_sample_every = 1U << 31;

struct Meters {
  NodeMeters* node;
  TypeMeters* types;  ///< Indexed by type number, for every type that has been spawned.
  Sample* trace;
  u32 trace_capacity;
  u32 threshold;  ///< The chance of a sample, out of 2^31.

  /// Whether to sample the message at that ticket of that queue. The choice is a hash, so it needs
  /// no state and has no period that a workload could share.
  RINGLET_DETAIL_INLINE bool samples(u32 ticket, u32 queue) const {
    return (ticket * 0x9E3779B1U + queue * 0xC13FA9A9U) >> 1 < threshold;
  }
};

}  // namespace ringlet::detail
