#include <numeric>
#include <random>
#include <thread>

#include "actors/versions.hpp"
#include "checkpoint/mill.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::System;
using testing::Each;
using testing::ElementsAre;
using testing::Field;

RINGLET_LINKED_SUITE(Cuts, cpu, cuda, cpu_tiny, cuda_tiny);

ringlet::Options on_cpu(unsigned threads, std::size_t nodes = 1) {
  return {.cpu_threads = threads, .nodes = std::vector<ringlet::NodeSpec>(nodes)};
}

TEST_P(Cuts, AReplayedLogRepeatsAndMissesNothingOverManyRestoresAndBackends) {
  constexpr std::uint32_t stones = 300;
  constexpr std::uint32_t lives = 7;
  constexpr std::uint32_t grains = 2000 * lives;
  const Mill::Outcome expected = Mill::undisturbed(stones, grains);
  const ScratchFolder folder;
  const auto file = folder.path() / "mill";
  std::mt19937 random{5};
  std::vector<std::uint32_t> log;

  for (std::uint32_t life = 0; life < lives; ++life) {
    Mill run{life % 3 == 2 ? on_cpu(life / 3 + 1, life / 3 + 1) : options()};
    if (life == 0) {
      run.start(stones);
    } else {
      ASSERT_EQ(run.restore(file).number, life);
      ASSERT_LE(run.output.offset(), log.size());
      log.resize(run.output.offset());
    }
    const auto read = [&] {
      for (const mill::Grain grain : all_of(run.output)) log.push_back(grain.number);
    };
    if (life == lives - 1) {
      run.feed_until(grains);
      EXPECT_EQ(run.finish(), expected);
      read();
      break;
    }

    const std::uint64_t moment = 2000UL * life + 500 + random() % 1000;
    std::jthread feeder{[&] { run.feed_until(2000UL * (life + 1)); }};
    while (run.input.offset() < moment) read();
    const std::uint64_t number = run.system.checkpoint(file).number;
    feeder.join();
    // All that follows the marker is lost with the process.
    read();
    std::optional<ringlet::CheckpointMarker> marker;
    while (const auto next = run.output.take_marker()) marker = next;
    ASSERT_EQ(marker.value().checkpoint, number);
    EXPECT_LE(marker->offset, log.size());
    run.system.shutdown(ringlet::Shutdown::cancel);
  }

  std::vector<std::uint32_t> each_once(grains);
  std::iota(each_once.begin(), each_once.end(), 0);
  std::ranges::sort(log);
  EXPECT_EQ(log, each_once);
}

TEST_P(Cuts, LeaveTheRunningSystemAsItWas) {
  const Mill::Outcome expected = Mill::undisturbed(50, 5000);
  const ScratchFolder folder;
  Mill run{options()};
  run.start(50);
  std::jthread feeder{[&] { run.feed_until(5000); }};
  do {
    run.system.checkpoint(folder.path() / "mill");
  } while (run.input.offset() < 5000);
  EXPECT_EQ(run.finish(), expected);
}

TEST_P(Cuts, KeepTheOrderOfHalfDoneBatchesBroadcastsAndLongMessages) {
  constexpr int rounds = 60;
  const ScratchFolder folder;
  const auto file = folder.path() / "plodders";
  const auto hash_of = [](int count) {
    std::uint64_t hash = 0;
    for (int i = 0; i < count; ++i) hash = hash * 31 + static_cast<unsigned>(i);
    return hash;
  };
  ringlet::Options chosen = options();
  chosen.gpu_share = 0.01;
  chosen.lease = 50us;
  chosen.lane_bytes = 1 << 20;
  chosen.queue_bytes = 16 << 20;
  {
    System system{chosen};
    const auto one = system.spawn<Plodder>(1);
    const auto many = system.spawn<Plodder>(600);
    const auto seated = system.spawn<Seated>(1);
    system.remember("groups", std::array{one, many});
    system.remember("seated", seated);
    auto direct = system.sender(seated[0]);
    system.pause();
    for (int i = 0; i < 10 * rounds; ++i) system.tell(one[0], Deposit{i});
    for (int i = 0; i < 3; ++i) {
      Slow slow{};
      slow.parts[499] = static_cast<std::uint32_t>(i);
      system.broadcast(many, slow);
    }
    for (int i = 0; i < rounds; ++i) direct.tell(Deposit{i});
    system.checkpoint(file);
    system.shutdown(ringlet::Shutdown::cancel);
  }
  for (int life = 0; life < 12; ++life) {
    System system{life % 4 == 3 ? on_cpu(2) : chosen};
    system.restore<Plodder, Seated>(file);
    std::this_thread::sleep_for(3ms);
    system.checkpoint(file);
    system.shutdown(ringlet::Shutdown::cancel);
  }
  System system{chosen};
  system.restore<Plodder, Seated>(file);
  expect_all_handled(system);
  const auto [one, many] = system.recall<std::array<ringlet::Group<Plodder>, 2>>("groups");
  EXPECT_EQ(system.states(one)[0].hash, hash_of(10 * rounds));
  EXPECT_THAT(system.states(many), Each(Field(&Plodder::hash, hash_of(3))));
  EXPECT_EQ(system.states(system.recall<ringlet::Group<Seated>>("seated"))[0].hash,
            hash_of(rounds));
}

