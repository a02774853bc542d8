// A round in which a shard's block serves the next receivers of its staged message. GPU only.
//
// Each thread takes one receiver, and each warp then takes 32 more for as long as the outbox has
// room and the time slice lasts. So the receivers that have been served are always the first ones.
#pragma once

#include <ringlet/device/scheduler/teams.cuh>

namespace ringlet::detail {

/// Every thread of the block has a StagedRound.
class StagedRound {
 public:
  /// A barrier must follow. It is not inlined, so that it takes none of a batch's registers.
  RINGLET_DETAIL_OUT_OF_LINE static void run(const Node& node, const Lease& lease) {
    StagedRound{node, lease}.start();
    __syncthreads();
    BlockMemory& memory = dynamic_shared_memory();
    if (threadIdx.x == block_threads - 1) memory.shard.input.tidy(node, memory.batch);
    is_fold(memory.shard.input.staged.header) ? fold(node, lease)
                                              : StagedRound{node, lease}.serve();
    __syncthreads();
    StagedRound{node, lease}.finish();
  }

 private:
  /// This bounds how long the host's messages wait behind handlers that send nothing.
  static constexpr u32 most_receivers = 32 * block_threads;

  RINGLET_DETAIL_INLINE StagedRound(const Node& node, const Lease& lease)
      : runner_(node, lease),
        batch_(runner_.batch()),
        state_(runner_.memory().shard),
        thread_(runner_.thread) {}

  RINGLET_DETAIL_INLINE void start() {
    const Header header = state_.input.staged.header;
    batch_.store_staged(header, thread_, block_threads);
    if (LivingReceivers::apply_to(header)) {
      list_living();
    } else if (thread_ == 0) {
      state_.listed = most_receivers;
    }
    if (thread_ != 0) return;
    batch_.open(short_words);
    state_.taken = block_threads;
    runner_.start_slice();
    if (header.is_question())
      begin_question(batch_, header, batch_.scratch.body(header), batch_.scratch.words(),
                     state_.input.staged.served);
  }

  /// Lists those of the next `most_receivers` that have an actor, as far as `Batch::next` has room;
  /// see `Runner::offset_of`.
  RINGLET_DETAIL_INLINE void list_living() {
    const StagedMessage staged = state_.input.staged;
    const u32 own = thread_ % warp_size;
    u32 bits = LivingReceivers{runner_.node, staged.header}.from(staged.served + 32 * thread_);
    const u32 end_in_warp = inclusive_sum(count_bits(bits), own);
    u32* warp_totals = state_.next_tasks;
    if (own == warp_size - 1) warp_totals[thread_ / warp_size] = end_in_warp;
    __syncthreads();
    u32 place = end_in_warp - count_bits(bits);
    for (u32 warp = 0; warp < thread_ / warp_size; ++warp) place += warp_totals[warp];
    RINGLET_DETAIL_ROLLED
    for (; bits != 0; bits &= bits - 1, ++place) {
      if (place < Batch::capacity)
        batch_.next[place] = static_cast<u16>(32 * thread_ + past_lowest(bits) - 1);
    }
    if (thread_ != block_threads - 1) return;
    if (place < Batch::capacity) batch_.next[place] = most_receivers;
    state_.listed = min(place, Batch::capacity - 1);
  }

  RINGLET_DETAIL_INLINE void serve() const {
    RINGLET_DETAIL_ROLLED
    for (u32 n = thread_; ballot(runner_.receiver_of(n).bits != 0) != 0;) {
      const u32 status = runner_.handle_staged(SingleThread{}, n);
      if (status != status_ok) store_in_block(state_.staged_team, status);
      // The sends so far and one more from each thread should make at most one batch.
      const u32 own = thread_ % warp_size;
      const u32 reserved = fetch_add_for_warp(0, own, batch_.reserved, 0);
      const bool is_full = reserved + block_threads > min(batch_.limit, Batch::capacity);
      if (ballot((status != status_ok) | is_full | batch_.is_late()) != 0) return;
      n = fetch_add_for_warp(0, own, state_.taken, warp_size) + own;
    }
  }

  /// Each warp is one unit of a reduction.
  RINGLET_DETAIL_OUT_OF_LINE static void fold(const Node& node, const Lease& lease) {
    const Runner runner{node, lease};
    Batch& batch = runner.batch();
    if (runner.thread == 0) runner.memory().shard.taken = block_warps;
    const Header to = runner.receiver_of(runner.thread / warp_size);
    if (to.bits == 0) return;
    run_fold(batch, to, batch.scratch.body(to), [&](u32 type, Header header, Placement unit) {
      const Handled handled =
          runner.enter({{0, Mode::unpaid}, header, {type, unit, {}, false, true}});
      runner.show({});
      return handled;
    });
  }

  RINGLET_DETAIL_INLINE void finish() {
    // If one receiver needs a team, they all do, and so no handler has run.
    const u32 team = state_.staged_team;
    const u32 taken =
        team == 0 ? state_.taken : Teams::run_staged(runner_.node, runner_.lease, team);
    if (team != 0) __syncthreads();
    if (thread_ != 0) return;
    state_.may_stop = 1;
    StagedMessage& staged = state_.input.staged;
    const u32 first = staged.served;
    staged.served += runner_.offset_of(min(taken, state_.listed));
    const u32* body = batch_.scratch.body(staged.header);
    if (staged.header.is_question())
      end_question(batch_, staged.header, body[0], first, staged.served);
    if (staged_receiver(runner_.node, staged.header, body, staged.served).bits != 0) return;
    staged = {};
    batch_.credit += batch_.scratch.words();
  }

  const Runner runner_;
  Batch& batch_;
  ShardState& state_;
  u32 thread_;
};

}  // namespace ringlet::detail
