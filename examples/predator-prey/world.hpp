// The world that sheep and wolves live in: a square that wraps round, made of square patches.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace meadow {

inline constexpr int patch_width = 256;
inline constexpr int patches_across = 128;
inline constexpr int world_width = patch_width * patches_across;

/// Brings a coordinate that is less than one world's width outside it back in.
constexpr int wrapped(int coordinate) { return (coordinate + world_width) % world_width; }

struct Point {
  int x = 0;
  int y = 0;

  constexpr Point moved(int right, int down) const {
    return {wrapped(x + right), wrapped(y + down)};
  }
  constexpr std::uint32_t patch() const {
    return static_cast<std::uint32_t>(y / patch_width * patches_across + x / patch_width);
  }
  bool operator==(const Point&) const = default;
};

/// The square of the distance, by the shortest way round.
inline int squared_distance(Point a, Point b) {
  const int across = world_width / 2 - std::abs(std::abs(a.x - b.x) - world_width / 2);
  const int down = world_width / 2 - std::abs(std::abs(a.y - b.y) - world_width / 2);
  return across * across + down * down;
}

enum class Species : std::uint8_t { sheep, wolf };

struct Habits {
  double stride;    ///< The standard deviation of a move along each axis.
  int meal;         ///< The energy that a meal gives. A step takes 1.
  int breeds_from;  ///< With this much energy, an animal gives half of it to a newborn.
};

struct Rules {
  Habits sheep{.stride = 90, .meal = 3, .breeds_from = 24};
  Habits wolves{.stride = 130, .meal = 10, .breeds_from = 30};
  int reach = 70;         ///< How near a wolf must be to catch a sheep; at most half a patch.
  double regrowth = 0.8;  ///< The mean number of meals that grow on a patch in a step.
  int most_grass = 8;     ///< The most meals that a patch holds.

  constexpr const Habits& of(Species species) const {
    return species == Species::wolf ? wolves : sheep;
  }
};

}  // namespace meadow
