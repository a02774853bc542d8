#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {

/// Owns a group's range of addresses. No other group in the process has them while this lives. No
/// earlier group had them either, until all the addresses of a group id have been used; see
/// group_table.hpp.
class AddressRange {
 public:
  static constexpr u32 most_groups = first_pooled_group - first_spawned_group;
  static constexpr u32 most_pools = (host_group - first_pooled_group) / ids_per_pool;

  // Both throw InvalidArgument at those limits. With `at`, as in a restore, the range starts at
  // that address, and they throw CheckpointError if its group id is in use.
  static AddressRange for_group(u32 count, std::optional<Header> at = {});
  static AddressRange for_pool(u32 position_bits, std::optional<Header> at = {});

  /// Returns each group id's floor, unless that is zero. The floor is the first number above all
  /// the ranges that the id has had and released.
  static std::map<u32, u64> floors();
  static void raise_floors(const std::map<u32, u64>& floors);

  AddressRange(AddressRange&& other) noexcept;
  AddressRange& operator=(AddressRange&&) = delete;
  ~AddressRange() { release(); }

  /// Lets a restore have the addresses, although this object still says which they are.
  void release();

  Header first() const { return first_; }
  u32 first_id() const { return first_id_of(first_); }
  u32 ids() const { return first_.pooled() ? ids_per_pool : 1; }

  /// Records that a pool has used no number from `number` on. Otherwise all count as used.
  void unused_from(u64 number) { end_ = number; }

 private:
  AddressRange(Header first, u64 end, u64 floor = 0) : first_(first), end_(end), floor_(floor) {}

  Header first_;
  u64 end_;
  u64 floor_;  ///< The floor of its group id. A restored range may lie below it.
  bool is_owner_ = true;
};

}  // namespace ringlet::detail
