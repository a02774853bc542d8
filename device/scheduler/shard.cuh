// A block as a shard. It is the only consumer of its queues and the only user of its actors' states,
// so it takes no lock. GPU only.
//
// The shard works in rounds. A round starts in one of three ways:
// - A batch. The block reads the slots at the head of one queue, finds each actor's chain
//   (chains.cuh), orders the chains by handler (bins.cuh), and gives each to a thread.
// - While the queues are nearly empty, one warp runs them alone (lone_warp.cuh).
// - A staged message. A batch ends before a broadcast, which is copied to the scratch, and each
//   thread then takes one of its receivers. So is a message that is longer than a batch.
// Every round ends alike. The teams run (teams.cuh), whatever the time slice has left unhandled goes
// back into its queue, and the block sends the outbox (outbox.cuh).
#pragma once

#include <ringlet/device/scheduler/bins.cuh>
#include <ringlet/device/scheduler/lone_warp.cuh>
#include <ringlet/device/scheduler/outbox.cuh>

namespace ringlet::detail {

/// One stage of a shard's round. Every thread of the block has one, and they all make each call
/// together. `run_shard`, below, puts the stages in order.
class ShardStage {
 public:
  RINGLET_DETAIL_INLINE ShardStage(const Node& node, const Lease& lease, u32 shard)
      : runner_(node, lease, shard),
        node_(node),
        memory_(runner_.memory()),
        batch_(memory_.batch),
        state_(memory_.shard),
        thread_(runner_.thread) {}

  RINGLET_DETAIL_INLINE Step step() const { return state_.step; }

  RINGLET_DETAIL_INLINE void start_lease() {
    runner_.start(BlockMemory::team_offset());
    if (thread_ == 0) {
      state_ = {.arrived = Batch::capacity};
      state_.input.load(node_.queues, runner_.queue);
      choose_step(false, false);
    }
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void end_lease() {
    if (thread_ != 0) return;
    batch_.return_credit();
    state_.input.save(node_.queues);
  }

  /// Reads a batch and plans its tasks, and returns whether it has any. Each thread reads `Rows`
  /// slots. A narrow batch has one row, and is quicker for a short queue.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE bool plan_batch() {
    const Source source = state_.source;
    ChainFinder<Rows> chains{node_.groups, memory_, thread_};
    BinSorter<Rows> bins{node_.groups, memory_, thread_};
    const bool has_long = read_slots<Rows>(source, chains);
    const u32 arrived = state_.arrived < Rows * block_threads ? state_.arrived : Rows * block_threads;
    const u32 words = arrived == 0 ? 0 : whole_words(arrived, {batch_.flags[arrived - 1]});
    if (thread_ == 0) {
      state_.words = words;
      batch_.open(words);
    }
    if (words == 0) {
      if (thread_ < warp_size && state_.input.found(source) != 0) stage_or_hold(batch_.node, state_.input, source);
      return false;
    }
    if (has_long) [[unlikely]]
      unpack_long(words);
    const u32 tasks = bins.sort(chains.link(words));
    if (thread_ == 0) {
      state_.tasks = tasks;
      runner_.start_slice();
    }
    __syncthreads();
    return true;
  }

  RINGLET_DETAIL_INLINE void run_tasks() {
    RINGLET_DETAIL_ROLLED
    for (u32 task = thread_; task < state_.tasks; task += block_threads) {
      if (const u32 slot = memory_.plan.tasks[task]; slot != no_slot) {
        ChainEnd end{slot, 0};
        if (task < block_threads || !runner_.is_late()) end = runner_.run_chain({slot, Mode::in_place});
        if (end.slot != no_slot) [[unlikely]]
          Teams{runner_}.take_over(end);
      }
      __syncwarp();
    }
    runner_.show({});
  }

  RINGLET_DETAIL_INLINE void run_alone() {
    __syncthreads();
    if (thread_ < warp_size) LoneWarp::run(node_, runner_.lease, runner_.queue);
  }

  /// Serves the staged message's next receivers.
  RINGLET_DETAIL_INLINE void run_staged() {
    batch_.store_staged(state_.input.staged.header, thread_, block_threads);
    if (thread_ == 0) batch_.open(short_words);
    __syncthreads();
    if (const u32 status = runner_.handle_staged(SingleThread{}, thread_); status != status_ok)
      store_in_block(state_.staged_team, status);
    __syncthreads();
    // If one receiver needs a team, they all do, and so no handler has run.
    const u32 team = state_.staged_team;
    const u32 served = team == 0 ? block_threads : Teams::run_staged(node_, runner_.lease, runner_.queue, team);
    if (team != 0) __syncthreads();
    if (thread_ != 0) return;
    state_.may_stop = 1;
    if (runner_.receiver_of(served).bits != 0) {
      state_.input.staged.served += served;
    } else {
      state_.input.staged = {};
      batch_.credit += batch_.scratch.words();
    }
  }

