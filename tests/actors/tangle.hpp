// A model that uses every way of scheduling, with many events for the same actor and tick. Its
// logic is written against a `World`, so that a sequential program can run it too.
#pragma once

#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>
#include <ringlet/random.hpp>

namespace tangle {

using ringlet::Tick;

inline constexpr Tick lookahead = 4;
inline constexpr std::uint32_t cell_count = 300;
inline constexpr std::uint32_t key_count = 200;

/// Its handler passes it on.
struct Token {
  std::uint64_t value;
};
/// Its handler only takes note of it.
struct Remark {
  std::uint64_t values[3];
};
struct Result {
  Tick tick;
  std::uint64_t digest;

  friend bool operator==(const Result&, const Result&) = default;
};

constexpr std::uint64_t mixed(std::uint64_t a, std::uint64_t b) {
  a = (a ^ b) * 0x9E3779B97F4A7C15 + 1;
  return (a ^ a >> 29) * 0xBF58476D1CE4E5B9 >> 1;
}

template <class Handle>
struct Mind {
  std::uint64_t digest = 1;
  Handle alarm{};

  std::uint32_t below(std::uint32_t bound) {
    digest = mixed(digest, bound);
    return static_cast<std::uint32_t>(digest >> 20) % bound;
  }

  template <class World>
  void take(World world, Remark remark) {
    digest = mixed(mixed(digest, world.tick()), remark.values[0] + 3 * remark.values[2]);
    if (below(16) == 0) world.report({world.tick(), digest});
  }

  template <class World>
  void take(World world, Token token) {
    digest = mixed(mixed(digest, world.tick()), token.value);
    const Tick soon = world.tick() + below(3);
    const Tick later = world.tick() + lookahead + below(3);
    const Remark remark{{digest, 0, token.value}};
    const std::uint32_t action = below(12);
    const std::uint32_t key = below(key_count);
    const std::uint32_t cell = below(cell_count);
    if (action == 0) alarm = world.to_self(remark, soon + 2 * std::uint64_t{key % 8});
    if (action == 1) world.cancel(alarm);
    if (action == 2) world.to_existing(key, remark, later);
    if (action == 3 && key < 10) world.to_cells(cell / 2, 100, remark, later);
    if (action == 4) world.tell_cell(cell, remark);
    if (action == 5) world.report({world.tick(), digest});
    if (action == 6) world.to_own_address(remark, soon);
    if (action == 7 || action == 8) world.stop();
    below(2) == 0 ? world.to_cell(cell, Token{digest}, later)
                  : world.to_key(key, Token{digest}, later);
  }

  template <class World>
  void end(World world) {
    world.report({world.tick(), digest});
    const std::uint32_t cell = below(cell_count);
    world.to_cell(cell, Remark{{digest, 0, 0}}, world.tick() + lookahead);
  }
};

struct Cell;
struct Visitor;

struct Addresses {
  ringlet::Group<Cell> cells;
  ringlet::Keyed<Visitor> visitors;
  ringlet::Recipient<Result> results;
};

template <class A>
struct ActorWorld {
  ringlet::Context<A>& ctx;

  Tick tick() const { return ctx.tick(); }
  void report(Result result) const { ctx.tell(ctx.constants().results, result); }
  void cancel(ringlet::Scheduled event) const { ctx.cancel(event); }
  ringlet::Scheduled to_self(Remark remark, Tick at) const { return ctx.schedule(remark, at); }
  void tell_cell(std::uint32_t i, Remark remark) const {
    ctx.tell(ctx.constants().cells[i], remark);
  }
  void to_existing(std::uint32_t key, Remark remark, Tick at) const {
    ctx.schedule(ctx.constants().visitors.existing(key), remark, at);
  }
  void to_cells(std::uint32_t first, std::uint32_t count, Remark remark, Tick at) const {
    ctx.schedule_all(ctx.constants().cells.slice(first, count), remark, at);
  }
  template <class M>
  void to_cell(std::uint32_t i, M message, Tick at) const {
    ctx.schedule(ctx.constants().cells[i], message, at);
  }
  void to_key(std::uint32_t key, Token token, Tick at) const {
    ctx.schedule(ctx.constants().visitors[key], token, at);
  }
  void to_own_address(Remark remark, Tick at) const {
    if constexpr (A::traits.key == ringlet::KeyKind::none) {
      ctx.schedule(ctx.self(), remark, at);
    } else {
      ctx.schedule(ctx.keyed()[ctx.key()], remark, at);
    }
  }
  /// Cells never stop.
  void stop() const {
    if constexpr (A::traits.key != ringlet::KeyKind::none) ctx.stop();
  }
};

struct Digest {};

struct Cell {
  static constexpr ringlet::Traits traits{.constants = true, .timeline = true};
  using Constants = Addresses;
  using World = ActorWorld<Cell>;

