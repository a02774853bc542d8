// The roles in the ring kernel's grid, on which the kernel and the host that launches it agree.
//
// The first blocks are ingress blocks, each of which polls some lanes. The next one drains the
// egress ring for answers and keeps the time and the timers, and one more drains the other egress
// rings. In those after it, each warp is a shard. Then come any that serve the links to other
// nodes, and the last are the dedicated blocks.
#pragma once

#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet::detail {

/// With this many blocks to an SM, the kernel leaves at least half of the registers to others.
inline constexpr u32 blocks_per_sm_bound = 2;

inline constexpr u32 service_blocks = 2;
inline constexpr u32 min_blocks = service_blocks + 2;
/// Keeps the shared memory of an ingress block near 48 KiB. Seats come on top.
inline constexpr u32 max_blocks = 148;

/// Of a block that serves the links. The others egress worker.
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
