// The warps that serve a node's links, and there the host's lanes too. GPU only.
#pragma once

#include <ringlet/pump.cuh>

namespace ringlet::detail {

/// A ring keeps its warp for this many steps before the warp's other rings get their turn.
inline constexpr u32 steps_per_turn = 32;

/// A warp lands the messages of a ring.
class WarpLanding {
 public:
  RINGLET_DETAIL_INLINE WarpLanding(const Node& node, bool from_host, u32 strand)
      : node_(node), rules_{node, from_host, strand}, worker_(node) {}

  RINGLET_DETAIL_INLINE void take_turn(const RingBuffer& ring, u32& head) {
    Rounds<Word> words = peek(ring, head);
    for (u32 step = 0; step < steps_per_turn; ++step) {
      const u32 arrived =
          count_bits(leading_run(ballot(ring.holds(head + thread_in_warp(), words[0]))));
      const u32 count = arrived == 0 ? 0 : count_plain(ring, head, words);
      width_ = count >= warp_size      ? depth * warp_size
               : arrived >= idle_width ? warp_size
                                       : idle_width;
      if (arrived == 0) return;
      const bool plain = count != 0 && pay(count) == Landing::Verdict::paid;
      const u32 taken = plain ? count : take_one(ring, head);
      if (taken == 0) return;
      __syncwarp();
      head += taken;
      const Rounds<Word> next = peek(ring, head);
      if (thread_in_warp() == 0) ring.publish_head(head);
      if (plain) spread(words, count);
      words = next;
    }
  }

  RINGLET_DETAIL_INLINE void leave() {
    const u32 credit = worker_.surrender() + (thread_in_warp() == 0 ? credit_ : 0);
    if (credit != 0) node_.arena.refund(credit);
  }

 private:
  /// A narrower read of an idle ring returns sooner.
  static constexpr u32 idle_width = 4;
  /// Under a backlog, each thread has this many words, whose trips to memory overlap.
  static constexpr u32 depth = 4;

  template <class T>
  struct Rounds {
    T each[depth];

    RINGLET_DETAIL_INLINE T& operator[](u32 round) { return each[round]; }
    RINGLET_DETAIL_INLINE const T& operator[](u32 round) const { return each[round]; }
  };

  RINGLET_DETAIL_INLINE Rounds<Word> peek(const RingBuffer& ring, u32 head) const {
    Rounds<Word> words;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      const u32 offset = round * warp_size + thread_in_warp();
      words[round] = with_lap({}, !ring.lap_at(head + offset));
      if (offset < width_ && offset < ring.capacity) words[round] = ring.peek(head + offset);
    }
    return words;
  }

