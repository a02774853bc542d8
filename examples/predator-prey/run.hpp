#pragma once

#include <ostream>
#include <vector>

#include "actors.hpp"

namespace meadow {

/// The state of the world, and the populations after each step so far.
struct Run {
  std::vector<Animal> animals;
  std::vector<Patch> patches;
  std::vector<Census> populations;
};

/// Takes the steps in plain loops, which share only the data and the rules with the actors.
Run run_sequentially(Run run, const Rules& rules, int steps);

/// Writes an SVG picture of the populations over time, and of a corner of the world.
void draw(const Run& run, std::ostream& out);

}  // namespace meadow
