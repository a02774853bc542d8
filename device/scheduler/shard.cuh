// A block as a shard. It is the only consumer of its queues and the only user of its actors'
// states, so it takes no lock. GPU only.
//
// The shard works in rounds. A round starts in one of three ways:
// - A batch. The block reads the slots at the head of one queue, finds each actor's chain
//   (chains.cuh), orders the chains by handler (bins.cuh), and gives each to a thread.
// - While the queues are nearly empty, one warp runs them alone (lone_warp.cuh).
// - A staged message. A broadcast, or a message that is longer than a batch, is copied to the
//   scratch. The threads then share out its receivers (staged_round.cuh). A timeline's window is
//   staged too (window_round.cuh).
// Every round ends alike. The teams run (teams.cuh), whatever the time slice has left unhandled
// goes back into its queue, and the block sends the outbox (outbox.cuh).
#pragma once

#include <ringlet/device/scheduler/bins.cuh>
#include <ringlet/device/scheduler/lone_warp.cuh>
#include <ringlet/device/scheduler/outbox.cuh>
#include <ringlet/device/scheduler/staged_round.cuh>
#include <ringlet/device/scheduler/window_round.cuh>

namespace ringlet::detail {

/// One stage of a shard's round. Every thread of the block has one, and they all make each call
/// together. `run_shard`, below, puts the stages in order.
class ShardStage {
 public:
  RINGLET_DETAIL_INLINE ShardStage(const Node& node, const Lease& lease)
      : runner_(node, lease),
        node_(node),
        memory_(runner_.memory()),
        batch_(memory_.batch),
        state_(memory_.shard),
        thread_(runner_.thread) {}

  RINGLET_DETAIL_INLINE Step step() const {
    return Step{from_thread(0, static_cast<u32>(state_.step))};
  }

  RINGLET_DETAIL_INLINE void start_lease(u32 shard) {
    runner_.start(shard, BlockMemory::team_offset());
    if (thread_ == 0) {
      state_ = {.arrived = Batch::capacity};
      state_.input.load(node_.queues, shard);
      choose_step(false);
    }
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void end_lease() {
    if (thread_ != 0) return;
    batch_.return_credit();
    state_.input.tidy(node_, batch_);
    state_.input.save(node_.queues);
  }

  /// Reads a batch and plans its tasks, and returns whether it has any. Each thread reads `Rows`
  /// slots. A narrow batch has one row, and is quicker for a short queue.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE bool plan_batch() {
    const Source source = state_.source;
    ChainFinder<Rows> chains{memory_, thread_};
    BinSorter<Rows> bins{node_.groups, memory_, thread_};
    const bool has_long = read_slots<Rows>(source, chains, bins);
    const u32 arrived =
        state_.arrived < Rows * block_threads ? state_.arrived : Rows * block_threads;
    const u32 words = arrived == 0 ? 0 : whole_words(arrived, {batch_.flags[arrived - 1]});
    if (thread_ == 0) {
      state_.words = words;
      batch_.open(words);
    }
    if (ballot(words == 0) != 0) {
      if (thread_ < warp_size && state_.input.found(source) != 0)
        stage_or_hold(batch_, state_.input, source);
      return false;
    }
    if (has_long) [[unlikely]]
      unpack_long(words);
    ChainStart starts[Rows];
    chains.link(words, starts);
    const u32 tasks = bins.sort(starts);
    if (thread_ < warp_size) state_.next_tasks[thread_] = block_threads + thread_;
    if (thread_ == 0) {
      state_.tasks = tasks;
      state_.has_looked = 0;
      runner_.start_slice();
    }
    __syncthreads();
    return true;
  }

  /// Each warp takes 32 chains at a time, and calls the types' code until they have all ended.
  RINGLET_DETAIL_INLINE void run_tasks() {
    if (thread_ == block_threads - 1) state_.input.tidy(node_, batch_);
    // A warp's threads wait for each other's branches and loads, so few chains go to many warps.
    const u32 each = min((state_.tasks + block_warps - 1) / block_warps, warp_size);
    const u32 own = thread_ % warp_size;
    RINGLET_DETAIL_ROLLED
    for (u32 task = own < each ? thread_ / warp_size * each + own : no_slot;
         ballot(task < state_.tasks) != 0;
         task = atomicAdd(&state_.next_tasks[thread_ % warp_size], warp_size))
      run_chains({task < state_.tasks ? memory_.plan.tasks[task] : no_slot, Mode::in_place});
    runner_.show({});
    // The first warp to finish loads what decides the next round, while the others still run.
    if (thread_ % warp_size == 0 && atomicExch(&state_.has_looked, 1) == 0) look_outside();
  }

