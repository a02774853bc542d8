// Tests in which every rank runs the test's body. Run them under mpirun, with two ranks or more.
#pragma once

#include <map>
#include <ringlet/cluster.hpp>
#include <thread>

#include "actors/ranks.hpp"
#include "support/backends.hpp"

namespace test {

using ringlet::cluster::Job;

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

/// Runs a program on the first `count` ranks, while the others wait.
inline void on_ranks(int count, const std::function<void(const Job&)>& program) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm chosen = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : MPI_UNDEFINED, 0, &chosen);
  if (chosen != MPI_COMM_NULL) {
    EXPECT_NO_THROW(
        ringlet::cluster::run_on_all([&](const Job& job) { return program(job), 0; }, {chosen}));
    MPI_Comm_free(&chosen);
  }
  // A blocking barrier would spin, and take a core from the ranks that work.
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int ended = 0; ended == 0; MPI_Test(&barrier, &ended, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(1ms);
}

inline void on_all_ranks(const std::function<void(const Job&)>& program) {
  on_ranks(world_size(), program);
}

inline std::uint32_t rank_of(const Job& job) { return static_cast<std::uint32_t>(job.rank()); }
inline std::uint32_t size_of(const Job& job) { return static_cast<std::uint32_t>(job.size()); }

/// The element of the rank after this one.
template <class T>
T of_next_rank(const Job& job, const T& own) {
  return job.all_gather(own)[(rank_of(job) + 1) % size_of(job)];
}

/// A lone node on each rank, and two on each.
#define RINGLET_HOSTS_SUITE(Suite)                                        \
  RINGLET_SUITE(Suite, cpu, cuda, Rig{ringlet::Backend::cpu, true, "cc"}, \
                Rig{ringlet::Backend::cuda, true, "00"})

/// Reads that many stamps from each of `senders` senders, which must each come in order.
inline void expect_stamps(ringlet::Inbox<Stamp>& inbox, std::size_t senders, std::uint32_t each) {
  std::map<std::uint32_t, std::uint32_t> last;
  for (std::size_t i = 0; i < senders * each; ++i) {
    const std::optional<Stamp> stamp = inbox.receive(patience);
    ASSERT_TRUE(stamp && stamp->intact()) << i;
    ASSERT_EQ(stamp->sequence, ++last[stamp->sender]) << "from " << stamp->sender;
  }
  EXPECT_EQ(last.size(), senders);
}

}  // namespace test
