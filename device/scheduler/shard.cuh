// A warp as a shard: it reads up to 32 slots of its queue at once, and runs a message in each
// thread. GPU only.
//
// Those slots are a batch. If several of its messages are for one actor, the batch takes several
// rounds (chain.cuh). A broadcast, or a message that is too long for a batch, is first staged in
// the shard's scratch memory. The warp is the queue's only consumer and the only user of its
// actors' states, so it takes no lock. If the lease ends inside a batch, the next lease reads the
// batch again and skips the messages that are done.
//
// A lone message costs two trips to L2, for the slot and for the ticket of its send, and the warp's
// instructions between them take almost half of the time. Keeping a second poll in flight makes it
// 7% slower. Under load, requests to L2 are the bound: one more for each message costs 15%.
#pragma once

#include <ringlet/device/scheduler/block_rendezvous.cuh>
#include <ringlet/device/scheduler/chain.cuh>
#include <ringlet/device/scheduler/sample_record.cuh>
#include <ringlet/device/scheduler/sampler.cuh>

namespace ringlet::detail {

/// A warp moves one message into scratch: `peek(word)` looks at this thread's word past the head,
/// and `advance(words)` passes some. The sender waits for no consumer, so the rest is sure to come.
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

template <class Program>
class WarpShard {
 public:
  RINGLET_DETAIL_INLINE WarpShard(const Node& node, const Lease& lease, u32 shard,
                                  WarpMemory& memory, Teams<Program> teams)
      : node_(node),
        lease_(lease),
        shard_(shard),
        memory_(memory),
        teams_(teams),
        worker_(node),
        reader_(node.queues.reader(shard)),
        staged_(node.queues.consumers[shard].staged),
        unfinished_(node.queues.consumers[shard].batch) {}

  RINGLET_DETAIL_INLINE void run() {
    if (thread_in_warp() == 0) {
      memory_.sampler = {0, node_.queues.consumers[shard_].probe, draw_gap(node_.meters, shard_)};
      memory_.sampler.probe.reach(reader_.head(), node_.meters.node);
      until_check_ = plan_check(memory_.sampler, reader_.head());
    }
    until_check_ = from_thread(0, until_check_);
    clear_seen();
    show_progress();
    // Once the lease is over, no further handler starts, unless it is the lease's first.
    Task task;
    Chain chain{memory_, Program::first_tally()};
    for (bool fresh = true, in_batch = false; !stop_ || in_batch; fresh = false) {
      if (!in_batch && !next_tasks(task, chain, fresh)) break;
      if (until_check_ == 0) [[unlikely]]
        start_check(chain);
      // The call is made here, and by the whole warp, because the registers and convergence
      // barriers that it takes would slow every handler if it were nested among them.
      const u32 status = run_round(task, chain);
      if (ballot(status != status_ok || until_check_ == 0) != 0) [[unlikely]] {
        save_registers(chain);
        finish_round(opaque_copy(task), chain, status);
        restore_registers(task, chain);
      }
      in_batch = end_round(task, chain);
    }
    show({});
    teams_.leave(worker_);
    const u32 credit = warp_sum(worker_.take_all_credit());
    if (thread_in_warp() != 0) return;
    if (credit != 0) node_.queues.arena.refund(credit);
    node_.queues.consumers[shard_] = {reader_.save(), staged_, unfinished_, memory_.sampler.probe};
  }

 private:
  static constexpr u32 idle_width = 4;

  /// One thread's message for this round.
  struct Task {
    Header header;
    const u32* body = nullptr;
    bool active = false;
    u32 words = 0;
  };

  /// Under a backlog, the next batch is loaded while this one is handled.
  struct EarlyLoad {
    Word word{};
    u32 stopped_lease = 0;
    bool loaded = false;
  };

  /// Waits for the first round of a batch, or of a staged message. Returns false if the lease is
  /// over.
  RINGLET_DETAIL_INLINE bool next_tasks(Task& task, Chain& chain, bool fresh) {
    while (staged_.header.bits == 0) [[likely]] {
        if (next_batch(task, chain)) [[likely]]
          return fresh || !stop_;
        if (stop_) return false;
      }
    if (!fresh && is_over(stopped_lease())) return false;
    teams_.join_if_requested(worker_);
    next_of_staged(task);
    chain.set(0, 0);
    return true;
  }

  /// Runs this thread's handler. Any status but `status_ok` is left for `finish_round`.
  RINGLET_DETAIL_INLINE u32 run_round(const Task& task, Chain& chain) {
    // Orders the unpacking before the handlers, and one round's writes before the next round.
    __syncwarp();
    if (!task.active) return status_ok;
    worker_.add_credit(task.words);
    return Program::template start<Program::in_loop>(Chained{chain}, lease_, worker_, task.header,
                                                     task.body);
  }

