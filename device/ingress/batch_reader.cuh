// A whole ingress block moves a backlog from a lane into the shards' queues. GPU only.
//
// The block counts a batch's words for each shard, as in a radix sort. One atomic then claims the
// tickets for all of a shard's words, and they keep the lane's order.
//
// One SM serves a lane, and that bounds the lane's rate: of a batch's 14 us, reading host memory
// takes 6 and the scattered stores 4. The bulk copy engine is not used, since it reads host memory
// at only 12 to 30 GB/s for the whole GPU.
#pragma once

#include <ringlet/device/ingress/long_reader.cuh>

namespace ringlet::detail {

/// Every thread of the block has a BatchReader, and they all make each call together.
class BatchReader {
 public:
  /// `tallies` is the dynamic shared memory.
  RINGLET_DETAIL_INLINE BatchReader(const Node& node, const Lease& lease, BatchState& state,
                                    u64* tallies)
      : node_(node),
        lease_(lease),
        state_(state),
        tallies_(tallies),
        row_(reinterpret_cast<u32*>(&tallies_[u64{warp_in_block()} * quads()])),
        claims_(reinterpret_cast<ShardClaim*>(&tallies_[u64{block_warps} * quads()])),
        first_place_(warp_in_block() * batch_rounds * warp_size + thread_in_warp()) {}

  /// Takes what it can of a known backlog, and moves the lane's head and tail in shared memory.
  RINGLET_DETAIL_INLINE void take(u32 lane, const RingBuffer& ring, u32& shared_head,
                                  u32& shared_tail) {
    u32 head = shared_head;
    const u32 bit = 1U << lane;
    bool is_long = (long_lanes_ & bit) != 0 || take_batches(ring, head, shared_tail);
    if (is_long)
      is_long = LongReader{node_, lease_, state_.long_message, ring}.take(head, shared_tail);
    long_lanes_ = is_long ? long_lanes_ | bit : long_lanes_ & ~bit;
    __syncthreads();
    if (is_credit_thread()) ring.publish_head(shared_head = head);
  }

 private:
  /// Tells whether it stopped at a long message.
  RINGLET_DETAIL_INLINE bool take_batches(const RingBuffer& ring, u32& head, u32& shared_tail) {
    if (is_credit_thread()) state_.paid = pay_for(head, shared_tail);
    __syncthreads();
    for (u32 batch = 1, count = state_.paid; count != 0; ++batch) {
      // Without this, the compiler works out everything that depends on `first_place_` before the
      // loop, and then spills it.
      asm volatile("" : "+r"(first_place_));
      Word words[batch_rounds];
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < batch_rounds; ++round)
        words[round] = load(ring, head, count, round);
      clear_tallies();
      route(words, count);
      __syncthreads();

      const Header last = state_.last;
      const u32 whole = last.more() ? count - 1 - last.distance_to_head() : count;
      const bool before_long =
          last.more() && (whole == 0 || (!last.is_head() && last.total_words() >= long_words));
      head += whole;
      u32 places[batch_rounds];
      count_words(words, whole, places);
      __syncthreads();
      if (is_credit_thread()) {
        const u32 stopped_lease = observe(node_.stop_flags[blockIdx.x].lease);
        if (whole != count) node_.queues.arena.refund(count - whole);
        if (shared_tail - head < batch_words) shared_tail = ring.tail();
        const bool go_on =
            batch < batches_per_turn && stopped_lease != lease_.number && !before_long;
        state_.paid = go_on ? pay_for(head, shared_tail) : 0;
        ring.publish_head(head);
      }
      bool known = true;
      for (u32 quad = threadIdx.x; quad < quads(); quad += block_threads) known &= claim_for(quad);
      known = __syncthreads_and(known) != 0;

      count = state_.paid;
      if (ballot(place(0) < whole) != 0) write_words(words, places, whole, known);
      if (before_long) return true;
    }
    return false;
  }

  /// A 64-bit word holds the tallies of four shards, whose count is a multiple of eight.
  RINGLET_DETAIL_INLINE u32 quads() const { return node_.queues.for_actors / 4; }

  /// A warp has a run of the batch's words, and goes through it in rounds.
  RINGLET_DETAIL_INLINE u32 place(u32 round) const { return first_place_ + round * warp_size; }

  /// Before `claim_for`, this is how many words this warp has for the shard. Afterwards, it is how
  /// many the earlier warps have.
  RINGLET_DETAIL_INLINE u32 tally(u32 shard) const {
    return row_[shard / 2] >> shard % 2 * 16 & 0xFFFF;
  }

  /// The thread that pays the arena and follows the lane's cursors.
  RINGLET_DETAIL_INLINE static bool is_credit_thread() { return threadIdx.x == block_threads - 1; }

  /// A full batch ends with a cache line, so that the next one's loads straddle none.
  RINGLET_DETAIL_INLINE u32 pay_for(u32 head, u32 tail) const {
    constexpr u32 line_words = 128 / sizeof(Word);
    const u32 most = batch_words - head % line_words;
    const u32 count = tail - head < most ? tail - head : most;
    return count != 0 && node_.queues.arena.admit(count, node_.queues.ingress_floor) ? count : 0;
  }

  RINGLET_DETAIL_INLINE Word load(const RingBuffer& ring, u32 head, u32 count, u32 round) const {
    Word word{Header{}.with_form(Form::tell).bits, 0};
    if (place(round) < count) word = ring.peek(head + place(round));
    return word;
  }

