/// @file
/// The Skynet benchmark, in which a tree of short-lived actors adds up a range of numbers.
///
/// See [Skynet](docs/examples-graphs.md#skynet).
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// The result of one subtree, which a `Skynet` tells its parent.
struct SkynetTotal {
  std::uint64_t sum;     ///< The sum of the subtree's numbers.
  std::uint64_t actors;  ///< How many actors took part, the sender included.
};

/// An actor that splits a range of numbers among children, tells its parent their sum, and stops.
///
/// It lives in a pool, and fails with the code `pool_full` if that has no room for its children.
class Skynet {
 public:
  /// The actor lives in a pool, and stops itself.
  static constexpr Traits traits{.lifecycle = true};
  /// How many children an actor with more than one number spawns.
  static constexpr std::uint32_t fan_out = 10;
  /// The failure code for a child that could not be spawned.
  static constexpr int pool_full = 1;

  /// Makes a leaf with the number 0 and no parent.
  Skynet() = default;

  /// Makes the root of a subtree.
  /// @param parent Who gets the total.
  /// @param first The first number of the range.
  /// @param count How many numbers the range has. It is a power of `fan_out`.
  Skynet(Recipient<SkynetTotal> parent, std::uint32_t first, std::uint32_t count)
      : parent_(parent), first_(first), count_(count) {}

  /// Spawns the children, or reports at once if the range has one number.
  void on_start(Context<Skynet>& ctx) {
    if (count_ <= 1) {
      total_.sum = first_;
      return finish(ctx);
    }
    const std::uint32_t share = count_ / fan_out;
    for (std::uint32_t child = 0; child < fan_out; ++child) {
      if (!ctx.spawn(ctx.pool(), Skynet{ctx.self(), first_ + child * share, share})) {
        return ctx.fail(pool_full, "the pool is full");
      }
    }
  }

  /// Adds a child's total. After the last child's, it reports to the parent and stops.
  void on(Context<Skynet>& ctx, SkynetTotal part) {
    total_.sum += part.sum;
    total_.actors += part.actors;
    if (++answers_ == fan_out) finish(ctx);
  }

 private:
  void finish(Context<Skynet>& ctx) {
    ctx.tell(parent_, total_);
    ctx.stop();
  }

  Recipient<SkynetTotal> parent_;
  std::uint32_t first_ = 0;
  std::uint32_t count_ = 1;
  std::uint32_t answers_ = 0;
  SkynetTotal total_{.sum = 0, .actors = 1};
};
RINGLET_ACTOR(Skynet, SkynetTotal);

}  // namespace ringlet::actors
