/// @file
/// The metrics and traces of a running system.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/dead_letters.hpp>
#include <ringlet/options.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet {

/// A distribution of sampled times, in buckets whose bounds double from 1 ns.
struct Histogram {
  /// The samples in each bucket. Bucket `i` has those over `bound(i - 1)` and up to `bound(i)`.
  std::array<std::uint64_t, 36> counts{};
  /// The sum of all the sampled times.
  Duration sum{};

  /// Returns a bucket's upper bound: 2 to the power of `bucket` ns, or `forever` for the last.
  ///
  /// @param bucket An index into `counts`.
  static Duration bound(std::size_t bucket);
  /// Returns the number of samples.
  std::uint64_t count() const;

  /// Returns the upper bound of the bucket that holds a quantile, or zero if there are no samples.
  ///
  /// @param part The quantile, from 0 to 1, such as 0.99.
  Duration quantile(double part) const;
};

/// The metrics of one actor type on one node. Counts run from the start of the system.
struct ActorMetrics {
  /// The type's C++ name, with its namespaces.
  std::string type;
  /// The number of calls of its `on` handlers.
  std::uint64_t handled = 0;
  /// The number of messages that reached the type's groups and were not handled.
  std::uint64_t dead_letters = 0;
  /// The number of times that one of its actors failed.
  std::uint64_t failures = 0;
  /// The number of times that one of its actors was restarted.
  std::uint64_t restarts = 0;
  /// The type's part of `NodeMetrics::queued_slots`, estimated from a sample of the queues.
  std::uint64_t queued_slots = 0;
  /// The type's part of `NodeMetrics::overflow_slots`, estimated in the same way.
  std::uint64_t overflow_slots = 0;
  /// The memory that the type's groups, pools and keyed groups take at present.
  std::uint64_t memory_bytes = 0;
  /// How long its handlers took. On a GPU, a warp handles its messages together, and each counts
  /// the time of them all.
  Histogram handler_time{};
  /// How many places of the type's pools and keyed groups have an actor. Under load it is an
  /// estimate.
  std::uint64_t living = 0;
  /// How many places those have memory for at present.
  std::uint64_t places = 0;
};

/// One of the actors that handled the most of a node's sampled messages.
struct HotActor {
  /// The C++ name of the actor's type.
  std::string type;
  /// The actor's key, or else its index in its group or pool.
  std::string id;
  /// The actor's address, which is null for a keyed actor.
  AnyRef actor{};
  /// The actor's part of the node's latest 4,096 samples, from 0 to 1.
  double share = 0;
};

/// The metrics of one node.
struct NodeMetrics {
  /// What the node runs on.
  Backend backend = Backend::cpu;
  /// The GPU's name, or the number of CPU threads.
  std::string device;
  /// The backlog in all the actors' queues, in slots of 16 bytes. Under load it is an estimate.
  std::uint64_t queued_slots = 0;
  /// The backlog in the longest queue, in slots.
  std::uint64_t deepest_queue_slots = 0;
  /// The part of `queued_slots` that lies past each queue's first 1,024 slots. With a small
  /// `Options::queue_bytes` the mark is lower: it is one page.
  std::uint64_t overflow_slots = 0;
  /// The memory of the node's queues and tables, without actors, buffers, links and pinned memory.
  std::uint64_t memory_bytes = 0;
  /// The dead letters that arose on this node, by reason.
  DeadLetters dead_letters{};
  /// How long a shard took to get through all that its queue held at a sampled moment.
  Histogram queue_wait{};
  /// One entry for each actor type that has been spawned, sorted by name.
  std::vector<ActorMetrics> actors{};
  /// The busiest actors, at most ten, with the busiest first.
  std::vector<HotActor> hottest{};
  /// The size of the heap's blocks that containers, reductions and topics have. Under load it is an
  /// estimate, as are the next three.
  std::uint64_t heap_used_bytes = 0;
  /// The number of timers that are set and of requests that are open.
  std::uint64_t timers = 0;
  /// The number of records of monitors, which count against `Options::max_monitors`.
  std::uint64_t monitors = 0;
  /// The number of subscriptions to the topics on this node.
  std::uint64_t subscribers = 0;
  /// The size of the heap at present. It is a part of `memory_bytes`.
  std::uint64_t heap_bytes = 0;
};

/// How far one `Timeline` has got, as of its last window. The counts carry on across a restore.
struct TimelineMetrics {
  std::uint64_t now = 0;          ///< Every event before this tick has been handled.
  std::uint64_t events = 0;       ///< How many events have been handled.
  std::uint64_t windows = 0;      ///< How many windows have had events.
  std::uint64_t late_events = 0;  ///< How many events came after their source's watermark.
  bool is_running = false;        ///< Whether a run is under way.

  /// How many events ran at once on average, or 0 before the first.
  double events_per_window() const {
    return windows == 0 ? 0 : static_cast<double>(events) / static_cast<double>(windows);
  }
};

/// A snapshot of a system's counters, from `System::metrics`.
///
/// It is a plain value that refers to nothing in the system. Later releases may add fields to it
/// and to its parts. See [Observability](docs/observability.md).
///
/// @code
/// const ringlet::ActorMetrics counter = system.metrics().of("Counter");
/// std::cout << counter.handled << " messages, p99 under "
///           << counter.handler_time.quantile(0.99).count() << " ns\n";
/// @endcode
struct Metrics {
  /// One entry for each node, indexed by `NodeIndex`.
  std::vector<NodeMetrics> nodes;
  /// The dead letters that arose on the host: at inboxes, services and promises.
  DeadLetters host_dead_letters{};
  /// One entry for each timeline, from the oldest on.
  std::vector<TimelineMetrics> timelines{};

  /// Returns one actor type's metrics, summed over all nodes.
  ///
  /// @param type The type's C++ name, with its namespaces.
  /// @throws InvalidArgument if no type of that name has been spawned.
  ActorMetrics of(std::string_view type) const;
};

/// Formats metrics in Prometheus's text format, version 0.0.4.
///
/// @param metrics A snapshot from `System::metrics`.
/// @threads Any thread may call it.
std::string to_prometheus(const Metrics& metrics);

/// The settings of `System::start_trace`.
struct TraceOptions {
  /// How many messages each node records, from 1 to 2^24, at 96 bytes each. Later messages are only
  /// counted.
  std::size_t max_messages = std::size_t{1} << 18;
  /// One message in about this many is recorded, from 1 to 2^31. It replaces
  /// `Options::sample_every` while the trace runs.
  std::uint32_t sample_every = 1;
};

/// What `System::stop_trace` returns.
struct TraceInfo {
  std::uint64_t messages;  ///< How many messages are in the file.
  std::uint64_t dropped;   ///< How many more were sampled, past `TraceOptions::max_messages`.
};

}  // namespace ringlet
