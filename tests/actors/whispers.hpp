// A light actor that checks every message, for a soak at nearly full speed.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "ledger.hpp"

namespace gossip {

/// Each actor has two edges going out and two coming in.
struct Whisper {
  std::uint32_t sequence;  ///< How many went along its edge before it.
  std::uint16_t hops;
  std::uint16_t check;  ///< Its lowest bit is the edge.

  static constexpr Whisper of(std::uint32_t sequence, std::uint32_t hops, std::uint32_t edge,
                              std::uint32_t receiver) {
    const std::uint32_t check =
        test::mix(sequence + (hops << 16) + receiver * 0x9E3779B1U) << 1 | edge;
    return {sequence, static_cast<std::uint16_t>(hops), static_cast<std::uint16_t>(check)};
  }
};

/// Takes three slots.
struct Shout {
  Whisper whisper;
  std::array<std::uint32_t, 6> echoes;
};

struct StartWhisper {
  std::uint16_t hops;
};

struct Whisperer {
  using Context = ringlet::Context<Whisperer>;

  std::array<std::uint32_t, 2> sent{};
  std::array<std::uint32_t, 2> received{};
  std::uint32_t torn = 0;
  std::uint32_t out_of_order = 0;

  /// For each edge, a permutation of a group whose size is a power of two.
  static constexpr std::uint32_t along(std::uint32_t edge, std::uint32_t from, std::uint32_t size) {
    const std::uint32_t product = (from * (edge == 0 ? 0x2545F491U : 0x9E3779B1U) + edge) % size;
    return product ^ product >> 7;
  }

  void on(Context& ctx, StartWhisper start) { send(ctx, start.hops, ctx.index()); }

  void on(Context& ctx, Whisper whisper) {
    const std::uint32_t edge = whisper.check & 1U;
    if (whisper.check != Whisper::of(whisper.sequence, whisper.hops, edge, ctx.index()).check)
      ++torn;
    if (whisper.sequence != received[edge]++) ++out_of_order;
    if (whisper.hops != 0) send(ctx, whisper.hops - 1U, whisper.check >> 1U);
  }

  void on(Context& ctx, Shout shout) {
    std::uint32_t echo = shout.whisper.sequence;
    for (const std::uint32_t each : shout.echoes)
      torn += each != (echo += shout.whisper.check) ? 1 : 0;
    on(ctx, shout.whisper);
  }

  void send(Context& ctx, std::uint32_t hops, std::uint32_t dice) {
    const std::uint32_t edge = dice & 1;
    const auto group = ctx.group();
    const std::uint32_t to = along(edge, ctx.index(), group.size());
    const Whisper whisper = Whisper::of(sent[edge]++, hops, edge, to);
    if (dice % 512 > 1) return ctx.tell(group[to], whisper);
    Shout shout{whisper, {}};
    std::uint32_t echo = whisper.sequence;
    for (std::uint32_t& each : shout.echoes) each = echo += whisper.check;
    ctx.tell(group[to], shout);
  }
};
RINGLET_ACTOR(Whisperer, StartWhisper, Whisper, Shout);

}  // namespace gossip
