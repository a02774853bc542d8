// Spawning and stopping.
#include <unistd.h>
#include <set>

#include <algorithm>
#include <fstream>

#include "actors/crowds.hpp"
#include "model/mortals.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::IsEmpty;

RINGLET_LINKED_SUITE(Lives, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Lives, HooksRunOnceBeforeTheFirstMessageAndAfterTheLast) {
  System system{options()};
  Inbox<Report> reports{system};
  const auto actors = system.spawn<Mortal>(3000, {5, reports.recipient()});
  system.tell(actors[7], Bump{});
  system.tell(actors[7], Quit{});
  expect_all_handled(system);
  auto seen = all_of(reports);
  EXPECT_EQ(std::count(seen.begin(), seen.end(), started(5)), 3000);
  EXPECT_EQ(std::count(seen.begin(), seen.end(), stopped(6)), 1);
  EXPECT_EQ(seen.size(), 3001U);

  EXPECT_THAT([&] { system.ask(actors[7], Bump{}).get(); }, finds_no_receiver);
  system.broadcast(actors, Bump{10});
  system.stop(actors);
  EXPECT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(all_of(reports), std::vector(2999, stopped(15)));
  EXPECT_EQ(system.dead_letters().no_receiver, 2U);
}

TEST_P(Lives, APoolsLivingActorsHaveDistinctIndicesBelowItsCapacity) {
  System system{options()};
  EXPECT_EQ(system.pool<Occupant>(51, on_last(system)).capacity(), 51U);
  const auto pool = system.pool<Occupant>(51);
  EXPECT_GE(pool.capacity(), 51 * system.node_count());
  std::vector<Ref<Occupant>> living(pool.capacity());
  for (std::uint32_t step = 1; step <= 3; ++step) {
    for (std::uint32_t i = 0; i < living.size(); i += step) {
      if (living[i]) system.stop(living[i]);
    }
    system.wait_idle();
    for (std::uint32_t i = 0; i < living.size(); i += step) {
      // A spawn may go to a node whose share is full.
      ASSERT_TRUE(eventually([&] { return !!(living[i] = system.spawn(pool).get()); }));
    }
    const auto indices = system.ask_many(living, std::vector<WhichIndex>(living.size())).get();
    EXPECT_EQ(std::set(indices.begin(), indices.end()).size(), pool.capacity());
    EXPECT_THAT(indices, testing::Each(testing::Lt(pool.capacity())));
  }
}

TEST_P(Lives, APoolsActorsKeepTheirIndicesAcrossAMoveAndARestore) {
  const ScratchFolder folder;
  std::vector<Ref<Occupant>> living(40);
  const auto indices_in = [&](System& system) {
    return system.ask_many(living, std::vector<WhichIndex>(living.size())).get();
  };
  std::vector<std::uint32_t> indices;
  {
    System system{options()};
    const auto pool = system.pool<Occupant>(51);
    for (Ref<Occupant>& actor : living) actor = system.spawn(pool).get();
    indices = indices_in(system);
    system.move(pool, Placement::hash());
    EXPECT_EQ(indices_in(system), indices);
    system.checkpoint(folder.path() / "file");
  }
  System system{ringlet::Options{.backend = options().backend}};
  system.restore<Occupant>(folder.path() / "file");
  EXPECT_EQ(indices_in(system), indices);
}

TEST_P(Lives, AHandlerSpawnsWithAStateUntilThePoolIsFull) {
  System system{options()};
  const auto pool = system.pool<Mortal>(3, {100}, {}, on_last(system));
  const auto parent = system.spawn<Parent>(1, on_last(system))[0];
  const auto first = system.ask(parent, Beget{pool, {41}}).get();
  const auto second = system.spawn(pool).get();
  const auto third = system.spawn(pool, {7}).get();
  EXPECT_FALSE(system.spawn(pool).get());
  EXPECT_FALSE(system.ask(parent, Beget{pool, {}}).get());
  EXPECT_FALSE(system.ask(parent, Beget{{}, {}}).get());

  EXPECT_EQ(system.ask(first, Bump{}).get(), 42);
  EXPECT_EQ(system.ask(second, Bump{}).get(), 101);
  system.stop(second);
  system.broadcast(pool, Bump{1000});
  expect_all_handled(system);
  EXPECT_EQ(system.ask(third, Bump{}).get(), 1008);
  EXPECT_EQ(system.states(pool).size(), 2U);
}

TEST_P(Lives, AStaleRefNeverReachesTheNewcomerInItsPlace) {
  System system{options()};
  const auto pool = system.pool<Mortal>(1);
  const auto old = system.spawn(pool, {1}).get();
  system.tell(old, Quit{});
  expect_all_handled(system);
  const auto young = system.spawn(pool, {2}).get();
  ASSERT_TRUE(young);
  EXPECT_NE(young, old);
  system.stop(old);
  EXPECT_THAT([&] { system.ask(old, Bump{}).get(); }, finds_no_receiver);
  EXPECT_EQ(system.ask(young, Bump{}).get(), 3);
}