TEST_P(Cuts, KeepMessagesThatAreHalfWayToAnInbox) {
  const ScratchFolder folder;
  const auto file = folder.path() / "egress";
  std::uint32_t received = 0;
  for (int life = 0; life < 5; ++life) {
    System system{options()};
    ringlet::Inbox<Slow> inbox{system, {.name = "slow"}};
    if (life == 0) {
      const auto plodders = system.spawn<Plodder>(100, {inbox.recipient()});
      Slow slow{};
      std::iota(std::begin(slow.parts), std::end(slow.parts), 1);
      system.broadcast(plodders, slow);
    } else {
      system.restore<Plodder>(file);
    }
    if (life < 4) {
      std::this_thread::sleep_for(1ms);
      system.checkpoint(file);
      system.shutdown(ringlet::Shutdown::cancel);
      continue;
    }
    expect_all_handled(system);
    for (const Slow& slow : all_of(inbox)) {
      received += std::accumulate(std::begin(slow.parts), std::end(slow.parts), 0U) == 500 * 501 / 2
                      ? 1
                      : 0;
    }
  }
  EXPECT_EQ(received, 100U);
}

TEST_P(Cuts, TurnTheHostsAsksIntoTellsAndKeepStaleHandlesStale) {
  const ScratchFolder folder;
  const auto file = folder.path() / "asks";
  ringlet::Ref<Purse<1>> purse;
  ringlet::Ref<Purse<1>> stale;
  {
    System system{options()};
    const auto pool = system.pool<Purse<1>>(1);
    stale = system.spawn(pool).get();
    system.stop(stale);
    system.wait_idle();
    purse = system.spawn(pool).get();
    auto held = system.ask(purse, Hold{});
    system.tell(purse, Remind{300ms});
    system.wait_idle();
    system.pause();
    auto queued = system.ask(purse, Deposit{5});
    system.checkpoint(file);
    system.resume();
    EXPECT_EQ(queued.get(), 5);
  }
  // The timer does not run meanwhile.
  std::this_thread::sleep_for(300ms);
  System system{options()};
  const auto start = std::chrono::steady_clock::now();
  system.restore<Purse<1>>(file);
  EXPECT_THROW(system.ask(stale, Deposit{}).get(), ringlet::Undeliverable);
  system.tell(purse, Release{});
  EXPECT_TRUE(eventually([&] { return system.ask(purse, Deposit{}).get() == 105; }));
  EXPECT_GT(std::chrono::steady_clock::now() - start, 100ms);
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().no_receiver, 2U);
}

TEST_P(Cuts, WaitForAServiceThatNeedsTheActors) {
  const ScratchFolder folder;
  System system{options()};
  const auto purses = system.spawn<Purse<1>>(1);
  std::atomic<bool> began = false;
  const auto service = system.serve<Deposit>([&](Deposit deposit) {
    began = true;
    for (int i = 0; i < 5; ++i) {
      std::this_thread::sleep_for(2ms);
      system.ask(purses[0], deposit).get();
    }
    system.remember("done", true);
    system.checkpoint(folder.path() / "never");
  });
  auto asked = system.ask(service, Deposit{1});
  ASSERT_TRUE(eventually([&] { return began.load(); }));
  system.checkpoint(folder.path() / "service");
  EXPECT_TRUE(system.recall<bool>("done"));
  EXPECT_THAT([&] { asked.get(); },
              ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("wait for itself")));
  EXPECT_THAT(system.states(purses), ElementsAre(Field(&Purse<1>::coins, 5)));
}

TEST_P(Cuts, GetPastNestedFeedsLooseSendsAndGroupsThatComeAndGo) {
  const ScratchFolder folder;
  const auto file = folder.path() / "busy";
  {
    System system{options()};
    const auto purses = system.spawn<Purse<1>>(2);
    system.remember("purses", purses);
    const auto repeat = [](auto step) {
      return std::jthread{[step = std::move(step)](const std::stop_token& stop) mutable {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) step();
      }};
    };
    const auto nested = repeat([&, a = system.sender("a"), b = system.sender("b")]() mutable {
      b.feed(b.offset() + 1, [&] {
        std::this_thread::sleep_for(200us);
        a.feed(a.offset() + 1, [&] { a.tell(purses[0], Deposit{1}); });
      });
    });
    const auto loose = repeat([&, rounds = 0]() mutable {
      system.tell_many(purses[1], std::array<Deposit, 50>{});
      // On a slow machine, the backlog would grow for good.
      if (++rounds % 20 == 0) system.ask(purses[1], Deposit{}).get();
    });
    const auto churn = repeat([&] { system.stop(system.spawn<Purse<1>>(1)); });
    for (int i = 0; i < 10; ++i) {
      std::this_thread::sleep_for(2ms);
      system.checkpoint(file);
    }
  }
  System system{options()};
  system.restore<Purse<1>>(file);
  expect_all_handled(system);
  const std::uint64_t fed = system.sender("a").offset();
  EXPECT_EQ(system.sender("b").offset(), fed);
  EXPECT_EQ(system.states(system.recall<ringlet::Group<Purse<1>>>("purses"))[0].coins,
            static_cast<int>(fed));
}

TEST_P(Cuts, TheSamplesOfVersion1StillOpenWhole) {
  const Mill::Outcome expected = Mill::undisturbed(20, 1200);
  for (const char* name : {"version-1.checkpoint", "version-1-three-nodes.checkpoint"}) {
    Mill run{options()};
    run.restore(std::filesystem::path{__FILE__}.replace_filename(name));
    EXPECT_EQ(run.input.offset(), 600U);
    EXPECT_EQ(run.output.offset(), 100U);
    run.feed_until(1200);
    Mill::Outcome outcome = run.finish();
    EXPECT_EQ(outcome.counts.size(), 20U);
    if (in_cluster()) outcome.counts.clear();
    EXPECT_EQ(outcome, expected) << name;
    EXPECT_EQ(all_of(run.output).size(), 1100U);
  }
}

}  // namespace
}  // namespace test
