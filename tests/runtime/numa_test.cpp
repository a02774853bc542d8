#include "support/numa.hpp"

#include <gtest/gtest.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace test {
namespace {

int memory_policy() {
  int policy = -1;
  syscall(SYS_get_mempolicy, &policy, nullptr, 0, nullptr, 0);
  return policy;
}

TEST(NumaPreference, HoldsOnlyWhileItLivesAndLeavesTheThreadsOwnPolicyAlone) {
  using ringlet::detail::NumaPreference;
  if (memory_policy() != MPOL_DEFAULT) GTEST_SKIP() << "this process cannot choose a memory policy";
  {
    const NumaPreference outer{0};
    EXPECT_EQ(memory_policy(), MPOL_PREFERRED);
    { const NumaPreference inner{0}; }
    EXPECT_EQ(memory_policy(), MPOL_PREFERRED);
  }
  EXPECT_EQ(memory_policy(), MPOL_DEFAULT);
}

}  // namespace
}  // namespace test
