// What a `Random` holds, and how a new actor's generators get streams of their own.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// Checkpoints hold these fields, so neither they nor their meaning may change.
struct GeneratorState {
  static constexpr u64 no_stream = ~u64{0};

  u64 key = 0;
  u64 stream = 0;
  u64 drawn = no_stream;  ///< How many draws it has made, or `no_stream` until it has a stream.
};

/// One `Random` in a group's states.
struct GeneratorPlace {
  u64 offset;
  u64 salt;  ///< Differs for each field of each of a system's groups.

  /// `actor` must differ for each actor of the group.
  RINGLET_DETAIL_INLINE void give_stream(std::byte* state, u64 actor) const {
    GeneratorState generator;
    copy_bytes(writable_bytes_of(generator), state + offset, sizeof generator);
    if (generator.drawn != GeneratorState::no_stream) return;
    generator = {generator.key ^ salt, actor, 0};
    copy_bytes(state + offset, bytes_of(generator), sizeof generator);
  }
};

}  // namespace ringlet::detail
