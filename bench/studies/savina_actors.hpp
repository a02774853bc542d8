// The Savina benchmarks' actors. Each copy of a workload is a run of neighbours in one group.
#pragma once

#include <cmath>
#include <ringlet/actor.hpp>

#include "../load.hpp"
#include "../savina.hpp"

namespace bench::savina {

struct Token {
  std::uint32_t ring_size;
  std::uint32_t hops_left;
};

/// PingPong is a ring of two.
struct RingMember {
  std::uint32_t count = 0;

  void on(ringlet::Context<RingMember>& ctx, Token token) {
    ++count;
    if (token.hops_left == 0) return;
    const std::uint32_t next = ctx.index() + 1;
    ctx.tell(ctx.group()[next % token.ring_size != 0 ? next : next - token.ring_size],
             Token{token.ring_size, token.hops_left - 1});
  }
};
RINGLET_ACTOR(RingMember, Token);

struct Increment {};
struct Task {
  double angle;
};

struct Counter {
  std::uint32_t count = 0;

  void on(Increment) { ++count; }
  void on(Task task) { count += std::sin(task.angle) * std::sin(task.angle) > 0 ? 1 : 0; }
};
RINGLET_ACTOR(Counter, Increment, Task);

struct Produce {
  std::uint32_t left;
};

struct Producer {
  ringlet::Group<Counter> counters;

  void on(ringlet::Context<Producer>& ctx, Produce order) const {
    // In parts, because other actors wait while a handler runs.
    for (std::uint32_t i = 0; i < 64 && order.left != 0; ++i, --order.left)
      ctx.tell(counters[ctx.index()], Increment{});
    if (order.left != 0) ctx.tell(ctx.self(), order);
  }
};
RINGLET_ACTOR(Producer, Produce);

struct Ping {
  std::uint32_t from;
};
struct Pong {};

struct Pinger {
  std::uint32_t pings = 0;  ///< To send in all.
  std::uint32_t count = 0;

  void on(ringlet::Context<Pinger>& ctx, Ping ping) const {
    ctx.tell(ctx.group()[ping.from], Pong{});
  }

  void on(ringlet::Context<Pinger>& ctx, Pong) {
    if (count == pings) return;
    const std::uint32_t place = ctx.index() % big_actors;
    const std::uint32_t other = scramble(place * 0x9E3779B1U + count++) % big_actors;
    ctx.tell(ctx.group()[ctx.index() - place + other], Ping{ctx.index()});
  }
};
RINGLET_ACTOR(Pinger, Ping, Pong);

struct Meet {
  std::uint32_t creature;
  std::uint32_t colour;
};
struct Change {
  std::uint32_t colour;
};
struct Creature;

struct Mall {
  static constexpr std::uint32_t nobody = 0xFFFFFFFF;
  ringlet::Group<Creature> visitors;
  std::uint32_t meetings_left = 0;
  std::uint32_t waiting = nobody;

  void on(ringlet::Group<Creature> all) { visitors = all; }
  void on(ringlet::Context<Mall>& ctx, Meet meet);
};

struct Open {};

struct Creature {
  ringlet::Group<Mall> malls;
  std::uint32_t colour = 0;
  std::uint32_t count = 0;

  void on(ringlet::Context<Creature>& ctx, Open) { visit(ctx, ctx.index() % creatures % 3); }

  void on(ringlet::Context<Creature>& ctx, Meet other) {
    const Change change{complement(colour, other.colour)};
    ctx.tell(ctx.group()[other.creature], change);
    on(ctx, change);
  }

  void on(ringlet::Context<Creature>& ctx, Change change) {
    ++count;
    visit(ctx, change.colour);
  }

  void visit(ringlet::Context<Creature>& ctx, std::uint32_t next) {
    colour = next;
    ctx.tell(malls[ctx.index() / creatures], Meet{ctx.index(), colour});
  }
};

inline void Mall::on(ringlet::Context<Mall>& ctx, Meet meet) {
  if (meetings_left == 0) return;
  if (waiting == nobody) {
    waiting = meet.creature;
    return;
  }
  --meetings_left;
  ctx.tell(visitors[waiting], meet);
  waiting = nobody;
}

RINGLET_ACTOR(Mall, Meet, ringlet::Group<Creature>);
RINGLET_ACTOR(Creature, Open, Meet, Change);

struct Term {
  std::uint64_t value;
};

struct Fibonacci {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  ringlet::Recipient<Term> parent;
  std::uint32_t n = 0;
  std::uint32_t first = 0;  ///< The first child's answer.

  void on_start(ringlet::Context<Fibonacci>& ctx) const {
    if (n <= 2) return finish(ctx, 1);
    for (std::uint32_t less = 1; less <= 2; ++less)
      ctx.spawn(ctx.pool(), Fibonacci{ctx.self(), n - less});
  }

  void on(ringlet::Context<Fibonacci>& ctx, Term term) {
    if (first != 0) return finish(ctx, first + term.value);
    first = static_cast<std::uint32_t>(term.value);
  }

  void finish(ringlet::Context<Fibonacci>& ctx, std::uint64_t value) const {
    ctx.tell(parent, Term{value});
    ctx.stop();
  }
};
RINGLET_ACTOR(Fibonacci, Term);

}  // namespace bench::savina
