// Which positions of a pool or a keyed group have a living actor, so that a broadcast can skip the
// others.
//
// It is a bitmap with a row for each shard. Such a group deals its positions out one at a time, so
// position `p` is column `p / shards` of row `p % shards`. Only the shard that owns a row uses it.
// On a GPU, several of its threads may change one word at once, so they use atomics.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

struct Occupancy {
  u32* words;
  u32 shards;
  u32 row_words;

  /// Lays out a bitmap, whose `words` the caller must set. Rows share no cache line.
  static constexpr Occupancy for_positions(u32 positions, u32 shards) {
    return {nullptr, shards, (positions / shards / 512 + 1) * 16};
  }

  constexpr std::size_t word_count() const { return std::size_t{shards} * row_words; }
  constexpr u32 row_start(u32 position) const { return position % shards * row_words; }
  constexpr u32 word_of(u32 position) const { return row_start(position) + position / shards / 32; }
  constexpr u32 bit_of(u32 position) const { return 1U << position / shards % 32; }

  /// Marks an empty position as occupied.
  RINGLET_DETAIL_INLINE void set(u32 position) const {
    add(words[word_of(position)], bit_of(position));
  }
  /// Marks an occupied position as empty.
  RINGLET_DETAIL_INLINE void clear(u32 position) const {
    add(words[word_of(position)], 0 - bit_of(position));
  }
};

}  // namespace ringlet::detail
