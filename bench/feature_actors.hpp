// The actors for the rows that measure keys, requests, steps, topics and reductions.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "load.hpp"

namespace bench {

/// Spreads small numbers over all 64 bits. No two give the same key.
constexpr std::uint64_t key_for(std::uint32_t number) { return number * 0x9E3779B97F4A7C15; }

struct KeyedHop {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

/// Passes each token on to a random key.
struct KeyedRelay {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(ringlet::Context<KeyedRelay>& ctx, KeyedHop token) {
    entropy += token.seed;
    const std::uint32_t seed = scramble(entropy + ctx.index() * 0x9E3779B1U + ++visits);
    if (token.hops_left != 0)
      ctx.tell(ctx.keyed()[key_for(seed % actor_count)], KeyedHop{seed, token.hops_left - 1});
  }
};
RINGLET_ACTOR(KeyedRelay, KeyedHop);

struct Increment {
  std::uint64_t value;
};
struct MakeRequests {
  std::uint32_t count;
};

/// Makes one request after another to random actors of its group, and answers theirs.
struct Requester {
  static constexpr ringlet::Traits traits{.timers = true};
  std::uint32_t visits = 0;  ///< How many right answers it has had.
  std::uint32_t left = 0;

  static std::uint64_t on(Increment increment) { return increment.value + 1; }
  void on(ringlet::Context<Requester>& ctx, MakeRequests make) {
    left = make.count;
    request(ctx);
  }
  void on(ringlet::Context<Requester>& ctx, const ringlet::Answer<std::uint64_t>& answer) {
    if (answer && answer.value == visits + 1) ++visits;
    if (--left != 0) request(ctx);
  }

  void request(ringlet::Context<Requester>& ctx) const {
    const std::uint32_t other = scramble(ctx.index() * 0x9E3779B1U + visits) % actor_count;
    ctx.ask(ctx.group()[other], Increment{visits}, std::chrono::seconds{1});
  }
};
RINGLET_ACTOR(Requester, Increment, MakeRequests, ringlet::Answer<std::uint64_t>);

struct SetAlarms {
  ringlet::Duration period;
  std::uint32_t count;
};
struct Alarm {
  ringlet::Time due;
};

/// Sets one timer after another, and notes how late each one's message comes.
struct Sleeper {
  static constexpr ringlet::Traits traits{.timers = true};
  static constexpr std::uint32_t most_alarms = 16;
  std::uint32_t late_ns[most_alarms]{};
  std::uint32_t heard = 0;
  SetAlarms plan{};

  void on(ringlet::Context<Sleeper>& ctx, SetAlarms set) {
    plan = set;
    heard = 0;
    // The first is at a random part of the period, so that the timers are spread evenly.
    sleep(ctx, plan.period * (1 + scramble(ctx.index()) / 0x1p32));
  }
  void on(ringlet::Context<Sleeper>& ctx, Alarm alarm) {
    late_ns[heard] = static_cast<std::uint32_t>((ctx.now() - alarm.due).count());
    if (++heard < plan.count) sleep(ctx, plan.period);
  }

  static void sleep(ringlet::Context<Sleeper>& ctx, ringlet::Duration delay) {
    const ringlet::Time due =
        ctx.now() + std::chrono::duration_cast<std::chrono::nanoseconds>(delay);
    ctx.at(due, Alarm{due});
  }
};
RINGLET_ACTOR(Sleeper, SetAlarms, Alarm);

struct TakeStep {};
struct Nudge {
  std::uint64_t amount;
};

struct Cell {
  static constexpr ringlet::Traits traits{.phases = true};
  std::uint32_t steps = 0;
  std::uint32_t nudges = 0;

  void on(ringlet::Context<Cell>& ctx, TakeStep /*step*/) {
    // A step that began before the last had ended would find too few nudges.
    if (nudges >= steps) ++steps;
    ctx.tell(ctx.group()[(ctx.index() + 1) & (ctx.group().size() - 1)], Nudge{1});
  }
  void on(Nudge nudge) { nudges += static_cast<std::uint32_t>(nudge.amount); }
};
RINGLET_ACTOR(Cell, TakeStep, Nudge);

struct RunSteps {
  ringlet::Group<Cell> cells;
  ringlet::Phase phase;
  std::uint32_t count;
};

struct Conductor {
  RunSteps run{};
  ringlet::Promise<void> done;

  void on(ringlet::Context<Conductor>& ctx, const RunSteps& asked, ringlet::Promise<void> promise) {
    run = asked;
    done = promise;
    on(ctx, ringlet::Quiet{run.phase});
  }
  void on(ringlet::Context<Conductor>& ctx, ringlet::Quiet quiet) {
    if (run.count == 0) return ctx.answer(done);
    --run.count;
    ctx.broadcast(run.cells, TakeStep{});
    ctx.when_quiet(quiet.phase);
  }
};
RINGLET_ACTOR(Conductor, RunSteps, ringlet::Quiet);

/// Some parts of a total, and how many they are.
template <bool Combines>
struct Part {
  std::uint32_t count;
  std::uint32_t amount;
};

constexpr Part<true> ringlet_merge(Part<true> a, Part<true> b) {
  return {a.count + b.count, a.amount + b.amount};
}

struct Collected {};

/// Adds up parts.
struct Collector {
  std::uint32_t count = 0;
  std::uint32_t amount = 0;

  void on(Part<false> part) {
    count += part.count;
    amount += part.amount;
  }
  void on(Part<true> part) { on(Part<false>{part.count, part.amount}); }
  Part<false> on(Collected /*question*/) const { return {count, amount}; }
};
RINGLET_ACTOR(Collector, Part<false>, Part<true>, Collected);

template <bool Combines>
struct Report {
  ringlet::Ref<Collector> to;
};
struct Value {};
struct PublishParts {
  ringlet::Topic<Part<false>> topic;
  std::uint32_t count;
};

/// Gives its index when it is told to.
struct Reporter {
  std::uint64_t value = 0;

  static void on(ringlet::Context<Reporter>& ctx, Report<false> report) {
    ctx.tell(report.to, Part<false>{1, ctx.index()});
  }
  static void on(ringlet::Context<Reporter>& ctx, Report<true> report) {
    ctx.tell(report.to, Part<true>{1, ctx.index()});
  }
  std::uint64_t on(Value /*question*/) const { return value; }
  static void on(ringlet::Context<Reporter>& ctx, PublishParts publish) {
    for (std::uint32_t i = 0; i < publish.count; ++i)
      ctx.publish(publish.topic, Part<false>{1, ctx.index()});
  }
};
RINGLET_ACTOR(Reporter, Report<false>, Report<true>, Value, PublishParts);

}  // namespace bench
