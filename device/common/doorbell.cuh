// Copies of a lane's latest ask, which let a GPU see it sooner.
//
// A read of host memory takes over a microsecond, and reads of one address go one at a time. So an
// ask is also written to several doorbell replicas, and a warp for each, called a poller, polls
// them. Whoever sees the ask first takes it. A doorbell replica is only a hint: the ask is in the
// lane.
//
// A doorbell replica is overwritten whether or not it was read, so each of its words has the ask's
// position where a slot has its flags. Its last word has the head's flags and the number of words.
#pragma once

#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

inline constexpr u32 doorbell_replicas = 7;
/// An ask with up to 24 bytes.
inline constexpr u32 doorbell_words = 3;

/// They lie after a lane's slots, each on a page of its own: reads of neighbours fall into step.
struct Doorbell {
  static constexpr u32 page_words = 256;
  static constexpr std::size_t bytes = sizeof(Word) * page_words * (doorbell_replicas + 1);

  RingBuffer lane;

  RINGLET_DETAIL_INLINE Word* copy(u32 number) const {
    return &lane.slot(0) + lane.capacity + std::size_t{number + 1} * page_words;
  }

#ifndef __CUDACC_RTC__
  /// Once the lane has the ask at `position`.
  void write(u32 position, u32 count) const {
    Word words[doorbell_words + 1];
    for (u32 i = 0; i < doorbell_words; ++i) words[i] = lane.peek(position + (i < count ? i : 0));
    words[doorbell_words] = {words[0].control << 32, count};
    for (u32 number = 0; number < doorbell_replicas; ++number) {
      for (u32 i = 0; i <= doorbell_words; ++i) {
        // The host stores a word in halves, and the old position must not vouch for the new half.
        publish(copy(number)[i].control, u64{position + (1U << 31)});
        publish(copy(number)[i].payload, words[i].payload);
        publish(copy(number)[i].control,
                Header{position}.with_index(header_of(words[i]).index()).bits);
      }
    }
  }

  /// At the start, and before positions wrap around to the one in the doorbell replicas.
  void clear(u32 tail) const {
    for (u32 number = 0; number < doorbell_replicas; ++number) {
      publish(copy(number)[doorbell_words].payload, u64{0});
      for (u32 i = 0; i < doorbell_words; ++i)
        publish(copy(number)[i].control, u64{tail + (1U << 31)});
    }
  }
#endif
};

}  // namespace ringlet::detail
