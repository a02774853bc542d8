// Declares all 64 types of Follower. They are not in the benchmark's kernel until it reloads this
// file.
#pragma once

#include "follower.hpp"

namespace bench {

#define BENCH_TYPE(n) RINGLET_ACTOR(Follower<(n)>, Pass, Follow);
#define BENCH_4_TYPES(n) BENCH_TYPE(n) BENCH_TYPE((n) + 1) BENCH_TYPE((n) + 2) BENCH_TYPE((n) + 3)
#define BENCH_16_TYPES(n) \
  BENCH_4_TYPES(n) BENCH_4_TYPES((n) + 4) BENCH_4_TYPES((n) + 8) BENCH_4_TYPES((n) + 12)

BENCH_16_TYPES(0)
BENCH_16_TYPES(16)
BENCH_16_TYPES(32)
BENCH_16_TYPES(48)

}  // namespace bench
