// What a block of the ring kernel keeps in shared memory. The host includes this file too, to work
// out how much shared memory a launch needs.
#pragma once

#include <ringlet/detail/dispatch/needs.hpp>
#include <ringlet/detail/node/shard_input.hpp>
#include <ringlet/device/common/grid.cuh>

namespace ringlet::detail {

/// The most queues that a block sends to in one pass.
inline constexpr u32 max_destinations = 160;

/// Where the words for one destination go; see block_sender.cuh.
struct alignas(16) SortedRun {
  u32 base;   ///< Added to a word's place in the sorted order, it gives the word's ticket.
  u32 split;  ///< The first place whose word is not in the same page as the run's first.
  /// For that page and the next. Added to twice the place, it gives twice the word's index in the
  /// arena, plus its lap bit.
  u32 starts[2];
};

/// What a block sorts its sends in; see block_sender.cuh.
template <u32 Threads>
struct SortMemory {
  /// How many words a warp has for a destination.
  struct alignas(8) Rank {
    u32 in_row;  ///< A bit for each thread that has one in the present row.
    u32 count;
  };

  alignas(16) Rank ranks[Threads / warp_size][max_destinations];
  u32 order[batch_rows * Threads];  ///< For each word in sorted order, its destination and slot.
  SortedRun runs[max_destinations];
  u32 sorted;
  u32 long_ticket;  ///< The claim for a message that is sent in parts.
  u64 long_page;
};

/// What a block finds a batch's chains in, and orders them by handler; see chains.cuh and bins.cuh.
template <u32 Threads>
struct PlanMemory {
  static constexpr u32 slots = batch_rows * Threads;
  static constexpr u32 bins = Threads / 4;

  union alignas(16) {
    u32 keys[slots];
    u32 bin_starts[Threads / warp_size][bins];  ///< Each warp's copy, once the chains are linked.
  };
  alignas(16) u32 links[slots + 1];                 ///< For each slot, the next member of its list.
  alignas(16) u16 tasks[slots + warp_size * bins];  ///< The chains' first slots, bin by bin.
  alignas(16) u32 bin_counts[bins];
};

/// How a shard takes its next round; see shard.cuh.
enum class Step : u32 { alone, narrow_batch, wide_batch, staged, window, stop };

struct ShardState {
  ShardInput input;
  Step step;
  Source source;
  u32 may_stop;  ///< Whether the shard has done enough to heed the end of the lease.
  u32 arrivals;  ///< How many words the next round should expect, at least.
  struct {
    u32 lease_is_over;
    u32 tails[2];
  } outside;  ///< As loaded late in the round.

  // These describe the round that is under way.
  u32 arrived;  ///< How many leading slots of the batch can be taken.
  u32 words;    ///< How many of them hold whole messages.
  u32 tasks;
  u32 next_tasks[warp_size];  ///< For each thread of a warp, the next task that it may take.
  u32 has_looked;             ///< Whether a warp has taken the job of loading `outside`.
  u32 unfinished;   ///< Whether the time slice has ended before every message was handled.
  u32 team_jobs;    ///< How many chains wait for a team.
  u32 staged_team;  ///< The status of the team that the staged message needs, or zero.
  u32 listed;       ///< How many receivers a staged round has listed, if it has a list.
  u32 taken;        ///< How many of a staged round's receivers the warps have taken.
};

/// The dynamic shared memory. An ingress block uses only the batch's outbox and `sort`, and a
/// dedicated block only the batch. The teams' memory may reach past its end, and the tallies
/// follow.
template <u32 Threads>
struct BlockMemoryOf {
  BatchOf<batch_rows * Threads> batch;
  ShardState shard;
  union {
    PlanMemory<Threads> plan;
    SortMemory<Threads> sort;
    /// The chains that wait for a team; see teams.cuh. The teams' own memory follows.
    u16 team_jobs[batch_rows * Threads];
  };

  static constexpr u32 team_offset() {
    return (sizeof batch + sizeof shard + 15) / 16 * 16 + sizeof team_jobs;
  }
};

using BlockMemory = BlockMemoryOf<block_threads>;

/// A channel that a warp has found a backlog in; see link_worker.cuh.
struct ChannelBacklog {
  static constexpr u32 none = ~0U;

  u32 number;
  u32 tail;
};

/// The shared state of an ingress block, whose lanes are numbered from zero here. A dedicated block
/// uses `lock`, and the first head for its own lane. A block that receives from channels uses what
/// is not about lanes.
struct IngressState {
  u32 lock;    ///< Guards `heads` and `flows`.
  u32 asker;   ///< The lane whose doorbell is polled, from 1; zero for none.
  u32 recall;  ///< Set to make the pollers return.
  u32 heads[lanes_per_ingress_block];
  u32 tails[lanes_per_ingress_block];  ///< As last read; see `IngressBlock::backlog`.
  RingFlow flows[lanes_per_ingress_block];
  u32 backlogged;  ///< A bit for each lane that gets a batch in this round.
  u32 stop;
  u64 column_lanes;     ///< A copy of the block's `StopFlag::column_lanes`.
  u32 paid;             ///< How many words of the next batch are paid for.
  u32 first_broadcast;  ///< That batch's first slot with a broadcast that must be split.

  ChannelBacklog channel_backlogs[large_block_threads / warp_size];  ///< One for each warp.

  // For a dedicated block.
  u32 rounds;
  Cursor team_message;  ///< `no_slot` tells the team to leave.
};

/// What the last block to leave adds up.
struct ReportSums {
  unsigned long long next_timer;
  unsigned long long balance;
  unsigned long long backlog;
  u32 consumed;
};

/// The static shared memory of a block, with each part padded as much as the compiler might.
inline constexpr u32 static_shared_bytes = (sizeof(IngressState) + 15) / 16 * 16 +
                                           (sizeof(ReportSums) + 15) / 16 * 16 + refusal_flag_bytes;

/// Lays out the dynamic shared memory of a block of that many threads, for those types.
constexpr CodeShape code_shape(const Needs& needs, std::size_t types, u32 threads) {
  constexpr u32 most_team_bytes = thread_group_bytes(max_block_scratch_bytes);
  const u32 fitting = most_team_bytes / Needs::larger(needs.warp_bytes, 1);
  const u32 warp_teams = fitting < threads / warp_size ? fitting : threads / warp_size;
  const u32 teams = Needs::larger(needs.warp_bytes * warp_teams, needs.block_bytes);
  using Large = BlockMemoryOf<large_block_threads>;
  using Small = BlockMemoryOf<small_block_threads>;
  const u32 end = threads == large_block_threads
                      ? Needs::larger(sizeof(Large), Large::team_offset() + teams)
                      : Needs::larger(sizeof(Small), Small::team_offset() + teams);
  return {static_cast<u32>(types), end, needs.warp_bytes, warp_teams};
}

constexpr u32 dynamic_shared_bytes(const CodeShape& code) {
  return code.tallies_offset + code.types * static_cast<u32>(sizeof(u32));
}

RINGLET_DETAIL_INLINE u32* tallies_in(BlockMemory& memory, const CodeShape& code) {
  return reinterpret_cast<u32*>(writable_bytes_of(memory) + code.tallies_offset);
}

}  // namespace ringlet::detail