  /// The leading words that make whole, plain messages, none of which lies in two rounds.
  RINGLET_DETAIL_INLINE static u32 count_plain(const RingBuffer& ring, u32 head,
                                               const Rounds<Word>& words) {
    u32 count = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      if (count != round * warp_size) break;
      const Header header = header_of(words[round]);
      const bool holds = ring.holds(head + count + thread_in_warp(), words[round]);
      count += past_highest(leading_run(ballot(holds && Landing::is_plain(header))) &
                            ~ballot(header.more()));
    }
    return count;
  }

  /// Makes sure of that much credit, and takes some more so as not to ask each time.
  RINGLET_DETAIL_INLINE Landing::Verdict pay(u32 words) {
    if (credit_ >= words) return Landing::Verdict::paid;
    const u32 amount = words - credit_ + 2 * node_.grant;
    u32 verdict = 0;
    if (thread_in_warp() == 0) verdict = static_cast<u32>(rules_.pay(amount));
    const auto agreed = static_cast<Landing::Verdict>(from_thread(0, verdict));
    if (agreed == Landing::Verdict::paid) credit_ += amount;
    return agreed;
  }

  RINGLET_DETAIL_INLINE void spread(Rounds<Word> words, u32 count) {
    const u32 thread = thread_in_warp();
    const auto mine = [&](u32 round) { return round * warp_size + thread < count; };
    credit_ -= count;
    Rounds<u32> queues{};
    Rounds<u32> peers{};
    Rounds<Claim> claims{};
    u32 unextended = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      if (round * warp_size >= count) break;
      const Header header = header_of(words[round]);
      Landed landed{words[round], 0};
      if (mine(round) && header.is_head()) landed = rules_.route(words[round]);
      words[round] = landed.head;
      queues[round] =
          from_thread(thread - (mine(round) ? header.distance_to_head() : 0), landed.queue);
      peers[round] = __match_any_sync(whole_warp, mine(round) ? queues[round] : ~0U);
      if (mine(round) && rank_in(peers[round]) == 0) {
        claims[round] = node_.writer(queues[round]).draw(count_bits(peers[round]));
        unextended |= 1U << round;
      }
      // Orders the rounds' tickets in each queue.
      __syncwarp();
    }
    // Others may wait for any of these pages, so none may wait behind another.
    while (unextended != 0) {
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < depth; ++round) {
        if ((unextended >> round & 1) != 0 &&
            node_.writer(queues[round]).try_extend(claims[round], count_bits(peers[round])))
          unextended ^= 1U << round;
      }
    }
    __syncwarp();
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      if (round * warp_size >= count) break;
      const u32 leader = past_lowest(peers[round]) - 1;
      const u32 ticket = from_thread(leader, claims[round].ticket) + rank_in(peers[round]);
      PageRef page{from_thread(leader, claims[round].page.bits)};
      if (mine(round)) node_.writer(queues[round]).write(page, ticket, words[round]);
    }
    __syncwarp();
  }

  /// Any one message, if all of it has arrived and it need not wait. Gives its words, or zero.
  RINGLET_DETAIL_INLINE u32 take_one(const RingBuffer& ring, u32 head) {
    const u32 words = from_thread(0, thread_in_warp() == 0 ? ring.whole_message(head) : 0);
    if (words == 0) return 0;
    const auto word_at = [ring, head](u32 i) { return ring.await(head + i); };
    const Word first = word_at(0);
    const Landing rules = rules_;
    if (Landing::is_wave(header_of(first))) {
      if (thread_in_warp() == 0) {
        worker_.apart([=](Worker& apart) { land_wave(apart, first, word_at(1)); });
      }
      return words;
    }

    const bool many = header_of(first).form() == Form::broadcast;
    const BroadcastParts parts = rules.parts_of(many ? first : Word{});
    const Landing::Verdict verdict = pay(many ? rules.deposit_for(parts, words) : words);
    if (verdict == Landing::Verdict::wait) return 0;
    if (verdict == Landing::Verdict::lose) {
      if (thread_in_warp() == 0) worker_.apart([=](Worker& apart) { rules.lose(apart, word_at); });
      return words;
    }
    for (u32 done = 0; done < (many ? parts.size() : 1); done += warp_size) {
      const u32 i = done + thread_in_warp();
      BroadcastPart part{};
      if (many && i < parts.size()) part = parts[i];
      Landed landed{{part.header.bits, part.end}, part.queue};
      if (!many) landed = rules.route(first);
      if (!copy(ring, head, words, many ? part.end != 0 : i == 0, landed) && part.end != 0)
        parts.lose(part, Shortage::queues);
    }
    if (credit_ > 4 * node_.grant) {
      if (thread_in_warp() == 0) node_.arena.refund(credit_);
      credit_ = 0;
    }
    return words;
  }

  /// Each `active` thread writes the message to a queue of its own. False if there is no credit.
  RINGLET_DETAIL_INLINE bool copy(const RingBuffer& ring, u32 head, u32 words, bool active,
                                  Landed landed) {
    const u32 thread = thread_in_warp();
    const u32 needed = count_bits(ballot(active)) * words;
    if (credit_ < needed) {
      if (ballot(thread == 0 && node_.arena.pay(needed - credit_)) == 0) return false;
      credit_ = needed;
    }
    credit_ -= needed;
    const QueueWriter queue = node_.writer(landed.queue);
    Claim claim{};
    if (active) claim = queue.claim(words);
    for (u32 start = 0; start < words; start += warp_size) {
      Word held{};
      if (start + thread < words) held = ring.await(head + start + thread);
      RINGLET_DETAIL_ROLLED
      for (u32 i = start; i < words && i < start + warp_size; ++i) {
        const Word word{from_thread(i, held.control), from_thread(i, held.payload)};
        if (active) queue.write(claim.page, claim.ticket + i, i == 0 ? landed.head : word);
      }
    }
    return true;
  }

  const Node& node_;
  Landing rules_;
  Worker worker_;
  u32 credit_ = 0;  ///< The warp's.
  u32 width_ = idle_width;
};

/// Lands the lane with the number `first`, or else every `step`th strand from `first` on.
RINGLET_DETAIL_APART void run_landing(const Node& node, const Lease& lease, bool from_host,
                                      u32 first, u32 step) {
  const Links& links = node.links;
  const u32 end = !from_host ? links.count() : lease.lanes[first] != nullptr ? first + 1 : 0;
  WarpLanding landing{node, from_host, first % links.strands};
  for (bool stop = first >= end; !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < end; number += step) {
      u32 head = from_host ? node.counters->lane_heads[number] : links.states[number].landed;
      landing.take_turn(from_host ? lease.lane(number) : links.in[number], head);
      __syncwarp();
      if (thread_in_warp() == 0 && from_host) node.counters->lane_heads[number] = head;
      if (thread_in_warp() == 0 && !from_host) tend_landing(node, number, head);
      __syncwarp();
    }
    stop = ballot(stopped == lease.number) != 0;
  }
  landing.leave();
}

/// Pumps every `step`th strand from `first` on.
RINGLET_DETAIL_APART void run_pumps(const Node& node, const Lease& lease, u32 first, u32 step) {
  const Links& links = node.links;
  for (bool stop = first >= links.count(); !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < links.count(); number += step) {
      Pump pump{node, node.queue_of_strand(number), links.out[number]};
      for (u32 steps = 1; pump.step() && steps < steps_per_turn;) ++steps;
      if (thread_in_warp() == 0) tend_pump(node, number, pump.blocked(), pump.head());
      pump.save();
    }
    stop = ballot(stopped == lease.number) != 0;
  }
}

/// The `block`th of those that serve the links.
RINGLET_DETAIL_INLINE void run_link_block(const Node& node, const Lease& lease, u32 block) {
  const u32 warp = warp_in_block();
  const u32 blocks = node.links.blocks;
  if (warp < landing_warps) {
    run_landing(node, lease, false, warp * blocks + block, landing_warps * blocks);
  } else {
    run_pumps(node, lease, (warp - landing_warps) * blocks + block,
              (block_warps - landing_warps) * blocks);
  }
}

}  // namespace ringlet::detail
