// Actors that start, stop, fail and expire, and tell a listener of it.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

enum class Moment : std::uint32_t { started, stopped };

struct Report {
  Moment moment;
  std::int64_t value;

  friend constexpr bool operator==(Report a, Report b) {
    return a.moment == b.moment && a.value == b.value;
  }
};

struct Bump {
  std::int64_t by = 1;
};
struct Quit {};
struct Break {
  std::int32_t code;
};
struct BreakLater {};
struct Speak {
  double real;
};

struct Mortal {
  static constexpr ringlet::Traits traits{.phases = true};
  /// An actor with this value fails to start.
  static constexpr std::int64_t stillborn = -13;

  std::int64_t value = 0;
  ringlet::Recipient<Report> listener{};

  void on_start(ringlet::Context<Mortal>& ctx) const {
    if (listener) ctx.tell(listener, Report{Moment::started, value});
    if (value == stillborn) ctx.fail(13, "cannot start");
  }
  void on_stop(ringlet::Context<Mortal>& ctx) const {
    if (listener) ctx.tell(listener, Report{Moment::stopped, value});
  }

  std::int64_t on(Bump bump) { return value += bump.by; }
  static void on(ringlet::Context<Mortal>& ctx, Quit /*quit*/) { ctx.stop(); }
  std::int64_t on(ringlet::Context<Mortal>& ctx, Break failure) {
    ctx.fail(failure.code, "broken on request");
    return value += 1000;
  }
  static void on(ringlet::Context<Mortal>& ctx, BreakLater /*failure*/,
                 ringlet::Promise<int> /*promise*/) {
    ctx.fail(5, "a promise\nbroken");
  }
  void on(ringlet::Context<Mortal>& ctx, Speak speak) const {
    ctx.log("{} has {} and {:.2f}: {}", "it", value, speak.real, true);
    ctx.log(ringlet::LogLevel::error, "braces {} stay, and so does\nthis");
    ctx.log(ringlet::LogLevel::warn, "{} {}", 1);
  }
};
RINGLET_ACTOR(Mortal, Bump, Quit, Break, BreakLater, Speak);

struct Beget {
  ringlet::Pool<Mortal> pool;
  Mortal state;
};
/// Spawns children one after another, each when the last has ended, and keeps writing to the old.
struct Churn {
  ringlet::Pool<Mortal> pool;
  std::uint32_t children;
};
struct Watch {
  ringlet::Ref<Mortal> actor;
  bool withdraw = false;
};

struct Parent {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  Churn churn{};
  ringlet::Ref<Mortal> child{};
  std::uint32_t endings = 0;
  ringlet::Ended last{};

  static ringlet::Ref<Mortal> on(ringlet::Context<Parent>& ctx, const Beget& beget) {
    return ctx.spawn(beget.pool, beget.state);
  }
  static void on(ringlet::Context<Parent>& ctx, Watch watch) {
    ctx.monitor(watch.actor);
    if (watch.withdraw) ctx.demonitor(watch.actor);
    ctx.stop(watch.actor);
  }
  void on(ringlet::Context<Parent>& ctx, Churn wanted) {
    churn = wanted;
    next(ctx);
  }
  void on(ringlet::Context<Parent>& ctx, const ringlet::Ended& ended) {
    ++endings;
    last = ended;
    next(ctx);
  }

  void next(ringlet::Context<Parent>& ctx) {
    if (churn.children == 0) return;
    --churn.children;
    const ringlet::Ref<Mortal> stale = child;
    child = ctx.spawn(churn.pool);
    if (stale) ctx.tell(stale, Quit{});
    ctx.monitor(child);
    ctx.tell(child, Break{1});
  }
};
RINGLET_ACTOR(Parent, Beget, Churn, Watch, ringlet::Ended);

/// Keeps watching an actor, and never withdraws.
struct Admirer {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  static void on(ringlet::Context<Admirer>& ctx, Watch watch) { ctx.monitor(watch.actor); }
  static void on(ringlet::Context<Admirer>& ctx, const ringlet::Ended& /*ended*/) { ctx.stop(); }
};
RINGLET_ACTOR(Admirer, Watch, ringlet::Ended);

struct Identify {};
struct Wide {
  alignas(16) std::uint32_t parts[150];
};

struct Session {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};

  ringlet::Recipient<Report> listener{};
  std::uint64_t key = 0;
  std::int64_t value = 0;

  void on_start(ringlet::Context<Session>& ctx) {
    key = ctx.key();
    if (listener) ctx.tell(listener, Report{Moment::started, static_cast<std::int64_t>(key)});
  }

  std::int64_t on(Bump bump) { return value += bump.by; }
  static ringlet::Ref<Session> on(ringlet::Context<Session>& ctx, Identify /*query*/) {
    return ctx.self();
  }
  static void on(ringlet::Context<Session>& ctx, Quit /*quit*/) { ctx.stop(); }
  static std::uint32_t on(const Wide& wide) { return wide.parts[0] + wide.parts[149]; }
  static void on(ringlet::Context<Session>& ctx, Speak /*speak*/) { ctx.log("here"); }
};
RINGLET_ACTOR(Session, Bump, Identify, Quit, Wide, Speak);

struct Greet {
  ringlet::TextKey name;
};

struct Named {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text};

  std::int64_t value = 0;

  std::int64_t on(Bump bump) { return value += bump.by; }
  static ringlet::TextKey on(ringlet::Context<Named>& ctx, Identify /*query*/) { return ctx.key(); }
  static void on(ringlet::Context<Named>& ctx, const Greet& greet) {
    ctx.tell(ctx.keyed()[greet.name], Bump{7});
  }
  static void on(ringlet::Context<Named>& ctx, Break /*how*/) { ctx.fail(1, "broken"); }
};
RINGLET_ACTOR(Named, Bump, Identify, Greet, Break);

struct Visit {
  ringlet::Keyed<Session> sessions;
  std::uint32_t keys;
};

struct Visitor {
  static void on(ringlet::Context<Visitor>& ctx, Visit visit) {
    for (std::uint32_t i = 0; i < visit.keys; ++i) {
      ctx.tell(visit.sessions[std::uint64_t{(i + ctx.index()) % visit.keys} << 40], Bump{});
    }
  }
};
RINGLET_ACTOR(Visitor, Visit);

struct Complain {
  ringlet::Text<100> text;
};

/// Has no lifecycle, so that its tells are handled in runs.
struct Grumbler {
  ringlet::Recipient<std::int64_t> listener;
  ringlet::Text<100> complaint{};

  void on(ringlet::Context<Grumbler>& ctx, Bump bump) const {
    ctx.tell(listener, bump.by);
    if (bump.by % 10 == 0) ctx.fail(10, "a round number");
  }
  void on(ringlet::Context<Grumbler>& ctx, const Complain& complain) {
    ctx.fail(1, "a first complaint, which the second replaces");
    complaint = complain.text;
    ctx.fail(2, complaint);
    complaint = "what the state holds afterwards";
  }
};
RINGLET_ACTOR(Grumbler, Bump, Complain);

}  // namespace test
