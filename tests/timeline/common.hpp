#pragma once

#include "actors/timekeepers.hpp"
#include "support/backends.hpp"

namespace test {

using namespace ringlet;
using testing::AllOf;
using testing::ElementsAre;

/// Some diarists on a timeline of their own.
struct Diaries {
  System system;
  Group<Diarist> actors;
  Timeline timeline;

  Diaries(const Options& options, std::size_t count, Tick lookahead = 10)
      : system(options),
        actors(system.spawn<Diarist>(count)),
        timeline(system.timeline({.lookahead = lookahead}, actors)) {}

  std::vector<Marked> marks_of(std::size_t i) {
    const Vector<Marked> marks = system.states(actors.slice(i, 1))[0].marks;
    return {marks.begin(), marks.end()};
  }

  std::uint64_t heap_in_use() const {
    std::uint64_t bytes = 0;
    for (const NodeMetrics& node : system.metrics().nodes) bytes += node.heap_used_bytes;
    return bytes;
  }
};

}  // namespace test
