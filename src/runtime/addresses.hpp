#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {

/// A group's addresses, which no other group in the process has while this lives, and none has had
/// before until a whole id's worth has gone by; see group_table.hpp.
class AddressRange {
 public:
  static constexpr u32 most_groups = first_pooled_group - first_spawned_group;
  static constexpr u32 most_pools = (host_group - first_pooled_group) / ids_per_pool;

  // Both throw InvalidArgument at those limits. With `at`, the range starts there, or they throw
  // CheckpointError because its id is in use.
  static AddressRange for_group(u32 count, std::optional<Header> at = {});
  static AddressRange for_pool(u32 position_bits, std::optional<Header> at = {});

  /// By group id, the first number that no ended range has had, where that is not zero.
  static std::map<u32, u64> floors();
  static void raise_floors(const std::map<u32, u64>& floors);

  AddressRange(AddressRange&& other) noexcept;
  AddressRange& operator=(AddressRange&&) = delete;
  ~AddressRange();

  Header first() const { return first_; }
  u32 first_id() const { return first_id_of(first_); }
  u32 ids() const { return first_.pooled() ? ids_per_pool : 1; }

  /// A pool has used no number from here on. Unless it says so, it has used them all.
  void unused_from(u64 number) { end_ = number; }

 private:
  AddressRange(Header first, u64 end, u64 floor = 0) : first_(first), end_(end), floor_(floor) {}

  Header first_;
  u64 end_;
  u64 floor_;  ///< Of its id, which a restored range may lie below.
};

}  // namespace ringlet::detail
