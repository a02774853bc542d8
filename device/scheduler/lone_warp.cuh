// A shard's first warp runs nearly empty queues alone, since a batch's barriers would double the time
// of a hop. GPU only.
//
// One half of the warp polls each of the shard's two queues. The messages that one half finds become
// a batch of a few slots, and the warp itself sends what their handlers sent. It returns as soon as
// anything needs the whole block.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/scheduler/chains.cuh>
#include <ringlet/device/scheduler/staging.cuh>
#include <ringlet/device/scheduler/teams.cuh>

namespace ringlet::detail {

/// How many slots of each queue the lone warp watches. If all are filled, the block takes over.
inline constexpr u32 lone_slots = warp_size / 2;

/// One round of the lone warp. Each of its threads has one.
class LoneWarp {
 public:
  RINGLET_DETAIL_INLINE explicit LoneWarp(const Runner& runner)
      : runner_(runner),
        node_(runner.node),
        batch_(runner.batch()),
        state_(runner.memory().shard),
        thread_(runner.thread),
        own_(static_cast<Source>(thread_ / lone_slots)),
        slot_(thread_ % lone_slots) {}

  /// On return, the shard's state describes whatever is left of the last round.
  RINGLET_DETAIL_INLINE static void run(const Node& node, const Lease& lease, u32 shard) {
    while (LoneWarp{{node, lease, shard}}.run_round()) {
    }
  }

 private:
  static constexpr u32 half = (1U << lone_slots) - 1;

  /// Returns false if the block must take over.
  RINGLET_DETAIL_INLINE bool run_round() {
    if (thread_ == 0) batch_.open(lone_slots);
    const QueueReader reader = state_.input.reader(node_.queues, own_);
    const bool sampled = node_.meters.samples(reader.head(), runner_.queue);
    const bool may_stop = state_.may_stop != 0;
    const u32 host_head = state_.input.places[host_queue].head;
    const u32& host_tail = node_.queues.tails[node_.queues.host_of(runner_.queue)].tail;
    const QueueReader::Watch watch = reader.watch(slot_);
    constexpr u32 heads = 1 | 1 << lone_slots;
    Word word;
    u32 arrived = 0;
    bool over = false;
    bool host_waits = false;
    do {
      over = runner_.lease_is_over();
      word = watch.load();
      host_waits = observe(host_tail) != host_head;
      arrived = ballot(watch.holds(word));
      over = ballot(over) != 0;
    } while ((arrived & heads) == 0 && !over);
    const bool stops = over && (may_stop || (arrived & heads) == 0);
    // If both queues have messages, the block works out whose turn it is.
    if (ballot(stops || (host_waits && (arrived & 1) != 0)) != 0) [[unlikely]] {
      if (thread_ == 0 && stops) state_.may_stop = 1;
      return false;
    }

    const Source source = (arrived & 1) != 0 ? actor_queue : host_queue;
    const Header header = header_of(word);
    const u32 shift = source * lone_slots;
    if (own_ == source) batch_.store(slot_, word, sampled);
    arrived = leading_run(arrived >> shift & half);
    const bool has_head = own_ == source && (arrived >> slot_ & 1) != 0 && header.is_head();
    const u32 refused = ballot(has_head && (header.form() == Form::broadcast ||
                                            !state_.input.admits(node_, source, slot_, header))) >> shift;
    const u32 ends = leading_run(arrived & ~refused) & ~(ballot(header.more()) >> shift);
    if (thread_ == 0) state_.source = source;
    if (ends == 0 || arrived == half) [[unlikely]] {
      if ((refused & 1) != 0) stage_or_hold(batch_.node, state_.input, source);
      return arrived != half && (refused & 1) == 0;
    }

    if (thread_ == 0) state_.words = past_highest(ends);
    const bool starts = link(header, has_head && ends >> slot_ != 0, several(ends));
    if (!handle(starts)) {
      if (thread_ == 0) runner_.start_slice();
      return false;
    }
    finish(send());
    return true;
  }

  /// Links the chains, and returns whether this thread has the start of one.
  RINGLET_DETAIL_INLINE bool link(Header header, bool has_message, bool several_messages) {
    u32 peers = 1U << thread_;
    if (several_messages) {
      peers = __match_any_sync(whole_warp, has_message ? actor_key(node_.groups, header) : u64{1});
      if (thread_ == 0) runner_.start_slice();
    }
    const u32 later = peers >> thread_ >> 1;
    if (has_message) batch_.next[slot_] = static_cast<u16>(later != 0 ? slot_ + past_lowest(later) : no_slot);
    __syncwarp();
    return has_message && (peers & ((1U << thread_) - 1)) == 0;
  }

  /// Runs the chains. Returns false if the block must finish the round.
  RINGLET_DETAIL_INLINE bool handle(bool starts) {
    ChainEnd end{no_slot, 0};
    if (starts) end = runner_.run_chain({slot_, Mode::in_place});
    if (end.slot != no_slot) [[unlikely]]
      Teams{runner_}.take_over(end);
    __syncwarp();
    const u32 reserved = batch_.reserved;
    if (ballot(end.slot != no_slot || reserved > warp_size || reserved > batch_.limit) == 0) return true;
    runner_.show({});
    return false;
  }

  /// Sends the outbox, and returns its number of words.
  RINGLET_DETAIL_INLINE u32 send() {
    const Word word = batch_.sent_word(thread_);
    const bool is_head = header_of(word).is_head();
    const u32 queue = node_.queue_at(node_.destination_of(is_head ? word : Word{}));
    const u32 senders = ballot(static_cast<u32>(word.control) != 0);
    send_from_warp(node_.queues, senders, word, queue, [](u32 /*queue*/, u32 /*end*/) {});
    batch_.sent[thread_] = 0;
    return count_bits(senders);
  }

  RINGLET_DETAIL_INLINE void finish(u32 sent) {
    runner_.show({});
    if (thread_ == 0) {
      const u32 words = state_.words;
      state_.input.consume(node_, state_.source, words);
      state_.input.count_round(node_.queues);
      if (words != sent) batch_.settle(words, sent);
      state_.words = 0;
      state_.may_stop = 1;
    }
    __syncwarp();
  }

  const Runner& runner_;
  const Node& node_;
  Batch& batch_;
  ShardState& state_;
  u32 thread_;
  Source own_;  ///< The queue that this thread polls.
  u32 slot_;    ///< How far past that queue's head it looks.
};

}  // namespace ringlet::detail
