// A shard's first warp runs nearly empty queues alone, since a batch's barriers would double the
// time of a hop. GPU only.
//
// One half of the warp polls each of the shard's two queues. The messages that one half finds
// become a batch of a few slots, and the warp itself sends what their handlers sent. It returns as
// soon as anything needs the whole block.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/scheduler/chains.cuh>
#include <ringlet/device/scheduler/staging.cuh>
#include <ringlet/device/scheduler/teams.cuh>

namespace ringlet::detail {

/// How many slots of each queue the lone warp watches. If all are filled, the block takes over.
inline constexpr u32 lone_slots = warp_size / 2;

/// Makes the warp's threads run together again. After a call or a wait, `__syncwarp` may leave them
/// apart, and each vote must then check for that. Only one warp of a block may use this barrier.
RINGLET_DETAIL_INLINE void converge() { asm volatile("bar.sync 2, 32;" ::: "memory"); }

/// One round of the lone warp. Each of its threads has one.
class LoneWarp {
 public:
  /// On return, the shard's state describes whatever is left of the last round.
  RINGLET_DETAIL_INLINE static void run(const Node& node, const Lease& lease) {
    for (bool goes_on = true; goes_on;) {
      converge();
      goes_on = LoneWarp{node, lease}.run_round();
    }
  }

 private:
  RINGLET_DETAIL_INLINE LoneWarp(const Node& node, const Lease& lease)
      : runner_(node, lease),
        node_(node),
        batch_(runner_.batch()),
        state_(runner_.memory().shard),
        thread_(runner_.thread),
        own_(static_cast<Source>(thread_ / lone_slots)),
        slot_(thread_ % lone_slots) {}

  /// Returns false if the block must take over.
  RINGLET_DETAIL_INLINE bool run_round() {
    Task task;
    if (!await_messages(task)) return false;
    ChainRest rest{task.at, status_ok, 0};
    if (task.is_plain()) rest = rest_after(batch_, sent_at_once(runner_.enter(task)));
    converge();
    return end_round(rest);
  }

  /// Sends the tell that a type's code has left, if the handler has sent nothing before it. It then
  /// need not wait for the other threads.
  RINGLET_DETAIL_INLINE Handled sent_at_once(Handled handled) const {
    const Word word = handled.held_tell();
    const u32 queue = node_.queue_at(node_.destination_of(word));
    if (!handled.holds_tell() | (handled.spent != 0) | (handled.at.mode != Mode::in_place))
      return handled;
    const QueueWriter writer = node_.queues.writer(queue);
    const Drawn drawn = writer.start_draw(1);
    fetch_add_in_block(batch_.credit, 0U - 1);
    const Claim claim = writer.settled(writer.claim_from(drawn.ticket, drawn.newest), 1);
    writer.write_in(claim.page, claim.ticket, word);
    handled.tell[0] = 0;
    handled.spent = 1;
    return handled;
  }

  /// What a thread has seen in one poll.
  struct Poll {
    Word word;
    bool holds;       ///< Whether the word has arrived.
    bool host_waits;  ///< Whether the host queue has tickets past its head.
    bool over;        ///< Whether the lease is over.
  };

  enum class Outcome : u32 { batch, for_block, unfinished };

  /// Waits for whole messages, and makes a batch of them. Returns false if the block must take
  /// over.
  RINGLET_DETAIL_INLINE bool await_messages(Task& task) {
    if (thread_ == 0) batch_.open(lone_slots);
    batch_.next[thread_] = no_slot;
    const QueueReader reader = state_.input.reader(node_.queues, own_);
    const QueueReader::Watch watch = reader.watch(slot_);
    const bool sampled = node_.meters.samples(reader.head(), runner_.queue());
    const u32 host_head = state_.input.places[host_queue].head;
    RINGLET_DETAIL_ROLLED
    for (;;) {
      const Poll seen = poll(watch, host_head);
      if (take_one(seen, sampled, task)) [[likely]]
        return true;
      const Outcome outcome = take_several(seen, sampled, task);
      converge();
      if (ballot(outcome != Outcome::unfinished) != 0)
        return ballot(outcome == Outcome::batch) != 0;
    }
  }

  /// Waits until the head of either queue has a word, or the lease is over.
  RINGLET_DETAIL_INLINE Poll poll(QueueReader::Watch watch, u32 host_head) const {
    const u32& host_tail = node_.queues.tails[node_.queues.host_of(runner_.queue())].tail;
    Poll seen{};
    RINGLET_DETAIL_ROLLED
    do {
      seen.over = runner_.lease_is_over();
      seen.word = watch.load();
      seen.host_waits = observe(host_tail) != host_head;
      seen.holds = watch.holds(seen.word);
    } while (ballot(seen.over | (seen.holds & (slot_ == 0))) == 0);
    return seen;
  }

  /// The short way, for when all that has arrived is one whole message that a handler may take at
  /// once. Returns false for anything else.
  RINGLET_DETAIL_INLINE bool take_one(const Poll& seen, bool sampled, Task& task) {
    const bool leads = seen.holds & (slot_ == 0);
    const Header head = leads ? header_of(seen.word) : Header{};
    task = runner_.task_for({leads ? 0 : no_slot, Mode::in_place}, marked(head, sampled));
    const Placement at = task.target.placement;
    prefetch_if(task.target.for_handler,
                at.states + std::size_t{at.position} * node_.groups.entry_of(head).state_bytes);
    const u32 arrived = ballot(seen.holds);
    const u32 ends = ballot(seen.holds & !header_of(seen.word).more());
    const bool only_one = arrived == 2 * ends - (arrived % 2 != 0 ? 1 : 1U << lone_slots);
    const bool must_wait = own_ == host_queue ? head.pooled() : seen.holds & seen.host_waits;
    batch_.store(seen.holds ? slot_ : lone_slots + thread_, seen.word, sampled);
    if (ballot(seen.over | !only_one | must_wait | (seen.holds & (slot_ == lone_slots - 1)) |
               (head.form() == Form::broadcast) | (leads & !task.target.for_handler)) != 0)
      return false;
    if (ends >> thread_ == 1) end_batch();
    __syncwarp();
    return true;
  }

