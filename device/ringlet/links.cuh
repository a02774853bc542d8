// The links from a node to each of the others.
//
// A link has several strands. A strand is a queue in the sender's arena, so that no send blocks,
// and a ring. The sender's pump copies the queue into the ring word for word, and the receiver
// lands the ring's messages in its own queues. Across the link there are only loads and stores, and
// neither side ever waits for the other's kernel.
//
// A sender always takes the same strand, which keeps its order.
#pragma once

#include <ringlet/homes.cuh>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

/// The kernel for a lone node leaves links out, which makes it faster and quicker to compile.
#ifdef RINGLET_DETAIL_LONE
inline constexpr bool can_link = false;
#else
inline constexpr bool can_link = true;
#endif

/// Only a whole message is landed, so the longest must fit.
inline constexpr u32 strand_words = 8192;
static_assert(max_message_words <= strand_words * 3 / 4);

/// For the strand to a peer and the one from it that have the same number.
struct alignas(64) StrandState {
  // The pump's.
  u32 stalled;  ///< Its part of `NodeCounters::stalled`.
  u32 told_pressed;
  // The landing's.
  alignas(32) u32 landed = first_ticket;
  u32 seen_pressed;
};

/// Strands are numbered by peer, and then within the link.
struct Links {
  u32 self = 0;
  u32 nodes = 1;
  u32 strands = 0;       ///< In each link.
  u32 blocks = 0;        ///< That pump and land, on a GPU.
  u32 cpu_strand = 0;    ///< Each CPU thread has a Node of its own, which differs in this.
  u32 first_united = 0;  ///< On a GPU, from this block on, a block's warps take one strand.
  const RingBuffer* out = nullptr;
  const RingBuffer* in = nullptr;
  StrandState* states = nullptr;
  const Homes* homes = nullptr;  ///< By group id.

  constexpr u32 count() const { return can_link ? (nodes - 1) * strands : 0; }
  constexpr u32 number(u32 peer, u32 strand) const {
    return (peer - (peer > self ? 1 : 0)) * strands + strand;
  }
  constexpr u32 peer_of(u32 number) const {
    return number / strands + (number / strands >= self ? 1 : 0);
  }

  /// The strand of the caller's actors. It is their warp's, unless another warp may run their
  /// handlers: the leader of a block team, or a seat's scout.
  RINGLET_DETAIL_INLINE u32 own_strand() const {
#ifdef __CUDACC_RTC__
    const u32 warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    return (blockIdx.x < first_united ? warp : blockIdx.x) % strands;
#else
    return cpu_strand;
#endif
  }
};

}  // namespace ringlet::detail
