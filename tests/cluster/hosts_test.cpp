// Sending and receiving on every rank.
#include <numeric>

#include "cluster/hosts.hpp"

#ifdef RINGLET_TEST_CUDA
#include <ringlet/gpu.hpp>
#endif

namespace test {
namespace {

using ringlet::Inbox;
using ringlet::Placement;
using ringlet::System;
using testing::Each;
using testing::Field;

RINGLET_HOSTS_SUITE(Hosts);

TEST_P(Hosts, EachRankFeedsItsPartAndAsksAnyActor) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    EXPECT_EQ(system.node_count(), system.local_nodes().size() * size_of(job));
    EXPECT_EQ(system.local_nodes().front(), system.local_nodes().size() * rank_of(job));
    const auto counters = system.spawn<Counter>(3000, Placement::hash());
    const auto accounts = system.keyed<Account>(3000);
    std::vector<std::int32_t> indices(counters.size());
    std::iota(indices.begin(), indices.end(), 0);
    const std::vector adds(indices.size(), Add{1 + job.rank()});
    system.tell_many(counters, indices, adds);
    system.tell_many(accounts, indices, adds);
    system.broadcast(counters, Add{100});
    system.wait_idle();

    const std::int64_t fed = job.size() * (job.size() + 1) / 2;
    const std::int64_t each = fed + std::int64_t{100} * job.size();
    EXPECT_THAT(system.ask_many(counters, Total{}).get(), Each(each));
    EXPECT_EQ(system.ask(accounts[17], Total{}).get(), fed);
    EXPECT_EQ(system.reduce(counters, Total{}, ringlet::Reduce::sum).get(), each * 3000);
    EXPECT_THAT(system.states(counters), Each(Field(&Counter::total, each)));
    EXPECT_EQ(system.states(accounts).size(), 3000U);
    EXPECT_EQ(system.ask(counters[0], OnDevice{}).get(), on_gpu());
    EXPECT_GE(system.metrics().of("test::Account").handled, 3000U * size_of(job));
    EXPECT_EQ(system.health().condition, ringlet::Condition::running);
    EXPECT_TRUE(system.shutdown());
    EXPECT_THROW(system.tell(counters[0], Add{1}), ringlet::Closed);
  });
}

TEST_P(Hosts, ReadingStatesWaitsForTheRanksOwnSends) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto counters = system.spawn<Counter>(size_of(job), Placement::on(1));
    for (std::int64_t i = 1; i <= 20; ++i) {
      system.tell(counters[rank_of(job)], Add{1});
      ASSERT_EQ(system.states(counters)[rank_of(job)].total, i);
    }
  });
}

TEST_P(Hosts, EachInboxGetsItsMessagesInOrderFromActorsAndHostsAnywhere) {
  on_all_ranks([](const Job& job) {
    constexpr std::uint32_t each = 2000;
    System system{options()};
    Inbox<Stamp> unnamed{system};
    Inbox<Stamp> named{system, {.name = "rank " + std::to_string(job.rank())}};
    const auto agents = system.spawn<Agent>(system.node_count());
    const auto next = of_next_rank(job, named.recipient());
    system.broadcast(agents, Recite{unnamed.recipient(), 1, each});
    for (std::uint32_t i = 1; i <= each; ++i) system.tell(next, Stamp::of(7, i));
    system.wait_idle();
    EXPECT_EQ(all_of(named).size(), each) << "wait_idle covers messages between hosts";
    expect_stamps(unnamed, agents.size(), each);
    EXPECT_EQ(system.dead_letters().total(), 0U);
  });
}

TEST_P(Hosts, AServiceAnswersActorsAndHostsOfOtherRanks) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto agents = system.spawn<Agent>(size_of(job), Placement::on(0));
    const auto service = of_next_rank(job, system.serve<Add>([rank = job.rank()](Add add) {
      if (add.amount < 0) throw std::runtime_error{"too little"};
      return add.amount + rank;
    }));
    const int next = (job.rank() + 1) % job.size();
    EXPECT_EQ(system.ask(service, Add{100}).get(), 100 + next);
    EXPECT_EQ(system.ask(agents[rank_of(job)], Consult{service, 200}).get(), 200 + next);
    EXPECT_THAT([&] { system.ask(service, Add{-1}).get(); },
                ThrowsMessage<ringlet::ActorFailed>(HasSubstr("too little")));
  });
}

TEST_P(Hosts, WaitIdleFollowsWorkFromServiceToService) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    std::atomic<int> hops = 0;
    std::atomic<ringlet::Recipient<Add>> next;
    const auto own = system.serve<Add>([&](Add add) {
      std::this_thread::sleep_for(1ms);
      ++hops;
      if (add.amount > 1) system.tell(next.load(), Add{add.amount - 1});
    });
    next = of_next_rank(job, own);
    job.barrier();
    if (job.rank() == 1) system.tell(own, Add{std::int64_t{20} * job.size()});
    system.wait_idle();
    EXPECT_EQ(hops, 20);
  });
}

