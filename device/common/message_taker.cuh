// A warp takes one message of any form from a ring: it copies a long one, splits a broadcast, or
// acts on a part of a wave or on a lane's signal. GPU only.
#pragma once

#include <ringlet/device/common/ring_rules.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// One thread acts on the ColumnSignal at a lane's head. It starts the job once its stream has
/// sorted it, and returns whether the job is done.
RINGLET_DETAIL_OUT_OF_LINE bool take_column_signal(const Node& node, Word first, Word second) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a lane
  ColumnJob& job = *reinterpret_cast<ColumnJob*>(first.payload);
  u32 parts[3];
  unpack(parts, 0, second);
  const auto signal = read_as<ColumnSignal>(parts);
  if (observe<Scope::system>(job.ready) != signal.serial) return false;
  fence<Scope::system>();
  ColumnShare& share = job.shares[node.place()];
  if (exchange(share.started, 1) == 0) {
    share.blocks_left = node.ingress_blocks;
    node.counters->column_jobs[signal.lane] = &job;
    const ColumnPartition* own = &job.parts[u64{node.place()} * job.partitions];
    add(node.counters->column_words, u64{own[job.partitions - 1].words.end - own[0].words.first});
    fence<Scope::node>();
    for (u32 block = 0; block < node.ingress_blocks; ++block)
      add(node.stop_flags[block].column_lanes, u64{1} << signal.lane);
  }
  if (observe(share.blocks_left) != 0) return false;
  // Acquires the failure, and releases the cells to the stream that waits for this answer.
  fence<Scope::system>();
  if (job.asker != 0 && job.answering == node.place()) {
    answer_directly(node, job.asker, job.failure.status, bytes_of(job.failure.detail),
                    job.failure.has_detail != 0 ? sizeof(Failure) : 0);
  }
  return true;
}

/// Each thread of the warp has one.
class MessageTaker {
 public:
  /// Takes the message at `head`, if all of it has arrived and it need not wait for credit. Returns
  /// its number of words, or zero.
  RINGLET_DETAIL_OUT_OF_LINE static u32 take(RingRules rules, RingBuffer ring, u32 head) {
    // One read of the ring serves a short message, since each takes a microsecond if it is a lane.
    const u32 thread = thread_in_warp();
    const Word held = ring.peek(head + thread);
    const u32 arrived = leading_run(ballot(ring.holds(head + thread, held)));
    u32 words = past_lowest(arrived & ballot(!header_of(held).more()));
    if (words == 0 && arrived == whole_warp)
      words = from_thread(0, thread == 0 ? ring.whole_message(head) : 0);
    const bool taken = words != 0 && MessageTaker{rules, ring, head, words, held}.run();
    __syncwarp();
    return taken ? words : 0;
  }

 private:
  RINGLET_DETAIL_INLINE MessageTaker(const RingRules& rules, RingBuffer ring, u32 head, u32 words,
                                     Word held)
      : rules_(rules),
        queues_(rules.node.queues),
        ring_(ring),
        head_(head),
        words_(words),
        held_(held) {}

  RINGLET_DETAIL_INLINE static Word word_of(u32 thread, Word word) {
    return {from_thread(thread, word.control), from_thread(thread, word.payload)};
  }

  RINGLET_DETAIL_INLINE bool run() {
    const u32 thread = thread_in_warp();
    const auto word_at = [ring = ring_, head = head_](u32 i) { return ring.await(head + i); };
    const Word first = word_of(0, held_);
    const Word second = word_of(1, held_);
    last_ = words_ <= warp_size ? word_of(words_ - 1, held_) : word_at(words_ - 1);
    if (RingRules::is_wave(header_of(first))) {
      if (thread == 0) receive_wave(rules_.node, first, second);
      return true;
    }
    if (is_lane_signal(header_of(first), Signal::columns))
      return ballot(thread == 0 && take_column_signal(rules_.node, first, second)) != 0;
    if (can_link && is_lane_signal(header_of(first), Signal::await_lane))
      return ballot(thread == 0 && awaited_lane_has_passed(first, second)) != 0;
    if (rules_.awaits_collector(first, last_)) return false;

    const bool many = header_of(first).form() == Form::broadcast;
    BroadcastParts parts = rules_.parts_of(many ? first : Word{});
    credit_ = many ? rules_.deposit_for(parts, words_) : words_;
    const auto verdict =
        RingRules::Verdict{from_thread(0, thread == 0 ? static_cast<u32>(rules_.pay(credit_)) : 0)};
    if (verdict == RingRules::Verdict::lose && thread == 0) rules_.lose(word_at);
    if (verdict != RingRules::Verdict::paid) return verdict == RingRules::Verdict::lose;

    u32 copies = many ? parts.size() : 1;
    if (rules_.is_hosts_question(first)) {
      if (ballot(thread == 0 && rules_.prepare_question(first, last_)) == 0) copies = 0;
      last_ = word_of(0, last_);
    }
    parts.draw_number();
    for (u32 done = 0; done < copies; done += warp_size) {
      const u32 i = done + thread;
      BroadcastPart part{};
      if (many && i < parts.size()) part = parts[i];
      const RoutedHead routed = many ? rules_.route(part) : rules_.route(first);
      if (!copy(many ? part.end != 0 : i == 0, routed) && part.end != 0)
        rules_.lose_part(parts, part, last_);
    }
    if (thread == 0 && credit_ != 0) queues_.arena.refund(credit_);
    return true;
  }

  /// Each `active` thread writes the message to a queue of its own. False if there is no credit.
  RINGLET_DETAIL_INLINE bool copy(bool active, RoutedHead routed) {
    const u32 thread = thread_in_warp();
    const u32 needed = count_bits(ballot(active)) * words_;
    if (credit_ < needed) {
      if (ballot(thread == 0 && queues_.arena.pay_or_grow(needed - credit_)) == 0) return false;
      credit_ = needed;
    }
    credit_ -= needed;
    const QueueWriter queue = queues_.writer(routed.queue);
    Claim claim{};
    if (active) claim = queue.claim(words_);
    ClaimWriter room{queue, claim};
    const u32 words = words_;
    if (active) room.write(0, routed.head);
    for (u32 start = 0; start < words; start += warp_size) {
      Word held = held_;
      if (start != 0 && start + thread < words) held = ring_.await(head_ + start + thread);
      if (start + thread + 1 == words) held = last_;
      RINGLET_DETAIL_ROLLED
      for (u32 i = max(start, 1U); i < words && i < start + warp_size; ++i) {
        const Word word = word_of(i, held);
        if (active) room.write(i, word);
      }
    }
    if (active) rules_.note_sent(routed.queue, claim.ticket + words_);
    return true;
  }

  const RingRules& rules_;
  const Queues& queues_;
  RingBuffer ring_;
  u32 head_;
  u32 words_;
  Word held_;  ///< This thread's word, of the message's first 32.
  Word last_{};
  u32 credit_ = 0;  ///< Paid for and not yet used. It is the same in every thread.
};

}  // namespace ringlet::detail
