#include "toolkit/launcher/cooperative.hpp"

#include <gtest/gtest.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

GridRequest wish(double share) { return {share, 3, 148, 256, {}}; }

TEST(CooperativeGrid, FollowsTheShareWithinItsBoundsAndTheOccupancy) {
  EXPECT_EQ(cooperative_blocks(wish(1), 132, 264), 132U);
  EXPECT_EQ(cooperative_blocks(wish(0.25), 132, 264), 33U);
  EXPECT_EQ(cooperative_blocks(wish(0.001), 132, 264), 3U);
  EXPECT_EQ(cooperative_blocks(wish(1), 188, 188), 148U);
  EXPECT_EQ(cooperative_blocks(wish(1), 2, 4), 3U);
  EXPECT_THROW(cooperative_blocks(wish(1), 2, 2), BackendUnavailable);
  EXPECT_THROW(cooperative_blocks(wish(1), 132, 0), BackendUnavailable);
}

}  // namespace
}  // namespace ringlet::detail
