#include "runtime/metrics/readings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ringlet/error.hpp>
#include <set>
#include <tuple>

#include "runtime/metrics/backlog.hpp"
#include "runtime/metrics/occupancy.hpp"
#include "runtime/metrics/peeking.hpp"

namespace ringlet {
namespace detail {
namespace {

static_assert(Histogram{}.counts.size() == time_buckets);

constexpr std::size_t most_hot_actors = 10;

Histogram histogram_of(const TimeMeter& meter) {
  return {std::to_array(meter.counts), Duration{static_cast<double>(meter.sum)}};
}

void add_to(ActorMetrics& sum, const ActorMetrics& more) {
  sum.handled += more.handled;
  sum.dead_letters += more.dead_letters;
  sum.failures += more.failures;
  sum.restarts += more.restarts;
  sum.queued_slots += more.queued_slots;
  sum.overflow_slots += more.overflow_slots;
  sum.memory_bytes += more.memory_bytes;
  sum.living += more.living;
  sum.places += more.places;
  sum.handler_time.sum += more.handler_time.sum;
  for (u32 i = 0; i < time_buckets; ++i) sum.handler_time.counts[i] += more.handler_time.counts[i];
}

std::vector<ActorMetrics> read_actors(const NodeMemory& memory, const Groups& groups,
                                      const QueuedMessages& backlog) {
  const MeteredTypes& types = memory.metered_types();
  if (types.empty()) return {};
  const Node& node = memory.node();
  const auto meters = peek_all(memory.backend(), node.meters.types, types.rbegin()->first + 1);
  std::map<std::string, ActorMetrics> by_name;
  for (const auto& [number, type] : types) {
    const TypeMeters& own = meters[number];
    add_to(by_name.try_emplace(type.name, ActorMetrics{type.name}).first->second,
           {.type = {},
            .handled = own.handled,
            .dead_letters = own.dead_letters,
            .failures = own.failures,
            .restarts = own.restarts,
            .handler_time = histogram_of(own.handler_time)});
  }
  std::map<std::string, QueuedMessages::Part> waiting;
  for (const auto& [id, record] : groups.records()) {
    if (record.type == nullptr) continue;
    const std::string& name = types.at(record.entries[node.links.self].type).name;
    const GroupPart& own = record.memory.parts[node.links.self];
    ActorMetrics& actor = by_name.at(name);
    actor.memory_bytes += own.allocations.bytes();
    if (record.memory.kind != GroupKind::spawned) {
      actor.living += living_in(memory.backend(), own);
      actor.places += items_with_memory(memory.backend(), own.details.free);
    }
    if (const auto part = backlog.by_group.find(id); part != backlog.by_group.end()) {
      waiting[name].slots += part->second.slots;
      waiting[name].overflow += part->second.overflow;
    }
  }
  std::vector<ActorMetrics> actors;
  actors.reserve(by_name.size());
  for (auto& [name, actor] : by_name) {
    actor.queued_slots = static_cast<u64>(std::llround(waiting[name].slots));
    actor.overflow_slots =
        std::min(static_cast<u64>(std::llround(waiting[name].overflow)), actor.queued_slots);
    actors.push_back(std::move(actor));
  }
  return actors;
}

std::vector<HotActor> hottest_in(const NodeMeters& meters, const MeteredTypes& types) {
  const std::span samples{meters.recent, std::min<u64>(meters.samples, recent_samples)};
  std::map<std::tuple<u32, u64, std::string>, HotActor> seen;
  for (const Sample& sample : samples) {
    const auto type = types.find(sample.type());
    if (type == types.end() || sample.header == 0) continue;
    const Header address = Header{sample.header}.receiver();
    const bool keyed = type->second.key != KeyKind::none;
    const HotActor actor{type->second.name, type->second.receiver_of(sample),
                         keyed ? AnyRef{} : Access::make<AnyRef>(address)};
    seen.try_emplace({sample.type(), keyed ? first_id_of(address) : address.bits, actor.id}, actor)
        .first->second.share += 1;
  }
  std::vector<HotActor> hottest;
  for (auto& [identity, actor] : seen) {
    actor.share /= static_cast<double>(samples.size());
    const auto place =
        std::ranges::upper_bound(hottest, actor.share, std::greater{}, &HotActor::share);
    hottest.insert(place, std::move(actor));
    if (hottest.size() > most_hot_actors) hottest.pop_back();
  }
  return hottest;
}

NodeMetrics read_node(const NodeMemory& memory, const Groups& groups) {
  NodeBackend& backend = memory.backend();
  const Node& node = memory.node();
  NodeMetrics metrics{backend.kind(), backend.name()};
  const QueuedMessages backlog = read_backlog(backend, node);
  metrics.queued_slots = backlog.slots;
  metrics.deepest_queue_slots = backlog.deepest;
  metrics.overflow_slots = backlog.overflow;
  metrics.memory_bytes = memory.bytes();
  const auto dead = peek_all(backend, node.counters->dead_letters, reason_count);
  metrics.dead_letters =
      dead_letters_by([&](DeadLetterReason reason) { return dead[static_cast<u32>(reason)]; });
  read_occupancy(memory, groups, metrics);
  metrics.actors = read_actors(memory, groups, backlog);
  const auto meters = peek_all(backend, node.meters.node, 1);
  metrics.queue_wait = histogram_of(meters[0].queue_wait);
  metrics.hottest = hottest_in(meters[0], memory.metered_types());
  return metrics;
}

}  // namespace

Metrics read_metrics(NodeParts parts, Groups& groups, const DeadLetters& on_hosts) {
  const Status& status = parts.status;
  const auto unchanging = groups.exclude_changes();
  status.throw_if_faulted();
  Metrics metrics{{}, on_hosts};
  for (const NodeMemory& memory : parts.node_set)
    metrics.nodes.push_back(read_node(memory, groups));
  return metrics;
}

}  // namespace detail

Duration Histogram::bound(std::size_t bucket) {
  return bucket + 1 >= detail::time_buckets ? forever
                                            : Duration{std::ldexp(1.0, static_cast<int>(bucket))};
}

std::uint64_t Histogram::count() const {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Duration Histogram::quantile(double part) const {
  const double wanted = std::max(std::min(part, 1.0) * static_cast<double>(count()), 1.0);
  std::uint64_t below = 0;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    below += counts[bucket];
    if (static_cast<double>(below) >= wanted) return bound(bucket);
  }
  return {};
}

ActorMetrics Metrics::of(std::string_view type) const {
  ActorMetrics sum{std::string{type}};
  std::set<std::string_view> spawned;
  for (const NodeMetrics& node : nodes) {
    for (const ActorMetrics& actor : node.actors) {
      spawned.insert(actor.type);
      if (actor.type == type) detail::add_to(sum, actor);
    }
  }
  if (spawned.contains(type)) return sum;
  throw InvalidArgument{fmt::format("'{}' is not among the types that have been spawned: {}", type,
                                    fmt::join(spawned, ", "))};
}

}  // namespace ringlet
