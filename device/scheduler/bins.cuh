// Orders a batch's chains by the handler of their first message, so that a warp runs one handler.
// GPU only.
//
// Handlers are hashed into bins. Each bin takes whole warps, and has its longer chains first, so
// that those share warps too. The bin of the batch's oldest message comes first, so a batch that runs
// out of time does not leave the same message unhandled for ever.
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
    fill_with_ones<Rows * block_threads + warp_size * bins>(plan_.tasks, thread);
    if (thread < bins) plan_.bin_counts[thread] = 0;
  }

  /// Fills in the tasks, and returns how many there are. A task that pads a bin is `no_slot`. The
  /// tasks are complete after the next barrier.
  RINGLET_DETAIL_INLINE u32 sort(ChainStarts starts) {
    u32 own_bins[Rows];
    u32 ranks[Rows];
    count(starts, own_bins, ranks);
    __syncthreads();
    const u32 tasks = place_bins();
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 task = ranks[row] + (plan_.bin_starts[own_bins[row]] >> shift_for(starts, row));
      if ((starts.rows >> row & 1) != 0)
        plan_.tasks[task & 0xFFFF] = static_cast<u16>(row * block_threads + thread_);
    }
    return tasks;
  }

 private:
  static constexpr u32 bins = PlanMemory<block_threads>::bins;

  /// A bin's count and start have the single messages in their low half, and the longer chains in
  /// their high half.
  RINGLET_DETAIL_INLINE static u32 shift_for(ChainStarts starts, u32 row) {
    return (starts.longer >> row & 1) * 16;
  }

  RINGLET_DETAIL_INLINE u32 handler_at(u32 slot) const {
    const Header head{batch_.flags[slot]};
    return __ldg(&groups_[head.group()].type) + head.message() * 37;
  }

  /// Gives each chain its bin, and its rank there.
  RINGLET_DETAIL_INLINE void count(ChainStarts starts, u32 (&own_bins)[Rows], u32 (&ranks)[Rows]) {
    const u32 oldest = handler_at(0);
    const u32 below = (1U << thread_ % warp_size) - 1;
    // The first bin often has most of the batch, so its single messages take one atomic for a warp.
    u32 common_rows = 0;
    u32 common = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const bool starts_here = (starts.rows >> row & 1) != 0;
      own_bins[row] = (handler_at(starts_here ? row * block_threads + thread_ : 0) - oldest) % bins;
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const bool starts_here = (starts.rows >> row & 1) != 0;
      const u32 shift = shift_for(starts, row);
      const bool is_common = starts_here && own_bins[row] == 0 && shift == 0;
      const u32 peers = ballot(is_common);
      ranks[row] = common + count_bits(peers & below);
      common += count_bits(peers);
      if (is_common) common_rows |= 1U << row;
      if (starts_here && !is_common)
        ranks[row] = atomicAdd(&plan_.bin_counts[own_bins[row]], 1U << shift) >> shift;
    }
    const u32 first = from_thread(0, below == 0 ? atomicAdd(&plan_.bin_counts[0], common) : 0);
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if ((common_rows >> row & 1) != 0) ranks[row] += first;
    }
  }

  /// Sets the bins' starts, and returns the end of the last. Every warp works out the same values,
  /// which saves a barrier.
  RINGLET_DETAIL_INLINE u32 place_bins() {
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
      const u32 longer = counts.of[i] >> 16;
      starts.of[i] = total << 16 | (total + longer);
      total += (longer + (counts.of[i] & 0xFFFF) + warp_size - 1) / warp_size * warp_size;
    }
    const u32 end = inclusive_sum(total, own);
    RINGLET_DETAIL_UNROLL
    for (u32& start : starts.of) start += (end - total) * 0x10001;
    reinterpret_cast<Part*>(plan_.bin_starts)[own] = starts;
    __syncwarp();
    return from_thread(warp_size - 1, end);
  }

  const GroupTables& groups_;
  const Batch& batch_;
  PlanMemory<block_threads>& plan_;
  u32 thread_;
};

}  // namespace ringlet::detail
