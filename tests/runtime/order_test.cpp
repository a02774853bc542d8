// Guarantees 1 to 4: one at a time, in order, exactly once, and no deadlock.
#include <barrier>
#include <thread>

#include "actors/basics.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::Group;
using ringlet::System;

RINGLET_LINKED_SUITE(Order, cpu, cuda, cpu_tiny, cuda_tiny);

void send_script(auto& through, Group<Ledger> ledgers, std::uint32_t sender, std::uint32_t first,
                 std::uint32_t last) {
  for (std::uint32_t sequence = first; sequence <= last; ++sequence) {
    Step::of(sender, sequence, ledgers.size()).send(through, ledgers, sender, sequence);
  }
}

void expect_tallies(System& system, Group<Ledger> ledgers, const std::vector<Tally>& expected) {
  expect_all_handled(system);
  const std::vector<Ledger> states = system.states(ledgers);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Tally& tally = states[i].tally;
    ASSERT_EQ(tally.torn, 0U) << "ledger " << i;
    ASSERT_EQ(tally.out_of_order, 0U) << "ledger " << i;
    ASSERT_EQ(tally.count, expected[i].count) << "ledger " << i;
    ASSERT_EQ(tally.sum, expected[i].sum) << "ledger " << i;
  }
}

void expect_script(System& system, Group<Ledger> ledgers, std::uint32_t senders,
                   std::uint32_t messages) {
  std::vector<Tally> expected(ledgers.size());
  for (std::uint32_t sender = 0; sender < senders; ++sender) {
    for (std::uint32_t sequence = 1; sequence <= messages; ++sequence) {
      const Step step = Step::of(sender, sequence, ledgers.size());
      for (std::uint32_t i = 0; i < step.count; ++i) expected[step.first + i].add(sequence);
    }
  }
  expect_tallies(system, ledgers, expected);
}

void expect_visits(System& system, Group<Relay> relays, std::uint64_t visits) {
  expect_all_handled(system);
  Relay all;
  for (const Relay& relay : system.states(relays)) {
    all = {all.visits + relay.visits, all.torn + relay.torn};
  }
  EXPECT_EQ(all.visits, visits);
  EXPECT_EQ(all.torn, 0U);
}

TEST_P(Order, HoldsForManyThreadsMixingSizesAndBroadcasts) {
  constexpr std::uint32_t threads = 6;
  const std::uint32_t messages = on_gpu() ? 40'000 : 6000;
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(on_gpu() ? 2503 : 97);
  on_threads(threads, [&](unsigned thread) { send_script(system, ledgers, thread, 1, messages); });
  expect_script(system, ledgers, threads, messages);
}

TEST_P(Order, HoldsWithMoreThreadsThanLanes) {
  constexpr std::uint32_t threads = 70;
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(13);
  std::barrier all_have_a_lane{threads};
  on_threads(threads, [&](unsigned thread) {
    send_script(system, ledgers, thread, 1, 1);
    all_have_a_lane.arrive_and_wait();
    send_script(system, ledgers, thread, 2, 200);
  });
  expect_script(system, ledgers, threads, 200);
}

TEST_P(Order, HoldsAsThreadsComeAndGoWithMessagesQueued) {
  constexpr std::uint32_t waves = 50;
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(29);
  for (std::uint32_t wave = 0; wave < waves; ++wave) {
    on_threads(4, [&](unsigned thread) { send_script(system, ledgers, wave * 4 + thread, 1, 40); });
  }
  expect_script(system, ledgers, waves * 4, 40);
}

TEST_P(Order, HoldsForASenderThatChangesThreads) {
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(5);
  ringlet::Sender sender = system.sender();
  for (std::uint32_t turn = 0; turn < 40; ++turn) {
    std::thread{[&] {
      ringlet::Sender mine = std::move(sender);
      send_script(mine, ledgers, 0, turn * 100 + 1, turn * 100 + 100);
      sender = std::move(mine);
    }}.join();
  }
  expect_script(system, ledgers, 1, 4000);
}

