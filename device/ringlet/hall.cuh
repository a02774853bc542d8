// How a warp gets the rest of its block to run a handler with it. GPU only.
//
// Each warp of a block is a shard with work of its own. One that meets a message for a block team
// takes the hall, and the others attend when they next look, which is between their batches.
#pragma once

#include <ringlet/block_memory.cuh>
#include <ringlet/program.cuh>
#include <ringlet/warp.cuh>

namespace ringlet::detail {

/// A warp's view of its block's teams. The whole warp calls each function.
template <class Program>
class Teams {
 public:
  /// `memory` is the dynamic shared memory.
  RINGLET_DETAIL_INLINE Teams(const Lease& lease, Hall& hall, std::byte* memory)
      : lease_(lease), hall_(hall), memory_(memory) {}

  RINGLET_DETAIL_INLINE void run_in_warp(Worker& worker, TeamJob job) const {
    const Crew<warp_size> crew{memory_ + warp_in_block() * Program::needs.warp_bytes};
    worker.apart([crew, lease = &lease_, job](Worker& apart) {
      if (crew.leads()) apart.earn(job.words);
      Program::template run<Part::shards>(crew, *lease, apart, job.header, job.body);
    });
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void run_in_block(Worker& worker, TeamJob job) const {
    while (ballot(thread_in_warp() == 0 && atomicCAS(&hall_.taken, 0, 1) == 0) == 0) attend(worker);
    if (thread_in_warp() == 0) hall_.job = job;
    attend(worker);
  }

  RINGLET_DETAIL_INLINE void attend_if_called(Worker& worker) const {
    if constexpr (Program::needs.block_teams) {
      if (ballot(peek(hall_.taken) != 0) != 0) [[unlikely]]
        attend(worker);
    }
  }

  /// Stays until no warp of the block can call any more.
  RINGLET_DETAIL_INLINE void leave(Worker& worker) const {
    if constexpr (Program::needs.block_teams) {
      if (thread_in_warp() == 0) atomicAdd(&hall_.gone, 1);
      while (ballot(peek(hall_.gone) == block_warps) == 0) attend_if_called(worker);
    }
  }

 private:
  RINGLET_DETAIL_INLINE static u32 peek(u32& flag) {
    return thread_in_warp() == 0 ? atomicOr(&flag, 0) : 0;
  }

  RINGLET_DETAIL_INLINE void attend(Worker& worker) const {
    worker.apart([self = *this](Worker& apart) {
      Crew<block_threads>::sync();
      const TeamJob job = self.hall_.job;
      // Nobody looks at it again before the last barrier, and so nobody attends this job twice.
      if (threadIdx.x == 0) {
        atomicExch(&self.hall_.taken, 0);
        apart.earn(job.words);
      }
      Program::template run<Part::shards>(Crew<block_threads>{self.memory_}, self.lease_, apart,
                                          job.header, job.body);
      apart.return_surplus();
      Crew<block_threads>::sync();
    });
  }

  const Lease& lease_;
  Hall& hall_;
  std::byte* memory_;
};

}  // namespace ringlet::detail
