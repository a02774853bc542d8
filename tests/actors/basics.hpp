#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

#include "ledger.hpp"
#include "stalling.hpp"

namespace test {

struct Add {
  std::int64_t amount;
};
struct Total {};
struct WhoAreYou {};
/// Keeps the handler busy, and then ends by itself.
struct Stall {
  std::uint32_t milliseconds;
};

/// Whether handlers run on a GPU.
struct OnDevice {};

struct Counter {
  std::int64_t total = 0;

  void on(Add add) { total += add.amount; }
  std::int64_t on(Total /*query*/) const { return total; }
  static ringlet::Ref<Counter> on(ringlet::Context<Counter>& ctx, WhoAreYou /*query*/) {
    return ctx.self();
  }
  static bool on(OnDevice /*query*/) {
#ifdef __CUDA_ARCH__
    return true;
#else
    return false;
#endif
  }
  static void on(Stall stall) { stall_for(stall.milliseconds); }
};
RINGLET_ACTOR(Counter, Add, Total, WhoAreYou, OnDevice, Stall);

/// Travels round the group, and on its last hop goes to `end`, if there is one.
struct Token {
  Stamp stamp;
  std::uint32_t hops_left;
  ringlet::Recipient<Stamp> end;
};
/// Becomes two, for `generations` generations.
struct Split {
  std::uint32_t generations;
};
/// Sends the stamps 1 to `count`.
struct Emit {
  ringlet::Recipient<Stamp> to;
  std::uint32_t count;
};

/// Sends itself that many messages, which then come back for good.
struct Juggle {
  std::uint64_t count;
  std::uint64_t second_word = 0;
};

struct Relay {
  std::uint64_t visits = 0;
  std::uint64_t torn = 0;

  void on(ringlet::Context<Relay>& ctx, Token token) {
    ++visits;
    if (!token.stamp.intact()) ++torn;
    if (token.hops_left-- != 0) {
      ctx.tell(along(ctx, 1), token);
    } else if (token.end) {
      ctx.tell(token.end, token.stamp);
    }
  }

  void on(ringlet::Context<Relay>& ctx, Split split) {
    ++visits;
    if (split.generations-- == 0) return;
    ctx.tell(along(ctx, 1), split);
    ctx.tell(along(ctx, mix(static_cast<std::uint32_t>(visits)) % 1000), split);
  }

  static void on(ringlet::Context<Relay>& ctx, Emit emit) {
    for (std::uint32_t i = 1; i <= emit.count; ++i) ctx.tell(emit.to, Stamp::of(ctx.index(), i));
  }

  void on(ringlet::Context<Relay>& ctx, Juggle juggle) {
    ++visits;
    for (std::uint64_t i = 0; i < juggle.count; ++i) ctx.tell(ctx.self(), Juggle{1});
  }

  static ringlet::Ref<Relay> along(ringlet::Context<Relay>& ctx, std::uint32_t distance) {
    return ctx.group()[(ctx.index() + distance) % ctx.group().size()];
  }
};
RINGLET_ACTOR(Relay, Token, Split, Emit, Juggle);

struct Sluggard {
  std::uint64_t handled = 0;

  void on(Stamp /*stamp*/) {
    ++handled;
    for (const std::uint64_t end = now_nanoseconds() + 2000; now_nanoseconds() < end;) {
    }
  }
};
RINGLET_ACTOR(Sluggard, Stamp);

}  // namespace test
