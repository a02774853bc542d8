#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Deposit {
  std::int32_t amount;
};
struct Hold {};
struct Release {};
struct Fail {};
struct Remind {
  ringlet::Duration delay;
};

/// Two versions of one actor. A test makes a checkpoint of the first name the second.
template <int Version>
struct Purse;

template <>
struct Purse<1> {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};
  std::int32_t coins = 0;
  ringlet::Promise<std::int32_t> held{};

  std::int32_t on(Deposit deposit) { return coins += deposit.amount; }
  void on(Hold /*hold*/, ringlet::Promise<std::int32_t> promise) { held = promise; }
  void on(ringlet::Context<Purse>& ctx, Release /*release*/) const { ctx.answer(held, coins); }
  static void on(ringlet::Context<Purse>& ctx, Fail /*fail*/) { ctx.fail(1, "on request"); }
  static void on(ringlet::Context<Purse>& ctx, Remind remind) {
    ctx.after(remind.delay, Deposit{100});
  }
};
RINGLET_ACTOR(Purse<1>, Deposit, Hold, Release, Fail, Remind);

template <>
struct Purse<2> {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  alignas(16) double cents = 0;

  double on(Deposit deposit) { return cents += 100 * deposit.amount; }
  static void on(Hold /*hold*/) {}
  static void on(Release /*release*/) {}
  static void on(ringlet::Context<Purse>& ctx, Fail /*fail*/) { ctx.fail(1, "on request"); }
  static void on(Remind /*remind*/) {}
  static void on(char /*added*/) {}
};
RINGLET_ACTOR(Purse<2>, Deposit, Hold, Release, Fail, Remind, char);

struct Slow {
  std::uint32_t parts[500];
};

/// Takes long enough over each message for a lease to end among them.
struct Plodder {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Recipient<Slow> next{};
  std::uint64_t hash = 0;

  void on(ringlet::Context<Plodder>& ctx, Deposit deposit) {
    for (const auto end = ctx.now() + std::chrono::microseconds{100}; ctx.now() < end;) {
    }
    hash = hash * 31 + static_cast<std::uint32_t>(deposit.amount);
  }
  void on(ringlet::Context<Plodder>& ctx, const Slow& slow) {
    on(ctx, Deposit{static_cast<std::int32_t>(slow.parts[499])});
    if (next) ctx.tell(next, slow);
  }
};
RINGLET_ACTOR(Plodder, Deposit, Slow);

struct Seated {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
  std::uint64_t hash = 0;

  void on(Deposit deposit) { hash = hash * 31 + static_cast<std::uint32_t>(deposit.amount); }
};
RINGLET_ACTOR(Seated, Deposit);

}  // namespace test
