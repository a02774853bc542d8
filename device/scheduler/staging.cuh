// How a warp moves one message from a queue or a lane into the scratch. GPU only.
#pragma once

#include <ringlet/detail/node/shard_input.hpp>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// `peek(word)` looks at this thread's word past the head, and `advance(words)` passes some. The
/// sender waits for no consumer, so the rest of the message is sure to come.
template <class Peek, class Advance>
RINGLET_DETAIL_INLINE void gather(Scratch scratch, u32 scratch_bytes, Header header, Peek peek,
                                  Advance advance) {
  const u32 thread = thread_in_warp();
  u32* parts = scratch.parts(header);
  for (u32 gathered = 0, ends = 0; ends == 0;) {
    Word word;
    const u32 arrived = leading_run(ballot(peek(word)));
    ends = arrived & ~ballot(header_of(word).more());
    const u32 count = ends != 0 ? past_lowest(ends) : count_bits(arrived);
    // What outgrows the scratch is for no actor here, and only its start will be read.
    if (thread < count && Scratch::has_room(scratch_bytes, gathered + thread)) {
      unpack(parts, gathered + thread, word);
    }
    gathered += count;
    if (thread == 0) scratch.words() = gathered;
    advance(count);
  }
  __syncwarp();
}

/// A shard's first warp calls this when no batch could take the message at the head of that queue.
/// If the message is there, it either becomes the staged one or makes the host queue wait.
RINGLET_DETAIL_OUT_OF_LINE void stage_or_hold(const Batch& batch, ShardInput& input,
                                              Source source) {
  const Node& node = batch.node;
  const u32 thread = thread_in_warp();
  // A shard that goes from one staged message to the next has no other chance to do this.
  if (thread == 0) input.publish_progress(node.queues, batch);
  QueueReader reader = input.reader(node.queues, source);
  Word first;
  const bool waits = source == host_queue && input.order.waiting != 0;
  if (waits || (ballot(reader.peek(thread, first)) & 1) == 0) return;
  const Header head{from_thread(0, first.control)};
  if (ballot(input.admits(node, source, 0, head)) == 0) {
    if (thread == 0) input.hold_host(node, head);
    return;
  }
  gather(
      node.queues.scratch_of(input.shard), node.queues.scratch_bytes, head,
      [&](Word& word) { return reader.peek(thread, word); },
      [&](u32 words) {
        reader.advance(words, thread == 0);
        __syncwarp();
      });
  if (thread != 0) return;
  input.staged = {head, 0};
  input.advance(source, reader.place());
}

}  // namespace ringlet::detail
