#include <queue>
#include <tuple>

#include "run.hpp"

namespace fat_tree {
namespace {

/// The links, the flows' sources and their sinks are numbered in that order.
using Part = std::uint32_t;

struct Event {
  enum class Kind : std::uint8_t { packet, start, timeout };

  Nanoseconds time;
  std::uint64_t order;
  Part from;
  Part to;
  Kind kind;
  Packet packet;

  bool operator>(const Event& other) const {
    return std::tie(time, from, order) > std::tie(other.time, other.from, other.order);
  }
};

class Simulator {
 public:
  Simulator(Topology topology, std::span<const Flow> flows)
      : topology_(topology),
        first_source_(topology.links()),
        first_sink_(first_source_ + static_cast<Part>(flows.size())) {
    outcome_.queues.resize(topology.links());
    for (const Flow& flow : flows) {
      const auto number = static_cast<std::uint32_t>(transmitters_.size());
      transmitters_.emplace_back(number, flow);
      sinks_.push_back({flow.source});
      schedule(first_source_ + number, first_source_ + number, flow.start, Event::Kind::start);
    }
  }

  Outcome run() && {
    while (!pending_.empty()) {
      const Event event = pending_.top();
      pending_.pop();
      ++outcome_.events;
      if (event.to < first_source_) {
        at_link(event);
      } else if (event.to < first_sink_) {
        at_source(event);
      } else {
        schedule(event.to, event.packet.destination, event.time + link_delay, Event::Kind::packet,
                 sinks_[event.packet.flow].take(event.packet));
      }
    }
    std::ranges::sort(outcome_.completions, {}, [](Completion each) {
      return std::pair{each.time, each.flow};
    });
    return std::move(outcome_);
  }

 private:
  void schedule(Part from, Part to, Nanoseconds time, Event::Kind kind, Packet packet = {}) {
    pending_.push({time, scheduled_++, from, to, kind, packet});
  }

  void at_link(const Event& event) {
    Packet packet = event.packet;
    const std::optional<Nanoseconds> arrival = outcome_.queues[event.to].join(packet, event.time);
    if (!arrival) return;
    const Part next = !topology_.ends_at_host(event.to)
                          ? topology_.next_link(event.to, packet)
                          : (packet.is_ack ? first_source_ : first_sink_) + packet.flow;
    schedule(event.to, next, *arrival, Event::Kind::packet, packet);
  }

  void at_source(const Event& event) {
    Transmitter& transmitter = transmitters_[event.to - first_source_];
    const auto send = [&](const Packet& packet) {
      schedule(event.to, transmitter.flow().source, event.time + link_delay, Event::Kind::packet,
               packet);
    };
    if (transmitter.is_done()) {
      // A complete flow's timeout counts as cancelled.
      if (event.kind == Event::Kind::timeout) --outcome_.events;
    } else if (event.kind == Event::Kind::packet) {
      transmitter.acknowledge(event.packet, event.time, send);
      if (transmitter.is_done()) outcome_.completions.push_back({event.packet.flow, event.time});
    } else {
      if (event.kind == Event::Kind::start) transmitter.start(event.time, send);
      if (event.time >= transmitter.deadline()) transmitter.time_out(event.time, send);
      schedule(event.to, event.to, transmitter.deadline(), Event::Kind::timeout);
    }
  }

  Topology topology_;
  Part first_source_;
  Part first_sink_;
  std::vector<Transmitter> transmitters_;
  std::vector<Reassembly> sinks_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> pending_;
  std::uint64_t scheduled_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome run_sequentially(Topology topology, std::span<const Flow> flows) {
  return Simulator{topology, flows}.run();
}

}  // namespace fat_tree
