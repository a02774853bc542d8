// Checkpoints that every rank writes a part of.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "cluster/hosts.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::System;

RINGLET_HOSTS_SUITE(RankCheckpoints);

/// Gives rank 0's folder on every rank.
std::filesystem::path common_path(const ScratchFolder& folder) {
  std::array<char, 1024> text{};
  folder.path().string().copy(text.data(), text.size() - 1);
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  return text.data();
}

/// Partitions of a log, which the ranks share out. Each has its own Sender and Inbox.
class Partitions {
 public:
  static constexpr std::uint32_t count = 3;
  static constexpr std::uint32_t length = 3000;

  Partitions(System& system, const Job& job) : system_(system) {
    for (std::uint32_t number = rank_of(job); number < count; number += size_of(job)) {
      const std::string name = "part " + std::to_string(number);
      own_.push_back({number, system.sender(name),
                      ringlet::Inbox<Stamp>{system, {.capacity = length, .name = name}}});
    }
  }

  void feed_until(std::uint32_t end) {
    const auto accounts = system_.recall<ringlet::Keyed<Account>>("accounts");
    const auto counters = system_.recall<ringlet::Group<Counter>>("counters");
    const auto agents = system_.recall<ringlet::Group<Agent>>("agents");
    for (auto& [number, input, output] : own_) {
      for (auto i = static_cast<std::uint32_t>(input.offset()) + 1; i <= end; ++i) {
        input.feed(i, [&, &sender = input, to = output.recipient(), from = number] {
          sender.tell(accounts[i % 100], Add{1});
          sender.tell(counters[i % counters.size()], Add{1});
          sender.tell(agents[agents.size() - 1 - from], Pass{to, Stamp::of(from, i)});
        });
      }
    }
  }

  void expect_whole_output() {
    for (Partition& partition : own_) {
      expect_stamps(partition.output, 1, length);
      EXPECT_FALSE(partition.output.try_receive());
    }
  }

 private:
  struct Partition {
    std::uint32_t number;
    ringlet::Sender input;
    ringlet::Inbox<Stamp> output;
  };

  System& system_;
  std::vector<Partition> own_;
};

TEST_P(RankCheckpoints, AreRestoredOnAnyNumberOfRanksWithNothingLostOrRepeated) {
  const ScratchFolder folder;
  const std::filesystem::path file = common_path(folder) / "file";
  std::uint32_t fed = 0;
  for (const int ranks : {world_size(), world_size() - 1, 1, world_size()}) {
    fed += Partitions::length / 4;
    on_ranks(ranks, [&](const Job& job) {
      System system{options()};
      Partitions partitions{system, job};
      if (fed == Partitions::length / 4) {
        system.remember("accounts", system.keyed<Account>(100));
        system.remember("counters", system.spawn<Counter>(500, ringlet::Placement::hash()));
        system.remember("agents", system.spawn<Agent>(7));
      } else {
        system.restore<Account, Counter, Agent>(file);
      }
      partitions.feed_until(fed - 500);
      std::jthread feeder{[&] { partitions.feed_until(fed); }};
      system.checkpoint(file);
      feeder.join();
      if (fed != Partitions::length)
        return static_cast<void>(system.shutdown(ringlet::Shutdown::cancel));
      system.wait_idle();
      partitions.expect_whole_output();
      constexpr std::int64_t all = std::int64_t{Partitions::count} * Partitions::length;
      EXPECT_THAT(system.states(system.recall<ringlet::Keyed<Account>>("accounts")),
                  testing::Each(testing::Field(&Account::total, all / 100)));
      EXPECT_THAT(system.states(system.recall<ringlet::Group<Counter>>("counters")),
                  testing::Each(testing::Field(&Counter::total, all / 500)));
    });
  }
}

TEST_P(RankCheckpoints, KeepEachBufferOnOneRankWithItsActors) {
  const ScratchFolder folder;
  const std::filesystem::path file = common_path(folder) / "file";
  using Values = ringlet::Buffer<const std::int32_t>;
  on_all_ranks([&](const Job& job) {
    System system{options()};
    const std::vector<ringlet::NodeIndex> homes = job.all_gather(system.local_nodes().back());
    system.remember("agents",
                    system.spawn<Agent>(homes.size(), ringlet::Placement::by([&](std::uint32_t i) {
                                          return homes[i];
                                        })));
    system.remember(std::to_string(job.rank()),
                    Values{system.upload(std::vector(50'000, job.rank()))});
    system.checkpoint(file);
  });
  for (int ranks = 1; ranks <= world_size(); ++ranks) {
    on_ranks(ranks, [&, written = world_size()](const Job& /*job*/) {
      System system{options()};
      system.restore<Agent>(file);
      const auto agents = system.recall<ringlet::Group<Agent>>("agents");
      for (int i = 0; i < written; ++i)
        EXPECT_EQ(system
                      .ask(agents[static_cast<std::size_t>(i)],
                           AddUp{system.recall<Values>(std::to_string(i))})
                      .get(),
                  50'000 * i);
    });
  }
}

TEST_P(RankCheckpoints, PassThroughRankZeroIfOnlyItCanWriteThem) {
  const ScratchFolder folder;
  const std::filesystem::path common = common_path(folder);
  on_all_ranks([&](const Job& job) {
    std::jthread reader;
    if (job.rank() == 0) {
      ASSERT_EQ(mkfifo((common / "pipe").c_str(), 0600), 0);
      reader = std::jthread{[&] {
        std::ofstream{common / "file", std::ios::binary}
            << std::ifstream{common / "pipe", std::ios::binary}.rdbuf();
      }};
    }
    System system{options()};
    system.remember("counters", system.spawn<Counter>(2'000'000, Counter{3}));
    system.checkpoint(common / "pipe");
  });
  on_all_ranks([&](const Job& /*job*/) {
    System system{options()};
    system.restore<Counter>(common / "file");
    EXPECT_THAT(system.states(system.recall<ringlet::Group<Counter>>("counters")),
                testing::Each(testing::Field(&Counter::total, 3)));
  });
}

TEST_P(RankCheckpoints, ThatOneRankCannotWriteLeaveTheOldFile) {
  const ScratchFolder folder;
  const std::filesystem::path file = common_path(folder) / "file";
  on_all_ranks([&](const Job& job) {
    System system{options()};
    const auto counters = system.spawn<Counter>(100'000, Counter{3});
    system.remember("counters", counters);
    system.checkpoint(file);
    system.broadcast(counters, Add{1});
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{job.rank() == 1 ? 1000 : usual.rlim_cur, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    EXPECT_THAT([&] { system.checkpoint(file); },
                ThrowsMessage<ringlet::CheckpointError>(HasSubstr("on rank 1: File too large")));
    setrlimit(RLIMIT_FSIZE, &usual);
  });
  on_ranks(1, [&](const Job& /*job*/) {
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 1);
    System system{options()};
    system.restore<Counter>(file);
    EXPECT_THAT(system.states(system.recall<ringlet::Group<Counter>>("counters")),
                testing::Each(testing::Field(&Counter::total, 3)));
  });
}

}  // namespace
}  // namespace test
