#include "runtime/addresses.hpp"

#include <fmt/format.h>

#include <array>
#include <mutex>
#include <optional>
#include <ringlet/error.hpp>
#include <utility>

namespace ringlet::detail {
namespace {

/// No run of a Spread is longer than this, so every group starts with a whole run.
constexpr u64 group_alignment = 1024;

constexpr u64 round_up(u64 value, u64 unit) { return (value + unit - 1) / unit * unit; }

/// Allocates places in rotation. A place is a group id, or a pool's block of ids. Each has a floor:
/// the first number that it has never given out.
template <u32 Places>
class AddressAllocator {
 public:
  struct Allocation {
    u32 place;
    u64 floor;
  };

  /// Takes a free place whose floor is at most `highest_floor`. If there is none, some other free
  /// place starts again from zero.
  std::optional<Allocation> take(u64 highest_floor) {
    const std::lock_guard lock{mutex_};
    for (u32 tried = 0; tried < 2 * Places; ++tried) {
      const u32 place = std::exchange(next_, (next_ + 1) % Places);
      const bool exhausted = floors_[place] > highest_floor;
      if (taken_[place] || (exhausted && tried < Places)) continue;
      taken_[place] = true;
      return Allocation{place, exhausted ? 0 : floors_[place]};
    }
    return std::nullopt;
  }

  /// Takes that particular place for a restore, and returns its floor.
  u64 claim(u32 place) {
    const std::lock_guard lock{mutex_};
    if (place >= Places || std::exchange(taken_[place], true)) {
      throw CheckpointError{
          "another System in this process has some of its addresses; restore before that one "
          "spawns, or after it has gone"};
    }
    return floors_[place];
  }

  /// Calls `visit(place, floor&)`.
  template <class Visit>
  void for_each_floor(Visit visit) {
    const std::lock_guard lock{mutex_};
    for (u32 place = 0; place < Places; ++place) visit(place, floors_[place]);
  }

  void give(u32 place, u64 floor) {
    const std::lock_guard lock{mutex_};
    taken_[place] = false;
    floors_[place] = floor;
  }

 private:
  std::mutex mutex_;
  u32 next_ = 0;
  std::array<bool, Places> taken_{};
  std::array<u64, Places> floors_{};
};

constinit AddressAllocator<AddressRange::most_groups> group_dealer;
constinit AddressAllocator<AddressRange::most_pools> pool_dealer;

u32 group_place(Header first) { return first.group() - first_spawned_group; }
u32 pool_place(Header first) { return (first.group() - first_pooled_group) / ids_per_pool; }

/// Calls `visit(group id, floor&)`.
template <class Visit>
void for_each_floor(Visit visit) {
  group_dealer.for_each_floor(
      [&](u32 place, u64& floor) { visit(first_spawned_group + place, floor); });
  pool_dealer.for_each_floor(
      [&](u32 place, u64& floor) { visit(first_pooled_group + place * ids_per_pool, floor); });
}

}  // namespace

std::map<u32, u64> AddressRange::floors() {
  std::map<u32, u64> floors;
  for_each_floor([&](u32 id, u64 floor) {
    if (floor != 0) floors[id] = floor;
  });
  return floors;
}

void AddressRange::raise_floors(const std::map<u32, u64>& floors) {
  for_each_floor([&](u32 id, u64& floor) {
    if (const auto found = floors.find(id); found != floors.end())
      floor = std::max(floor, found->second);
  });
}

AddressRange AddressRange::for_group(u32 count, std::optional<Header> at) {
  if (at)
    return {*at, round_up(u64{at->index()} + count + 1, group_alignment),
            group_dealer.claim(group_place(*at))};
  const auto deal = group_dealer.take(max_group_size - count);
  if (!deal) {
    throw InvalidArgument{fmt::format(
        "a process holds at most {} groups, topics and phases at once; spawn more actors with each "
        "call, or stop some",
        most_groups)};
  }
  return {Header::address(first_spawned_group + deal->place, static_cast<u32>(deal->floor)),
          round_up(deal->floor + count + 1, group_alignment)};
}

AddressRange AddressRange::for_pool(u32 position_bits, std::optional<Header> at) {
  if (at) return {*at, numbers_per_pool, pool_dealer.claim(pool_place(*at))};
  const auto deal = pool_dealer.take(numbers_per_pool / 2);
  if (!deal) {
    throw InvalidArgument{
        fmt::format("a process holds at most {} pools and keyed groups at once", most_pools)};
  }
  const u64 step = u64{1} << position_bits;
  // The generation before the first is for lookup addresses.
  u64 first = round_up(deal->floor, step) + step;
  // A broadcast's range must fit in the indices of one id.
  if (static_cast<u32>(first) + step > max_group_size) first = round_up(first + 1, u64{1} << 32);
  const Header block = Header::address(first_pooled_group + deal->place * ids_per_pool, 0);
  return {address_in_pool(block, first), numbers_per_pool};
}

AddressRange::AddressRange(AddressRange&& other) noexcept
    : first_(other.first_),
      end_(other.end_),
      floor_(other.floor_),
      is_owner_(std::exchange(other.is_owner_, false)) {}

void AddressRange::release() {
  if (!std::exchange(is_owner_, false)) return;
  if (first_.pooled()) {
    pool_dealer.give(pool_place(first_), std::max(end_, floor_));
  } else {
    group_dealer.give(group_place(first_), std::max(end_, floor_));
  }
}

}  // namespace ringlet::detail