TEST_P(Order, HoldsAcrossTellsAsksAndBulkSends) {
  constexpr std::uint32_t threads = 3;
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(1009);
  std::vector<std::vector<Tally>> sent(threads, std::vector<Tally>(ledgers.size()));
  on_threads(threads, [&](unsigned thread) {
    std::uint32_t sequence = 0;
    const auto next = [&](std::uint32_t ledger) {
      sent[thread][ledger].add(++sequence);
      return sequence;
    };
    for (std::uint32_t round = 0; round < 6; ++round) {
      std::vector<ringlet::Ref<Ledger>> receivers;
      std::vector<Stamp> scattered;
      for (std::uint32_t i = 0; i < 5000 + round; ++i) {
        receivers.push_back(ledgers[mix(i + round) % (round % 2 == 0 ? 7 : ledgers.size())]);
        scattered.push_back(Stamp::of(thread, next(ledgers.index_of(receivers.back()))));
      }
      system.tell_many(receivers, scattered);

      std::vector<ThreeWords> one_each;
      for (std::uint32_t i = 0; i < ledgers.size(); ++i) {
        one_each.push_back(ThreeWords::of(thread, next(i)));
      }
      auto answers = system.ask_many(ledgers, one_each);
      system.tell(ledgers[3], Stamp::of(thread, next(3)));

      std::vector<Long> all_to_one;
      for (std::uint32_t i = 0; i < 150; ++i) all_to_one.push_back(Long::of(thread, next(3)));
      system.tell_many(ledgers[3], all_to_one);

      const std::vector<std::uint32_t> echoed = answers.get();
      for (std::size_t i = 0; i < one_each.size(); ++i) {
        ASSERT_EQ(echoed.at(i), one_each[i].stamp.sequence);
      }
    }
  });
  std::vector<Tally> expected(ledgers.size());
  for (const auto& by_thread : sent) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i].count += by_thread[i].count;
      expected[i].sum += by_thread[i].sum;
    }
  }
  expect_tallies(system, ledgers, expected);
}

TEST_P(Order, HoldsInOneBacklogOfMixedMessages) {
  ringlet::Options small_grid = options();
  small_grid.gpu_share = 0.01;
  small_grid.lane_bytes = 1 << 20;
  System system{small_grid};
  const auto ledgers = system.spawn<Ledger>(53);
  system.pause();
  send_script(system, ledgers, 0, 1, 1200);
  system.resume();
  expect_script(system, ledgers, 1, 1200);
}

// On a GPU, an actor's next message is then often hundreds of slots past the end of a burst.
TEST_P(Order, HoldsInOneBacklogOfBurstsToAFewActors) {
  ringlet::Options small_grid = options();
  small_grid.gpu_share = 0.01;
  small_grid.lane_bytes = 1 << 20;
  System system{small_grid};
  const auto ledgers = system.spawn<Ledger>(29);
  std::vector<Tally> expected(ledgers.size());
  system.pause();
  for (std::uint32_t burst = 0, sequence = 1; sequence < 12'000; ++burst) {
    const std::uint32_t to = mix(burst) % ledgers.size();
    for (std::uint32_t left = 1 + mix(~burst) % 150; left != 0; --left, ++sequence) {
      burst % 5 == 0 ? system.tell(ledgers[to], ThreeWords::of(0, sequence))
                     : system.tell(ledgers[to], Stamp::of(0, sequence));
      expected[to].add(sequence);
    }
  }
  system.resume();
  expect_tallies(system, ledgers, expected);
}

/// Room for the worst case, in which every message is queued at once.
ringlet::Options roomy(ringlet::Options options) {
  if (options.queue_bytes) options.queue_bytes = 64 << 20;
  return options;
}

TEST_P(Order, HoldsBetweenActors) {
  const std::uint32_t senders = on_gpu() ? 1201 : 101;
  System system{roomy(options())};
  const auto ledgers = system.spawn<Ledger>(on_gpu() ? 211 : 37);
  system.broadcast(system.spawn<Chatter>(senders), Chat{ledgers, 1, 300, 7});
  expect_script(system, ledgers, senders, 300);
}

RINGLET_SUITE_ON(OrderInMoves, with_several_nodes({}, true));

TEST_P(OrderInMoves, HoldsWhileSendersAndReceiversMove) {
  constexpr std::uint32_t chatters = 40;
  constexpr std::uint32_t rounds = 12;
  constexpr std::uint32_t each_round = 150;
  System system{roomy(options())};
  const auto ledgers = system.spawn<Ledger>(37);
  const auto senders = system.spawn<Chatter>(chatters);
  system.broadcast(senders, Chat{ledgers, 1, rounds * each_round, 1});
  for (std::uint32_t round = 0; round < rounds; ++round) {
    std::jthread host{[&, sender = system.sender()]() mutable {
      send_script(sender, ledgers, chatters + round, 1, rounds * each_round);
    }};
    const auto scattered = ringlet::Placement::by(
        [&](std::uint32_t i) { return mix(i + round) % system.node_count(); });
    round % 2 == 0 ? system.move(ledgers.slice(round, 20), scattered)
                   : system.move(senders, scattered);
  }
  expect_script(system, ledgers, chatters + rounds, rounds * each_round);
}

TEST_P(Order, HoldsInAnAllToOneFlood) {
  const std::uint32_t senders = on_gpu() ? 2047 : 331;
  System system{roomy(options())};
  const auto ledgers = system.spawn<Ledger>(1);
  system.broadcast(system.spawn<Chatter>(senders), Chat{ledgers, 1, 200, 200});
  expect_script(system, ledgers, senders, 200);
}

