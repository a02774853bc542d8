// When a shard stops to update the metrics. GPU only.
//
// An instruction in the scheduler's loop costs every message, so all that the loop does is count
// down the batches until the next check. A check either samples its batch, or only sees whether the
// shard has reached the ticket that its QueueProbe is timing.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// Draws how many batches to skip before the next sample. The distribution is geometric, so every
/// batch has the same chance whenever this is drawn.
RINGLET_DETAIL_INLINE u32 draw_gap(const Meters& meters, u32 shard) {
  const u64 random = scatter(node_nanoseconds() ^ u64{cycles()} << 32 ^ u64{shard} << 20);
  const float chance = (static_cast<float>(random >> 41) + 0.5F) * 0x1p-23F;
  const float gap = -__log2f(chance) * meters.gap_scale;
  return gap < 0x1p31F ? static_cast<u32>(gap) : 1U << 31;
}

/// Returns how many batches from `head` on to skip before the next check.
RINGLET_DETAIL_INLINE u32 plan_check(Sampler& sampler, u32 head) {
  const u32 until_probe =
      sampler.probe.since == 0 ? ~0U : (sampler.probe.tail - head - 1) / warp_size;
  const u32 passed = sampler.gap < until_probe ? sampler.gap : until_probe;
  sampler.gap -= passed;
  return passed;
}

/// Ends the check of the batch that ends at `head`, and returns what `plan_check` does.
RINGLET_DETAIL_OUT_OF_LINE u32 finish_check(const Node& node, Sampler& sampler, u32 shard,
                                            u32 head) {
  if (sampler.gap-- == 0) {
    sampler.probe.start(node.queues.tails[shard].tail);
    sampler.gap = draw_gap(node.meters, shard);
  }
  sampler.probe.reach(head, node.meters.node);
  return plan_check(sampler, head);
}

}  // namespace ringlet::detail
