// Actors for the tables that grow, for keys, for constants and for random numbers.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>
#include <ringlet/random.hpp>

namespace test {

struct Bump {};
struct Worth {};
struct Leave {};
struct Divide {
  int depth;
};

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;

  friend Tally ringlet_combine(Tally a, Tally b) { return {a.count + b.count, a.sum + b.sum}; }
};
struct Count {};

struct Cell {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  std::uint64_t value = 0;

  void on(Bump) { ++value; }
  std::uint64_t on(Worth) const { return value; }
  Tally on(Count) const { return {1, value}; }
  void on(ringlet::Context<Cell>& ctx, Leave) { ctx.stop(); }
  void on(ringlet::Context<Cell>& ctx, Divide divide) {
    for (int depth = 0; depth < divide.depth; ++depth)
      ctx.tell(ctx.spawn(ctx.pool()), Divide{depth});
  }
};
RINGLET_ACTOR(Cell, Bump, Worth, Count, Leave, Divide);

struct Populate {
  ringlet::Pool<Cell> pool;
  int count;
  std::chrono::milliseconds stall;
};

struct SlowBreeder {
  static constexpr ringlet::Traits traits{.timers = true};

  static void on(ringlet::Context<SlowBreeder>& ctx, const Populate& populate) {
    for (const ringlet::Time end = ctx.now() + populate.stall; ctx.now() < end;) {
    }
    for (int i = 0; i < populate.count; ++i) ctx.spawn(populate.pool);
  }
};
RINGLET_ACTOR(SlowBreeder, Populate);

struct Own {};

struct Account {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::uint64_t value = 0;

  void on(Bump) { ++value; }
  std::uint64_t on(Worth) const { return value; }
  ringlet::Ref<Account> on(ringlet::Context<Account>& ctx, Own) const { return ctx.self(); }
  /// Passes a Bump on to the next key, through the handle that the context gives.
  void on(ringlet::Context<Account>& ctx, Divide) { ctx.tell(ctx.keyed()[ctx.key() + 1], Bump{}); }
};
RINGLET_ACTOR(Account, Bump, Worth, Own, Divide);

struct Term {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text};
  std::uint64_t value = 0;

  void on(Bump) { ++value; }
  std::uint64_t on(Worth) const { return value; }
};
RINGLET_ACTOR(Term, Bump, Worth);

struct LookUp {
  ringlet::Keyed<Account> accounts;
  std::uint64_t key;
};

struct Auditor {
  static constexpr ringlet::Traits traits{.timers = true};
  std::uint64_t found = 0;
  int missing = 0;

  void on(ringlet::Context<Auditor>& ctx, LookUp look) {
    ctx.ask(look.accounts.existing(look.key), Worth{}, std::chrono::seconds{60});
  }
  void on(const ringlet::Answer<std::uint64_t>& answer) {
    found += answer.value;
    if (answer.outcome == ringlet::Outcome::undeliverable) ++missing;
  }
};
RINGLET_ACTOR(Auditor, LookUp, ringlet::Answer<std::uint64_t>);

struct SetTimers {
  int count;
};
struct Watch {
  ringlet::Group<Cell> cells;
};

struct Sleeper {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};
  std::uint64_t ended = 0;

  void on(ringlet::Context<Sleeper>& ctx, SetTimers timers) {
    for (int i = 0; i < timers.count; ++i) ctx.after(std::chrono::hours{1}, Bump{});
  }
  void on(Bump) {}
  void on(ringlet::Context<Sleeper>& ctx, Watch watch) {
    for (std::uint32_t i = 0; i < watch.cells.size(); ++i) ctx.monitor(watch.cells[i]);
  }
  void on(const ringlet::Ended&) { ++ended; }
};
RINGLET_ACTOR(Sleeper, SetTimers, Bump, Watch, ringlet::Ended);

struct Join {
  ringlet::Topic<Bump> topic;
  bool joins;
};

struct Listener {
  int heard = 0;

  void on(ringlet::Context<Listener>& ctx, Join join) {
    join.joins ? ctx.subscribe(join.topic) : ctx.unsubscribe(join.topic);
  }
  void on(Bump) { ++heard; }
};
RINGLET_ACTOR(Listener, Join, Bump);

struct Scaler {
  static constexpr ringlet::Traits traits{.constants = true};
  struct Constants {
    std::uint64_t factor = 1;
    double table[500]{};
  };

  std::uint64_t total = 0;
  std::uint64_t at_start = 0;

  void on_start(ringlet::Context<Scaler>& ctx) { at_start = ctx.constants().factor; }
  void on(ringlet::Context<Scaler>& ctx, Bump) { total += ctx.constants().factor; }
  double on(ringlet::Context<Scaler>& ctx, Worth) const { return ctx.constants().table[499]; }
};
RINGLET_ACTOR(Scaler, Bump, Worth);

/// Has constants and no lifecycle.
struct Offset {
  static constexpr ringlet::Traits traits{.constants = true};
  struct Constants {
    int offset = 5;
  };

  int on(ringlet::Context<Offset>& ctx, int value) const { return value + ctx.constants().offset; }
};
RINGLET_ACTOR(Offset, int);

struct Draw {};

struct Draws {
  std::uint64_t bits;
  double uniform;
  double normal;
  double exponential;
  std::uint64_t few;
  std::uint64_t many;
  int die;

  bool operator==(const Draws&) const = default;
};

inline Draws draw_each(ringlet::Random& random) {
  return {random(),          random.uniform(-3, 7), random.normal(1, 2), random.exponential(0.5),
          random.poisson(4), random.poisson(1e6),   random.below(6)};
}

struct Gambler {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  ringlet::Random first;
  ringlet::Random second;

  Draws on(Draw) { return draw_each(first); }
  std::uint64_t on(Worth) { return second(); }
  void on(ringlet::Context<Gambler>& ctx, Bump) const { ctx.spawn(ctx.pool(), *this); }
  static void on(ringlet::Context<Gambler>& ctx, Leave) { ctx.fail(1, "told to"); }
};
RINGLET_ACTOR(Gambler, Draw, Worth, Bump, Leave);

struct KeyedGambler {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  ringlet::Random random;

  std::uint64_t on(Worth) { return random(); }
};
RINGLET_ACTOR(KeyedGambler, Worth);

}  // namespace test
