// Metrics as Prometheus text.
#include <fmt/format.h>

#include <map>
#include <ringlet/metrics.hpp>

#include "support/deadline.hpp"
#include "support/quoted.hpp"

namespace ringlet {
namespace detail {
namespace {

struct MetricFamily {
  std::string_view name;
  std::string_view kind;
  std::string_view help;
};

/// Collects lines by metric family, since the format wants each family together under one heading.
class Exposition {
 public:
  template <class Number>
  void add(const MetricFamily& family, const std::string& labels, Number value,
           std::string_view suffix = {}) {
    std::string& lines = families_[family.name];
    if (lines.empty()) {
      lines = fmt::format("# HELP ringlet_{0} {1}\n# TYPE ringlet_{0} {2}\n", family.name,
                          family.help, family.kind);
    }
    lines += fmt::format("ringlet_{}{}{{{}}} {}\n", family.name, suffix, labels, value);
  }

  void add_times(std::string_view name, std::string_view help, const std::string& labels,
                 const Histogram& times) {
    const MetricFamily family{name, "histogram", help};
    std::uint64_t below = 0;
    for (std::size_t i = 0; i < times.counts.size(); ++i) {
      const Duration bound = Histogram::bound(i);
      const std::string le = bound == forever ? "+Inf" : fmt::format("{}", seconds(bound));
      add(family, fmt::format("{},le=\"{}\"", labels, le), below += times.counts[i], "_bucket");
    }
    add(family, labels, seconds(times.sum), "_sum");
    add(family, labels, below, "_count");
  }

  void add_dead(const std::string& node, const DeadLetters& dead) {
    for (const auto& [reason, count] : {std::pair{"no_receiver", dead.no_receiver},
                                        {"out_of_memory", dead.out_of_memory},
                                        {"inbox_full", dead.inbox_full},
                                        {"cancelled", dead.cancelled},
                                        {"malformed", dead.malformed}}) {
      add({"dead_letters_total", "counter", "Messages that were accepted and not handled."},
          fmt::format("{},reason=\"{}\"", node, reason), count);
    }
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

void add_actor(Exposition& out, const std::string& node, const ActorMetrics& actor) {
  const std::string labels = node + ",actor=" + quoted_text(actor.type);
  out.add({"actor_handled_total", "counter", "Messages handled."}, labels, actor.handled);
  out.add({"actor_dead_letters_total", "counter", "Messages that arrived and were not handled."},
          labels, actor.dead_letters);
  out.add({"actor_failures_total", "counter", "Failures of actors."}, labels, actor.failures);
  out.add({"actor_restarts_total", "counter", "Restarts of actors."}, labels, actor.restarts);
  out.add({"actor_queued_slots", "gauge", "Estimated slots that wait for the type's actors."},
          labels, actor.queued_slots);
  out.add({"actor_overflow_slots", "gauge", "Those of them that count as overflow."}, labels,
          actor.overflow_slots);
  out.add({"actor_memory_bytes", "gauge", "Memory of the type's groups."}, labels,
          actor.memory_bytes);
  out.add({"actor_living", "gauge", "Actors in the type's pools and keyed groups."}, labels,
          actor.living);
  out.add({"actor_places", "gauge", "Places that those have memory for."}, labels, actor.places);
  out.add_times("actor_handler_seconds", "Sampled times of handlers.", labels, actor.handler_time);
}

void add_timeline(Exposition& out, const std::string& labels, const TimelineMetrics& timeline) {
  out.add({"timeline_tick", "gauge", "The tick that the timeline has reached."}, labels,
          timeline.now);
  out.add({"timeline_events_total", "counter", "Events handled."}, labels, timeline.events);
  out.add({"timeline_windows_total", "counter", "Windows that had events."}, labels,
          timeline.windows);
  out.add({"timeline_late_events_total", "counter", "Events behind their source's watermark."},
          labels, timeline.late_events);
}

void add_node(Exposition& out, const std::string& labels, const NodeMetrics& node) {
  out.add({"node_info", "gauge", "What the node runs on."},
          fmt::format("{},backend=\"{}\",device={}", labels, to_string(node.backend),
                      quoted_text(node.device)),
          1);
  out.add({"queued_slots", "gauge", "Slots in the actors' queues."}, labels, node.queued_slots);
  out.add({"deepest_queue_slots", "gauge", "Slots in the longest queue."}, labels,
          node.deepest_queue_slots);
  out.add({"overflow_slots", "gauge", "Slots past each queue's first 1,024."}, labels,
          node.overflow_slots);
  out.add({"node_memory_bytes", "gauge", "Memory besides actors and buffers."}, labels,
          node.memory_bytes);
  out.add({"heap_bytes", "gauge", "Size of the heap."}, labels, node.heap_bytes);
  out.add({"heap_used_bytes", "gauge", "Size of its blocks in use."}, labels, node.heap_used_bytes);
  out.add({"timers", "gauge", "Timers that are set and requests that are open."}, labels,
          node.timers);
  out.add({"monitors", "gauge", "Records of monitors."}, labels, node.monitors);
  out.add({"subscribers", "gauge", "Subscriptions to the node's topics."}, labels,
          node.subscribers);
  out.add_dead(labels, node.dead_letters);
  out.add_times("queue_wait_seconds", "Sampled times to get through a queue.", labels,
                node.queue_wait);
  for (const ActorMetrics& actor : node.actors) add_actor(out, labels, actor);
  // Actors of two groups may have the same id, so the `rank` label tells their lines apart.
  for (std::size_t rank = 0; rank < node.hottest.size(); ++rank) {
    const HotActor& hot = node.hottest[rank];
    out.add({"hot_actor_share", "gauge", "The busiest actors' parts of the latest samples."},
            fmt::format("{},rank=\"{}\",actor={},id={}", labels, rank + 1, quoted_text(hot.type),
                        quoted_text(hot.id)),
            hot.share);
  }
}

}  // namespace
}  // namespace detail

std::string to_prometheus(const Metrics& metrics) {
  detail::Exposition out;
  for (std::size_t i = 0; i < metrics.nodes.size(); ++i)
    add_node(out, fmt::format("node=\"{}\"", i), metrics.nodes[i]);
  for (std::size_t i = 0; i < metrics.timelines.size(); ++i)
    add_timeline(out, fmt::format("timeline=\"{}\"", i), metrics.timelines[i]);
  out.add_dead("node=\"host\"", metrics.host_dead_letters);
  return out.text();
}

}  // namespace ringlet
