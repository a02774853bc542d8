#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

template <std::size_t Size>
struct Blob {
  std::array<std::uint8_t, Size> bytes;
};

struct alignas(16) Aligned {
  std::uint64_t low;
  std::uint64_t high;
};

template <class M>
struct PassOn {
  ringlet::Recipient<M> to;
};

/// Keeps each message, answers with it, and passes it on if it has been told where.
template <class M>
struct Mirror {
  M last;
  ringlet::Recipient<M> next;

  void on(PassOn<M> pass) { next = pass.to; }
  const M& on(ringlet::Context<Mirror>& ctx, const M& message) {
    last = message;
    if (next) ctx.tell(next, last);
    return last;
  }
};

#define RINGLET_TEST_MIRROR(M) RINGLET_ACTOR(Mirror<M>, M, PassOn<M>)

// Each side of every boundary: one word, two, a warp's worth with and without a token, a page, and
// an ingress block's batch.
RINGLET_TEST_MIRROR(Blob<1>);
RINGLET_TEST_MIRROR(Blob<7>);
RINGLET_TEST_MIRROR(Blob<9>);
RINGLET_TEST_MIRROR(Blob<21>);
RINGLET_TEST_MIRROR(Blob<373>);
RINGLET_TEST_MIRROR(Blob<381>);
RINGLET_TEST_MIRROR(Blob<9001>);
RINGLET_TEST_MIRROR(Blob<65536>);
RINGLET_TEST_MIRROR(Aligned);

struct Bump {};

struct OneByte {
  std::uint8_t value = 3;

  void on(Bump /*bump*/) { ++value; }
};
RINGLET_ACTOR(OneByte, Bump);

struct Poke {
  std::uint32_t place;
  std::uint32_t value;
};

struct Megabytes {
  std::array<std::uint32_t, (3 << 18) + 1> cells;

  std::uint32_t on(Poke poke) {
    const std::uint32_t old = cells[poke.place];
    cells[poke.place] = poke.value;
    return old;
  }
};
RINGLET_ACTOR(Megabytes, Poke);

}  // namespace test

/// A template with a comma, declared from the global namespace, whose handlers differ only in an
/// arithmetic type.
namespace test::deep {
template <class T, int Factor>
struct Scaler {
  T on(T value) const { return value * Factor; }
  int on(int /*value*/) const { return -Factor; }
};
}  // namespace test::deep
RINGLET_ACTOR(test::deep::Scaler<std::int64_t, 3>, std::int64_t, int);
