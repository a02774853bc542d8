// Sheep, wolves and grass. In each step, every animal moves, and then every patch settles who eats.
#pragma once

#include <algorithm>
#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>
#include <ringlet/random.hpp>

#include "world.hpp"

namespace meadow {

struct Animal;

struct Move {};
struct Settle {};
struct Fed {};
struct Eaten {};
struct Count {};

/// Tells a patch of an animal that is on it, or of a wolf that can reach into it.
struct Visit {
  ringlet::Ref<Animal> animal;
  std::uint64_t lot;  ///< Settles ties, so that the order in which visits arrive does not matter.
  Point place;
  Species species;
};

struct Census {
  std::uint32_t sheep = 0;
  std::uint32_t wolves = 0;

  bool operator==(const Census&) const = default;
  friend Census ringlet_combine(Census a, Census b) {
    return {a.sheep + b.sheep, a.wolves + b.wolves};
  }
};

struct Patch {
  static constexpr ringlet::Traits traits{.constants = true};
  using Constants = Rules;

  ringlet::Random random;
  int grass = 0;
  ringlet::Vector<Visit> sheep;
  ringlet::Vector<Visit> wolves;

  void on(const Visit& visit) {
    (visit.species == Species::wolf ? wolves : sheep).push_back(visit);
  }
  void on(ringlet::Context<Patch>& ctx, Settle /*settle*/);

  /// The nearest wolf that is within reach, or null.
  const Visit* hunter_of(Point place, int reach) const {
    const Visit* hunter = nullptr;
    int nearest = reach * reach;
    for (const Visit& wolf : wolves) {
      const int distance = squared_distance(wolf.place, place);
      if (distance >= nearest) continue;
      nearest = distance;
      hunter = &wolf;
    }
    return hunter;
  }
};
RINGLET_ACTOR(Patch, Visit, Settle);

struct Animal {
  static constexpr ringlet::Traits traits{.lifecycle = true, .constants = true};
  struct Constants {
    Rules rules;
    ringlet::Group<Patch> patches;
  };

  ringlet::Random random;
  Point place;
  int energy = 0;
  Species species = Species::sheep;

  void on(ringlet::Context<Animal>& ctx, Move /*move*/) {
    if (--energy <= 0) return ctx.stop();
    const auto& [rules, patches] = ctx.constants();
    const auto right = static_cast<int>(random.normal(0, rules.of(species).stride));
    const auto down = static_cast<int>(random.normal(0, rules.of(species).stride));
    place = place.moved(right, down);

    // A wolf's reach may overlap two patches along each axis.
    const int reach = species == Species::wolf ? rules.reach : 0;
    const Point first = place.moved(-reach, -reach);
    const Visit visit{ctx.self(), random(), place, species};
    for (int y = 0; y <= first.y % patch_width + 2 * reach; y += patch_width) {
      for (int x = 0; x <= first.x % patch_width + 2 * reach; x += patch_width)
        ctx.tell(patches[first.moved(x, y).patch()], visit);
    }
  }

  void on(ringlet::Context<Animal>& ctx, Fed /*fed*/) {
    const Habits& habits = ctx.constants().rules.of(species);
    energy += habits.meal;
    if (energy < habits.breeds_from) return;
    energy /= 2;
    ctx.spawn(ctx.pool(), Animal{random.split(), place, energy, species});
  }

  static void on(ringlet::Context<Animal>& ctx, Eaten /*eaten*/) { ctx.stop(); }
  Census on(Count /*count*/) const {
    return species == Species::wolf ? Census{0, 1} : Census{1, 0};
  }

  bool operator==(const Animal&) const = default;
};
RINGLET_ACTOR(Animal, Move, Fed, Eaten, Count);

inline void Patch::on(ringlet::Context<Patch>& ctx, Settle /*settle*/) {
  const Rules& rules = ctx.constants();
  grass = std::min(grass + static_cast<int>(random.poisson(rules.regrowth)), rules.most_grass);
  const auto by_lot = [](const Visit& a, const Visit& b) { return a.lot < b.lot; };
  std::sort(sheep.begin(), sheep.end(), by_lot);
  std::sort(wolves.begin(), wolves.end(), by_lot);
  for (const Visit& each : sheep) {
    if (const Visit* wolf = hunter_of(each.place, rules.reach)) {
      ctx.tell(each.animal, Eaten{});
      ctx.tell(wolf->animal, Fed{});
    } else if (grass > 0) {
      --grass;
      ctx.tell(each.animal, Fed{});
    }
  }
  sheep.clear();
  wolves.clear();
}

}  // namespace meadow
