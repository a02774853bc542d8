#include <algorithm>
#include <tuple>

#include "run.hpp"

namespace meadow {
namespace {

/// The animals on a patch: the lot that each has drawn, and its index.
using Present = std::vector<std::pair<std::uint64_t, std::size_t>>;

class Loop {
 public:
  Loop(Run& run, const Rules& rules) : run_(run), rules_(rules) {}

  void step() {
    move();
    for (std::size_t patch = 0; patch < run_.patches.size(); ++patch) settle(patch);
    std::erase_if(run_.animals, [](const Animal& each) { return each.energy == 0; });
    const auto wolves = std::ranges::count(run_.animals, Species::wolf, &Animal::species);
    run_.populations.push_back({static_cast<std::uint32_t>(std::ssize(run_.animals) - wolves),
                                static_cast<std::uint32_t>(wolves)});
  }

 private:
  void move() {
    for (Present& each : sheep_) each.clear();
    for (Present& each : wolves_) each.clear();
    for (std::size_t i = 0; i < run_.animals.size(); ++i) {
      Animal& animal = run_.animals[i];
      if (--animal.energy == 0) continue;
      const double stride = rules_.of(animal.species).stride;
      for (int* axis : {&animal.place.x, &animal.place.y})
        *axis = wrapped(*axis + static_cast<int>(animal.random.normal(0, stride)));
      std::vector<Present>& grid = animal.species == Species::wolf ? wolves_ : sheep_;
      grid[animal.place.patch()].emplace_back(animal.random(), i);
    }
  }

  void settle(std::size_t index) {
    Patch& patch = run_.patches[index];
    patch.grass += static_cast<int>(patch.random.poisson(rules_.regrowth));
    patch.grass = std::min(patch.grass, rules_.most_grass);
    std::ranges::sort(sheep_[index]);
    for (const auto& [lot, i] : sheep_[index]) {
      const auto [distance, wolfs_lot, wolf] = nearest_wolf(run_.animals[i].place);
      if (distance < rules_.reach * rules_.reach) {
        run_.animals[i].energy = 0;
        feed(wolf);
      } else if (patch.grass > 0) {
        --patch.grass;
        feed(i);
      }
    }
  }

  /// The squared distance, the lot and the index of the nearest wolf on the patches round a place.
  std::tuple<int, std::uint64_t, std::size_t> nearest_wolf(Point place) const {
    std::tuple<int, std::uint64_t, std::size_t> nearest{patch_width * patch_width, 0, 0};
    for (const int down : {-patch_width, 0, patch_width}) {
      for (const int right : {-patch_width, 0, patch_width}) {
        for (const auto& [lot, i] : wolves_[place.moved(right, down).patch()])
          nearest = std::min(nearest, {squared_distance(run_.animals[i].place, place), lot, i});
      }
    }
    return nearest;
  }

  void feed(std::size_t index) {
    Animal& animal = run_.animals[index];
    animal.energy += rules_.of(animal.species).meal;
    if (animal.energy < rules_.of(animal.species).breeds_from) return;
    animal.energy /= 2;
    Animal newborn = animal;
    newborn.random = animal.random.split();
    run_.animals.push_back(newborn);
  }

  Run& run_;
  Rules rules_;
  std::vector<Present> sheep_{run_.patches.size()};
  std::vector<Present> wolves_{run_.patches.size()};
};

}  // namespace

Run run_sequentially(Run run, const Rules& rules, int steps) {
  Loop loop{run, rules};
  for (int step = 0; step < steps; ++step) loop.step();
  return run;
}

}  // namespace meadow
