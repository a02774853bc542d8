// What a block of the ring kernel keeps in shared memory, for the kernel and for the host.
#pragma once

#include <ringlet/needs.cuh>

namespace ringlet::detail {

inline constexpr u32 batch_rounds = 16;
inline constexpr u32 batch_words = batch_rounds * block_threads;

struct BatchState {
  Header last;  ///< Of the batch's last word.
  u32 paid;     ///< Words of the next batch.
  u32 long_ticket;
  u16 shard_of_head[batch_words];
};

/// An intake's lanes are numbered from zero here.
struct IntakeState {
  u32 heads[lanes_per_intake];
  u32 tails[lanes_per_intake];  ///< As last read; a tail behind its head means no known backlog.
  u32 backlogged;               ///< A bit for each lane that gets a batch in this round.
  u32 stop;
  BatchState batch;
};

/// A warp has one.
struct alignas(16) Stage {
  u32 parts[3 * warp_size];  ///< The slots that it has read, unpacked.
  u32 seen[4 * warp_size];   ///< A bit for the hash of each receiver in the batch; zero between.
};

struct TeamJob {
  Header header;  ///< Zero tells a seat's warps to leave.
  const u32* body;
  u32 words;  ///< Their credit goes to the member that sends.
};

/// Zero at the start of a lease.
struct Hall {
  u32 taken;
  u32 gone;  ///< Warps that have finished the lease, and only attend.
  TeamJob job;
};

/// What the last block to leave adds up.
struct ReportSums {
  unsigned long long next_timer;
  unsigned long long balance;
  u32 consumed;
};

/// With each part padded as much as the compiler might. It leaves out what the actors do not need.
constexpr u32 static_shared_bytes(const Needs& needs) {
  const auto padded = [](std::size_t bytes) { return static_cast<u32>(bytes + 15) / 16 * 16; };
  return padded(sizeof(IntakeState)) + padded(block_warps * sizeof(Stage)) +
         padded(needs.block_teams || needs.seats ? sizeof(Hall) : 0) + padded(sizeof(ReportSums));
}

/// An intake's tallies, or the memory of the teams. `blocks` does not count the seats.
constexpr u32 dynamic_shared_bytes(const Needs& needs, u32 blocks) {
  return Needs::larger(tally_bytes(blocks * block_warps + (needs.seats ? max_seats : 0)),
                       needs.shared_bytes());
}

}  // namespace ringlet::detail