  // The compiler spills whatever is live across a handler that needs every register, and does so on
  // every path. So values that are the same in all threads are saved in shared memory instead, and
  // the rest go on in copies that the compiler cannot tell are equal.

  template <class T>
  RINGLET_DETAIL_INLINE static T opaque_copy(T value) {
    if constexpr (!Program::defers_heavy) {
      return value;
    } else if constexpr (const volatile T kept{value}; std::is_same_v<T, Task>) {
      return {{kept.header.bits}, kept.body, kept.active, kept.words};
    } else {
      return kept;
    }
  }

  RINGLET_DETAIL_INLINE void save_registers(Chain& chain) {
    chain.set(opaque_copy(chain.waiting()), chain.marks().ends);
    if (thread_in_warp() == 0)
      memory_.saved = {reader_.place(), staged_.header.bits, staged_.served,
                       stop_ ? 1U : 0U, chain.marks(),       until_check_};
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void restore_registers(Task& task, Chain& chain) {
    chain.set(opaque_copy(chain.waiting()), 0);
    __syncwarp();
    reader_.resume(memory_.saved.place);
    staged_ = {{memory_.saved.staged_header}, memory_.saved.staged_served};
    chain.resume(memory_.saved.marks);
    stop_ = memory_.saved.stop != 0;
    until_check_ = memory_.saved.until_check;
    // `end_round` sets the first two again, and the early load is only a shortcut.
    task = {};
    unfinished_ = {};
    early_ = {};
  }

  RINGLET_DETAIL_INLINE void finish_round(const Task& task, Chain& chain, u32 status) {
    if constexpr (Program::defers_heavy) {
      if (status == status_heavy) {
        status = Program::template start<Part::heavy>(Chained{chain}, lease_, worker_, task.header,
                                                      task.body);
      }
    }
    bool handled = task.active && (status == status_ok || status == status_owed);
    if constexpr (Program::has_teams) {
      const bool needs_team = status == status_for_warp || status == status_for_block;
      const u32 callers = ballot(needs_team);
      if (callers != 0) run_team(task, chain, status, callers);
      if (needs_team) {
        handled = rank_in(callers) == 0;
        status = status_ok;
      }
    }
    if (memory_.saved.until_check == 0) check_sampler(task, chain, handled);
    if (ballot(status != status_ok) != 0) finish_delivery(worker_, task.header, task.body, status);
  }

  /// In a sampled batch, each message takes a round of its own, so that it can be timed.
  RINGLET_DETAIL_INLINE void start_check(Chain& chain) {
    chain.set_repeats(0);
    if (thread_in_warp() == 0) memory_.sampler.round_start = node_nanoseconds();
  }

  /// Call it between `save_registers` and `restore_registers`.
  RINGLET_DETAIL_INLINE void check_sampler(const Task& task, const Chain& chain, bool handled) {
    __syncwarp();
    if (handled && memory_.sampler.gap == 0)
      record_sample(node_, task.header, task.body, shard_, memory_.sampler.round_start);
    __syncwarp();
    if (ballot(chain.waiting() != 0) != 0 || thread_in_warp() != 0) return;
    const u32 head = memory_.saved.place.head + past_highest(memory_.saved.marks.ends);
    // `end_round` counts this batch too.
    memory_.saved.until_check = finish_check(node_, memory_.sampler, shard_, head) + 1;
  }

  /// Returns whether the batch has another round in this lease.
  RINGLET_DETAIL_INLINE bool end_round(Task& task, Chain& chain) {
    if (ballot(chain.waiting() != 0) == 0) {
      __syncwarp();
      unfinished_ = {};
      reader_.advance(chain.batch_words(), thread_in_warp() == 0);
      worker_.return_surplus();
      show_progress();
      --until_check_;
      return false;
    }
    // Only a slow batch spends a trip to L2 on the stop flag between rounds.
    if (ballot(chain.is_slow()) != 0) {
      if (is_over(stopped_lease())) {
        // No two threads have the same message in their chains.
        unfinished_ = {chain.batch_words(), ~warp_sum(chain.waiting())};
        stop_ = true;
        return false;
      }
      chain.start_clock();
    }
    task.active = chain.waiting() != 0;
    if (task.active) {
      const u32 head = chain.pop();
      task = {{memory_.headers[head]}, body_at(memory_.parts, head), true, chain.words_at(head)};
    }
    return true;
  }

  /// A round runs one message for a team, and any others wait for the next round.
  RINGLET_DETAIL_INLINE void run_team(const Task& task, Chain& chain, u32 status, u32 callers) {
    const u32 thread = past_lowest(callers) - 1;
    if ((callers >> thread_in_warp() & 1) != 0) {
      worker_.remove_credit(task.words);
      if (thread_in_warp() != thread) {
        const auto head = static_cast<u32>(task.body - memory_.parts) / 3;
        memory_.headers[head] = task.header.bits;
        chain.put_back(head);
      }
    }
    const TeamJob job{
        {from_thread(thread, task.header.bits)},
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle takes no pointer
        reinterpret_cast<const u32*>(from_thread(thread, reinterpret_cast<u64>(task.body))),
        from_thread(thread, task.words)};
    const bool in_warp = from_thread(thread, status) == status_for_warp;
    if constexpr (Program::needs.warp_teams) {
      if (in_warp) teams_.run_in_warp(worker_, job);
    }
    if constexpr (Program::needs.block_teams) {
      if (!in_warp) teams_.run_in_block(worker_, job);
    }
  }

  /// Tells the watchdog where the shard is. It is one store after each batch's handlers, so no
  /// message waits for it.
  RINGLET_DETAIL_INLINE void show_progress() const {
    show(Progress::of_shard(reader_.save(), staged_.header));
  }

  RINGLET_DETAIL_INLINE void show(Progress progress) const {
    publish_word_if(thread_in_warp() == 0, node_.queues.consumers[shard_].progress, progress.word);
  }

  RINGLET_DETAIL_INLINE bool is_over(u32 stopped) const {
    return ballot(stopped == lease_.number) != 0;
  }

  RINGLET_DETAIL_INLINE u32 stopped_lease() const {
    return observe(node_.stop_flags[blockIdx.x].lease);
  }

  /// What `poll` has found.
  struct Arrival {
    u32 threads;        ///< The threads whose words have arrived.
    bool lone = false;  ///< They are one short message that is no broadcast, and the lease goes on.
  };

  /// Waits for a word or the end of the lease.
  RINGLET_DETAIL_INLINE Arrival poll(Word& word) {
    const u32 thread = thread_in_warp();
    const QueueReader::Watch wide = reader_.watch(thread);
    if (early_.loaded) {
      teams_.join_if_requested(worker_);
      early_.loaded = false;
      word = early_.word;
      stop_ = is_over(early_.stopped_lease);
      if (ballot(wide.holds(word)) == whole_warp) return {whole_warp};
    }
    const u32 stopped = stopped_lease();
    word = wide.load();
    teams_.join_if_requested(worker_);
    const u32 arrived = ballot(wide.holds(word));
    stop_ = is_over(stopped);
    return (arrived & 1) != 0 || stop_ ? Arrival{leading_run(arrived)} : poll_idly(word);
  }

  /// An idle shard reads only the first few slots, which spares the L2 cache. Several threads then
  /// read each one, and they vote on different things, so that one ballot tells all.
  RINGLET_DETAIL_INLINE Arrival poll_idly(Word& word) {
    enum Question : u32 { has_arrived, has_more, is_last, is_no_broadcast, is_stopped };
    const u32 question = thread_in_warp() / idle_width;
    const QueueReader::Watch watch = reader_.watch(thread_in_warp() % idle_width);
    // A thread votes for a word unless these bits of it are `refused`.
    constexpr auto broadcast = static_cast<u32>(Header{}.with_form(Form::broadcast).bits);
    constexpr auto more = static_cast<u32>(more_bit);
    const u32 mask = question == is_no_broadcast ? form_bits : more;
    const u32 refused = question == has_arrived ? ~0U
                        : question == has_more  ? 0
                        : question == is_last   ? more
                                                : broadcast;
    u32 votes = 0;
    do {
      const u32 stopped = stopped_lease();
      word = watch.load();
      teams_.join_if_requested(worker_);
      const bool for_word = watch.holds(word) && (static_cast<u32>(word.control) & mask) != refused;
      votes = ballot(question < is_stopped ? for_word : stopped == lease_.number);
    } while ((votes & (1 | ~0U << is_stopped * idle_width)) == 0);
    stop_ = votes >> is_stopped * idle_width != 0;
    const auto is_one_message = [votes](u32 words) {
      const u32 all = (1U << words) - 1;
      return votes ==
             (all | all >> 1 << has_more * idle_width | 1U << (words - 1 + is_last * idle_width) |
              all << is_no_broadcast * idle_width);
    };
    static_assert(idle_width == 4);
    return {leading_run(votes & ((1U << idle_width) - 1)),
            is_one_message(1) || is_one_message(2) || is_one_message(3) || is_one_message(4)};
  }

  /// Takes the whole messages that have arrived, up to the first broadcast.
  RINGLET_DETAIL_INLINE bool next_batch(Task& task, Chain& chain) {
    const u32 thread = thread_in_warp();
    Word word;
    const Arrival arrival = poll(word);
    const Header header = header_of(word);
    unpack(memory_.parts, thread, word);
    if (arrival.lone) {
      chain.set(0, arrival.threads & ~(arrival.threads >> 1));
      task = {header, body_at(memory_.parts, thread), thread == 0, count_bits(arrival.threads)};
      return true;
    }
    // An unfinished batch is read again just as it was, and only its unhandled messages run. The
    // mask has its `words` threads, or all threads if there is no such batch.
    const u32 arrived = arrival.threads & whole_warp >> (0U - unfinished_.words) % warp_size;
    const u32 plain = leading_run(arrived & ~ballot(header.form() == Form::broadcast));
    const u32 ends = plain & ~ballot(header.more());
    if (ends == 0) [[unlikely]] {
      const bool broadcast = arrived != 0 && plain == 0;
      if (broadcast || arrived == whole_warp) stage_message({from_thread(0, header.bits)});
      return false;
    }

    const bool mine =
        ends >> thread != 0 && header.is_head() && (unfinished_.done >> thread & 1) == 0;
    u32 peers = 1U << thread;
    if (several(ends)) {
      if (past_highest(ends) == warp_size && reader_.in_page(2 * warp_size - 1)) {
        early_ = {reader_.watch(warp_size + thread).load(), stopped_lease(), true};
      }
      peers = peers_among(mine, header);
      if (ballot(several(peers)) != 0) start_chains(chain, header, peers);
    }
    const bool first = mine && rank_in(peers) == 0;
    chain.set(first ? peers & (peers - 1) : 0, ends);
    task = {header, body_at(memory_.parts, thread), first, chain.words_at(thread)};
    return true;
  }

  /// The address that a message must have to itself for a round: its receiver's position.
  RINGLET_DETAIL_INLINE Header contested_by(Header header) const {
    if constexpr (Program::needs.lifecycle) {
      if (header.pooled()) [[unlikely]] {
        return address_in_pool(header, node_.groups.entry_of(header).position_of(header));
      }
    }
    return header;
  }

  /// The threads whose messages are for the same position as this thread's.
  RINGLET_DETAIL_INLINE u32 peers_among(bool active, Header header) {
    const Header key = contested_by(header);
    const u32 hash = (key.index() + key.group() * 0x632BE5ABU) * 0x9E3779B1U >> 20;
    const u32 bit = 1U << hash % 32;
    const u32 candidates = ballot(active && (atomicOr(&memory_.seen[hash / 32], bit) & bit) != 0);
    __syncwarp();
    clear_seen();
    return same_key(candidates, active, key.bits >> 16);
  }

  RINGLET_DETAIL_INLINE void start_chains(Chain& chain, Header header, u32 peers) {
    const u32 thread = thread_in_warp();
    memory_.headers[thread] = header.bits;
    const u64 before = from_thread(past_highest(peers & ((1U << thread) - 1)) - 1, header.bits);
    chain.set_repeats(ballot(header.form() == Form::tell && before == header.bits));
    chain.start_clock();
  }

  RINGLET_DETAIL_INLINE void clear_seen() {
    reinterpret_cast<Word*>(memory_.seen)[thread_in_warp()] = {};
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void stage_message(Header header) {
    const u32 thread = thread_in_warp();
    gather(
        node_.queues.scratch_of(shard_), node_.queues.scratch_bytes, header,
        [&](Word& word) { return reader_.peek(thread, word); },
        [&](u32 words) {
          reader_.advance(words, thread == 0);
          if (thread == 0) worker_.add_credit(words);
        });
    staged_ = {header, 0};
    show_progress();
    // The next check was planned for batches of at most 32 words.
    if (ballot(thread == 0 && memory_.sampler.probe.since != 0) == 0) return;
    if (thread == 0) memory_.sampler.gap += until_check_;
    until_check_ = 0;
  }

  RINGLET_DETAIL_INLINE void next_of_staged(Task& task) {
    u32 width = warp_size;
    if constexpr (Program::has_teams) {
      const TeamSize team =
          Program::team_for(node_.groups.entry_of(staged_.header).type, staged_.header);
      if (team == TeamSize::warp || team == TeamSize::block) width = 1;
    }
    task.body = node_.queues.scratch_of(shard_).body(staged_.header);
    task.header =
        staged_receiver(node_, staged_.header, task.body, staged_.served + thread_in_warp());
    task.active = task.header.bits != 0 && thread_in_warp() < width;
    task.words = 0;
    staged_.served += width;
    if (count_bits(ballot(task.active)) != width) staged_ = {};
  }

  const Node& node_;
  const Lease& lease_;
  u32 shard_;
  WarpMemory& memory_;
  Teams<Program> teams_;
  Worker worker_;
  QueueReader reader_;
  StagedMessage staged_;
  UnfinishedBatch unfinished_;
  EarlyLoad early_;
  u32 until_check_ = 0;  ///< Batches.
  bool stop_ = false;
};

}  // namespace ringlet::detail
