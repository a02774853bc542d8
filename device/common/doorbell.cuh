// A lane's doorbell: replicas of its latest short ask, which let a GPU see that ask sooner.
//
// A GPU's read of host memory takes over a microsecond, and reads of one address go one at a time.
// So the sending thread writes an ask to the lane and then to several replicas, and one poller warp
// reads each replica (doorbell_poller.cuh). The first warp to see the ask takes it. The lane always
// has the ask too, so a replica that is missed loses nothing.
//
// The race: the host overwrites a replica whether or not a poller is reading it. So each word holds
// the ask's position in the lane, in the bits where a slot has its flags. A poller accepts the
// words only if their positions agree. The last word holds the head's flags and the number of
// words.
#pragma once

#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

/// Seven replicas answer an ask 0.1 us sooner than four do, and 0.2 us sooner than two.
inline constexpr u32 doorbell_replicas = 7;
/// A replica holds an ask of up to 24 bytes.
inline constexpr u32 doorbell_words = 3;

/// The replicas lie after the lane's slots. Each has a page of its own, since reads of neighbouring
/// addresses would fall into step.
struct Doorbell {
  static constexpr u32 page_words = 256;
  static constexpr std::size_t bytes = sizeof(Word) * page_words * (doorbell_replicas + 1);

  RingBuffer lane;

  RINGLET_DETAIL_INLINE Word* replica(u32 number) const {
    return &lane.slot(0) + lane.capacity + std::size_t{number + 1} * page_words;
  }

#ifndef __CUDACC_RTC__
  /// Copies the ask of `count` words that the lane has at `position` to every replica.
  void write(u32 position, u32 count) const {
    Word words[doorbell_words + 1];
    for (u32 i = 0; i < doorbell_words; ++i) words[i] = lane.peek(position + (i < count ? i : 0));
    words[doorbell_words] = {words[0].control << 32, count};
    for (u32 number = 0; number < doorbell_replicas; ++number) {
      for (u32 i = 0; i <= doorbell_words; ++i) {
        // The host stores a word in two halves. The position is spoilt first, so that a poller
        // cannot take the new payload for part of the old ask.
        publish(replica(number)[i].control, u64{position + (1U << 31)});
        publish(replica(number)[i].payload, words[i].payload);
        publish(replica(number)[i].control,
                Header{position}.with_index(header_of(words[i]).index()).bits);
      }
    }
  }

  /// Empties the replicas. Call it at the start, and before positions wrap around to the one that
  /// they hold.
  void clear(u32 tail) const {
    for (u32 number = 0; number < doorbell_replicas; ++number) {
      publish(replica(number)[doorbell_words].payload, u64{0});
      for (u32 i = 0; i < doorbell_words; ++i)
        publish(replica(number)[i].control, u64{tail + (1U << 31)});
    }
  }
#endif
};

}  // namespace ringlet::detail
