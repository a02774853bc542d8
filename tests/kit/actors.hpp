// Actors for the tests of Harness and Simulation.
#pragma once

#include <ringlet/actor.hpp>

namespace kit {

struct Note {
  int value;
};
struct Price {
  int item;
};
struct Label {
  std::string_view text;
  RINGLET_FIELDS(text);
};

/// Its number tells the order in which notes came.
struct Shop {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  std::uint64_t digits = 0;

  void on(Note note) { digits = digits * 10 + static_cast<std::uint64_t>(note.value); }
  static int on(Price price) { return 100 * price.item; }
  static void on(const Label& /*label*/) {}
};
RINGLET_ACTOR(Shop, Note, Price, Label);

struct Greet {};
struct Account {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text};
  int balance = 0;

  int on(Note note) { return balance += note.value; }
  void on(ringlet::Context<Account>& ctx, Greet /*greet*/) const {
    ctx.tell(ctx.keyed()["other"], Note{balance});
    ctx.tell(ctx.keyed()[ctx.key()], Note{1});
  }
};
RINGLET_ACTOR(Account, Note, Greet);

struct Browse {
  ringlet::Recipient<Price, int> shop;
};
struct Advertise {
  ringlet::Ref<Shop> shop;
};
struct Open {
  ringlet::Pool<Shop> shops;
};
struct Every {
  ringlet::Duration period;
};
struct Tick {};
struct Spin {};
struct Give {};

struct Buyer {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Recipient<Note> listener{};
  int spent = 0;
  int timeouts = 0;
  int refusal = 0;
  int ticks = 0;
  ringlet::Time last_tick{};

  using Context = ringlet::Context<Buyer>;

  void on_start(Context& ctx) {
    if (listener) ctx.tell(listener, Note{static_cast<int>(ctx.index())});
    spent += 1;
  }
  static void on(Context& ctx, Browse browse) {
    ctx.ask(browse.shop, Price{3}, std::chrono::hours{2});
  }
  void on(const ringlet::Answer<int>& answer) {
    answer ? spent += answer.value : ++timeouts;
    if (answer.outcome == ringlet::Outcome::failed) refusal = answer.failure.code;
  }
  static void on(Context& ctx, Advertise advertise) {
    ctx.tell(advertise.shop, Label{"sale"});
    ctx.broadcast(ctx.group(), Tick{});
  }
  static void on(Context& ctx, Open open) { ctx.tell(ctx.spawn(open.shops), Note{4}); }
  static void on(Context& ctx, Every every) { ctx.every(every.period, Tick{}); }
  void on(Context& ctx, Tick /*tick*/) {
    ++ticks;
    last_tick = ctx.now();
  }
  static void on(Context& ctx, Spin spin) { ctx.tell(ctx.self(), spin); }
  static void on(Context& ctx, Give /*give*/) { ctx.fail(7, "gave up"); }
};
RINGLET_ACTOR(Buyer, Browse, ringlet::Answer<int>, Advertise, Open, Every, Tick, Spin, Give);

}  // namespace kit
