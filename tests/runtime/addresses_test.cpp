#include "runtime/addresses.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <ringlet/error.hpp>
#include <vector>

namespace ringlet::detail {
namespace {

TEST(Addresses, AnIdComesRoundWithLaterIndicesOnly) {
  std::mt19937 random{7};
  std::map<u32, u64> ends;
  for (u32 i = 0; i < 3 * AddressRange::most_groups; ++i) {
    const auto count = static_cast<u32>(random() % 5000);
    const Header first = AddressRange::for_group(count).first();
    ASSERT_FALSE(first.pooled());
    ASSERT_GE(first.index(), ends[first.group()]);
    ends[first.group()] = u64{first.index()} + count + 1;
  }
  EXPECT_EQ(ends.size(), AddressRange::most_groups);
}

TEST(Addresses, APoolStartsOnAWholeGenerationPastWhatItsIdsHaveUsed) {
  std::mt19937 random{8};
  std::map<u32, u64> ends;
  for (u32 i = 0; i < 20 * AddressRange::most_pools; ++i) {
    const auto bits = static_cast<u32>(random() % 29);
    AddressRange range = AddressRange::for_pool(bits);
    const u64 first = number_in_pool(range.first());
    ASSERT_GE(first, ends[range.first_id()]);
    ASSERT_EQ(first % (u64{1} << bits), 0U);
    ASSERT_LE(range.first().index() + (u64{1} << bits), max_group_size);
    range.unused_from(ends[range.first_id()] = first + random());
  }
}

TEST(Addresses, OnePoolTooManyIsRefusedUntilAnotherEnds) {
  std::vector<AddressRange> held;
  held.reserve(AddressRange::most_pools);
  while (held.size() < AddressRange::most_pools) {
    held.emplace_back(AddressRange::for_pool(4)).unused_from(0);
  }
  EXPECT_THAT([] { AddressRange::for_pool(4); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("at most 127 pools")));
  const u32 freed = held.back().first_id();
  held.pop_back();
  EXPECT_EQ(AddressRange::for_pool(4).first_id(), freed);
}

}  // namespace
}  // namespace ringlet::detail