  Mind<ringlet::Scheduled> mind;

  void on_start(ringlet::Context<Cell>& ctx) { ctx.schedule(Token{ctx.index()}, ctx.index() % 3); }
  void on(ringlet::Context<Cell>& ctx, Token token) { mind.take(World{ctx}, token); }
  void on(ringlet::Context<Cell>& ctx, Remark remark) { mind.take(World{ctx}, remark); }
};
RINGLET_ACTOR(Cell, Token, Remark);

struct Visitor {
  static constexpr ringlet::Traits traits{
      .key = ringlet::KeyKind::integer, .constants = true, .timeline = true};
  using Constants = Addresses;
  using World = ActorWorld<Visitor>;

  Mind<ringlet::Scheduled> mind;

  void on_start(ringlet::Context<Visitor>& ctx) { mind.digest = mixed(ctx.key(), ctx.tick()); }
  void on_stop(ringlet::Context<Visitor>& ctx) { mind.end(World{ctx}); }
  void on(ringlet::Context<Visitor>& ctx, Token token) { mind.take(World{ctx}, token); }
  void on(ringlet::Context<Visitor>& ctx, Remark remark) { mind.take(World{ctx}, remark); }
  std::uint32_t on(Digest /*question*/) const {
    return static_cast<std::uint32_t>(mind.digest % 1000);
  }
};
RINGLET_ACTOR(Visitor, Token, Remark, Digest);

// Microbes divide and die at random, and report to a few dishes, where their events tie.

struct Found {
  std::uint32_t microbes;
};
struct Live {};
struct Microbe;

struct Dish {
  static constexpr ringlet::Traits traits{.timeline = true};

  ringlet::Pool<Microbe> microbes;
  ringlet::Recipient<Result> results;
  std::uint64_t digest = 0;

  void on(ringlet::Context<Dish>& ctx, Found found);
  void on(ringlet::Context<Dish>& ctx, Token token) {
    digest = mixed(digest, token.value);
    ctx.tell(results, Result{ctx.tick(), digest});
  }
};
RINGLET_ACTOR(Dish, Found, Token);

struct Microbe {
  static constexpr ringlet::Traits traits{.timeline = true};

  ringlet::Ref<Dish> dish;
  ringlet::Random random{};
  ringlet::Vector<std::uint64_t> draws{};

  void on_start(ringlet::Context<Microbe>& ctx) {
    ctx.schedule(Live{}, ctx.tick() + random.below(3U));
  }
  void on_stop(ringlet::Context<Microbe>& ctx) { ctx.tell(dish, Token{draws.size()}); }
  void on(ringlet::Context<Microbe>& ctx, Live /*live*/) {
    draws.push_back(random());
    if (random.chance(0.3)) ctx.tell(dish, Token{draws[random.below(draws.size())]});
    if (random.chance(0.22)) ctx.spawn(ctx.pool(), Microbe{dish});
    ctx.schedule(Live{}, ctx.tick() + 1 + random.below(4U));
    if (random.chance(0.2)) ctx.stop();
  }
};
RINGLET_ACTOR(Microbe, Live);

inline void Dish::on(ringlet::Context<Dish>& ctx, Found found) {
  for (std::uint32_t i = 0; i < found.microbes; ++i) ctx.spawn(microbes, Microbe{ctx.self()});
}

}  // namespace tangle
