#include "toolkit/graph/ordering.hpp"

#include <random>

#include "support/gpu.hpp"
#include "support/memory_cap.hpp"
#include "toolkit/graph/dot.hpp"

namespace test {
namespace {

class Orderings : public testing::Test {
 protected:
  std::vector<unsigned> add(const gpu::StepOptions& options) {
    auto plan = ordering_.plan(options);
    std::vector<unsigned> after;
    for (const gpu::Step step : plan.after) after.push_back(step.index);
    ordering_.add(std::move(plan));
    return after;
  }

  std::span<int> cells(std::size_t first, std::size_t count = 1) {
    return {&memory_[first], count};
  }

  ringlet::detail::Ordering ordering_;
  std::array<int, 64> memory_{};
};

TEST_F(Orderings, OneStepPastTheLimitIsRefused) {
  const MemoryCap cap;
  for (int i = 0; i < 16'384; ++i) add({});
  EXPECT_THAT([&] { add({}); }, refused("at most 16384 steps"));
}

TEST_F(Orderings, FollowReadsWritesAndWhatIsGiven) {
  using testing::ElementsAre;
  EXPECT_THAT(add({.writes = {cells(0, 4)}}), ElementsAre());
  EXPECT_THAT(add({.reads = {cells(0)}, .writes = {cells(4)}}), ElementsAre(0));
  EXPECT_THAT(add({.reads = {cells(0, 2)}, .writes = {cells(5)}}), ElementsAre(0));
  EXPECT_THAT(add({.writes = {cells(0)}}), ElementsAre(1, 2));
  EXPECT_THAT(add({.after = {gpu::graph_start}}), ElementsAre());
  EXPECT_THAT(add({.after = {{4}, {4}, {0}}, .reads = {cells(5)}}), ElementsAre(2, 4));
  EXPECT_THAT(add({.reads = {cells(60)}}), ElementsAre(4));
  EXPECT_THAT(add({}), ElementsAre(3, 5, 6));
  EXPECT_THAT(add({.after = {gpu::graph_start}}), ElementsAre());
  EXPECT_THAT([&] { add({.after = {{9}}}); }, refused("no step 9"));
}

TEST_F(Orderings, OrderExactlyTheStepsThatAChainOfConflictsJoins) {
  constexpr unsigned steps = 200;
  std::mt19937 random{11};
  std::vector<std::uint64_t> reads;
  std::vector<std::uint64_t> writes;
  std::vector<std::bitset<steps>> needed(steps);
  std::vector<std::bitset<steps>> given(steps);
  for (unsigned step = 0; step < steps; ++step) {
    const std::size_t from = random() % 60;
    const std::size_t to = random() % 60;
    const std::size_t count = 1 + random() % 3;
    reads.push_back(((1ULL << count) - 1) << from);
    writes.push_back(((1ULL << count) - 1) << to);
    for (unsigned other = 0; other < step; ++other) {
      if ((writes[step] & (reads[other] | writes[other])) != 0 ||
          (reads[step] & writes[other]) != 0) {
        (needed[step] |= needed[other]).set(other);
      }
    }
    for (const unsigned other :
         add({.reads = {cells(from, count)}, .writes = {cells(to, count)}})) {
      (given[step] |= given[other]).set(other);
    }
    ASSERT_EQ(given[step], needed[step]) << step;
  }
}

TEST(Dot, KeepsNamesAsText) {
  EXPECT_EQ(ringlet::detail::dot_of("a\"];\n", {{{0}, gpu::StepKind::kernel, "f<T&lt;>\\N", {}},
                                                {{1}, gpu::StepKind::copy, "out", {{0}}}}),
            R"(digraph {
  label="a\"];\\x0a";
  0 [label="f<T&amp;lt;>\\N", shape=box];
  1 [label="out", shape=parallelogram];
  0 -> 1;
}
)");
}

}  // namespace
}  // namespace test
