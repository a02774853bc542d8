// What a `Random` holds, and how a new actor's generators get streams of their own.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// Checkpoints hold these fields, so neither they nor their meaning may change.
struct GeneratorState {
  static constexpr u64 no_stream = ~u64{0};
  /// Set in `drawn` once the generator is an actor's own, so that a copy of it can be told.
  static constexpr u64 adopted = u64{1} << 63;

  u64 key = 0;
  u64 stream = 0;
  u64 drawn = no_stream;  ///< How many draws it has made, or `no_stream` until it has a stream.

  constexpr u64 draws() const { return drawn & ~adopted; }
};

/// One `Random` in a group's states.
struct GeneratorPlace {
  u64 offset;
  u64 salt;  ///< Differs for each field of each of a system's groups.

  /// Gives the generator a stream, unless it was made with one. A copy of another actor's gets one
  /// too, unless the actor `is_old`. `actor` must differ for each actor of the group.
  RINGLET_DETAIL_INLINE void give_stream(std::byte* state, u64 actor, bool is_old = false) const {
    GeneratorState generator;
    copy_bytes(writable_bytes_of(generator), state + offset, sizeof generator);
    if (generator.drawn == GeneratorState::no_stream) {
      generator = {generator.key ^ salt, actor, 0};
    } else if (generator.draws() != generator.drawn && !is_old) {
      generator = {(generator.key + generator.stream) * 0x9E3779B97F4A7C15 + (salt | 1), actor, 0};
    }
    generator.drawn |= GeneratorState::adopted;
    copy_bytes(state + offset, bytes_of(generator), sizeof generator);
  }
};

}  // namespace ringlet::detail
