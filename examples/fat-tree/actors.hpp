// An actor for each link, and one for each end of each flow.
#pragma once

#include <ringlet/actor.hpp>

#include "transport.hpp"

namespace fat_tree {

struct Link;
struct Source;
struct Sink;

struct Network {
  Topology topology;
  ringlet::Group<Link> links;
  ringlet::Group<Source> sources;
  ringlet::Group<Sink> sinks;
  ringlet::Recipient<Completion> completions;
};

struct OnNetwork {
  static constexpr ringlet::Traits traits{.constants = true, .timeline = true};
  using Constants = Network;
};

struct Link : OnNetwork {
  OutputQueue queue;

  void on(ringlet::Context<Link>& ctx, Packet packet);
};
RINGLET_ACTOR(Link, Packet);

struct Start {};
struct Timeout {};

struct Source : OnNetwork {
  Transmitter transmitter;
  ringlet::Scheduled timeout{};

  struct Card {
    ringlet::Context<Source>& ctx;
    std::uint32_t host;

    void operator()(const Packet& packet) const {
      ctx.schedule(ctx.constants().links[host], packet, ctx.tick() + link_delay);
    }
  };

  void on_start(ringlet::Context<Source>& ctx) { ctx.schedule(Start{}, transmitter.flow().start); }

  void on(ringlet::Context<Source>& ctx, Start /*start*/) {
    transmitter.start(ctx.tick(), Card{ctx, transmitter.flow().source});
    timeout = ctx.schedule(Timeout{}, transmitter.deadline());
  }

  void on(ringlet::Context<Source>& ctx, Packet ack) {
    if (transmitter.is_done()) return;
    transmitter.acknowledge(ack, ctx.tick(), Card{ctx, transmitter.flow().source});
    if (!transmitter.is_done()) return;
    ctx.cancel(timeout);
    ctx.tell(ctx.constants().completions, Completion{ctx.index(), ctx.tick()});
  }

  /// Most acknowledgements move the deadline, so the event follows it only when it comes.
  void on(ringlet::Context<Source>& ctx, Timeout /*timeout*/) {
    if (ctx.tick() >= transmitter.deadline())
      transmitter.time_out(ctx.tick(), Card{ctx, transmitter.flow().source});
    timeout = ctx.schedule(Timeout{}, transmitter.deadline());
  }
};
RINGLET_ACTOR(Source, Start, Packet, Timeout);

struct Sink : OnNetwork {
  Reassembly reassembly;

  void on(ringlet::Context<Sink>& ctx, Packet packet) {
    ctx.schedule(ctx.constants().links[packet.destination], reassembly.take(packet),
                 ctx.tick() + link_delay);
  }
};
RINGLET_ACTOR(Sink, Packet);

inline void Link::on(ringlet::Context<Link>& ctx, Packet packet) {
  const Network& network = ctx.constants();
  const std::optional<Nanoseconds> arrival = queue.join(packet, ctx.tick());
  if (!arrival) return;
  ringlet::Recipient<Packet> next;
  if (!network.topology.ends_at_host(ctx.index())) {
    next = network.links[network.topology.next_link(ctx.index(), packet)];
  } else if (packet.is_ack) {
    next = network.sources[packet.flow];
  } else {
    next = network.sinks[packet.flow];
  }
  ctx.schedule(next, packet, *arrival);
}

}  // namespace fat_tree
