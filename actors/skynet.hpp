// The Skynet benchmark: a tree of short-lived actors, each spawned by its parent, adds up a range
// of numbers.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

struct SkynetTotal {
  std::uint64_t sum;
  std::uint64_t actors;  ///< How many took part, the sender included.
};

/// Tells `parent` the sum of `count` numbers from `first` on, and stops. It lives in a pool, and
/// fails with the code `pool_full` if that has no room for its children.
class Skynet {
 public:
  static constexpr Traits traits{.lifecycle = true};
  static constexpr std::uint32_t fan_out = 10;
  static constexpr int pool_full = 1;

  Skynet() = default;
  /// `count` is a power of `fan_out`.
  Skynet(Recipient<SkynetTotal> parent, std::uint32_t first, std::uint32_t count)
      : parent_(parent), first_(first), count_(count) {}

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
