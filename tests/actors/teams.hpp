// One actor, for each size of team.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Sum {
  ringlet::Buffer<const float> values;
};
/// Each member takes its neighbour's cell, times three, plus `add`.
struct Rotate {
  std::uint32_t add;
};
struct Mark {
  std::uint32_t value;
};
struct Digest {};
struct Fill {
  ringlet::Buffer<std::uint32_t> cells;
  ringlet::Recipient<Mark> then;
};
struct Slab {
  std::uint32_t parts[700];
};
struct Collapse {};
struct Doze {};

/// x -> scale * x + shift. Composing them is associative, and not commutative.
struct Affine {
  std::uint64_t scale;
  std::uint64_t shift;

  constexpr Affine then(Affine next) const {
    return {scale * next.scale, shift * next.scale + next.shift};
  }
};

template <ringlet::TeamSize Size>
struct Gang {
  static constexpr ringlet::Traits traits{
      .lifecycle = true, .timers = true, .phases = true, .team = Size};
  static constexpr std::uint32_t members = Size == ringlet::TeamSize::warp ? 32 : 256;
  using Team = ringlet::Team<Gang>;
  using Context = ringlet::Context<Gang>;

  struct Scratch {
    std::uint32_t cells[members];
  };

  std::uint32_t cells[members] = {};
  std::uint32_t rotations = 0;

  float on(Team& team, Sum sum) const {
    const auto values = team.view(sum.values);
    return team.sum(values.size(), [&](std::size_t i) { return values[i]; });
  }

  std::uint32_t on(Team& team, Rotate rotate) const {
    Scratch& scratch = team.scratch();
    team.each_member([&](std::uint32_t member) { scratch.cells[member] = cells[member] * 3; });
    team.each_member([&](std::uint32_t member, Gang& self) {
      self.cells[member] = scratch.cells[(member + 1) % Team::size()] + rotate.add + member;
    });
    return team.once([](Gang& self) { return ++self.rotations; });
  }

  void on(Mark mark) { cells[0] ^= mark.value; }

  std::uint64_t on(Team& team, Digest /*query*/) const {
    return team
        .reduce(
            [&](std::uint32_t member) {
              return Affine{31, cells[member]};
            },
            [](Affine a, Affine b) { return a.then(b); })
        .shift;
  }

  void on(Team& team, const Fill& fill) const {
    const auto out = team.view(fill.cells);
    team.for_each(out.size(), [&](std::size_t i) { out[i] = static_cast<std::uint32_t>(i * i); });
    team.once([&](Gang& /*self*/, Context& ctx) { ctx.tell(fill.then, Mark{team.index()}); });
  }

  std::uint32_t on(Team& team, const Slab& slab) const {
    return team.sum(700, [&](std::size_t i) { return slab.parts[i]; });
  }

  void on(Team& team, Collapse /*collapse*/) const {
    team.once([](Context& ctx) { ctx.fail(3, "collapsed"); });
  }

  static void on(Context& ctx, Doze /*doze*/) {
    ctx.after(std::chrono::microseconds{50}, Rotate{5});
  }
};

using WarpGang = Gang<ringlet::TeamSize::warp>;
using BlockGang = Gang<ringlet::TeamSize::block>;
using DedicatedGang = Gang<ringlet::TeamSize::dedicated>;
RINGLET_ACTOR(WarpGang, Sum, Rotate, Mark, Digest, Fill, Slab, Collapse, Doze);
RINGLET_ACTOR(BlockGang, Sum, Rotate, Mark, Digest, Fill, Slab, Collapse, Doze);
RINGLET_ACTOR(DedicatedGang, Sum, Rotate, Mark, Digest, Fill, Slab, Collapse, Doze);

struct Burden {
  std::uint32_t parts[60];
};

struct Sink {
  std::uint32_t count = 0;

  void on(ringlet::Context<Sink>& ctx, const Burden& burden) {
    // Each goes round a few times, so that this is slower than its source.
    if (burden.parts[0] == 0) return void(++count);
    ctx.tell(ctx.self(), Burden{{burden.parts[0] - 1}});
  }
};
RINGLET_ACTOR(Sink, Burden);

struct Source {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
  ringlet::Ref<Sink> sink;

  void on(ringlet::Context<Source>& ctx, const Burden& burden) const { ctx.tell(sink, burden); }
};
RINGLET_ACTOR(Source, Burden);

}  // namespace test
