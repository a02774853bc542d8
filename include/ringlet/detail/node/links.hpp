// The links from a node to each of the others.
//
// A link has several channels. A channel is a queue in the sender's arena, so that no send blocks,
// and a ring. The sender's egress worker copies the queue into the ring word for word, and the
// receiver lands the ring's messages in its own queues. Across the link there are only loads and
// stores, and neither side ever waits for the other's kernel.
//
// A sender always takes the same channel, which keeps its order.
#pragma once

#include <ringlet/detail/wire/homes.hpp>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

/// The kernel for a lone node leaves links out, which makes it faster and quicker to compile.
#ifdef RINGLET_DETAIL_LONE
inline constexpr bool can_link = false;
#else
inline constexpr bool can_link = true;
#endif

/// Only a whole message is landed, so the longest must fit.
inline constexpr u32 channel_words = 8192;
static_assert(max_message_words <= channel_words * 3 / 4);

/// For the channel to a peer and the one from it that have the same number.
struct alignas(64) ChannelState {
  // The egress worker's.
  u32 stalled;  ///< Its part of `NodeCounters::stalled`.
  u32 sent_pressure;
  // The landing's.
  alignas(32) u32 received = first_ticket;
  u32 seen_pressure;
};

/// Strands are numbered by peer, and then within the link.
struct Links {
  u32 self = 0;
  u32 nodes = 1;
  u32 channels = 0;      ///< In each link.
  u32 blocks = 0;        ///< That egress worker and land, on a GPU.
  u32 cpu_channel = 0;   ///< Each CPU thread has a Node of its own, which differs in this.
  u32 first_united = 0;  ///< On a GPU, from this block on, a block's warps take one channel.
  const RingBuffer* out = nullptr;
  const RingBuffer* in = nullptr;
  ChannelState* states = nullptr;
  const Homes* homes = nullptr;  ///< By group id.

  constexpr u32 count() const { return can_link ? (nodes - 1) * channels : 0; }
  constexpr u32 number(u32 peer, u32 channel) const {
    return (peer - (peer > self ? 1 : 0)) * channels + channel;
  }
  constexpr u32 peer_of(u32 number) const {
    return number / channels + (number / channels >= self ? 1 : 0);
  }

  /// The channel of the caller's actors. It is their warp's, unless another warp may run their
  /// handlers: the leader of a block team, or a dedicated block's poller.
  RINGLET_DETAIL_INLINE u32 own_channel() const {
#ifdef __CUDACC_RTC__
    const u32 warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    return (blockIdx.x < first_united ? warp : blockIdx.x) % channels;
#else
    return cpu_channel;
#endif
  }
};

}  // namespace ringlet::detail
