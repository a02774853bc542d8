#include "actors/teams.hpp"

#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace test {
namespace {

using namespace ringlet;

/// A Gang's cells, worked out without a team.
struct Model {
  std::vector<std::uint32_t> cells;

  void rotate(std::uint32_t add) {
    std::rotate(cells.begin(), cells.begin() + 1, cells.end());
    for (std::uint32_t i = 0; i < cells.size(); ++i) cells[i] = cells[i] * 3 + add + i;
  }
  std::uint64_t digest() const {
    return std::accumulate(cells.begin(), cells.end(), std::uint64_t{0},
                           [](std::uint64_t sum, std::uint32_t cell) { return sum * 31 + cell; });
  }
};

template <class Gang>
Model model_of() {
  return {std::vector<std::uint32_t>(Gang::members)};
}

/// Runs `check(group)` for a group of each kind of team, all in one system.
template <class Check>
void for_each_kind(System& system, std::size_t count, Check check, const Supervision& policy = {}) {
  check(system.spawn<WarpGang>(count, {}, policy));
  check(system.spawn<BlockGang>(count, {}, policy));
  check(system.spawn<DedicatedGang>(std::min<std::size_t>(count, 3), {}, policy));
}

RINGLET_LINKED_SUITE(Teams, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Teams, AFloatSumHasTheDocumentedOrderToTheLastBit) {
  System system{options()};
  std::mt19937 random{4};
  std::vector<float> values(10'007);
  for (float& value : values) value = std::normal_distribution<float>{0, 1000}(random);
  const auto buffer = system.replicate(values);
  for_each_kind(system, 1, [&]<class Gang>(Group<Gang> gangs) {
    std::vector<float> sums(Gang::members);
    for (std::size_t i = 0; i < values.size(); ++i) sums[i % sums.size()] += values[i];
    for (std::size_t left = sums.size() / 2; left > 0; left /= 2) {
      for (std::size_t i = 0; i < left; ++i) sums[i] = sums[2 * i] + sums[2 * i + 1];
    }
    EXPECT_EQ(system.ask(gangs[0], Sum{buffer}).get(), sums[0]);
  });
}

TEST_P(Teams, TeamAndPlainHandlersKeepTheirOrderInManyActorsAtOnce) {
  System system{options()};
  for_each_kind(system, 300, [&]<class Gang>(Group<Gang> gangs) {
    std::vector models(gangs.size(), model_of<Gang>());
    std::mt19937 random{5};
    for (std::uint32_t i = 0; i < 1500; ++i) {
      const std::size_t to = random() % (i % 2 == 0 ? 2 : gangs.size());
      if (i % 500 == 0) {
        system.broadcast(gangs, Rotate{i});
        for (Model& model : models) model.rotate(i);
      } else if (random() % 3 == 0) {
        system.tell(gangs[to], Mark{i});
        models[to].cells[0] ^= i;
      } else {
        system.tell(gangs[to], Rotate{i});
        models[to].rotate(i);
      }
    }
    const auto digests = system.ask_many(gangs, std::vector<Digest>(gangs.size())).get();
    const auto states = system.states(gangs);
    for (std::size_t i = 0; i < gangs.size(); ++i) {
      ASSERT_EQ(digests[i], models[i].digest());
      ASSERT_THAT(states[i].cells, testing::ElementsAreArray(models[i].cells));
    }
  });
  expect_all_handled(system);
}

TEST_P(Teams, TheyFillBuffersSendOnceAndReadLongMessages) {
  Options roomy = options();
  roomy.lane_bytes = std::max<std::size_t>(roomy.lane_bytes, 8192);
  System system{roomy};
  Inbox<Mark> marks{system};
  Slab slab{};
  std::iota(std::begin(slab.parts), std::end(slab.parts), 1);
  for_each_kind(system, 3, [&](auto gangs) {
    const auto cells = system.allocate<std::uint32_t>(1000);
    system.tell(gangs[2], Fill{cells, marks.recipient()});
    EXPECT_EQ(system.ask(gangs[1], slab).get(), 700U * 701 / 2);
    expect_all_handled(system);
    EXPECT_THAT(all_of(marks), testing::ElementsAre(testing::Field(&Mark::value, 2U)));
    const auto filled = system.read(cells);
    for (std::size_t i = 0; i < filled.size(); ++i) ASSERT_EQ(filled[i], i * i);
  });
}

TEST_P(Teams, TheyHaveTimersPhasesAndSupervision) {
  System system{options()};
  const Supervision restart{.on_failure = OnFailure::restart, .log_failures = false};
  for_each_kind(
      system, 2,
      [&](auto gangs) {
        system.tell(gangs[1], Doze{});
        EXPECT_TRUE(eventually([&] { return system.states(gangs)[1].rotations == 1; }));
        system.tell_many(gangs[1], std::vector<Rotate>(200));
        system.when_quiet(system.phase(gangs)).get();
        EXPECT_EQ(system.states(gangs)[1].rotations, 201U);
        EXPECT_THROW(system.ask(gangs[1], Collapse{}).get(), ActorFailed);
        EXPECT_EQ(system.ask(gangs[1], Rotate{}).get(), 1U);
        system.stop(gangs);
        EXPECT_THROW(system.ask(gangs[1], Rotate{}).get(), Undeliverable);
      },
      restart);
}

TEST_P(Teams, ADedicatedActorServesItsOwnLaneBesideItsQueue) {
  Options roomy = options();
  roomy.lane_bytes = std::max<std::size_t>(roomy.lane_bytes, 8192);
  System system{roomy};
  const auto gangs = system.spawn<DedicatedGang>(2);
  auto direct = system.sender(gangs[1]);
  Model model = model_of<DedicatedGang>();
  for (std::uint32_t i = 0; i < 300; ++i) {
    direct.tell(Mark{i});
    model.cells[0] ^= i;
    model.rotate(i);
    i % 3 == 0 ? static_cast<void>(direct.ask(Rotate{i}).get()) : direct.tell(Rotate{i});
  }
  EXPECT_EQ(direct.ask(Slab{{1, 2, 3}}).get(), 6U);
  EXPECT_EQ(direct.ask(Digest{}).get(), model.digest());

  const std::vector<Rotate> many(2000);
  on_threads(2, [&](unsigned thread) {
    thread == 0 ? direct.tell_many(many) : system.tell_many(gangs[1], many);
  });
  expect_all_handled(system);
  EXPECT_EQ(system.states(gangs)[1].rotations, 4300U);
  EXPECT_EQ(system.states(gangs)[0].rotations, 0U);
}

TEST_P(Teams, ADirectSenderIsHeldBackWhenTheQueuesFill) {
  Options narrow = options();
  narrow.queue_bytes = 2 << 20;
  System system{narrow};
  const auto sink = system.spawn<Sink>(1);
  system.sender(system.spawn<Source>(1, {sink[0]})[0])
      .tell_many(std::vector<Burden>(12'000, {{8}}));
  expect_all_handled(system);
  EXPECT_EQ(system.states(sink)[0].count, 12'000U);
}

TEST_P(Teams, DedicatedBlocksAndTheirLanesAreLimitedAndReused) {
  System system{options()};
  const auto first = system.spawn<DedicatedGang>(8);
  EXPECT_THAT([&] { system.spawn<DedicatedGang>(1); },
              ThrowsMessage<InvalidArgument>(HasSubstr("at most 8")));
  {
    auto direct = system.sender(first[0]);
    EXPECT_THAT([&] { system.sender(first[0]); },
                ThrowsMessage<InvalidArgument>(HasSubstr("at a time")));
    EXPECT_EQ(direct.ask(Rotate{}).get(), 1U);
    system.stop(first);
    EXPECT_THROW(direct.ask(Rotate{}).get(), Undeliverable);
  }
  const auto second = system.spawn<DedicatedGang>(8);
  EXPECT_EQ(system.sender(second[0]).ask(Rotate{}).get(), 1U);
  for (std::uint32_t i = 1; i < 8; ++i) EXPECT_EQ(system.ask(second[i], Rotate{}).get(), 1U) << i;
}

}  // namespace
}  // namespace test
