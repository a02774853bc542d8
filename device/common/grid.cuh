// The roles in the ring kernel's grid, on which the kernel and the host that launches it agree.
//
// In order, the blocks are:
// - Ingress blocks, each of which polls some of the host's lanes.
// - The control block, which fills the egress ring for answers, ends the lease and fires timers.
// - One block that fills the other egress rings.
// - Shard blocks, in which each warp is a shard.
// - Link blocks, if there are other nodes.
// - Dedicated blocks, one for each dedicated actor.
#pragma once

#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet::detail {

/// With this many blocks to an SM, the kernel leaves at least half of the registers to others.
inline constexpr u32 blocks_per_sm_bound = 2;

/// The control block and the one after it.
inline constexpr u32 egress_blocks = 2;
inline constexpr u32 min_blocks = egress_blocks + 2;
/// Keeps the shared memory of an ingress block near 48 KiB. Dedicated blocks come on top.
inline constexpr u32 max_blocks = 148;

/// How many warps of a link block receive. The others are egress workers.
inline constexpr u32 receiver_warps = 5;

inline constexpr u32 lanes_per_ingress_block = 8;
inline constexpr u32 max_ingress_blocks = common_lanes / lanes_per_ingress_block;

/// A shard's tickets for an ingress block's batch, with the pages of the first and of the page
/// after that. A page is zero if it was not among the newest.
struct ShardClaim {
  u32 ticket;
  PageId page;
  PageId next_page;
};

/// An ingress block sorts a batch in dynamic shared memory: for each shard, a 16-bit tally for each
/// warp, and a claim.
constexpr u32 tally_bytes(u32 shards) {
  return shards * static_cast<u32>(block_warps * sizeof(u16) + sizeof(ShardClaim));
}

}  // namespace ringlet::detail
