// The ring kernel's entry point, `run_lease`. GPU only.
//
// Every block takes its role from its index (grid.cuh), and runs until it sees the lease's number
// in its stop flag. One warp of the control block sets those flags when the time is up or the host
// asks. A worker saves its position before it leaves, so the next lease goes on from there.
//
// The last block to leave writes the lease's report. It knows that it is last from an atomic count,
// whose fences make every other block's writes visible to it.
#pragma once

#include <ringlet/detail/node/turnover.hpp>
#include <ringlet/device/common/copy_runs.cuh>
#include <ringlet/device/ingress/column_passes.cuh>
#include <ringlet/device/ingress/ingress_block.cuh>
#include <ringlet/device/links/link_worker.cuh>
#include <ringlet/device/scheduler/dedicated_block.cuh>
#include <ringlet/device/scheduler/lease_lock.cuh>
#include <ringlet/device/scheduler/phase_watcher.cuh>
#include <ringlet/device/scheduler/shard.cuh>
#include <ringlet/device/scheduler/timer_sweep.cuh>

namespace ringlet::detail {

static_assert(egress_ring_count <= 1 + block_warps);

RINGLET_DETAIL_INLINE void run_egress_ring(const Node& node, const Lease& lease, u32 egress_ring) {
  EgressWorker egress{node.queues, node.queues.for_actors + egress_ring,
                      node.egress_rings[egress_ring]};
  for (bool stop = false; !stop;) {
    const u32 stopped_lease = observe(node.stop_flags[blockIdx.x].lease);
    egress.step();
    stop = ballot(stopped_lease == lease.number) != 0;
  }
  egress.save();
}

/// A warp waits for the end of the lease, and then tells every block.
RINGLET_DETAIL_INLINE void keep_time(const Node& node, const Lease& lease) {
  if (thread_in_warp() == 0 && lease.fallback.awaited != nullptr) {
    while (!is_released(lease.fallback)) __nanosleep(4000);
  } else if (thread_in_warp() == 0) {
    const u64 start = node_nanoseconds();
    for (u64 elapsed = 0; elapsed < lease.nanoseconds; elapsed = node_nanoseconds() - start) {
      if (elapsed >= min_lease_nanoseconds &&
          ahead(observe<Scope::system>(node.control->hurry), lease.number) >= 0) {
        break;
      }
      node.queues.grow_ahead();
      __nanosleep(4000);
    }
  }
  __syncwarp();
  for (u32 block = thread_in_warp(); block < gridDim.x; block += warp_size) {
    publish(node.stop_flags[block].lease, lease.number);
  }
}

RINGLET_DETAIL_OUT_OF_LINE void watch_phases(const Node& node, const Lease& lease) {
  PhaseWatcher watcher{node, lease};
  for (bool stop = false; !stop;) {
    const u32 stopped_lease = observe(node.stop_flags[blockIdx.x].lease);
    watcher.step();
    stop = ballot(stopped_lease == lease.number) != 0;
  }
  watcher.save();
}

/// How many warps of the control block, and of the block after it, have other work than timers.
inline constexpr u32 control_warps = 3;
inline constexpr u32 egress_warps = egress_ring_count - 1;

/// Fires timers. The other warps of those two blocks share out the leaves of the deadlines, and
/// `warp` counts among them.
RINGLET_DETAIL_INLINE void run_timers(const Node& node, const Lease& lease, u32 warp) {
  constexpr u32 sweepers = (2 * block_warps - control_warps - egress_warps) * warp_size;
  const auto is_over = [&] {
    return ballot(observe(node.stop_flags[blockIdx.x].lease) == lease.number) != 0;
  };
  const u32 tables = SweptTable::count_in(node);
  u32 number = lease.number % tables;
  for (bool stop = false; !stop; number = number + 1 < tables ? number + 1 : 0) {
    if (number == 0) __nanosleep(1000);
    const SweptTable table{node, number};
    const u32 leaves = from_thread(0, table.leaves());
    const u32 rounds = (leaves + sweepers - 1) / sweepers;
    // Each lease starts elsewhere, so that short ones reach every leaf between them.
    u32 round = rounds == 0 ? 0 : (lease.number * 0x9E3779B1U >> 8) % rounds;
    for (u32 done = 0; done < rounds && !stop; ++done, round = round + 1 < rounds ? round + 1 : 0) {
      const u32 leaf = round * sweepers + warp * warp_size + thread_in_warp();
      const u64 now = node.clock.now();
      const bool due = leaf < leaves && table.is_due(leaf, now);
      if (ballot(due) == 0 && done % 16 != 15) continue;
      if (due) table.fire(node, leaf, now);
      stop = is_over();
    }
    stop = is_over();
  }
}

/// Every block calls this as it leaves. The end of the kernel makes the report visible to the host.
RINGLET_DETAIL_INLINE void report_if_last(const Node& node, const Lease& lease) {
  const u32* tallies = tallies_in(*block_memory(), node.code);
  __shared__ ReportSums sums;
  const u32 thread = threadIdx.x;
  bool last = false;
  __syncthreads();
  for (u32 type = thread; type < node.code.types; type += block_threads) {
    if (const u32 tally = tallies[type]) add(node.meters.types[type].handled, u64{tally});
  }
  if (thread == 0) {
    // Releases this block's writes, and acquires those of all the blocks before it.
    fence<Scope::node>();
    last = fetch_add(node.counters->blocks_done, 1) + 1 == gridDim.x;
    fence<Scope::node>();
    sums = {never_due, 0, 0, 0};
  }
  if (__syncthreads_or(last) == 0) return;

  bool busy = node.queues.waves->wanted != 0;
  bool in_transit = false;
  u32 heads = 0;
  u64 backlog = 0;
  for (u32 queue = thread; queue < node.queue_count(); queue += block_threads) {
    const bool has_work = node.queues.has_work(queue);
    busy |= has_work;
    in_transit |= has_work && node.is_transit_queue(queue);
    heads += node.queues.consumers[queue].queue.head;
    backlog += node.queues.backlog_of(queue);
  }
  if (backlog != 0) atomicAdd(&sums.backlog, backlog);
  atomicAdd(&sums.consumed, heads);
  for (u32 number = thread; number < node.links.count(); number += block_threads) {
    const ChannelReport channel = end_lease_on_channel(node, number);
    atomicAdd(&sums.balance, channel.balance);
    busy |= channel.busy;
  }
  if (lease.timers_fire != 0 && node.has_deadlines()) {
    const u64 earliest = SweptTable::earliest_in(node, thread, block_threads);
    if (earliest != never_due) atomicMin(&sums.next_timer, earliest);
  }
  busy = __syncthreads_or(busy) != 0;
  in_transit = can_link && __syncthreads_or(in_transit) != 0;
  const Lagging lagging = find_lagging(node, thread, block_threads);
  end_turnovers(node,
                {__syncthreads_or(lagging.own) != 0, __syncthreads_or(lagging.links) != 0,
                 __syncthreads_or(lagging.peers) != 0},
                thread, block_threads);

  LeaseReport& report = *lease.report;
  if (thread < max_lanes) report.lane_heads[thread] = node.counters->lane_heads[thread];
  if (thread < reason_count) report.dead_letters[thread] = node.counters->dead_letters[thread];
  // Nobody reads a fallback launch's report, so its causes wait for the next.
  if (thread < CauseTable::size && lease.fallback.awaited == nullptr) {
    report.causes.entries[thread] = node.counters->causes.entries[thread];
    node.counters->causes.entries[thread] = {};
  }
  if (thread == 0) {
    report.next_timer = sums.next_timer;
    report.balance = sums.balance;
    const u64 column_words = report.column_words = node.counters->column_words;
    report.backlog = sums.backlog + column_words * Queues::backlog_of_word;
    report.losses = node.counters->losses;
    report.consumed = sums.consumed;
    report.busy = busy ? 1 : 0;
    report.in_transit = in_transit ? 1 : 0;
    report.held_words = node.held_words();
    node.counters->blocks_done = 0;
    if (!busy) node.counters->unfinished_publications = 0;
    publish(node.meters.node->last_lease_ended, node_nanoseconds());
  }
  unlock_node(node);
}

/// The body of the generated kernel. Workers wait for each other, so the launch must be
/// cooperative.
RINGLET_DETAIL_INLINE void run_lease(const Node& node, const Lease& lease) {
  __shared__ IngressState ingress;
  if (threadIdx.x == 0) ingress.lock = 0;
  u32* tallies = tallies_in(*block_memory(), node.code);
  for (u32 type = threadIdx.x; type < node.code.types; type += block_threads) tallies[type] = 0;
  if (!lock_node(node, lease)) return;

  const u32 warp = warp_in_block();
  const u32 shards = node.queues.shards.count;
  // For the blocks before the shards, this wraps around and so fails the tests below.
  const u32 place = blockIdx.x - node.ingress_blocks - egress_blocks;
  if (place < shards) {
    if (node.runs_handlers()) run_shard(node, lease, place);
    if (node.is_transit() && !node.holds() && place == 0) release_held(node, lease);
  } else if (blockIdx.x < node.ingress_blocks) {
    if (!node.is_transit()) IngressBlock{node, lease, ingress}.run();
  } else if (can_link && place - shards < node.links.blocks) {
    if constexpr (can_link) run_link_block(node, lease, ingress, place - shards);
  } else if (blockIdx.x >= node.ingress_blocks + egress_blocks) {
    if (node.runs_handlers())
      DedicatedBlock{{node, lease}, place - node.links.blocks, ingress}.run();
  } else if (const bool controls = blockIdx.x == node.ingress_blocks;
             warp >= (controls ? control_warps : egress_warps)) {
    if (lease.timers_fire != 0 && node.has_deadlines())
      run_timers(node, lease, warp - control_warps + (controls ? 0 : block_warps - egress_warps));
  } else if (!controls || warp == 0) {
    run_egress_ring(node, lease, controls ? 0 : 1 + warp);
  } else if (warp == 1) {
    keep_time(node, lease);
  } else if (node.runs_handlers()) {
    watch_phases(node, lease);
  }
  report_if_last(node, lease);
}

/// The body of a second kernel, of one thread, which shows the GPU's clock to the host.
RINGLET_DETAIL_INLINE void show_clock(Word* to, u64 nanoseconds) {
  const u64 start = node_nanoseconds();
  for (u64 now = start; now - start < nanoseconds; now = node_nanoseconds()) {
    publish_word<Scope::system>(*to, {now, 0});
    __nanosleep(200);
  }
}

}  // namespace ringlet::detail
