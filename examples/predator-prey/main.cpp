// Runs sheep and wolves as actors, and compares the outcome with that of a sequential loop.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <ringlet/ringlet.hpp>
#include <stdexcept>
#include <tuple>

#include "../common/command_line.hpp"
#include "run.hpp"

namespace {

using namespace meadow;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr const char* usage =
    "usage: predator-prey [--seed N] [--picture FILE]\n"
    "\n"
    "Steps a world of grass, sheep and wolves, and checks it against a sequential run.\n"
    "\n"
    "  --seed N        chooses the random numbers; 1 by default\n"
    "  --picture FILE  writes the populations and a map as SVG\n";

constexpr int steps = 400;

Run first_day(std::uint64_t seed) {
  ringlet::Random random{seed, 0};
  Run run;
  run.patches.resize(std::size_t{patches_across} * patches_across);
  for (Patch& patch : run.patches) patch.random = random.split();
  for (int i = 0; i < 16'000; ++i) {
    const Point place{random.below(world_width), random.below(world_width)};
    const Species species = random.chance(0.1) ? Species::wolf : Species::sheep;
    run.animals.push_back({random.split(), place, 5 + random.below(10), species});
  }
  return run;
}

Run run_as_actors(ringlet::System& system, Run run, const Rules& rules) {
  const auto patches = system.spawn<Patch>(run.patches, rules);
  const auto animals = system.pool<Animal>(Animal::Constants{rules, patches});
  system.spawn_many(animals, run.animals);
  for (int step = 0; step < steps; ++step) {
    system.broadcast(animals, Move{});
    system.wait_idle();
    system.broadcast(patches, Settle{});
    system.wait_idle();
    run.populations.push_back(system.reduce(animals, Count{}, ringlet::Reduce::combine).get());
  }
  run.animals = system.states(animals);
  run.patches = system.states(patches);
  return run;
}

/// A pool lists its actors in no fixed order. Their next draws give one.
void sort_animals(Run& run) {
  std::ranges::sort(run.animals, {}, [](Animal animal) { return animal.random(); });
}

void simulate(const example::Arguments& arguments) {
  const Rules rules;
  const Run first = first_day(arguments.seed());
  const auto loop_began = Clock::now();
  Run expected = run_sequentially(first, rules, steps);
  const Seconds in_a_loop = Clock::now() - loop_began;

  ringlet::System system;
  const auto began = Clock::now();
  Run run = run_as_actors(system, first, rules);
  const Seconds as_actors = Clock::now() - began;
  std::printf("%d steps in %.3f s on %s, and in %.3f s sequentially\n", steps, as_actors.count(),
              system.device_name().c_str(), in_a_loop.count());

  sort_animals(run);
  sort_animals(expected);
  if (run.populations != expected.populations || run.animals != expected.animals ||
      !std::ranges::equal(run.patches, expected.patches, {}, &Patch::grass, &Patch::grass))
    throw std::runtime_error{"the outcome differs from the sequential run's"};
  std::printf("%u sheep and %u wolves live: equal to the sequential run\n",
              run.populations.back().sheep, run.populations.back().wolves);

  if (arguments.file("--picture").empty()) return;
  const std::string path{arguments.file("--picture")};
  std::ofstream picture{path};
  draw(run, picture);
  if (!picture.flush()) throw std::runtime_error{"cannot write " + path};
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"predator-prey", usage, {"--seed N", "--picture FILE"}}, argc, argv,
                          simulate);
}
