#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace test {

/// GoogleTest prints nothing in a child, and its parent shows what it wrote to stderr.
[[noreturn]] inline void exit_with_verdict() {
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) {
    const testing::TestPartResult& part = result.GetTestPartResult(i);
    std::fprintf(stderr, "line %d: %s\n", part.line_number(), part.message());
  }
  std::exit(result.Failed() ? 1 : 0);
}

}  // namespace test

/// Runs the statement in a new process, which first runs the test up to here, and has the present
/// environment from its start. Every expectation must hold there, and the process must exit.
#define EXPECT_IN_CHILD(statement)                \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT((alarm(120), statement, ::test::exit_with_verdict()), testing::ExitedWithCode(0), "")
