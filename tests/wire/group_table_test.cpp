#include <gtest/gtest.h>

#include <random>
#include <ringlet/detail/wire/group_table.hpp>
#include <vector>

namespace ringlet::detail {
namespace {

TEST(Placement, TheOwnerIsTheRunModuloTheShardsForAnyIndex) {
  std::mt19937 random{1};
  for (int i = 0; i < 200'000; ++i) {
    const Shards shards = Shards::of(static_cast<u32>(1 + random() % 1200));
    const Spread spread{~0U, static_cast<u16>(random() % shards.count),
                        static_cast<u8>(random() % 11), 0};
    const auto index = static_cast<u32>(i % 2 == 0 ? random() % max_group_size
                                                   : max_group_size - 1 - random() % 5000);
    ASSERT_EQ(shards.owner(spread, index),
              (u64{index >> spread.run_shift} + spread.first_shard) % shards.count);
  }
}

TEST(Placement, AStaleAddressOfADedicatedGroupStaysWithinTheQueuesThatAreRead) {
  const Shards shards = Shards::of(1000);
  const Spread two_dedicated{~0U, 0, 0, 2};
  EXPECT_EQ(shards.owner(two_dedicated, 1), 1001U);
  for (u32 index = 0; index < 3000; ++index) ASSERT_LT(shards.owner(two_dedicated, index), 1002U);
}

TEST(Placement, ABroadcastsPartsCoverItsRangeOnceAndOnTheOwningShards) {
  std::mt19937 random{2};
  for (int i = 0; i < 2000; ++i) {
    const Shards shards = Shards::of(static_cast<u32>(1 + random() % 40));
    const Spread spread{~0U, static_cast<u16>(random() % shards.count),
                        static_cast<u8>(random() % 5), 0};
    const auto size = static_cast<u32>(random() % 1500);
    const auto first = static_cast<u32>(i % 2 == 0 ? random() % 100 : max_group_size - size);
    std::vector<int> reached(size);
    shards.for_each_part(spread, first, first + size, [&](u32 index, bool alone) {
      u32 n = 0;
      for (u64 at = 0; (at = shards.nth_on_shard(spread, index, n)) < first + size; ++n) {
        ++reached.at(at - first);
        ASSERT_EQ(shards.owner(spread, static_cast<u32>(at)), shards.owner(spread, index));
      }
      ASSERT_EQ(shards.count_on_shard(spread, index, first + size), n);
      ASSERT_EQ(alone, n == 1);
    });
    ASSERT_EQ(reached, std::vector<int>(size, 1));
  }
}

}  // namespace
}  // namespace ringlet::detail
