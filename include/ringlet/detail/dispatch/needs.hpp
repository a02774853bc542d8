// The memory and the engine features that an actor type needs from a node.
#pragma once

#include <ringlet/detail/dispatch/handling.hpp>

namespace ringlet::detail {

inline constexpr u32 max_warp_scratch_bytes = 4 * 1024;
inline constexpr u32 max_block_scratch_bytes = 32 * 1024;

struct Needs {
  u32 largest_message = 0;  ///< Its size in bytes, with its key.
  u32 warp_bytes = 0;       ///< The shared memory for a warp's handler.
  u32 block_bytes = 0;      ///< The shared memory for a block's handler. It overlaps the warps'.
  bool lifecycle = false;
  bool timers = false;
  bool bodies = false;
  bool dedicated_blocks = false;

  static constexpr u32 larger(u32 a, u32 b) { return a > b ? a : b; }

  friend constexpr Needs operator|(Needs a, Needs b) {
    return {larger(a.largest_message, b.largest_message),
            larger(a.warp_bytes, b.warp_bytes),
            larger(a.block_bytes, b.block_bytes),
            a.lifecycle || b.lifecycle,
            a.timers || b.timers,
            a.bodies || b.bodies,
            a.dedicated_blocks || b.dedicated_blocks};
  }
};

constexpr Needs needs_of_traits(Traits traits, std::size_t state_bytes, std::size_t scratch_bytes) {
  const bool warp = traits.team == TeamSize::warp;
  const bool dedicated = traits.team == TeamSize::dedicated;
  const bool block = traits.team == TeamSize::block;
  const u32 on_chip = dedicated ? static_cast<u32>(state_bytes + 15) / 16 * 16 : 0;
  return {.warp_bytes = warp ? thread_group_bytes(scratch_bytes) : 0,
          .block_bytes = block || dedicated ? thread_group_bytes(scratch_bytes) + on_chip : 0,
          .lifecycle = traits.lifecycle,
          .timers = traits.timers || traits.key != KeyKind::none,
          .dedicated_blocks = dedicated};
}

template <class M>
inline constexpr bool is_packed_answer = false;
template <class R, class Tag>
inline constexpr bool is_packed_answer<Answer<R, Tag>> = is_packed<R>;

template <class A, class M>
constexpr Needs needs_of_message() {
  return {
      .largest_message = sizeof(M) + wire_size<KeyOf<A>>(),
      .bodies = is_packed<M> || is_packed_answer<M> || is_packed<typename HandlerOf<A, M>::Reply>};
}

template <class A, class... Messages>
constexpr Needs needs_of(Declared<A, Messages...> /*declared*/) {
  constexpr Traits traits = traits_of<A>();
  using TeamScratch = typename ScratchOf<A>::Type;
  constexpr bool warp = traits.team == TeamSize::warp;
  constexpr bool dedicated = traits.team == TeamSize::dedicated;
  static_assert(alignof(TeamScratch) <= 16 && std::is_trivially_copyable_v<TeamScratch>,
                "a team's Scratch is trivially copyable, and aligned to at most 16 bytes");
  static_assert(sizeof(TeamScratch) <= (warp ? max_warp_scratch_bytes : max_block_scratch_bytes),
                "a team's Scratch has at most 4 KiB for a warp, and 32 KiB for a block");
  static_assert(!dedicated || (wire_size<TeamScratch>() + sizeof(A) <= max_block_scratch_bytes &&
                               alignof(A) <= 16),
                "a dedicated actor and its Scratch have at most 32 KiB, aligned to 16 bytes");
  static_assert(!dedicated || traits.key == KeyKind::none, "a dedicated actor cannot be keyed");

  return (needs_of_traits(traits, sizeof(A), sizeof(TeamScratch)) | ... |
          needs_of_message<A, Messages>());
}

template <class A>
constexpr Needs needs_of() {
  return needs_of(DeclarationOf<A>{});
}

}  // namespace ringlet::detail
