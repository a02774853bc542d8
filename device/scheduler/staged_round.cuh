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
  /// A barrier must follow.
  RINGLET_DETAIL_INLINE static void run(const Node& node, const Lease& lease) {
    StagedRound{node, lease}.start();
    __syncthreads();
    BlockMemory& memory = dynamic_shared_memory();
    if (threadIdx.x == block_threads - 1) memory.shard.input.tidy(node, memory.batch);
    is_fold(memory.shard.input.staged.header) ? StagedRound{node, lease}.fold()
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
    for (u32 n = thread_;;) {
      const Task task = runner_.task_for(cursor_for(state_.input.staged), runner_.receiver_of(n));
      const bool has_receiver = task.header.bits != 0;
      if (ballot(has_receiver) == 0) break;
      const bool runs = has_receiver & task.is_plain();
      Handled handled = Handled::with(status_ok, task.at);
      if (runs) handled = runner_.enter(task);
      handled.flush(batch_);
      u32 status = handled.status;
      if (ballot((has_receiver & !runs) | (status != status_ok)) != 0) [[unlikely]]
        status =
            finish_receiver(runner_.node, runner_.lease, n, {handled.at, status, handled.spent});
      // The sends so far and one more from each thread should make at most one batch.
      const u32 own = thread_ % warp_size;
      const u32 reserved = fetch_add_for_warp(0, own, batch_.reserved, 0);
      const bool is_full = reserved + block_threads > min(batch_.limit, Batch::capacity);
      if (ballot((status != status_ok) | is_full | batch_.is_late()) != 0) break;
      n = fetch_add_for_warp(0, own, state_.taken, warp_size) + own;
    }
    runner_.show({});
  }

  /// Does whatever the `n`th receiver needs besides a plain call of its type's entry, which has
  /// left `rest`. Returns `status_ok`, or the team that it needs.
  RINGLET_DETAIL_OUT_OF_LINE static u32 finish_receiver(const Node& node, const Lease& lease, u32 n,
                                                        ChainRest rest) {
    const Runner runner{node, lease};
    const Task task = runner.task_for(rest.at, runner.receiver_of(n));
    u32 status = rest.status;
    if (!task.is_plain()) {
      status = runner.handle_staged(SingleThread{}, n);
    } else if (status != status_ok && !needs_team(status)) {
      finish_delivery(runner.batch(), preserved(rest.at), rest.spent, task.header, status);
      status = status_ok;
    }
    if (status != status_ok) store_in_block(runner.memory().shard.staged_team, status);
    return status;
  }

  /// Each warp is one unit of a reduction.
  RINGLET_DETAIL_INLINE void fold() const {
    if (thread_ == 0) state_.taken = block_warps;
    const Header to = runner_.receiver_of(thread_ / warp_size);
    if (ballot(to.bits != 0) != 0) run_unit(runner_.node, runner_.lease, to);
  }

  RINGLET_DETAIL_OUT_OF_LINE static void run_unit(const Node& node, const Lease& lease, Header to) {
    const Runner runner{node, lease};
    Batch& batch = runner.batch();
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
    if (LivingReceivers::apply_to(staged.header) &&
        LivingReceivers{runner_.node, staged.header}.end_before(staged.served))
      staged.served = LivingReceivers::none;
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
