// KINDS actor types, each with a handler of its own. They are not in the benchmark's kernel until
// it reloads this file.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

#ifndef KINDS
#define KINDS 64
#endif

namespace bench {

struct Pass {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

struct Follow {
  ringlet::Recipient<Pass> next;
};

template <std::uint32_t Number>
struct Kind {
  ringlet::Recipient<Pass> next;
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(Follow follow) { next = follow.next; }

  void on(ringlet::Context<Kind>& ctx, Pass token) {
    ++visits;
    entropy = entropy * (2 * Number + 3) + token.seed;
    if (token.hops_left != 0) ctx.tell(next, Pass{entropy, token.hops_left - 1});
  }
};

#define BENCH_KIND(n) RINGLET_ACTOR(Kind<(n)>, Pass, Follow);
#define BENCH_THREE_KINDS(n) BENCH_KIND((n) + 1) BENCH_KIND((n) + 2) BENCH_KIND((n) + 3)
#define BENCH_4_KINDS(n) BENCH_KIND(n) BENCH_THREE_KINDS(n)
#define BENCH_TWELVE_KINDS(n) BENCH_4_KINDS((n) + 4) BENCH_4_KINDS((n) + 8) BENCH_4_KINDS((n) + 12)
#define BENCH_16_KINDS(n) BENCH_4_KINDS(n) BENCH_TWELVE_KINDS(n)

BENCH_KIND(0)
#if KINDS >= 4
BENCH_THREE_KINDS(0)
#endif
#if KINDS >= 16
BENCH_TWELVE_KINDS(0)
#endif
#if KINDS >= 64
BENCH_16_KINDS(16) BENCH_16_KINDS(32) BENCH_16_KINDS(48)
#endif

}  // namespace bench
