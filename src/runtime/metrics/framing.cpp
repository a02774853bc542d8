#include "runtime/metrics/framing.hpp"

#include "support/frame.hpp"

namespace ringlet::detail {
namespace {

/// Calls `visit(fields...)` for all the fields, to write or to read them.
template <class Visit>
void for_each_field(Metrics& metrics, Visit visit) {
  const auto sized = [&](auto& list) -> auto& {
    std::size_t size = list.size();
    visit(size);
    list.resize(size);
    return list;
  };
  visit(metrics.host_dead_letters);
  for (TimelineMetrics& timeline : sized(metrics.timelines)) visit(timeline);
  for (NodeMetrics& node : sized(metrics.nodes)) {
    visit(node.backend, node.device, node.queued_slots, node.deepest_queue_slots,
          node.overflow_slots, node.memory_bytes, node.dead_letters, node.queue_wait,
          node.heap_used_bytes, node.timers, node.monitors, node.subscribers, node.heap_bytes);
    for (ActorMetrics& actor : sized(node.actors)) {
      visit(actor.type, actor.handled, actor.dead_letters, actor.failures, actor.restarts,
            actor.queued_slots, actor.overflow_slots, actor.memory_bytes, actor.handler_time,
            actor.living, actor.places);
    }
    for (HotActor& hot : sized(node.hottest)) visit(hot.type, hot.id, hot.actor, hot.share);
  }
}

}  // namespace

std::vector<std::byte> bytes_of_metrics(Metrics metrics) {
  Frame frame;
  for_each_field(metrics, [&](const auto&... fields) { frame.put(fields...); });
  return {frame.bytes().begin(), frame.bytes().end()};
}

Metrics metrics_in(std::span<const std::byte> bytes) {
  Frame frame{bytes.size()};
  std::ranges::copy(bytes, frame.bytes().begin());
  Metrics metrics;
  for_each_field(metrics, [&](auto&... fields) { (frame.get(fields), ...); });
  return metrics;
}

}  // namespace ringlet::detail
