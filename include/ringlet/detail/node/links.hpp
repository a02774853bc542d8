// The links from a node to each of the others.
//
// A link has several channels. A channel is a queue in the sending node's arena, so that no send
// blocks, and a ring. Any worker writes to the queue. One egress worker of the sending node copies
// the queue into the ring word for word, and one link receiver of the other node moves the ring's
// messages into that node's queues. Across the link there are only loads and stores, and neither
// side ever waits for the other's kernel.
//
// The last channels of a link are host channels. They carry only the messages that a proxy passes
// on from the host's lanes, which go on to the shards' host queues. So no backlog of the actors'
// holds those up.
//
// The races within a channel are those of message_queue.cuh and ring_buffer.cuh. There are three
// more:
// - Messages on different channels overtake each other. So a sender always takes the same channel,
//   which keeps its own messages in order; see `own_channel`.
// - A message in a ring is in neither node's queues, so both nodes may look idle. The host tells
//   from `LeaseReport::balance` whether any is in flight. tests/spin/idleness.pml checks this.
// - The receiving node parks as a word arrives. So the sender sets `LeaseControl::has_input` after
//   its words, and the receiver's launch thread clears that before a lease looks at the ring.
//   tests/spin/waking.pml checks this.
//
// Flow control is described in ring_rules.cuh.
#pragma once

#include <ringlet/detail/node/ring_flow.hpp>
#include <ringlet/detail/wire/homes.hpp>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

/// The kernel for a lone node leaves links out, which makes it faster and quicker to compile.
#ifdef RINGLET_DETAIL_LONE
inline constexpr bool can_link = false;
#else
inline constexpr bool can_link = true;
#endif

/// The capacity of a channel's ring. A receiver takes only whole messages, so the longest must fit.
inline constexpr u32 channel_words = 8192;
static_assert(max_message_words <= channel_words * 3 / 4);

/// The state of a pair of channels with the same number: the one to a peer, and the one from it.
struct alignas(64) ChannelState {
  // Only the egress worker writes these.
  u32 stalled;  ///< This channel's part of `NodeCounters::stalled`.
  u32 sent_pressure;
  u32 announced =
      first_ticket;  ///< How far the outgoing ring was filled when the last lease ended.
  // Only the link receiver writes these.
  alignas(32) u32 received = first_ticket;  ///< The head of the incoming ring.
  u32 seen_pressure;
  u32 counted_pressure;  ///< `seen_pressure` when the lanes were last renewed; see turnover.hpp.
  RingFlow flow;
};

/// A node's view of all its links. Their channels are numbered by peer, and then within the link.
struct Links {
  u32 self = 0;
  u32 nodes = 1;
  u32 channels = 0;       ///< The number of channels in each link.
  u32 host_channels = 0;  ///< How many of those are host channels.
  u32 blocks = 0;         ///< On a GPU, the number of blocks that serve the links.
  u32 cpu_channel = 0;    ///< A CPU thread's own channel. Each has its own copy of the Node.
  /// Zero unless a move holds some group's messages. The node's leases then stop once its held
  /// queue has more words than this.
  u32 most_held = 0;
  LocalNodes local{};
  const RingBuffer* out = nullptr;
  const RingBuffer* in = nullptr;
  ChannelState* states = nullptr;
  const Homes* homes = nullptr;  ///< Indexed by group id.

  constexpr u32 count() const { return can_link ? (nodes - 1) * channels : 0; }
  constexpr u32 number(u32 peer, u32 channel) const {
    return (peer - (peer > self ? 1 : 0)) * channels + channel;
  }
  constexpr u32 peer_of(u32 number) const {
    return number / channels + (number / channels >= self ? 1 : 0);
  }

  constexpr bool is_proxy_of(u32 node) const { return local.first + local.proxy_of(node) == self; }

  constexpr u32 actor_channels() const { return channels - host_channels; }
  /// Returns the channel for the messages from that lane.
  constexpr u32 host_channel(u32 lane) const { return actor_channels() + lane % host_channels; }

  /// Returns the channel that the caller's actors send on. Their shard decides it.
  RINGLET_DETAIL_INLINE u32 own_channel() const {
#ifdef __CUDACC_RTC__
    return blockIdx.x % actor_channels();
#else
    return cpu_channel;
#endif
  }
};

}  // namespace ringlet::detail
