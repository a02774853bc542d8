// Orders a batch's chains by the handler of their first message, so that a warp runs one handler.
// GPU only.
//
// Handlers are hashed into bins, and each bin takes whole rows of 32 tasks. Within a bin, chains of
// several messages come first, so that they share warps. They take longest, so with few bins every
// bin's first row comes before any second row. With many bins, each bin's rows stay adjacent, so
// that its warps fetch the handler's code once.
#pragma once

#include <ringlet/device/scheduler/chains.cuh>

namespace ringlet::detail {

/// Every thread of the block has a BinSorter, for the same slots as its ChainFinder.
template <u32 Rows>
class BinSorter {
 public:
  /// A barrier must follow.
  RINGLET_DETAIL_INLINE BinSorter(const GroupTables& groups, BlockMemory& memory, u32 thread)
      : groups_(groups), batch_(memory.batch), plan_(memory.plan), thread_(thread) {
    fill<(Rows * block_threads + warp_size * bins) * sizeof(u16)>(plan_.tasks, ~0U, thread);
    if (thread < bins) plan_.bin_counts[thread] = 0;
  }

  /// Notes a row's message. A row without one has a null header.
  RINGLET_DETAIL_INLINE void note(u32 row, const GroupEntry& group, Header head) {
    bins_[row] = bin_of(group, head);
  }

  /// Fills in the tasks, and returns how many there are. A task that pads a bin is `no_slot`. The
  /// tasks are complete after the next barrier.
  RINGLET_DETAIL_INLINE u32 sort(const ChainStart (&starts)[Rows]) {
    u32 ranks[Rows];
    const u32 tasks = __syncthreads_or(count(starts, ranks)) != 0 ? place_bins(starts, ranks)
                                                                  : place_one_bin(starts, ranks);
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if (starts[row] != ChainStart::none)
        plan_.tasks[ranks[row]] = static_cast<u16>(row * block_threads + thread_);
    }
    return tasks;
  }

 private:
  static constexpr u32 bins = PlanMemory<block_threads>::bins;
  static constexpr u32 few_bins = block_warps / 2;

  /// A bin's count has the single messages in its low half, and the longer chains in its high half.
  RINGLET_DETAIL_INLINE static u32 shift_for(ChainStart start) {
    return start == ChainStart::longer ? 16 : 0;
  }

  RINGLET_DETAIL_INLINE static u32 bin_of(const GroupEntry& group, Header head) {
    return (read_table(group.type) + head.message() * 37) % bins;
  }

  /// Gives each chain its rank in its bin. Returns whether any is not in the oldest message's bin.
  RINGLET_DETAIL_INLINE bool count(const ChainStart (&starts)[Rows], u32 (&ranks)[Rows]) {
    // One bin often has most of the batch, so its single messages take one atomic for a warp.
    const Header oldest{batch_.flags[0]};
    common_bin_ = bin_of(groups_[oldest.group()], oldest);
    const u32 below = (1U << thread_ % warp_size) - 1;
    bool is_common[Rows];
    bool has_others = false;
    u32 common = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      is_common[row] = starts[row] == ChainStart::single && bins_[row] == common_bin_;
      has_others |= (starts[row] != ChainStart::none) & (bins_[row] != common_bin_);
      const u32 peers = ballot(is_common[row]);
      ranks[row] = common + count_bits(peers & below);
      common += count_bits(peers);
    }
    u32 counted[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      // Adding nothing to a bin of its own costs a thread less than a branch would.
      const bool counts = starts[row] != ChainStart::none && !is_common[row];
      counted[row] = atomicAdd(&plan_.bin_counts[counts ? bins_[row] : thread_ % warp_size],
                               counts ? 1U << shift_for(starts[row]) : 0);
    }
    const u32 common_start =
        fetch_add_for_warp(0, thread_ % warp_size, plan_.bin_counts[common_bin_], common);
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row)
      ranks[row] =
          is_common[row] ? common_start + ranks[row] : counted[row] >> shift_for(starts[row]);
    return has_others;
  }

  /// A chain's place in a bin with that count.
  RINGLET_DETAIL_INLINE static u32 place_in_bin(ChainStart start, u32 rank, u32 count) {
    return (rank & 0xFFFF) + (start == ChainStart::longer ? 0 : count >> 16);
  }

  // These two turn each chain's rank into its task's number, and return the number of tasks.

  RINGLET_DETAIL_INLINE u32 place_one_bin(const ChainStart (&starts)[Rows],
                                          u32 (&ranks)[Rows]) const {
    const u32 count = plan_.bin_counts[common_bin_];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) ranks[row] = place_in_bin(starts[row], ranks[row], count);
    return (count >> 16) + (count & 0xFFFF);
  }

  RINGLET_DETAIL_INLINE u32 place_bins(const ChainStart (&starts)[Rows], u32 (&ranks)[Rows]) {
    const u32 tasks = find_starts();
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 place = place_in_bin(starts[row], ranks[row], plan_.bin_counts[bins_[row]]);
      const u32 start = plan_.bin_starts[thread_ / warp_size][bins_[row]];
      ranks[row] = place + (place < warp_size ? start >> 16 : (start & 0xFFFF) - warp_size);
    }
    return tasks;
  }

  /// Sets the bins' starts, and returns the end of the last. A start has the bin's first row in its
  /// high half, and its other rows in its low half. Every warp works out the same values, which
  /// saves a barrier.
  RINGLET_DETAIL_INLINE u32 find_starts() {
    constexpr u32 each = bins / warp_size;
    struct alignas(each * sizeof(u32)) Part {
      u32 of[each];
    };
    const u32 own = thread_ % warp_size;
    const Part counts = reinterpret_cast<const Part*>(plan_.bin_counts)[own];
    Part starts;
    u32 total = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < each; ++i) {
      const u32 chains = (counts.of[i] >> 16) + (counts.of[i] & 0xFFFF);
      starts.of[i] = total;
      if (chains != 0) total += warp_size << 16 | (chains - 1) / warp_size * warp_size;
    }
    const u32 end = inclusive_sum(total, own);
    const u32 all = from_thread(warp_size - 1, end);
    const bool has_few_bins = all >> 16 <= few_bins * warp_size;
    RINGLET_DETAIL_UNROLL
    for (u32& start : starts.of) {
      start += end - total;
      const u32 adjacent = (start >> 16) + (start & 0xFFFF);
      start = has_few_bins ? start + (all >> 16) : adjacent << 16 | (adjacent + warp_size);
    }
    reinterpret_cast<Part*>(plan_.bin_starts[thread_ / warp_size])[own] = starts;
    __syncwarp();
    return (all >> 16) + (all & 0xFFFF);
  }

  const GroupTables& groups_;
  const Batch& batch_;
  PlanMemory<block_threads>& plan_;
  u32 thread_;
  u32 bins_[Rows];
  u32 common_bin_ = 0;  ///< The bin of the batch's oldest message.
};

}  // namespace ringlet::detail