  RINGLET_DETAIL_INLINE void run_teams() const {
    if (state_.team_jobs == 0) [[likely]]
      return;
    Teams::run_jobs(node_, runner_.lease, runner_.queue);
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void end_round() {
    if (state_.unfinished != 0) [[unlikely]] {
      if (thread_ < warp_size) put_back();
      __syncthreads();
    }
    const u32 handled = state_.words;
    const u32 sent = Outbox{node_, memory_, thread_}.send([&] { pass_round(handled); });
    if (thread_ == 0) batch_.settle(handled, sent);
  }

 private:
  /// Reads the batch, and finds the first slot that it cannot take. It ends with a barrier, and
  /// returns whether it has seen a long message.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE bool read_slots(Source source, ChainFinder<Rows>& chains) {
    const QueueReader reader = state_.input.reader(node_.queues, source);
    const u32 window = state_.input.window(source);
    Word words[Rows];
    u32 arrived = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      if (reader.peek(slot < window ? slot : 0, words[row]) && slot < window) arrived |= 1U << row;
    }
    u32 gap = no_slot;
    // The actors' words that came after the last look may be taken unless the host has sent more.
    if (thread_ == 0 && source == actor_queue &&
        state_.input.tail_now(node_.queues, host_queue) != state_.input.places[host_queue].head) {
      atomicMin(&state_.arrived, state_.input.found(actor_queue));
    }
    bool has_long = false;
    RINGLET_DETAIL_UNROLL
    for (u32 row = Rows; row-- != 0;) {
      const u32 slot = row * block_threads + thread_;
      const Header header = (arrived >> row & 1) != 0 ? header_of(words[row]) : Header{};
      // A warp's 32 slots are sampled together, so that few batches wait for a sample.
      batch_.store(slot, words[row],
                   node_.meters.samples(reader.head() + slot / warp_size, runner_.queue));
      chains.announce(row, header.is_head() ? header : Header{});
      if ((arrived >> row & 1) == 0 || header.form() == Form::broadcast) gap = slot;
      has_long |= !header.is_head() && header.total_words() > short_words;
    }
    if (source == host_queue) {
      RINGLET_DETAIL_ROLLED
      for (u32 slot = thread_; slot < Rows * block_threads && slot < gap; slot += block_threads) {
        const Header header = batch_.header(slot);
        if (header.is_head() && !state_.input.admits(node_, source, slot, header)) gap = slot;
      }
    }
    if (gap != no_slot) atomicMin(&state_.arrived, gap);
    return __syncthreads_or(has_long) != 0;
  }

  /// Copies the long messages to their places in the scratch.
  RINGLET_DETAIL_INLINE void unpack_long(u32 words) {
    RINGLET_DETAIL_ROLLED
    for (u32 slot = thread_; slot < words; slot += block_threads) {
      const u32 distance = Header{batch_.flags[slot]}.distance_to_head();
      const Header head{batch_.flags[slot - distance]};
      if (batch_.words(slot - distance, head) > short_words)
        unpack(batch_.scratch_at(slot - distance).parts(head), distance, batch_.word(slot));
    }
  }

  /// A warp moves the unhandled messages, in their order, to the end of the batch's slots in the
  /// queue. The head then passes only as many words as were handled.
  RINGLET_DETAIL_INLINE void put_back() {
    const QueueReader reader = state_.input.reader(node_.queues, state_.source);
    const u32 words = state_.words;
    u32 handled = words;
    RINGLET_DETAIL_ROLLED
    for (u32 row = (words + warp_size - 1) / warp_size; row-- != 0;) {
      const u32 slot = row * warp_size + thread_;
      const bool stays = slot < words && batch_.next[slot - Header{batch_.flags[slot]}.distance_to_head()] != handled_slot;
      const u32 staying = ballot(stays);
      if (stays) reader.watch(handled - count_bits(staying >> thread_)).replace(batch_.word(slot));
      handled -= count_bits(staying);
    }
    if (thread_ == 0) state_.words = handled;
  }

  /// One thread moves the head, and prepares the next round.
  RINGLET_DETAIL_INLINE void pass_round(u32 handled) {
    ShardInput& input = state_.input;
    const bool over = runner_.lease_is_over();
    // These loads overlap the first one, and the turning of a page.
    const u32 tails[2] = {input.tail_now(node_.queues, actor_queue),
                          input.tail_now(node_.queues, host_queue)};
    if (handled != 0) {
      input.consume(node_, state_.source, handled);
      state_.may_stop = 1;
    }
    input.count_round(node_.queues);
    if (state_.step == Step::alone || input.must_look_after(state_.source)) {
      input.tails[actor_queue] = tails[actor_queue];
      input.tails[host_queue] = tails[host_queue];
    }
    choose_step(over && state_.may_stop != 0, state_.unfinished != 0);
    state_.arrived = Batch::capacity;
    state_.words = state_.unfinished = state_.team_jobs = state_.staged_team = 0;
  }

  /// A batch that has run out of time is followed by a narrow one, whose oldest message is sure to
  /// start.
  RINGLET_DETAIL_INLINE void choose_step(bool stop, bool ran_out_of_time) {
    const ShardInput& input = state_.input;
    const Source source = state_.source = input.turn();
    const u32 words = input.found(source);
    const bool only = input.found(actor_queue) + input.found(host_queue) == words;
    if (stop) {
      state_.step = Step::stop;
    } else if (input.staged.header.bits != 0) {
      state_.step = Step::staged;
    } else if (only && words < lone_slots / 2 && input.order.waiting == 0) {
      state_.step = Step::alone;
    } else {
      state_.step = words < block_threads * 3 / 4 || ran_out_of_time ? Step::narrow_batch : Step::wide_batch;
    }
  }

  const Runner runner_;
  const Node& node_;
  BlockMemory& memory_;
  Batch& batch_;
  ShardState& state_;
  u32 thread_;
};

RINGLET_DETAIL_INLINE void run_shard(const Node& node, const Lease& lease, u32 shard) {
  const auto stage = [&] { return ShardStage{node, lease, shard}; };
  stage().start_lease();
  for (Step step = stage().step(); step != Step::stop; step = stage().step()) {
    if (step == Step::alone) {
      stage().run_alone();
    } else if (step == Step::staged) {
      stage().run_staged();
    } else if (step == Step::wide_batch ? stage().plan_batch<batch_rows>() : stage().plan_batch<1>()) {
      stage().run_tasks();
    }
    __syncthreads();
    stage().run_teams();
    stage().end_round();
  }
  stage().end_lease();
}

}  // namespace ringlet::detail
