// Variants of the Relay in actors.hpp, which passes each token on to a random actor. They are not
// in the benchmark's kernel until it reloads this file.
#pragma once

#include <cmath>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "load.hpp"

namespace bench {

/// A token of one of several kinds, which differ only in their handlers.
template <std::uint32_t Kind>
struct Step {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

/// What the relays of this file have in common.
struct VisitCount {
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  /// Gives a number that differs from one visit to the next, and from one actor to the next.
  std::uint32_t visit(std::uint32_t index, std::uint32_t seed) {
    entropy += seed;
    return entropy + index * 0x9E3779B1U + ++visits;
  }
};

/// Takes eight kinds of token, and passes each on as a random kind.
struct MixedRelay : VisitCount {
  void on(ringlet::Context<MixedRelay>& ctx, Step<0> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<1> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<2> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<3> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<4> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<5> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<6> token) { take(ctx, token); }
  void on(ringlet::Context<MixedRelay>& ctx, Step<7> token) { take(ctx, token); }

  template <std::uint32_t Kind>
  void take(ringlet::Context<MixedRelay>& ctx, Step<Kind> token) {
    const std::uint32_t seed = scramble_as<Kind>(visit(ctx.index(), token.seed));
    if (token.hops_left != 0) pass_on(ctx, seed, token.hops_left - 1);
  }

  template <std::uint32_t Kind = 0>
  static void pass_on(ringlet::Context<MixedRelay>& ctx, std::uint32_t seed,
                      std::uint32_t hops_left) {
    if constexpr (Kind < 7) {
      if (seed >> 29 != Kind) return pass_on<Kind + 1>(ctx, seed, hops_left);
    }
    ctx.tell(ctx.group()[seed % actor_count], Step<Kind>{seed, hops_left});
  }
};
RINGLET_ACTOR(MixedRelay, Step<0>, Step<1>, Step<2>, Step<3>, Step<4>, Step<5>, Step<6>, Step<7>);

template <std::uint32_t Bytes>
struct WideStep {
  std::uint32_t hops_left;
  std::uint32_t parts[Bytes / 4 - 1];
};

/// Reads and changes every word of a token, and changes a random word of its own state.
template <std::uint32_t MessageBytes, std::uint32_t StateBytes>
struct WideRelay : VisitCount {
  static constexpr std::uint32_t table_size = (StateBytes - sizeof(VisitCount)) / 4;
  std::uint32_t table[table_size] = {};

  void on(ringlet::Context<WideRelay>& ctx, WideStep<MessageBytes> token) {
    std::uint32_t sum = 0;
    for (std::uint32_t& part : token.parts) sum += part++;
    const std::uint32_t seed = token.parts[0] = scramble(visit(ctx.index(), sum));
    table[seed / actor_count % table_size] += sum;
    if (token.hops_left-- != 0) ctx.tell(ctx.group()[seed % actor_count], token);
  }
};
using Relay32 = WideRelay<32, 64>;
using Relay128 = WideRelay<128, 1024>;
RINGLET_ACTOR(Relay32, WideStep<32>);
RINGLET_ACTOR(Relay128, WideStep<128>);

/// Shows what a lifecycle and timers cost each message. It neither fails nor sets a timer.
struct SupervisedRelay : VisitCount {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};

  void on(ringlet::Context<SupervisedRelay>& ctx, Step<0> token) {
    const std::uint32_t seed = scramble(visit(ctx.index(), token.seed));
    if (token.hops_left != 0)
      ctx.tell(ctx.group()[seed % actor_count], Step<0>{seed, token.hops_left - 1});
  }
};
RINGLET_ACTOR(SupervisedRelay, Step<0>);

/// Makes two checks that could fail its handler, and never do.
struct CheckingRelay : VisitCount {
  void on(ringlet::Context<CheckingRelay>& ctx, Step<0> token) {
    if (visits == UINT32_MAX) return ctx.fail(1, "there have been too many visits");
    const std::uint32_t seed = scramble(visit(ctx.index(), token.seed));
    if (seed % actor_count >= ctx.group().size()) return ctx.fail(2, "there is no such relay");
    if (token.hops_left != 0)
      ctx.tell(ctx.group()[seed % actor_count], Step<0>{seed, token.hops_left - 1});
  }
};
RINGLET_ACTOR(CheckingRelay, Step<0>);

/// Draws each token's next receiver from a Zipf distribution with exponent 1.
struct ZipfRelay : VisitCount {
  static constexpr float euler_gamma = 0.57722F;
  /// The sum of 1 / rank over all the actors. The actor of rank 1 gets one in this many messages.
  static constexpr float harmonic_sum = 14.44016F;
  static_assert(actor_count == 1 << 20);

  /// The ranks are spread over the group, as hashed keys would be.
  static std::uint32_t index_of(std::uint32_t rank) { return rank * 0x9E3779B1U % actor_count; }

  void on(ringlet::Context<ZipfRelay>& ctx, Step<0> token) {
    const std::uint32_t seed = scramble(visit(ctx.index(), token.seed));
    // The sum of 1 / rank up to r is close to ln(r + 1/2) + gamma, and this inverts that.
    const float sum = static_cast<float>(seed) * (harmonic_sum / 0x1p32F);
    const auto rank = static_cast<std::uint32_t>(std::exp(sum - euler_gamma) - 0.5F) + 1;
    if (token.hops_left != 0)
      ctx.tell(ctx.group()[index_of(rank)], Step<0>{seed, token.hops_left - 1});
  }
};
RINGLET_ACTOR(ZipfRelay, Step<0>);

}  // namespace bench