  RINGLET_DETAIL_INLINE void run_alone() {
    __syncthreads();
    if (thread_ == 0) state_.input.tidy(node_, batch_);
    if (warp_in_block() == 0) LoneWarp::run(node_, runner_.lease);
  }

  RINGLET_DETAIL_INLINE void run_teams() const {
    if (state_.team_jobs == 0) [[likely]]
      return;
    Teams::run_jobs(node_, runner_.lease);
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void end_round() {
    u32 handled = state_.words;
    if (state_.unfinished != 0) [[unlikely]]
      handled = put_back(handled);
    Outbox{node_}.send(handled, [&](SendStep step) {
      if (thread_ != block_threads - 1) return;
      step == SendStep::drawing_tickets ? pass_round() : prepare_round();
    });
  }

 private:
  RINGLET_DETAIL_INLINE void run_chains(Cursor at) const {
    RINGLET_DETAIL_ROLLED
    for (;;) {
      const bool starts = (at.slot != no_slot) & !runner_.is_late(at.slot);
      // A thread without a message looks up whatever the last slot holds. Any address is safe
      // there.
      const Task task = runner_.task_for(at, batch_.header(at.slot % Batch::capacity));
      const bool runs = starts & task.is_plain();
      ChainRest rest{at, status_ok, 0};
      if (runs) rest = rest_after(batch_, runner_.enter(task));
      at = rest.at;
      if (ballot(at.slot != no_slot) == 0) [[likely]]
        return;
      if (ballot((!runs | (rest.status != status_ok)) & (at.slot != no_slot)) != 0) [[unlikely]]
        return Teams::finish_chains(node_, runner_.lease, rest);
    }
  }

  /// Loads what decides the next round.
  RINGLET_DETAIL_INLINE void look_outside() {
    state_.outside = {runner_.lease_is_over() ? 1U : 0U,
                      {state_.input.tail_now(node_.queues, actor_queue),
                       state_.input.tail_now(node_.queues, host_queue)}};
  }

  /// Reads the batch, and finds the first slot that it cannot take. It ends with a barrier, and
  /// returns whether it has seen a long message.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE bool read_slots(Source source, ChainFinder<Rows>& chains,
                                        BinSorter<Rows>& bins) {
    const QueueReader reader = state_.input.reader(node_.queues, source);
    const u32 window = state_.input.window(source);
    QueueReader::Watch watches[Rows];
    Word words[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      watches[row] = reader.watch(min(row * block_threads + thread_, window));
      words[row] = watches[row].load();
    }
    __syncthreads();
    u32 gap = no_slot;
    bool has_long = false;
    // A warp's slots are sampled together, so that few batches wait for a sample.
    const bool sampled = node_.meters.samples(reader.head() + thread_ / warp_size, runner_.queue());
    RINGLET_DETAIL_UNROLL
    for (u32 row = Rows; row-- != 0;) {
      const u32 slot = row * block_threads + thread_;
      const Header header = header_of(words[row]);
      const bool arrived = watches[row].holds(words[row]);
      const Header head = arrived && header.is_head() ? header : Header{};
      const GroupEntry& group = node_.groups[head.group()];
      batch_.store(slot, words[row], sampled);
      chains.note(row, group, slot < window ? head : Header{});
      bins.note(row, group, head);
      if (!arrived || header.form() == Form::broadcast) gap = slot;
      has_long |= arrived & !header.is_head() & (header.total_words() > short_words);
    }
    const u32 host_tail = thread_ == 0 ? state_.input.tail_now(node_.queues, host_queue) : 0;
    chains.join_lists();
    if (thread_ == 0) {
      // If the host queue has messages, the batch stops at the tail that `look` last saw, so that
      // newer messages from actors cannot overtake them.
      const bool yields =
          source == actor_queue && host_tail != state_.input.places[host_queue].head;
      atomicMin(&state_.arrived, min(window, yields ? state_.input.found(actor_queue) : window));
    }
    if (source == host_queue) {
      RINGLET_DETAIL_ROLLED
      for (u32 slot = thread_; slot < Rows * block_threads && slot < gap; slot += block_threads) {
        const Header header = batch_.header(slot);
        if (slot < window && header.is_head() && !state_.input.admits(node_, source, slot, header))
          gap = slot;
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

  /// Moves the unhandled messages, in their order, to the end of the batch's slots in the queue.
  /// Returns how many of its `words` were handled, and the head then passes only those.
  RINGLET_DETAIL_INLINE u32 put_back(u32 words) {
    const u32 own = thread_ % warp_size;
    // A mask for each 32 slots. The plan is no longer needed, and the last barrier keeps the send
    // from overwriting these.
    u32* unhandled = memory_.plan.links;
    RINGLET_DETAIL_ROLLED
    for (u32 first = 0; first < Batch::capacity; first += block_threads) {
      const u32 slot = first + thread_;
      const u32 head = slot < words ? slot - Header{batch_.flags[slot]}.distance_to_head() : 0;
      const u32 mask = ballot((slot < words) & (batch_.next[head] != handled_slot));
      if (own == 0) unhandled[slot / warp_size] = mask;
    }
    __syncthreads();
    const QueueReader reader = state_.input.reader(node_.queues, state_.source);
    u32 handled = words;
    RINGLET_DETAIL_ROLLED
    for (u32 i = Batch::capacity / warp_size; i-- != 0;) {
      const u32 mask = unhandled[i];
      if (i % block_warps == thread_ / warp_size && (mask >> own & 1) != 0)
        reader.watch(handled - count_bits(mask >> own)).replace(batch_.word(i * warp_size + own));
      handled -= count_bits(mask);
    }
    if (thread_ == 0) {
      state_.words = handled;
      PutBack& moved = state_.input.put_back[state_.source];
      u32 done_marked = min(moved.words, words);
      RINGLET_DETAIL_ROLLED
      for (u32 first = 0, end = done_marked; first < end; first += warp_size)
        done_marked -=
            count_bits(unhandled[first / warp_size] << (warp_size - min(end - first, warp_size)));
      moved.note(reader.head(), words, handled, done_marked);
    }
    __syncthreads();
    return handled;
  }

  /// Moves the input's head past the words that the round handled. One thread calls it.
  RINGLET_DETAIL_INLINE void pass_round() {
    if (state_.tasks == 0) look_outside();
    if (state_.words == 0) {
      // A turnover ends only between leases.
      if (state_.input.is_held_for_turnover(node_.queues)) state_.may_stop = 1;
      return;
    }
    state_.input.consume(node_.queues, state_.source, state_.words);
    state_.may_stop = 1;
  }

  /// Chooses the next round. The thread that called `pass_round` calls it next.
  RINGLET_DETAIL_INLINE void prepare_round() {
    ShardInput& input = state_.input;
    const Source source = state_.source;
    const u32 handled = state_.words;
    if (state_.step == Step::alone || input.must_look_after(source))
      input.look(state_.outside.tails[actor_queue], state_.outside.tails[host_queue]);
    if (state_.step != Step::alone && source == actor_queue) state_.arrivals = handled;
    choose_step(state_.outside.lease_is_over != 0 && state_.may_stop != 0);
    state_.arrived = Batch::capacity;
    state_.arrivals = state_.words = state_.tasks = state_.unfinished = state_.team_jobs =
        state_.staged_team = 0;
  }

  RINGLET_DETAIL_INLINE void choose_step(bool stop) {
    const ShardInput& input = state_.input;
    const u32 for_actors = input.found(actor_queue);
    const u32 from_host = input.found(host_queue);
    const Source source = input.turn();
    const bool only = (source == actor_queue ? from_host : for_actors) == 0;
    const u32 words = max(source == actor_queue ? for_actors : from_host,
                          source == actor_queue || only ? state_.arrivals : 0);
    const bool is_staged = input.staged.header.bits != 0;
    const Step staged_step = is_window(input.staged.header) ? Step::window : Step::staged;
    const bool is_quiet = only & (words < lone_slots) & (input.order.waiting == 0);
    state_.source = source;
    state_.step = stop                            ? Step::stop
                  : is_staged                     ? staged_step
                  : is_quiet                      ? Step::alone
                  : words < block_threads * 3 / 4 ? Step::narrow_batch
                                                  : Step::wide_batch;
  }

  const Runner runner_;
  const Node& node_;
  BlockMemory& memory_;
  Batch& batch_;
  ShardState& state_;
  u32 thread_;
};

/// What the first shard does in a lease for transit, once the hold has ended.
RINGLET_DETAIL_OUT_OF_LINE void release_held(const Node& node, const Lease& lease) {
  ShardStage stage{node, lease};
  stage.start_lease(0);
  Outbox{node}.send_held();
  stage.end_lease();
}

RINGLET_DETAIL_INLINE void run_shard(const Node& node, const Lease& lease, u32 shard) {
  const auto stage = [&] { return ShardStage{node, lease}; };
  stage().start_lease(shard);
  for (Step step = stage().step(); step != Step::stop; step = stage().step()) {
    if (step == Step::alone) {
      stage().run_alone();
    } else if (step == Step::staged) {
      StagedRound::run(node, lease);
    } else if (step == Step::window) {
      WindowRound::run(node, lease);
    } else if (step == Step::wide_batch ? stage().plan_batch<batch_rows>()
                                        : stage().plan_batch<1>()) {
      stage().run_tasks();
    }
    __syncthreads();
    stage().run_teams();
    stage().end_round();
  }
  stage().end_lease();
}

}  // namespace ringlet::detail
