// All of a node's queues, how they are numbered, and the state that each consumer saves between
// leases. The protocol of a single queue is in message_queue.cuh.
#pragma once

#include <ringlet/detail/node/meters.hpp>
#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/message_queue.cuh>

namespace ringlet::detail {

/// Egress ring 0 carries the answers to promises and nothing else, so no backlog holds them up. The
/// other ports share the rest.
inline constexpr u32 egress_ring_count = 9;
constexpr u32 egress_ring_of(u32 port) {
  return port == 0 ? 0 : 1 + port % (egress_ring_count - 1);
}

/// A long message or a broadcast, unpacked in the shard's scratch. It may outlast a lease.
struct StagedMessage {
  Header header;  ///< Zero when there is none.
  u32 served;     ///< How many of its receivers have handled it.
};

/// The batch at the head of a warp's queue, if a lease ended before all of it was handled.
struct UnfinishedBatch {
  u32 words;  ///< Zero when there is none.
  u32 done;   ///< A bit for each thread whose message has been handled.
};

/// Where a warp or a dedicated block has got to, so that the host can name a handler that does not
/// return. It is zero outside a lease.
struct Progress {
  Word word;

  static constexpr Progress of_shard(QueueHead queue, Header staged) {
    return {{u64{queue.head} << 32 | queue.page.id(), staged.bits}};
  }
  static constexpr Progress of_dedicated_block(u32 type) { return {{1, type}}; }

  constexpr bool in_lease() const { return word.control != 0; }
  constexpr u32 head() const { return static_cast<u32>(word.control >> 32); }
  constexpr PageId page() const { return static_cast<PageId>(word.control); }
  constexpr Header staged() const { return {word.payload}; }
  constexpr u32 dedicated_type() const { return static_cast<u32>(word.payload); }
};

/// What a queue's consumer keeps from one lease to the next.
struct alignas(64) ConsumerState {
  QueueHead queue;
  StagedMessage staged;
  UnfinishedBatch batch;
  QueueProbe probe{};
  Word progress{};  ///< A Progress, on a GPU.
};

/// A node's queues. They are numbered in this order: one for each shard, one for each possible
/// dedicated block, one for each egress ring, and one for each channel to another node.
struct Queues {
  Arena arena;
  Shards shards;
  u32 for_actors;  ///< How many of the queues belong to shards and dedicated blocks.
  QueueTail* tails;
  ConsumerState* consumers;
  std::byte* scratch;
  u32 scratch_bytes;  ///< The size of the Scratch that each of those queues has.
  u32 grant;          ///< The extra credit that a worker takes. It keeps at most twice this.
  u32 ingress_floor;  ///< With less credit left than this, no backlog is taken from the lanes.

  /// The floor for a lane without a backlog. It is lower by 1/32 of the credit, so that a flood in
  /// other lanes does not shut that lane out.
  RINGLET_DETAIL_INLINE u32 lone_floor() const { return ingress_floor - ingress_floor / 24; }

  RINGLET_DETAIL_INLINE u32 of_channel(u32 number) const {
    return for_actors + egress_ring_count + number;
  }

  RINGLET_DETAIL_INLINE QueueWriter writer(u32 queue) const { return {arena, tails[queue]}; }

  RINGLET_DETAIL_INLINE QueueReader reader(u32 queue) const {
    return {arena, tails[queue], consumers[queue].queue};
  }

  RINGLET_DETAIL_INLINE Scratch scratch_of(u32 shard) const {
    return {reinterpret_cast<u32*>(scratch + std::size_t{shard} * scratch_bytes)};
  }

  RINGLET_DETAIL_INLINE bool has_work(u32 queue) const {
    const ConsumerState& consumer = consumers[queue];
    return observe(tails[queue].tail) != consumer.queue.head || consumer.staged.header.bits != 0;
  }

  /// Returns this queue's term of `LeaseReport::backlog`. One queued word weighs more than any
  /// number of receivers of a staged broadcast, so the sum falls with every step of either.
  RINGLET_DETAIL_INLINE u64 backlog_of(u32 queue) const {
    constexpr u32 word = 1 << 24;
    const ConsumerState& consumer = consumers[queue];
    const u32 served = consumer.staged.served < word ? consumer.staged.served : word - 1;
    return u64{observe(tails[queue].tail) - consumer.queue.head} * word +
           (consumer.staged.header.bits != 0 ? word - served : 0);
  }
};

}  // namespace ringlet::detail
