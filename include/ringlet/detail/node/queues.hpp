// All of a node's queues, and how far their consumers have got.
#pragma once

#include <ringlet/detail/node/meters.hpp>
#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/message_queue.cuh>

namespace ringlet::detail {

/// EgressRing 0 carries the answers to promises and nothing else, so no backlog holds them up.
inline constexpr u32 egress_ring_count = 9;
constexpr u32 egress_ring_of(u32 port) {
  return port == 0 ? 0 : 1 + port % (egress_ring_count - 1);
}

/// A long message or a broadcast, unpacked in the shard's scratch. It may outlast a lease.
struct StagedMessage {
  Header header;  ///< Zero when there is none.
  u32 served;     ///< Receivers that have handled it.
};

/// A batch at the head of a warp's queue that a lease ended in the middle of.
struct Unfinished {
  u32 words;  ///< Zero when there is none.
  u32 done;   ///< The threads whose messages have been handled.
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

struct alignas(64) ConsumerState {
  QueueHead queue;
  StagedMessage staged;
  Unfinished batch;
  QueueProbe probe{};
  Word progress{};  ///< A Progress, on a GPU.
};

/// The queues are numbered in this order: one for each shard, one for each dedicated block that
/// there could be, one for each egress ring, and one for each channel to another node.
struct Queues {
  Arena arena;
  Shards shards;
  u32 for_actors;  ///< How many belong to shards and dedicated blocks.
  QueueTail* tails;
  ConsumerState* consumers;
  std::byte* scratch;
  u32 scratch_bytes;  ///< For each queue of actors.
  u32 grant;          ///< Credit that a worker takes beyond its need. It keeps at most twice that.
  u32 ingress_floor;  ///< With less credit left than this, no backlog is taken from the lanes.

  /// A lane without a backlog gets a further 1/32 of the credit, so that no flood shuts it out.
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

  /// A term of `LeaseReport::backlog`. A word outweighs the receivers that a broadcast has served.
  RINGLET_DETAIL_INLINE u64 backlog_of(u32 queue) const {
    constexpr u32 word = 1 << 24;
    const ConsumerState& consumer = consumers[queue];
    const u32 served = consumer.staged.served < word ? consumer.staged.served : word - 1;
    return u64{observe(tails[queue].tail) - consumer.queue.head} * word +
           (consumer.staged.header.bits != 0 ? word - served : 0);
  }
};

}  // namespace ringlet::detail