TEST_P(Hosts, LongPackedMessagesCrossBothWays) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto agents = system.spawn<Agent>(system.node_count());
    for (std::size_t i = 0; i < std::size_t{8} * agents.size(); ++i) {
      const std::string text(i * 600, static_cast<char>('a' + job.rank()));
      const auto echo = system.ask(agents[i % agents.size()], Shout{text}).get();
      EXPECT_EQ(echo.value(), text);
    }
  });
}

TEST_P(Hosts, AFullInboxHoldsBackEveryRanksSendersButNotItsReader) {
  on_all_ranks([](const Job& job) {
    ringlet::Options chosen = options();
    chosen.tell_timeout = 300ms;
    System system{chosen};
    Inbox<Stamp> inbox{system, {.capacity = 10}};
    const auto agents = system.spawn<Agent>(1);
    const auto last = job.all_gather(inbox.recipient()).back();
    const bool reads = job.rank() + 1 == job.size();
    std::uint32_t sent = 0;
    if (job.rank() == 0) {
      EXPECT_THAT(
          [&] {
            for (; sent < 10'000'000; ++sent)
              system.tell(agents[0], Pass{last, Stamp::of(0, sent + 1)});
          },
          ThrowsMessage<ringlet::MailboxFull>(
              HasSubstr("on rank " + std::to_string(job.size() - 1))));
    }
    sent = job.all_gather(sent).front();
    if (reads) expect_stamps(inbox, 1, sent);
    system.wait_idle();
    EXPECT_TRUE(eventually([&] {
      return system.try_tell(agents[0], Pass{inbox.recipient(), {}});
    }));
  });
}

TEST_P(Hosts, RanksThatBothSendAndReadDoNotWaitForEachOther) {
  on_all_ranks([](const Job& job) {
    constexpr std::size_t each = 3000;
    System system{options()};
    Inbox<Stamp> inbox{system, {.capacity = 4}};
    const auto agents = system.spawn<Agent>(system.node_count());
    const auto next = of_next_rank(job, inbox.recipient());
    std::size_t received = all_of(inbox).size();
    for (std::uint32_t i = 1; i <= each; ++i) {
      system.tell(agents[i % agents.size()], Pass{next, Stamp::of(0, i)});
      if (i % 100 == 0) received += all_of(inbox).size();
    }
    while (received < each && inbox.receive(patience)) ++received;
    EXPECT_EQ(received, each);
  });
}

TEST_P(Hosts, ALossIsThrownOnceOnEveryRank) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto accounts = system.keyed<Account>(4, Placement::on(1));
    for (int key = 0; key < 10 && job.rank() == 0; ++key) system.tell(accounts[key], Add{1});
    EXPECT_THROW(system.wait_idle(), ringlet::OutOfMemory);
    system.wait_idle();
    EXPECT_EQ(system.dead_letters().out_of_memory, 6U);
    job.barrier();
    if (job.rank() + 1 != job.size()) return;
    system.tell(accounts[99], Add{1});
    EXPECT_THROW(system.states(accounts), ringlet::OutOfMemory);
  });
}

TEST_P(Hosts, ARefusedSpawnIsThrownOnItsOwnRankAndStopsACheckpoint) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto pool = system.pool<Visitor>(1, Placement::on(0));
    const auto overfill = [&] {
      for (int i = 0; i < 2 && job.rank() == 1; ++i) static_cast<void>(system.spawn(pool).get());
    };
    overfill();
    if (job.rank() == 1) {
      EXPECT_THROW(system.wait_idle(), ringlet::OutOfMemory);
      overfill();
      EXPECT_THROW(system.checkpoint("/dev/null"), ringlet::OutOfMemory);
    } else {
      system.wait_idle();
      EXPECT_THAT([&] { system.checkpoint("/dev/null"); },
                  ThrowsMessage<ringlet::CheckpointError>(HasSubstr("rank 1 has lost work")));
    }
    system.wait_idle();
  });
}

TEST_P(Hosts, DeadLettersReachOneRanksInbox) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    Inbox<ringlet::DeadLetter> letters{system};
    system.report_dead_letters(job.all_gather(letters.recipient()).back());
    const auto counters = system.spawn<Counter>(system.node_count());
    system.broadcast(counters, Add{1});
    system.stop(counters);
    system.tell(counters[rank_of(job)], Add{1});
    system.wait_idle();
    EXPECT_EQ(all_of(letters).size(), job.rank() + 1 == job.size() ? size_of(job) : 0);
  });
}