TEST_P(Order, ACyclicFloodNeitherDeadlocksNorLoses) {
  constexpr std::uint32_t threads = 3;
  constexpr std::uint32_t hops = 9;
  const std::uint32_t tokens = on_gpu() ? 100'000 : 15'000;
  for (const std::size_t ring : {1U, 3U, 1013U}) {
    System system{options()};
    const auto relays = system.spawn<Relay>(ring);
    on_threads(threads, [&](unsigned thread) {
      for (std::uint32_t i = 1; i <= tokens / (ring < 10 ? 5 : 1); ++i) {
        system.tell(relays[i % ring], Token{Stamp::of(thread, i), hops, {}});
      }
    });
    expect_visits(system, relays,
                  std::uint64_t{threads} * tokens / (ring < 10 ? 5 : 1) * (hops + 1));
  }
}

TEST_P(Order, HostSendersAreHeldBackBeforeTheQueuesFill) {
  ringlet::Options small = options();
  small.queue_bytes = 256 << 10;
  System system{small};
  const auto relays = system.spawn<Relay>(7);
  // Twenty times what the queues hold, and each message stays for many hops.
  const std::vector tokens(100'000, Token{Stamp::of(1, 1), 5, {}});
  system.tell_many(relays[0], tokens);
  expect_visits(system, relays, tokens.size() * 6);
}

TEST_P(Order, SendersThatAreHeldBackDoNotEatIntoTheHandlersRoom) {
  constexpr std::uint32_t threads = 8;
  ringlet::Options small = options();
  small.queue_bytes = 256 << 10;
  System system{small};
  // All the splits together take a sixth of the room, and each needs credit that it did not bring.
  const auto relays = system.spawn<Relay>(1);
  const auto counter = system.spawn<Counter>(1)[0];
  const std::vector adds(30'000, Add{1});
  on_threads(threads, [&](unsigned /*thread*/) {
    for (int round = 0; round < 10; ++round) {
      system.tell(relays[0], Split{5});
      system.tell_many(counter,
                       std::span{adds}.first(on_gpu() && !GetParam().tiny ? adds.size() : 3000));
    }
  });
  expect_visits(system, relays, std::uint64_t{threads} * 10 * 63);
}

TEST_P(Order, AFanOutGrowsAndShrinksAgain) {
  System system{options()};
  const auto relays = system.spawn<Relay>(1009);
  const std::uint32_t generations = on_gpu() && !GetParam().tiny ? 23 : 15;
  system.tell(relays[0], Split{generations});
  expect_visits(system, relays, (std::uint64_t{2} << generations) - 1);
}

TEST_P(Order, AHostRelayFromAnInboxBackToActorsKeepsUpUnderLoad) {
  constexpr std::uint32_t threads = 2;
  const std::uint32_t each = on_gpu() ? 200'000 : 20'000;
  System system{options()};
  const auto relays = system.spawn<Relay>(threads);
  const auto ledgers = system.spawn<Ledger>(1);
  ringlet::Inbox<Stamp> inbox{system};
  on_threads(threads + 1, [&](unsigned thread) {
    if (thread < threads) {
      for (std::uint32_t i = 1; i <= each; ++i) {
        system.tell(relays[thread], Token{Stamp::of(thread, i), 3, inbox.recipient()});
      }
      return;
    }
    std::vector<Stamp> stamps(500);
    for (std::size_t relayed = 0; relayed < std::size_t{threads} * each;) {
      const std::size_t count = inbox.receive_many(stamps, patience);
      ASSERT_NE(count, 0U);
      system.tell_many(ledgers[0], std::span{stamps}.first(count));
      relayed += count;
    }
  });
  const std::uint64_t total = std::uint64_t{threads} * each;
  expect_tallies(system, ledgers, {{total, total * (each + 1) / 2}});
}

TEST_P(Order, ABroadcastReachesEachActorOnceWhateverTheGroupSize) {
  System system{options()};
  for (const std::uint32_t size : {0U, 1U, 2U, 31U, 33U, 983U, 985U, 31'489U, 400'009U}) {
    const auto counters = system.spawn<Counter>(size);
    const std::uint32_t first = size / 3;
    const std::uint32_t count = size / 2;
    system.broadcast(counters, Add{1});
    system.broadcast(counters.slice(first, count), Add{10});
    expect_all_handled(system);
    const std::vector<Counter> states = system.states(counters);
    ASSERT_EQ(states.size(), size);
    for (std::uint32_t i = 0; i < size; ++i) {
      ASSERT_EQ(states[i].total, i >= first && i < first + count ? 11 : 1) << i << " of " << size;
    }
  }
}

}  // namespace
}  // namespace test
