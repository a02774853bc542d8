// Runs the handlers of a shard's round that take a team. GPU only.
//
// A thread that meets such a message leaves the rest of its chain as a job. Once all threads are
// done, the warps share out the jobs for warp teams. The block's first threads then take the jobs
// for block teams, one after another. A team keeps its chain to the end, and its leader handles the
// chain's other messages. A topic's published messages are jobs for warps too (publisher.cuh).
#pragma once

#include <ringlet/device/scheduler/runner.cuh>

namespace ringlet::detail {

/// Every thread of the block has a Teams.
class Teams {
 public:
  /// A whole warp calls this with the chains whose next message is late, sampled, rejected,
  /// unanswered, failed, for the engine or for a team. A chain that reaches a team's message
  /// becomes a job.
  RINGLET_DETAIL_OUT_OF_LINE static void finish_chains(const Node& node, const Lease& lease,
                                                       ChainRest rest) {
    const Runner runner{node, lease};
    rest = runner.run_chain(rest);
    BlockMemory& memory = runner.memory();
    if (needs_team(rest.status)) {
      memory.team_jobs[atomicAdd(&memory.shard.team_jobs, 1)] =
          static_cast<u16>(rest.at.slot | (rest.status == status_for_block ? for_block_bit : 0));
    } else if (rest.at.slot != no_slot) {
      store_in_block(memory.shard.unfinished, 1);
    }
  }

  // The whole block calls these two after a barrier, and a barrier must follow. They are not
  // inlined, so that they take none of the shard's registers.

  RINGLET_DETAIL_OUT_OF_LINE static void run_jobs(const Node& node, const Lease& lease) {
    const Runner runner{node, lease};
    const Teams teams{runner};
    const u32 count = runner.memory().shard.team_jobs;
    const u16* jobs = runner.memory().team_jobs;
    const u32 warp_teams = runner.node.code.warp_teams;
    for (u32 job = teams.warp(); job < count && teams.warp() < warp_teams; job += warp_teams) {
      if ((jobs[job] & for_block_bit) != 0) continue;
      runner.is_publication(jobs[job]) ? teams.publish_chain(jobs[job])
                                       : teams.run_chain<warp_size>(jobs[job]);
    }
    // The two kinds of team share their memory.
    __syncthreads();
    for (u32 job = 0; job < count && runner.thread < team_threads; ++job) {
      if ((jobs[job] & for_block_bit) != 0)
        teams.run_chain<team_threads>(jobs[job] & ~for_block_bit);
    }
    runner.show({});
  }

  /// Gives each team of the kind in `status` one of the staged message's next receivers, and
  /// returns the number of teams.
  RINGLET_DETAIL_OUT_OF_LINE static u32 run_staged(const Node& node, const Lease& lease,
                                                   u32 status) {
    const Runner runner{node, lease};
    const Teams teams{runner};
    const u32 count = status == status_for_warp ? node.code.warp_teams : 1;
    if (status == status_for_warp) {
      if (teams.warp() < count) runner.handle_staged(teams.team<warp_size>(), teams.warp());
    } else if (runner.thread < team_threads) {
      runner.handle_staged(teams.team<team_threads>(), 0);
    }
    return count;
  }

 private:
  static constexpr u32 for_block_bit = 0x8000;

  RINGLET_DETAIL_INLINE explicit Teams(const Runner& runner) : runner_(runner) {}

  RINGLET_DETAIL_INLINE u32 warp() const { return runner_.thread / warp_size; }

  template <u32 Size>
  RINGLET_DETAIL_INLINE ThreadGroup<Size> team() const {
    return ThreadGroup<Size>{team_memory_in<Size>(runner_.batch())};
  }

  template <u32 Size>
  RINGLET_DETAIL_INLINE void run_chain(u32 slot) const {
    const ThreadGroup<Size> members = team<Size>();
    Batch& batch = runner_.batch();
    constexpr u32 own_status = Size == warp_size ? status_for_warp : status_for_block;
    ChainRest rest{{slot, Mode::appending}, own_status};
    while (rest.status == own_status && !members.any(runner_.is_late(rest.at.slot))) {
      runner_.handle(members, {rest.at.slot, Mode::appending});
      rest = members.run_on_leader([&] {
        return runner_.run_chain({{batch.finish(rest.at.slot), Mode::appending}, status_ok});
      });
    }
    if (rest.at.slot != no_slot) store_in_block(runner_.memory().shard.unfinished, 1);
  }

  /// Does what `run_chain` does, for a part of a topic.
  RINGLET_DETAIL_INLINE void publish_chain(u32 slot) const {
    RINGLET_DETAIL_ROLLED
    while (slot != no_slot && ballot(runner_.is_late(slot)) == 0) {
      if (ballot(runner_.is_publication(slot)) != 0) {
        slot = Publisher::run(slot);
      } else {
        if (thread_in_warp() == 0)
          slot = runner_.run_chain({{slot, Mode::appending}, status_ok, 0}).at.slot;
        __syncwarp();
        slot = from_thread(0, slot);
      }
    }
    if (slot != no_slot) store_in_block(runner_.memory().shard.unfinished, 1);
  }

  const Runner& runner_;
};

}  // namespace ringlet::detail
