#pragma once

#include <ringlet/detail/dispatch/dispatch.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <span>

#include "backend/cpu/cpu_link_worker.hpp"

namespace ringlet::detail {

/// Shows other threads which handler a shard's thread is running, and how many it has finished.
struct alignas(64) FaultBreadcrumb {
  Word running{};
  u64 handled = 0;
};

/// One thread's work for one lease: its shard, and its share of the rings and the timers. It takes
/// one message at a time where a warp takes 32, but uses the same queues and the same dispatch.
class CpuShard {
 public:
  CpuShard(const Node& node, const Lease& lease, u32 shard, std::span<const CpuHandler> handlers,
           FaultBreadcrumb& breadcrumb);

  /// Fires due timers, polls the rings and handles up to `most_messages`. Returns whether it found
  /// any work.
  bool step(u32 most_messages);
  /// Reports the tallies and gives back all credit, so that an idle shard holds none.
  void go_idle();
  /// Saves what the next lease needs.
  void leave();

 private:
  bool fire_due_timers();
  bool handle_next();
  void stage_message(Word head);
  void handle(Header header, const u32* body);
  void report_tallies();

  const Node& node_;
  const Lease& lease_;
  u32 shard_;
  std::span<const CpuHandler> handlers_;
  FaultBreadcrumb& breadcrumb_;
  Worker worker_;
  QueueReader reader_;
  StagedMessage staged_;
  QueueProbe probe_;
  /// For each type, the handled messages that have not been added to the node's meters yet.
  std::vector<u64> tallies_;
  u32 steps_ = 0;
  u64 next_sweep_ = 0;
  CpuLinkWorker link_worker_;
};

}  // namespace ringlet::detail