TEST_P(Lives, PlacesAreReusedManyTimesWhileStaleMessagesFly) {
  constexpr std::uint32_t parents = 200;
  constexpr std::uint32_t children = 60;
  System system{options()};
  const auto pool = system.pool<Mortal>(parents + 1, {}, quietly(OnFailure::stop));
  const auto group = system.spawn<Parent>(parents);
  system.broadcast(group, Churn{pool, children});
  ASSERT_TRUE(system.wait_idle(patience));
  for (const Parent& parent : system.states(group)) {
    ASSERT_EQ(parent.endings, children);
    ASSERT_EQ(parent.last.cause, EndCause::failed);
    ASSERT_EQ(parent.last.actor, AnyRef{parent.child});
  }
  EXPECT_EQ(system.dead_letters().no_receiver, parents * (children - 1));
  EXPECT_THAT(system.states(pool), IsEmpty());
}

// With 22 bits of position, an index has room for 1,024 generations.
TEST_P(Lives, AGenerationThatOutgrowsTheIndexCarriesIntoTheId) {
  System system{options()};
  const auto pool = system.pool<Mortal>((1 << 21) + 1, {}, quietly(OnFailure::stop));
  const auto parent = system.spawn<Parent>(1);
  system.tell(parent[0], Churn{pool, 1100});
  ASSERT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(system.states(parent)[0].endings, 1100U);
  EXPECT_EQ(system.dead_letters().no_receiver, 1099U);
}

TEST_P(Lives, AStoppedGroupsAddressesStayDeadWhileOthersRun) {
  System system{options()};
  const auto others = system.spawn<Mortal>(10);
  const auto group = system.spawn<Visitor>(100);
  const auto pool = system.pool<Mortal>(4);
  const auto pooled = system.spawn(pool).get();
  EXPECT_THAT([&] { system.stop(group.slice(0, 5)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("slice")));
  system.broadcast(group, Visit{{}, 0});
  system.stop(group);
  system.stop(pool);
  EXPECT_EQ(system.dead_letters().total(), 0U);

  EXPECT_THAT([&] { system.ask(group[3], Visit{}).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.ask(pooled, Bump{}).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.spawn(pool).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.states(group); }, ThrowsMessage<InvalidArgument>(HasSubstr("stopped")));
  EXPECT_THROW(system.stop(group), InvalidArgument);
  EXPECT_EQ(system.ask(others[9], Bump{}).get(), 1);

  system.pause();
  EXPECT_THAT([&] { system.stop(others); }, ThrowsMessage<InvalidArgument>(HasSubstr("paused")));
}

RINGLET_LINKED_SUITE(Reuse, cpu, cuda);

TEST_P(Reuse, APoolsIdsComeRoundAndItsAddressesDoNot) {
  System system{options()};
  const auto first = system.pool<Mortal>(2);
  const auto stale = system.spawn(first).get();
  system.stop(first);
  for (int i = 0; i < 130; ++i) {
    const auto pool = system.pool<Mortal>(2);
    const auto actor = system.spawn(pool).get();
    ASSERT_THROW(system.ask(stale, Bump{}).get(), Undeliverable);
    ASSERT_THROW(system.spawn(first).get(), Undeliverable);
    ASSERT_EQ(system.ask(actor, Bump{}).get(), 1);
    system.stop(pool);
  }
}

// A GPU's allocations take address space too.
TEST_P(Reuse, AStoppedGroupGivesItsMemoryBack) {
  const auto mapped_pages = [] {
    std::int64_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    return pages;
  };
  constexpr std::int64_t bytes = 1 << 27;
  System system{options()};
  system.stop(system.spawn<Visitor>(1));
  const std::int64_t before = mapped_pages();
  for (int i = 0; i < 16; ++i) system.stop(system.spawn<Visitor>(bytes / sizeof(Visitor)));
  EXPECT_LT((mapped_pages() - before) * sysconf(_SC_PAGESIZE), 8 * bytes);
}

TEST_P(Reuse, LimitsAreRefusedByName) {
  System system{options()};
  EXPECT_THAT([&] { system.pool<Mortal>(0); },
              ThrowsMessage<InvalidArgument>(HasSubstr("capacity")));
  EXPECT_THROW(system.keyed<Session>((1 << 28) + 1), InvalidArgument);
  EXPECT_THAT([&] { system.keyed<Session>(1, {}, {.expire_after = 0s}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("expire_after")));
  const auto plain = system.spawn<Visitor>(1);
  EXPECT_THAT([&] { system.spawn<Mortal>(1, {}, {.supervisor = plain[0]}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("lifecycle")));
}

}  // namespace
}  // namespace test
