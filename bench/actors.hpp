#pragma once

#include <algorithm>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "load.hpp"

namespace bench {

struct Add {
  std::uint64_t amount;
};

/// Answers with the new total.
struct Accumulator {
  std::uint64_t total = 0;

  std::uint64_t on(Add add) { return total += add.amount; }
};
RINGLET_ACTOR(Accumulator, Add);

/// The same, with a block of its own.
struct DedicatedAccumulator : Accumulator {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
};
RINGLET_ACTOR(DedicatedAccumulator, Add);

struct Spin {
  std::uint64_t nanoseconds;
};

/// Its handler runs for as long as it is told, on a GPU.
struct Spinner {
  static std::uint64_t on([[maybe_unused]] Spin spin) {
    std::uint64_t spun = 0;
#ifdef __CUDACC_RTC__
    for (const std::uint64_t start = gpu_nanoseconds(); spun < spin.nanoseconds;)
      spun = gpu_nanoseconds() - start;
#endif
    return spun;
  }

#ifdef __CUDACC_RTC__
  static std::uint64_t gpu_nanoseconds() {
    std::uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
  }
#endif
};
RINGLET_ACTOR(Spinner, Spin);

struct Trap {};

struct Saboteur {
  static void on(Trap /*trap*/) {
#ifdef __CUDACC_RTC__
    __trap();
#endif
  }
};
RINGLET_ACTOR(Saboteur, Trap);

/// Goes on to a random actor of the group.
struct Wander {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

/// The same, in a group of any size.
struct Roam {
  Wander token;
};

/// Goes on to the actor `stride` further along.
struct Stride {
  std::uint32_t stride;
  std::uint32_t hops_left;
};

struct Relay {
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(ringlet::Context<Relay>& ctx, Wander token) {
    const std::uint32_t seed = visit(ctx.index(), token);
    if (token.hops_left != 0)
      ctx.tell(ctx.group()[seed % actor_count], Wander{seed, token.hops_left - 1});
  }

  void on(ringlet::Context<Relay>& ctx, Roam roam) {
    const Wander token = roam.token;
    const std::uint32_t seed = visit(ctx.index(), token);
    const ringlet::Group<Relay> all = ctx.group();
    if (token.hops_left != 0)
      ctx.tell(all[std::uint64_t{seed} * all.size() >> 32], Roam{{seed, token.hops_left - 1}});
  }

  void on(ringlet::Context<Relay>& ctx, Stride token) {
    ++visits;
    if (token.hops_left == 0) return;
    const ringlet::Group<Relay> ring = ctx.group();
    ctx.tell(ring[(ctx.index() + token.stride) & (ring.size() - 1)],
             Stride{token.stride, token.hops_left - 1});
  }

  /// Gives the next seed.
  std::uint32_t visit(std::uint32_t index, Wander token) {
    entropy += token.seed;
    return scramble(entropy + index * 0x9E3779B1U + ++visits);
  }
};
RINGLET_ACTOR(Relay, Wander, Stride, Roam);

/// Asks for the amounts from 1 to `count`.
struct Emit {
  std::uint64_t count;
};

struct Emitter {
  ringlet::Recipient<Add> to;

  void on(ringlet::Context<Emitter>& ctx, Emit emit) const {
    for (std::uint64_t amount = 1; amount <= emit.count; ++amount) ctx.tell(to, Add{amount});
  }
};
RINGLET_ACTOR(Emitter, Emit);

template <std::uint32_t Bytes>
struct alignas(16) Sheet {
  std::uint64_t amounts[Bytes / sizeof(std::uint64_t)];
};

template <std::uint32_t Bytes>
struct SheetReader {
  std::uint64_t total = 0;

  void on(const Sheet<Bytes>& sheet) {
    std::uint64_t sum = 0;
    for (const std::uint64_t amount : sheet.amounts) sum += amount;
    total += sum;
  }
};
RINGLET_ACTOR(SheetReader<65536>, Sheet<65536>);

struct Blob {
  ringlet::Binary bytes;
  RINGLET_FIELDS(bytes);
};

/// Adds up every byte. They lie in host memory, which only wide loads read quickly.
struct BlobReader {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::warp};
  std::uint64_t total = 0;

  void on(ringlet::Team<BlobReader>& team, const Blob& blob) const {
    constexpr std::size_t line = 128;
    const ringlet::Binary bytes = blob.bytes;
    const std::size_t before =
        std::min(bytes.size(), (0 - reinterpret_cast<std::uintptr_t>(bytes.data())) % line);
    const std::size_t sheets = (bytes.size() - before) / sizeof(Sheet<16>);
    const std::size_t loose = bytes.size() - sheets * sizeof(Sheet<16>);
    const auto* middle = reinterpret_cast<const Sheet<16>*>(bytes.data() + before);
    const std::uint32_t sum = team.sum(sheets, [&](std::size_t i) {
      const Sheet<16> sheet = middle[i];
      return sum_of_bytes(sheet.amounts[0]) + sum_of_bytes(sheet.amounts[1]);
    }) + team.sum(loose, [&](std::size_t i) {
      return static_cast<std::uint32_t>(bytes[i < before ? i : bytes.size() - loose + i]);
    });
    team.once([&](BlobReader& self) { self.total += sum; });
  }

  static std::uint32_t sum_of_bytes(std::uint64_t word) {
    constexpr std::uint64_t even = 0x00FF00FF00FF00FF;
    return static_cast<std::uint32_t>(((word & even) + (word >> 8 & even)) * 0x0001000100010001 >>
                                      48);
  }
};
RINGLET_ACTOR(BlobReader, Blob);

}  // namespace bench