TEST_P(Hosts, ABufferLivesOnTheRankThatMadeItOrWasNamed) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto agents =
        system.spawn<Agent>(system.node_count(), Placement::by([](std::uint32_t i) { return i; }));
    const ringlet::NodeIndex here = system.local_nodes().back();
    const ringlet::NodeIndex there = of_next_rank(job, here);
    const std::vector<std::int32_t> values(1000, 1 + job.rank());
    const auto own = system.upload(values);
    const auto far = system.upload(values, there);
    EXPECT_EQ(system.ask(agents[here], AddUp{own}).get(), 1000 * (1 + job.rank()));
    EXPECT_EQ(system.ask(agents[there], AddUp{far}).get(), 1000 * (1 + job.rank()));
    system.write(far.slice(0, 1), std::vector{0});
    EXPECT_EQ(system.ask(agents[there], AddUp{far}).get(), 999 * (1 + job.rank()));
    EXPECT_EQ(system.read(of_next_rank(job, own)),
              std::vector(1000, 1 + (job.rank() + 1) % job.size()));
    const auto everywhere = system.replicate(std::vector{3, 4});
    EXPECT_EQ(system.ask(agents[there], AddUp{everywhere}).get(), 7);
    EXPECT_THROW(system.ask(agents[there], AddUp{own}).get(), ringlet::ActorFailed);
    EXPECT_THAT([&] { system.wait_idle(); },
                ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("on another rank")));
    system.release(far);
    EXPECT_THROW(system.read(far), ringlet::InvalidArgument);
    EXPECT_THROW(system.allocate<int>(1, system.node_count()), ringlet::InvalidArgument);
  });
}

TEST_P(Hosts, ADrainKeepsActorsOnTheRankOfTheirBuffers) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto values = job.all_gather(system.upload(std::vector{3, 4})).front();
    const auto agents = system.spawn<Agent>(12, Placement::on(0));
    if (system.local_nodes().size() == 1) {
      EXPECT_THAT([&] { system.drain(0); },
                  ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("the buffers of rank 0")));
    } else {
      system.drain(0);
      EXPECT_EQ(system.node_of(agents[11]), 1U);
    }
    EXPECT_THAT(system.ask_many(agents, AddUp{values}).get(), Each(7));
  });
}

TEST_P(Hosts, OrderHoldsWhileActorsMoveAndEveryRankSends) {
  on_all_ranks([](const Job& job) {
    constexpr std::uint32_t each = 3000;
    ringlet::Options chosen = options();
    if (chosen.queue_bytes) chosen.queue_bytes = 32 << 20;
    System system{chosen};
    Inbox<Stamp> inbox{system, {.capacity = 1 << 20}};
    const auto ledgers = system.spawn<Ledger>(11);
    const auto agents = system.spawn<Agent>(4);
    system.broadcast(agents, Recite{inbox.recipient(), 1, each});
    std::jthread feeder{[&] {
      for (std::uint32_t i = 1; i <= each; ++i)
        Step::of(rank_of(job), i, 11).send(system, ledgers, rank_of(job), i);
    }};
    for (std::uint32_t round = 0; round < 6; ++round) {
      const auto scattered =
          Placement::by([&](std::uint32_t i) { return mix(i + round) % system.node_count(); });
      if (round == 4) system.pause();
      system.move(ledgers, scattered);
      system.move(agents, scattered);
      system.resume();
    }
    feeder.join();
    system.wait_idle();
    expect_stamps(inbox, agents.size(), each);
    std::uint64_t expected = 0;
    for (std::uint32_t i = 0; i < each * size_of(job); ++i)
      expected += Step::of(i / each, 1 + i % each, 11).count;
    for (const Ledger& ledger : system.states(ledgers)) {
      EXPECT_EQ(ledger.tally.out_of_order + ledger.tally.torn, 0U);
      expected -= ledger.tally.count;
    }
    EXPECT_EQ(expected, 0U);
  });
}

#ifdef RINGLET_TEST_CUDA
TEST_P(Hosts, EachRankSendsColumnsFromItsGpu) {
  if (!on_gpu()) GTEST_SKIP() << "the columns lie on a GPU";
  on_all_ranks([](const Job& job) {
    namespace gpu = ringlet::gpu;
    System system{options()};
    const auto counters = system.spawn<Counter>(5000, Placement::hash());
    std::vector<std::int32_t> indices(counters.size());
    std::iota(indices.begin(), indices.end(), 0);
    const std::vector adds(indices.size(), Add{3});
    const gpu::Stream stream;
    const gpu::DeviceArray<std::int32_t> index_column{std::span{indices}};
    const gpu::DeviceArray<Add> add_column{std::span{adds}};
    gpu::tell_many(system, stream, counters, index_column, add_column);
    system.wait_idle();
    EXPECT_THAT(system.states(counters), Each(Field(&Counter::total, 3 * job.size())));
  });
}
#endif

}  // namespace
}  // namespace test
