// Actors for the tests in which every rank is a host.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <string_view>

#include "basics.hpp"

namespace test {

/// Sends the numbers from `next` to `last`, one for each handler, so that its actor can move
/// between them.
struct Recite {
  ringlet::Recipient<Stamp> to;
  std::uint32_t next;
  std::uint32_t last;
};
struct Pass {
  ringlet::Recipient<Stamp> to;
  Stamp stamp;
};
struct Consult {
  ringlet::Recipient<Add, std::int64_t> service;
  std::int64_t amount;
};
struct AddUp {
  ringlet::Buffer<const std::int32_t> values;
};
struct Shout {
  std::string_view text;
  RINGLET_FIELDS(text);
};

struct Agent {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Promise<std::int64_t> waiter;

  static void on(ringlet::Context<Agent>& ctx, Recite recite) {
    ctx.tell(recite.to, Stamp::of(ctx.index(), recite.next));
    if (recite.next++ != recite.last) ctx.tell(ctx.self(), recite);
  }
  static void on(ringlet::Context<Agent>& ctx, Pass pass) { ctx.tell(pass.to, pass.stamp); }
  void on(ringlet::Context<Agent>& ctx, Consult consult, ringlet::Promise<std::int64_t> promise) {
    waiter = promise;
    ctx.ask(consult.service, Add{consult.amount}, std::chrono::seconds{60});
  }
  void on(ringlet::Context<Agent>& ctx, const ringlet::Answer<std::int64_t>& answer) const {
    ctx.answer(waiter, answer ? answer.value : -1);
  }
  static std::int64_t on(ringlet::Context<Agent>& ctx, AddUp add_up) {
    std::int64_t sum = 0;
    for (const std::int32_t value : ctx.view(add_up.values)) sum += value;
    return sum;
  }
  static std::string_view on(const Shout& shout) { return shout.text; }
};
RINGLET_ACTOR(Agent, Recite, Pass, Consult, ringlet::Answer<std::int64_t>, AddUp, Shout);

struct Visitor {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  static void on(Add /*add*/) {}
};
RINGLET_ACTOR(Visitor, Add);

struct Account {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::int64_t total = 0;

  void on(Add add) { total += add.amount; }
  std::int64_t on(Total /*query*/) const { return total; }
};
RINGLET_ACTOR(Account, Add, Total);

}  // namespace test
