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

/// How many warps of a link block receive. The others are egress workers.
constexpr u32 receiver_warps(u32 threads) { return threads / warp_size * 5 / 8; }

inline constexpr u32 lanes_per_ingress_block = 8;
inline constexpr u32 max_ingress_blocks = common_lanes / lanes_per_ingress_block;

}  // namespace ringlet::detail
