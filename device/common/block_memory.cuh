// What a block of the ring kernel keeps in shared memory. The host includes this file too, to work
// out how much shared memory a launch needs.
#pragma once

#include <ringlet/detail/dispatch/needs.hpp>
#include <ringlet/device/common/grid.cuh>

namespace ringlet::detail {

inline constexpr u32 batch_rounds = 16;
inline constexpr u32 batch_words = batch_rounds * block_threads;

/// A lane keeps the block for this many batches before the ingress block's other lanes get their
/// turn.
inline constexpr u32 batches_per_turn = 8;

struct LongState {
  u32 words;  ///< Zero if the message is not to be taken now.
  u32 shard;
  u32 ticket;
  /// The page of the ticket before the first, those of the others, and the one linked ahead.
  PageId pages[max_message_words / min_page_words + 3];
};

struct BatchState {
  Header last;  ///< The header of the batch's last word.
  u32 paid;     ///< How many words of the next batch are paid for.
  LongState long_message;
  u16 shard_of_head[batch_words];
};

/// The shared state of an ingress block, whose lanes are numbered from zero here. A dedicated block
/// uses `lock` and the first head for its own lane.
struct IngressState {
  u32 lock;    ///< Guards `heads` and `credit`.
  u32 credit;  ///< Paid ahead, for lone messages.
  u32 asker;   ///< The lane whose doorbell is polled, from 1; zero for none.
  u32 recall;  ///< Set to make the pollers return.
  u32 heads[lanes_per_ingress_block];
  u32 tails[lanes_per_ingress_block];  ///< As last read; see `IngressBlock::backlog`.
  u32 backlogged;                      ///< A bit for each lane that gets a batch in this round.
  u32 stop;
  BatchState batch;
};

/// What the chains of a batch have in common; see chain.cuh.
struct BatchMarks {
  u32 ends;     ///< The threads that read the last word of a message.
  u32 repeats;  ///< Those that read a tell with the same header as the one before it in its chain.
  u32 start;    ///< The SM's clock.
};

/// A shard's registers, saved while it runs a handler that needs them all.
struct SavedRegisters {
  QueueReader::Place place;
  u64 staged_header;
  u32 staged_served;
  u32 stop;
  BatchMarks marks;
  u32 until_check;
};

/// What a shard's first thread keeps for the metrics; see sampler.cuh.
struct Sampler {
  u64 round_start;
  QueueProbe probe;
  u32 gap;  ///< Batches from the next check to the next sample.
};

/// The clock and the count of handled messages before a dedicated block's sampled message.
struct DedicatedSample {
  u64 start;
  u32 tally;
};

/// One warp's part of the shared memory.
struct alignas(16) WarpMemory {
  u32 parts[3 * warp_size];  ///< The slots that the warp has read, unpacked.
  u64 headers[warp_size];    ///< Their headers, if any two are for one actor.
  u32 seen[4 * warp_size];   ///< A bit for the hash of each receiver; zero between batches.
  SavedRegisters saved;
  Sampler sampler;
  DedicatedSample dedicated_sample;
};

struct TeamJob {
  Header header;  ///< Zero tells a dedicated block's warps to leave.
  const u32* body;
  u32 words;  ///< Their credit goes to the member that sends.
};

/// Where a block's warps meet to run a team's handler; see block_rendezvous.cuh. It is zero at the
/// start of a lease.
struct BlockRendezvous {
  u32 taken;
  u32 gone;  ///< Warps that have finished the lease, and only join teams.
  TeamJob job;
};

/// What the last block to leave adds up.
struct ReportSums {
  unsigned long long next_timer;
  unsigned long long balance;
  unsigned long long backlog;
  u32 consumed;
};

/// The static shared memory of a block, with each part padded as much as the compiler might. It
/// leaves out the parts that the actors do not need.
constexpr u32 static_shared_bytes(const Needs& needs, std::size_t types) {
  const auto padded = [](std::size_t bytes) { return static_cast<u32>(bytes + 15) / 16 * 16; };
  return padded(sizeof(IngressState)) + padded(block_warps * sizeof(WarpMemory)) +
         padded(needs.block_teams || needs.dedicated_blocks ? sizeof(BlockRendezvous) : 0) +
         padded(sizeof(ReportSums)) + padded(types * sizeof(u32)) + refusal_flag_bytes;
}

/// The dynamic shared memory holds an ingress block's tallies, or else the PageCache and then the
/// memory of the teams. `blocks` does not count the dedicated blocks.
constexpr u32 dynamic_shared_bytes(const Needs& needs, u32 blocks) {
  const u32 queues = blocks * block_warps + (needs.dedicated_blocks ? max_dedicated_blocks : 0);
  return Needs::larger(tally_bytes(queues),
                       queues * static_cast<u32>(sizeof(Word)) + needs.shared_bytes());
}

}  // namespace ringlet::detail