  /// Makes a batch of the whole messages at the head of one queue.
  RINGLET_DETAIL_INLINE Outcome take_several(const Poll& seen, bool sampled, Task& task) {
    constexpr u32 heads = 1 | 1 << lone_slots;
    const u32 arrived = ballot(seen.holds);
    const bool stops = ballot(seen.over & (state_.may_stop != 0)) != 0;
    // Orders the loads and stores of shared memory so far before those that follow.
    __syncwarp();
    if ((arrived & heads) == 0) {
      if (thread_ == 0) state_.may_stop = 1;
      return Outcome::for_block;
    }
    const bool takes = (~arrived & ((2U << slot_) - 1) << (thread_ - slot_)) == 0;
    const bool is_head = takes & header_of(seen.word).is_head();
    const Header head = is_head ? header_of(seen.word) : Header{};
    // If both queues have messages, the block works out whose turn it is.
    const bool crowded = (takes & (slot_ == lone_slots - 1)) | ((arrived & heads) == heads) |
                         (takes & (own_ == actor_queue) & seen.host_waits);
    const u32 blocked =
        ballot(head.form() == Form::broadcast || !state_.input.admits(node_, own_, slot_, head));
    if (ballot(crowded) != 0 || stops || blocked != 0) {
      hand_over(blocked, ballot(seen.host_waits) != 0);
      return Outcome::for_block;
    }
    const bool is_last = takes & (ballot(takes) >> thread_ == 1);
    if (ballot(is_last & header_of(seen.word).more()) != 0) return Outcome::unfinished;
    batch_.store(takes ? slot_ : lone_slots + thread_, seen.word, sampled);
    const bool starts = link(head);
    task = runner_.task_for({starts ? slot_ : no_slot, Mode::in_place},
                            marked(starts ? head : Header{}, sampled));
    if (is_last) end_batch();
    __syncwarp();
    return Outcome::batch;
  }

  /// The thread with the batch's last word calls it.
  RINGLET_DETAIL_INLINE void end_batch() {
    state_.source = own_;
    state_.words = slot_ + 1;
  }

  /// Leaves the queues to the block. `blocked` has the threads with a message that no batch may
  /// take.
  RINGLET_DETAIL_INLINE void hand_over(u32 blocked, bool host_waits) {
    const Source source = host_waits || blocked >> lone_slots != 0 ? host_queue : actor_queue;
    const bool has_turn = source == actor_queue || state_.input.order.actors_due == 0;
    if (ballot(has_turn && (blocked >> source * lone_slots & 1) != 0) != 0) {
      stage_or_hold(batch_, state_.input, source);
    } else if (thread_ == 0) {
      state_.arrivals = lone_slots;
    }
  }

  /// Links the chains, and returns whether this thread has the start of one.
  RINGLET_DETAIL_INLINE bool link(Header head) {
    const u32 peers = __match_any_sync(whole_warp, actor_hash(node_.groups[head.group()], head)) &
                      ballot(head.is_head());
    if (thread_ == 0) runner_.start_slice();
    const u32 later = peers >> thread_ >> 1;
    if (head.is_head() && later != 0)
      batch_.next[slot_] = static_cast<u16>((slot_ + past_lowest(later)) | ends_run);
    return head.is_head() && rank_in(peers) == 0;
  }

  /// Finishes the chains and sends the outbox. Returns false if the block must finish the round.
  RINGLET_DETAIL_INLINE bool end_round(ChainRest rest) {
    bool left = false;
    if (ballot(rest.at.slot != no_slot) != 0) [[unlikely]] {
      Teams::finish_chains(node_, runner_.lease, rest);
      converge();
      left = (state_.unfinished | state_.team_jobs) != 0;
    }
    const Word word = batch_.sent_word(thread_);
    const u32 queue =
        node_.queue_at(node_.destination_of(header_of(word).is_head() ? word : Word{}));
    const u32 reserved = batch_.reserved;
    const bool for_block = ballot(left | (batch_.broadcasts != 0) | (reserved > warp_size) |
                                  (reserved > batch_.limit)) != 0;
    const u32 senders = ballot(!for_block && static_cast<u32>(word.control) != 0);
    send_from_warp(node_.queues, senders, word, queue, [](u32 /*queue*/, u32 /*end*/) {});
    runner_.show({});
    converge();
    if (for_block) return false;

    batch_.sent[thread_] = 0;
    if (thread_ == 0) {
      const u32 words = state_.words;
      state_.input.consume(node_.queues, state_.source, words);
      batch_.settle(words, count_bits(senders));
      state_.input.tidy(node_, batch_);
      state_.words = 0;
      state_.may_stop = 1;
    }
    return true;
  }

  const Runner runner_;
  const Node& node_;
  Batch& batch_;
  ShardState& state_;
  u32 thread_;
  Source own_;  ///< The queue that this thread polls.
  u32 slot_;    ///< How far past that queue's head it looks.
};

}  // namespace ringlet::detail
