// How a shard's block empties buckets of its calendar as a window starts; see calendar.hpp. GPU
// only.
#pragma once

#include <ringlet/detail/dispatch/calendar_filing.hpp>
#include <ringlet/device/common/block_memory.cuh>

namespace ringlet::detail {

/// Every thread of the block has a CalendarDrain. They all make each call together.
class CalendarDrain {
 public:
  RINGLET_DETAIL_INLINE CalendarDrain(Batch& batch, u32 thread)
      : batch_(batch), thread_(thread), own_(thread % warp_size) {}

  /// Files the events of the window's bucket, or those of all buckets if the window is empty.
  RINGLET_DETAIL_INLINE void run() const {
    const Calendars& calendars = batch_.window.calendars;
    const bool takes_all = ballot(batch_.window.end == 0) != 0;
    RINGLET_DETAIL_ROLLED
    for (u32 first = 0; first < ShardCalendar::words; first += warp_size) {
      const u32 word = first + own_;
      const u32 buckets = takes_all ? observe(calendars.of(batch_.queue).occupied[word])
                          : word == calendars.present() / 32 ? 1U << calendars.present() % 32
                                                             : 0;
      RINGLET_DETAIL_ROLLED
      for (u32 left = ballot(buckets != 0); left != 0; left &= left - 1) {
        const u32 holder = past_lowest(left) - 1;
        drain(32 * (first + holder), from_thread(holder, buckets));
      }
    }
  }

 private:
  static constexpr u32 at_once = 2;

  /// Empties those of the 32 buckets from `first` on that have a bit in `wanted`. A warp takes rows
  /// of 32 events, each from one bucket.
  RINGLET_DETAIL_INLINE void drain(u32 first, u32 wanted) const {
    const Calendars& calendars = batch_.window.calendars;
    const auto bucket = [&](u32 i) -> const CalendarBucket& {
      return calendars.of(batch_.queue).buckets[first + i];
    };
    const u32 count = (wanted >> own_ & 1) != 0 ? observe(bucket(own_).count) : 0;
    const u32 own_rows = (count + warp_size - 1) / warp_size;
    const u32 end_row = inclusive_sum(own_rows, own_);
    const u32 rows = from_thread(warp_size - 1, end_row);
    if (rows == 0) return;
    RINGLET_DETAIL_ROLLED
    for (u32 done = 0; done < rows; done += at_once * block_warps) {
      const std::byte* events[at_once];
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < at_once; ++i) {
        const u32 row = done + i * block_warps + thread_ / warp_size;
        const u32 holder = count_bits(ballot(end_row <= row)) % warp_size;
        const u32 place = (row - from_thread(holder, end_row - own_rows)) * warp_size + own_;
        const bool has_event = (place < from_thread(holder, count)) & (row < rows);
        events[i] =
            has_event ? calendars.event_at(batch_.node.heap, bucket(holder), place) : nullptr;
      }
      file(events);
    }
    // The last warps have the fewest pages of wakeups to list next.
    const u32 from_last = block_threads - 1 - thread_;
    const u32 level = from_last % 8;
    static_assert(CalendarBucket::levels <= 8 && block_threads >= 8 * 32);
    RINGLET_DETAIL_ROLLED
    for (u32 skipped = 0; skipped < from_last / 8 && wanted != 0; ++skipped) wanted &= wanted - 1;
    if (wanted != 0 && level < CalendarBucket::levels)
      calendars.clear(batch_.node.heap, batch_.queue, first + past_lowest(wanted) - 1, level);
  }

  /// It ends with a barrier.
  RINGLET_DETAIL_INLINE void file(const std::byte* const (&events)[at_once]) const {
    ClaimedPlace claims[at_once];
    if (__syncthreads_or(CalendarFiling::claim(batch_, events, claims)) == 0) [[likely]]
      return;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < at_once; ++i) {
      if (claims[i].makes_room) CalendarFiling::make_room(batch_, events[i]);
    }
    __syncthreads();
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < at_once; ++i) {
      if (claims[i].waits) CalendarFiling::finish(batch_, events[i], claims[i].place);
    }
    __syncthreads();
  }

  Batch& batch_;
  u32 thread_;
  u32 own_;  ///< In the warp.
};

}  // namespace ringlet::detail
