// What a running system shows of itself. Later releases may add fields.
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

/// Sampled times.
struct Histogram {
  /// Bucket `i` counts those over `bound(i - 1)` and up to `bound(i)`.
  std::array<std::uint64_t, 36> counts{};
  Duration sum{};

  /// 2^`bucket` ns, and `forever` for the last.
  static Duration bound(std::size_t bucket);
  std::uint64_t count() const;
  /// The bound of the bucket in which that part of the samples, from 0 to 1, is reached. Zero if
  /// there are none.
  Duration quantile(double part) const;
};

/// One actor type on one node, since the system started.
struct ActorMetrics {
  std::string type;  ///< Its C++ name.
  std::uint64_t handled = 0;
  /// Messages that reached its groups and were not handled.
  std::uint64_t dead_letters = 0;
  std::uint64_t failures = 0;
  std::uint64_t restarts = 0;
  /// Its part of the node's `queued_slots` and `overflow_slots` now, estimated from a sample.
  std::uint64_t queued_slots = 0;
  std::uint64_t overflow_slots = 0;
  /// What its groups, pools and keyed groups take now.
  std::uint64_t memory_bytes = 0;
  Histogram handler_time{};
};

struct HotActor {
  std::string type;
  /// Its key, or else its place in its group or pool.
  std::string id;
  AnyRef actor{};    ///< Null if it is keyed.
  double share = 0;  ///< Of its node's latest 4,096 samples.
};

struct NodeMetrics {
  Backend backend = Backend::cpu;
  std::string device;
  /// Slots of 16 bytes in the actors' queues now: in all, in the longest, and past each queue's
  /// first page.
  std::uint64_t queued_slots = 0;
  std::uint64_t deepest_queue_slots = 0;
  std::uint64_t overflow_slots = 0;
  /// What it takes besides actors and buffers.
  std::uint64_t memory_bytes = 0;
  DeadLetters dead_letters{};
  /// How long a shard took to get through all that its queue held at a sampled moment.
  Histogram queue_wait{};
  std::vector<ActorMetrics> actors{};  ///< By name.
  std::vector<HotActor> hottest{};     ///< At most ten, the busiest first.
};

struct Metrics {
  std::vector<NodeMetrics> nodes;  ///< By NodeIndex.
  /// Those of inboxes, services and promises.
  DeadLetters host_dead_letters{};

  /// The sum over all nodes for the type with that C++ name, namespaces and all. Throws
  /// InvalidArgument if no such type has been spawned.
  ActorMetrics of(std::string_view type) const;
};

/// In Prometheus's text format, version 0.0.4.
std::string to_prometheus(const Metrics& metrics);

struct TraceOptions {
  /// For each node, at 96 bytes each. Later messages are only counted.
  std::size_t max_messages = std::size_t{1} << 18;
  /// In place of `Options::sample_every` while the trace runs.
  std::uint32_t sample_every = 1;
};

struct TraceInfo {
  std::uint64_t messages;  ///< In the file.
  std::uint64_t dropped;   ///< Past `TraceOptions::max_messages`.
};

}  // namespace ringlet
