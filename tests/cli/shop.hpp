// What the tests of the ringlet command run.
#pragma once

#include <array>
#include <chrono>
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

enum class Level : std::int8_t { low = -1, fair, high = 100, top = high };
enum Wealth : std::uint64_t { poor, rich = ~std::uint64_t{0} };
enum class Door : bool { shut, open };
struct Rating {
  Level level;
  Level narrow : 2;
  Wealth wealth;
  Door doors[2];
  std::chrono::milliseconds age;
  Total nothing;
};
struct Base {
  int amount;
};
struct Hiding : Base {
  int amount;
};

struct Counter {
  std::int64_t total = 0;

  void on(Add add) { total += add.amount; }
  std::int64_t on(Total /*query*/) const { return total + BONUS; }
  static Point on(Point point) { return point; }
  static void on(Listen /*listen*/) {}
  static Bits on(Bits bits) { return bits; }
  static Rating on(Rating rating) { return rating; }
  static Hiding on(Hiding hiding) { return hiding; }
  ringlet::Ref<Counter> on(ringlet::Context<Counter>& ctx, Who /*query*/) {
    total = -1;
    return ctx.self();
  }
};
RINGLET_ACTOR(Counter, Add, Total, Point, Listen, Bits, Who, Rating, Hiding);

struct Order {
  std::string_view symbol;
  ringlet::Array<double> prices;
  ringlet::Map<int, ringlet::Binary> notes;
  std::optional<ringlet::Timestamp> until;
  RINGLET_FIELDS(symbol, prices, notes, until);
};

struct Mark {
  std::optional<Level> level;
  char code[3];
  RINGLET_FIELDS(level, code);
};
struct Review {
  ringlet::Array<Mark> marks;
  ringlet::Map<Level, Door> doors;
  ringlet::Extension seal;
  RINGLET_FIELDS(marks, doors, seal);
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
  static Review on(const Review& review) { return review; }
};
RINGLET_ACTOR(Account, Add, Total, Order, Review);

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
