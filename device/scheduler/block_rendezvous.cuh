// How a warp gets the rest of its block to run a team's handler with it. GPU only.
//
// Each warp of a block is a shard with work of its own. A warp that has a message for a block team
// sets `taken`, writes the job and waits at a barrier. The other warps check `taken` between their
// batches, and join it there. The two races:
// - Two warps have such a message at once. One wins the compare-and-swap, and the other joins the
//   winner's team before it tries again.
// - A warp finishes its lease while another may still need it. It counts itself in `gone`, and
//   keeps joining teams until every warp has.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>
#include <ringlet/device/scheduler/program.cuh>

namespace ringlet::detail {

/// A warp's view of its block's teams. The whole warp calls each function.
template <class Program>
class Teams {
 public:
  /// `memory` is the dynamic shared memory.
  RINGLET_DETAIL_INLINE Teams(const Lease& lease, BlockRendezvous& rendezvous, std::byte* memory)
      : lease_(lease), rendezvous_(rendezvous), memory_(memory) {}

  RINGLET_DETAIL_INLINE void run_in_warp(Worker& worker, TeamJob job) const {
    const ThreadGroup<warp_size> thread_group{memory_ +
                                              warp_in_block() * Program::needs.warp_bytes};
    worker.out_of_line([thread_group, lease = &lease_, job](Worker& callee) {
      if (thread_group.leads()) callee.add_credit(job.words);
      Program::template run<Part::shards>(thread_group, *lease, callee, job.header, job.body);
    });
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void run_in_block(Worker& worker, TeamJob job) const {
    while (ballot(thread_in_warp() == 0 && atomicCAS(&rendezvous_.taken, 0, 1) == 0) == 0)
      join_team(worker);
    if (thread_in_warp() == 0) rendezvous_.job = job;
    join_team(worker);
  }

  RINGLET_DETAIL_INLINE void join_if_requested(Worker& worker) const {
    if constexpr (Program::needs.block_teams) {
      if (ballot(peek(rendezvous_.taken) != 0) != 0) [[unlikely]]
        join_team(worker);
    }
  }

  /// Keeps joining teams until every warp of the block has finished the lease.
  RINGLET_DETAIL_INLINE void leave(Worker& worker) const {
    if constexpr (Program::needs.block_teams) {
      if (thread_in_warp() == 0) atomicAdd(&rendezvous_.gone, 1);
      while (ballot(peek(rendezvous_.gone) == block_warps) == 0) join_if_requested(worker);
    }
  }

 private:
  RINGLET_DETAIL_INLINE static u32 peek(u32& flag) {
    return thread_in_warp() == 0 ? atomicOr(&flag, 0) : 0;
  }

  RINGLET_DETAIL_INLINE void join_team(Worker& worker) const {
    worker.out_of_line([self = *this](Worker& callee) {
      ThreadGroup<block_threads>::sync();
      const TeamJob job = self.rendezvous_.job;
      // No warp reads `taken` again before the last barrier, so none joins this job twice.
      if (threadIdx.x == 0) {
        atomicExch(&self.rendezvous_.taken, 0);
        callee.add_credit(job.words);
      }
      Program::template run<Part::shards>(ThreadGroup<block_threads>{self.memory_}, self.lease_,
                                          callee, job.header, job.body);
      callee.return_surplus();
      ThreadGroup<block_threads>::sync();
    });
  }

  const Lease& lease_;
  BlockRendezvous& rendezvous_;
  std::byte* memory_;
};

}  // namespace ringlet::detail