  /// Between batches, only its own warp uses a row.
  RINGLET_DETAIL_INLINE void clear_tallies() {
    __syncwarp();
    for (u32 i = thread_in_warp(); i < quads() / 2; i += warp_size)
      reinterpret_cast<Word*>(row_)[i] = {};
  }

  RINGLET_DETAIL_INLINE void route(const Word (&words)[batch_rounds], u32 count) {
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < batch_rounds; ++round) {
      const Header header = header_of(words[round]);
      state_.shard_of_head[place(round)] =
          static_cast<u16>(node_.shard_of(header.is_head() ? header : Header{}));
      if (place(round) + 1 == count) state_.last = header;
    }
  }

  /// How many of this warp's words for the shard come before this one.
  RINGLET_DETAIL_INLINE u32 count_word(bool mine, u32 shard) {
    const u32 shift = shard % 2 * 16;
    const u32 before = atomicAdd(&row_[shard / 2], (mine ? 1U : 0U) << shift) >> shift & 0xFFFF;
    __syncwarp();
    const u32 after = tally(shard);
    // Threads with the same shard were counted in no particular order.
    const u32 peers = same_key(ballot(mine && after != before + 1), mine, shard);
    __syncwarp();
    return mine ? after - count_bits(peers >> thread_in_warp()) : 0;
  }

  /// Gives each word its shard, above its rank among this warp's words for that shard.
  RINGLET_DETAIL_INLINE void count_words(const Word (&words)[batch_rounds], u32 count,
                                         u32 (&places)[batch_rounds]) {
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < batch_rounds; ++round) {
      places[round] =
          state_.shard_of_head[place(round) - header_of(words[round]).distance_to_head()];
    }
    if (ballot(place(0) < count) == 0) return;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < batch_rounds; ++round) {
      places[round] = places[round] << 16 | count_word(place(round) < count, places[round]);
    }
  }

  struct Destination {
    u32 ticket;
    PageId page;  ///< Zero if it has to be looked for.
  };

  RINGLET_DETAIL_INLINE Destination destination_of(u32 place) const {
    const u32 shard = place >> 16;
    const ShardClaim claim = claims_[shard];
    const u32 ticket = claim.ticket + tally(shard) + (place & 0xFFFF);
    const u32 distance = ticket - node_.queues.arena.page_start(claim.ticket);
    const u32 page_words = node_.queues.arena.page_words;
    return {ticket, distance < page_words       ? claim.page
                    : distance < 2 * page_words ? claim.next_page
                                                : 0};
  }

  RINGLET_DETAIL_INLINE void store_if(bool wanted, Destination to, Word word) const {
    const PageRef page{to.page};
    publish_word_if(wanted, node_.queues.arena.slot(page, to.ticket), with_lap(word, page.lap()));
  }

  /// With every page `known` there is no branch, and so the rounds overlap.
  RINGLET_DETAIL_INLINE void write_words(const Word (&words)[batch_rounds],
                                         const u32 (&places)[batch_rounds], u32 count,
                                         bool known) const {
    if (known) {
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < batch_rounds; ++round) {
        store_if(place(round) < count, destination_of(places[round]), words[round]);
      }
      return;
    }
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < batch_rounds; ++round) {
      if (place(round) >= count) continue;
      Destination to = destination_of(places[round]);
      if (to.page == 0)
        to.page =
            find_page(node_.queues.arena, node_.queues.tails[places[round] >> 16], to.ticket).id();
      store_if(true, to, words[round]);
    }
  }

  /// Claims the tickets of four shards, drawing for all before it extends any. Every ingress block
  /// extends in the same order, so their waits for each other form no cycle. Tells whether the
  /// claims name the pages of all the tickets.
  RINGLET_DETAIL_INLINE bool claim_for(u32 quad) {
    u64 totals = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 warp = 0; warp < block_warps; ++warp) {
      u64& tallies = tallies_[warp * quads() + quad];
      const u64 before = totals;
      totals += tallies;
      tallies = before;
    }
    const auto total = [&](u32 k) { return static_cast<u32>(totals >> 16 * k) & 0xFFFF; };
    if (totals == 0) return true;
    Claim claims[4];
    RINGLET_DETAIL_UNROLL
    for (u32 k = 0; k < 4; ++k) claims[k] = node_.queues.writer(4 * quad + k).draw(total(k));
    bool known = true;
    RINGLET_DETAIL_UNROLL
    for (u32 k = 0; k < 4; ++k) {
      const Arena& arena = node_.queues.arena;
      const Claim& claim = claims[k];
      const u32 first = arena.page_start(claim.ticket);
      const u32 next = first + arena.page_words;
      const ShardClaim own{claim.ticket, claim.page.first() == first ? claim.page.id() : 0,
                           claim.next_page.first() == next ? claim.next_page.id() : 0};
      claims_[4 * quad + k] = own;
      const u32 end = claim.ticket - first + total(k);
      known &= total(k) == 0 ||
               (own.page != 0 &&
                (end <= arena.page_words || (own.next_page != 0 && end <= 2 * arena.page_words)));
      if (arena.starts_page(claim.ticket, total(k)))
        link_pages(arena, node_.queues.tails[4 * quad + k], claim, total(k));
    }
    return known;
  }

  const Node& node_;
  const Lease& lease_;
  BatchState& state_;
  u64* tallies_;  ///< A row for each warp.
  u32* row_;
  ShardClaim* claims_;
  u32 first_place_;
  u32 long_lanes_ = 0;  ///< A bit for each lane whose last message was long.
};

}  // namespace ringlet::detail
