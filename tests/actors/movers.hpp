// Actors whose messages a move cannot simply hold on the sender's node.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "basics.hpp"

namespace test {

struct Nudge {};
struct Number {
  std::uint32_t value;
};

struct Draw {
  ringlet::Recipient<Number> teller;
};
/// Answers with the next even number, and then tells the odd one after it.
struct Numberer {
  std::uint32_t next = 0;

  void on(ringlet::Context<Numberer>& ctx, Draw draw, ringlet::Promise<Number> promise) {
    ctx.answer(promise, Number{next++});
    ctx.tell(draw.teller, Number{next++});
  }
};
RINGLET_ACTOR(Numberer, Draw);

struct Drawer {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Ref<Numberer> numberer;
  std::uint32_t received = 0;
  std::uint32_t out_of_order = 0;

  void on(ringlet::Context<Drawer>& ctx, Nudge /*nudge*/) const {
    ctx.ask(numberer, Draw{ctx.self()}, std::chrono::seconds{60});
  }
  void on(Number number) { out_of_order += number.value != received++ ? 1 : 0; }
  void on(const ringlet::Answer<Number>& answer) { on(answer.value); }
};
RINGLET_ACTOR(Drawer, Nudge, Number, ringlet::Answer<Number>);

struct Child {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  std::uint32_t nudges = 0;

  void on(Nudge /*nudge*/) { ++nudges; }
};
RINGLET_ACTOR(Child, Nudge);

struct Parent;
struct Beget {
  ringlet::Pool<Child> pool;
  ringlet::Ref<Parent> greeter;
};
struct Greet {
  ringlet::Ref<Child> child;
};
struct Parent {
  static void on(ringlet::Context<Parent>& ctx, Beget beget) {
    if (const auto child = ctx.spawn(beget.pool)) ctx.tell(beget.greeter, Greet{child});
  }
  static void on(ringlet::Context<Parent>& ctx, Greet greet) { ctx.tell(greet.child, Nudge{}); }
};
RINGLET_ACTOR(Parent, Beget, Greet);

}  // namespace test
