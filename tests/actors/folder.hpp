#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Fold {
  std::uint64_t value;
};
/// The longest that an ask's doorbell holds.
struct FoldThree {
  std::uint64_t values[3];
};
struct FoldFour {
  std::uint64_t values[4];
};

/// Its state fits in registers, and tells the order of all that it was sent.
template <ringlet::TeamSize Team>
struct Folder {
  static constexpr ringlet::Traits traits{.team = Team};
  std::uint64_t hash = 0;

  std::uint64_t on(Fold fold) { return hash = hash * 0x100000001B3 + fold.value; }
  std::uint64_t on(const FoldThree& fold) { return on_all(fold.values); }
  std::uint64_t on(const FoldFour& fold) { return on_all(fold.values); }

  template <class Values>
  std::uint64_t on_all(const Values& values) {
    for (const std::uint64_t value : values) on(Fold{value});
    return hash;
  }
};
using PlainFolder = Folder<ringlet::TeamSize::none>;
using DedicatedFolder = Folder<ringlet::TeamSize::dedicated>;
RINGLET_ACTOR(PlainFolder, Fold, FoldThree, FoldFour);
RINGLET_ACTOR(DedicatedFolder, Fold, FoldThree, FoldFour);

}  // namespace test
