// The roles in the ring kernel's grid, on which the kernel and the host that launches it agree.
//
// In order, the blocks are:
// - Ingress blocks, each of which polls some of the host's lanes.
// - The control block, which fills the egress ring for answers, ends the lease, watches the phases
//   and fires timers.
// - One block that fills the other egress rings, and fires timers too.
// - The shards.
// - Link blocks, if there are other nodes.
// - Dedicated blocks, one for each dedicated actor.
//
// Each block but the dedicated ones has an SM to itself. When the ingress and egress blocks share
// SMs with shards, the shards run at little over half speed.
#pragma once

#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet::detail {

inline constexpr u32 block_warps = block_threads / warp_size;

/// With this many blocks to an SM, the kernel leaves at least half of the registers to others.
inline constexpr u32 blocks_per_sm_bound = 2;

/// The size of block for a GPU whose SMs have that much shared memory. A large block takes about
/// 100 KiB and a small one about 45, which leaves a good part to other kernels.
constexpr u32 block_threads_for(std::size_t shared_bytes) {
  return shared_bytes >= std::size_t{160} << 10 ? large_block_threads : small_block_threads;
}

/// The control block and the one after it.
inline constexpr u32 egress_blocks = 2;
inline constexpr u32 min_blocks = egress_blocks + 2;
/// With this many blocks, a shard sends to all of a lone node's queues in one pass. Dedicated
/// blocks come on top.
inline constexpr u32 max_blocks = 148;
static_assert(max_blocks + max_dedicated_blocks <= max_partitions);

/// How many link blocks go with that many shards. They keep up when half of the shards' messages
/// cross: one block receives what four shards send, and one sends for sixteen.
constexpr u32 link_blocks_for(u32 shards) { return shards > 6 ? (5 * shards + 15) / 16 : 2; }

/// How many of that many blocks are shards, if the rest are their link blocks.
constexpr u32 linked_shards_among(u32 blocks) { return blocks > 8 ? blocks * 16 / 21 : blocks - 2; }

/// How many of that many link blocks fill the outgoing rings. The others receive.
constexpr u32 sending_link_blocks(u32 blocks) { return blocks > 5 ? (blocks + 2) / 5 : 1; }

inline constexpr u32 lanes_per_ingress_block = 8;
inline constexpr u32 max_ingress_blocks = common_lanes / lanes_per_ingress_block;

}  // namespace ringlet::detail
