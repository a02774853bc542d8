// A block as an intake: it moves messages from the host's lanes into the shards' queues. GPU only.
//
// Its first warp polls the lanes, and passes on a lone message as soon as the lap bits show it. A
// backlog is left to the whole block.
#pragma once

#include <ringlet/batch_reader.cuh>

namespace ringlet::detail {

class Intake {
 public:
  RINGLET_DETAIL_INLINE Intake(const Node& node, const Lease& lease, IntakeState& state,
                               u64* tallies)
      : node_(node), lease_(lease), state_(state), batches_(node, lease, state.batch, tallies) {}

  RINGLET_DETAIL_INLINE void run() {
    const u32 thread = threadIdx.x;
    if (thread < lanes_per_intake) state_.heads[thread] = state_.tails[thread] = saved_head(thread);
    for (bool stop = false; !stop;) {
      __syncthreads();
      if (warp_in_block() == 0) poll();
      __syncthreads();
      stop = state_.stop != 0;
      for (u32 lanes = state_.backlogged; lanes != 0; lanes &= lanes - 1) {
        const u32 lane = past_lowest(lanes) - 1;
        batches_.take(ring_of(lane), state_.heads[lane], state_.tails[lane]);
      }
    }
    __syncthreads();
    if (thread < lanes_per_intake) saved_head(thread) = state_.heads[thread];
    if (thread == 0) node_.arena.refund(credit_);
  }

 private:
  static constexpr u32 poll_width = warp_size / lanes_per_intake;
  static constexpr u32 least_idle_width = 2;

  // Neighbouring lanes go to different intakes, so the first senders get a block each.
  RINGLET_DETAIL_INLINE u32 index_of(u32 lane) const {
    return lane * node_.intake_blocks + blockIdx.x;
  }
  RINGLET_DETAIL_INLINE u32& saved_head(u32 lane) const {
    return node_.counters->lane_heads[index_of(lane)];
  }
  RINGLET_DETAIL_INLINE RingBuffer ring_of(u32 lane) const { return lease_.lane(index_of(lane)); }
  RINGLET_DETAIL_INLINE i32 backlog(u32 lane) const {
    return ahead(state_.tails[lane], state_.heads[lane]);
  }

  /// The first warp: returns when a lane has a backlog or the lease is over.
  RINGLET_DETAIL_INLINE void poll() {
    const u32 thread = thread_in_warp();
    const u32 lane = thread / poll_width;
    const RingBuffer ring = ring_of(lane);
    u32 backlogged = ballot(thread < lanes_per_intake && backlog(thread) > 0);
    bool stop = false;
    do {
      if (credit_ < warp_size) top_up();
      bool watched = ring.cursors != nullptr && backlog(lane) <= 0;
      const u32 position = state_.heads[lane] + thread % poll_width;
      Word word{};
      u32 arrived = 0;
      do {
        const u32 stopped_lease = observe(node_.stop_flags[blockIdx.x].lease);
        if (watched) word = ring.peek(position);
        arrived = ballot(watched && ring.holds(position, word));
        stop = ballot(stopped_lease == lease_.number) != 0;
        // A narrower read returns sooner, so an idle lane is watched for no more than it last gave.
        watched = watched && thread % poll_width < idle_width_;
      } while (arrived == 0 && backlogged == 0 && !stop);
      if (arrived == 0) break;

      const bool filled = take_few<poll_width>(lane, ring, word, arrived);
      const u32 given = count_bits(arrived >> lane * poll_width & ((1U << poll_width) - 1));
      if (given != 0) idle_width_ = given > least_idle_width ? given : least_idle_width;
      for (u32 full = ballot(filled && thread % poll_width == 0); full != 0; full &= full - 1) {
        look_further((past_lowest(full) - 1) / poll_width);
      }
      backlogged = ballot(thread < lanes_per_intake && backlog(thread) > 0);
    } while (backlogged == 0 && !stop);
    if (thread == 0) {
      state_.backlogged = backlogged;
      state_.stop = stop ? 1 : 0;
    }
  }

  /// The whole warp reads a lane whose polled slots were all filled, and learns its tail.
  RINGLET_DETAIL_INLINE void look_further(u32 lane) {
    const RingBuffer ring = ring_of(lane);
    const u32 position = state_.heads[lane] + thread_in_warp();
    const Word word = ring.peek(position);
    const u32 tail = ring.tail();
    take_few<warp_size>(lane, ring, word, ballot(ring.holds(position, word)));
    __syncwarp();
    if (thread_in_warp() == 0) state_.tails[lane] = tail;
    __syncwarp();
  }

  /// Pays ahead, so that a lone message does not wait for it.
  RINGLET_DETAIL_INLINE void top_up() {
    constexpr u32 amount = 2 * warp_size;
    if (ballot(thread_in_warp() == 0 && node_.arena.admit(amount, node_.intake_floor)) != 0) {
      credit_ += amount;
    }
  }

  /// Each `Width` threads have read a lane, and pass on its whole messages. Tells whether all their
  /// slots were filled.
  template <u32 Width>
  RINGLET_DETAIL_INLINE bool take_few(u32 lane, const RingBuffer& ring, Word word, u32 votes) {
    constexpr u32 all = whole_warp >> (warp_size - Width);
    const u32 thread = thread_in_warp();
    const u32 offset = thread % Width;
    const Header header = header_of(word);
    const u32 shard_if_head = node_.shard_of(header.is_head() ? header : Header{});
    const u32 arrived = leading_run(votes >> (thread - offset) & all);
    const u32 ends = arrived & ~(ballot(header.more()) >> (thread - offset));
    const bool mine = ends >> offset != 0;
    const u32 moving = ballot(mine);
    if (moving == 0 || count_bits(moving) > credit_) return arrived == all;
    credit_ -= count_bits(moving);

    const u32 shard = from_thread(thread - header.distance_to_head(), shard_if_head);
    const u32 heads = ballot(mine && header.is_head());
    const u32 peers = several(heads) ? same_key(heads, mine, shard) : moving;
    const QueueWriter queue = node_.writer(shard);
    const u32 rank = rank_in(peers);
    Claim claim{};
    if (mine && rank == 0) claim = queue.claim(count_bits(peers));
    const u32 leader = past_lowest(peers) - 1;
    claim = {from_thread(leader, claim.ticket), {from_thread(leader, claim.page.bits)}, {}};
    if (mine) queue.write(claim.page, claim.ticket + rank, word);

    __syncwarp();
    if (mine && offset == 0) {
      const u32 head = state_.heads[lane] + past_highest(ends);
      state_.heads[lane] = state_.tails[lane] = head;
      ring.publish_head(head);
    }
    __syncwarp();
    return arrived == all;
  }

  const Node& node_;
  const Lease& lease_;
  IntakeState& state_;
  BatchReader batches_;
  u32 credit_ = 0;  ///< Paid ahead by the first warp.
  u32 idle_width_ = least_idle_width;
};

}  // namespace ringlet::detail
