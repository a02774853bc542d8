// What the tests of the ringlet command run.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

#ifndef BONUS
#define BONUS 0
#endif

namespace shop {

struct Add {
  std::int64_t amount;
  RINGLET_FIELDS(amount);
};
struct Total {};
struct Point {
  float x;
  std::uint8_t tags[2];
  char name[4];
};
struct Wide {
  alignas(16) Point point;
  ringlet::Text<7> text;
  std::array<bool, 2> flags;
  RINGLET_FIELDS(point, text, flags);
};
struct Listen {
  ringlet::Recipient<Add> listener;
};
struct Who {};
struct Bits {
  unsigned low : 4;
  int high : 3;
  std::optional<short> limit;
};

struct Counter {
  std::int64_t total = 0;

  void on(Add add) { total += add.amount; }
  std::int64_t on(Total /*query*/) const { return total + BONUS; }
  static Point on(Point point) { return point; }
  static void on(Listen /*listen*/) {}
  static Bits on(Bits bits) { return bits; }
  ringlet::Ref<Counter> on(ringlet::Context<Counter>& ctx, Who /*query*/) {
    total = -1;
    return ctx.self();
  }
};
RINGLET_ACTOR(Counter, Add, Total, Point, Listen, Bits, Who);

struct Order {
  std::string_view symbol;
  ringlet::Array<double> prices;
  ringlet::Map<int, ringlet::Binary> notes;
  std::optional<ringlet::Timestamp> until;
  RINGLET_FIELDS(symbol, prices, notes, until);
};

struct Account {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text};
  std::int64_t balance = 0;

  void on(ringlet::Context<Account>& ctx, Add add) {
    if (balance + add.amount < 0) return ctx.fail(2, "overdrawn");
    balance += add.amount;
  }
  std::int64_t on(Total /*query*/) const { return balance; }
  static Order on(const Order& order) { return order; }
};
RINGLET_ACTOR(Account, Add, Total, Order);

struct Gate {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  ringlet::Promise<std::int64_t> waiter;

  void on(Total /*query*/, ringlet::Promise<std::int64_t> promise) { waiter = promise; }
  void on(ringlet::Context<Gate>& ctx, Add add) const { ctx.answer(waiter, add.amount); }
  static Wide on(const Wide& wide) { return wide; }
};
RINGLET_ACTOR(Gate, Total, Add, Wide);

struct Starter {
  int starts = 0;

  void on_start() { ++starts; }
  int on(int more) { return starts += more; }
};
RINGLET_ACTOR(Starter, int);

}  // namespace shop
