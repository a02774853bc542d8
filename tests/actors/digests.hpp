// Actors whose states show which messages they have had, and in which order.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

/// Its handler answers with the bytes of the digest so far, repeated to the same size.
template <std::size_t Size, std::size_t Alignment = 1>
struct alignas(Alignment) Bytes {
  std::array<std::uint8_t, Size> values;
  bool operator==(const Bytes&) const = default;
};

/// Its handler answers with the digest, through a Promise.
struct Deferred {
  std::uint32_t value;
};
/// Its handler fails if the value is zero, and else answers with it.
struct NotZero {
  std::uint32_t value;
};
struct Tick {};

using Odd = Bytes<3>;
using Plain = Bytes<8, 8>;
using Aligned = Bytes<32, 16>;
using Lengthy = Bytes<1000, 4>;

/// Its handler answers once a Release has come.
struct Hold {};
struct Release {};
/// Its handler takes that long.
struct Dawdle {
  ringlet::Duration time;
};
/// Its handler sends a message there.
struct Forward {
  ringlet::Recipient<Plain> to;
};

struct Digesting {
  std::uint64_t digest = 0;

  Odd on(const Odd& bytes) { return take(bytes); }
  Plain on(const Plain& bytes) { return take(bytes); }
  Aligned on(const Aligned& bytes) { return take(bytes); }
  Lengthy on(const Lengthy& bytes) { return take(bytes); }
  std::uint64_t on(Tick /*tick*/) { return ++digest; }

  template <class M>
  M take(const M& bytes) {
    for (const std::uint8_t value : bytes.values) digest = digest * 31 + value + 1;
    M answer{};
    for (std::size_t i = 0; i < sizeof answer; ++i)
      answer.values[i] = static_cast<std::uint8_t>(digest >> i % 8 * 8);
    return answer;
  }
};

struct Digester : Digesting {
  using Digesting::on;
  ringlet::Promise<void> held;

  void on(Hold /*hold*/, ringlet::Promise<void> promise) { held = promise; }
  void on(ringlet::Context<Digester>& ctx, Release /*release*/) const { ctx.answer(held); }
  static void on(ringlet::Context<Digester>& ctx, Forward forward) {
    ctx.tell(forward.to, Plain{});
  }
  void on(ringlet::Context<Digester>& ctx, Deferred deferred,
          ringlet::Promise<std::uint64_t> promise) {
    ctx.answer(promise, digest += deferred.value);
  }
  static std::uint32_t on(ringlet::Context<Digester>& ctx, NotZero question) {
    if (question.value == 0) ctx.fail(5, "it is zero");
    return question.value;
  }
};
RINGLET_ACTOR(Digester, Odd, Plain, Aligned, Lengthy, Tick, Deferred, NotZero, Hold, Release,
              Forward);

/// Counts its messages.
struct Dawdler {
  static constexpr ringlet::Traits traits{.timers = true};
  std::uint64_t count = 0;

  std::uint64_t on(Tick /*tick*/) { return ++count; }
  void on(ringlet::Context<Dawdler>& ctx, Dawdle dawdle) {
    for (const auto end = ctx.now() + dawdle.time; ctx.now() < end;) continue;
    ++count;
  }
};
RINGLET_ACTOR(Dawdler, Tick, Dawdle);

struct KeyedDigester : Digesting {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
};
RINGLET_ACTOR(KeyedDigester, Odd, Plain, Aligned, Lengthy, Tick);

}  // namespace test
