// A whole block moves a backlog from a lane into the shards' queues. GPU only.
//
// A batch is counted per shard as in a radix sort, so that one atomic serves all of its words for a
// shard, and they keep the lane's order.
#pragma once

#include <ringlet/block_memory.cuh>
#include <ringlet/warp.cuh>

namespace ringlet::detail {

/// A lane keeps the block for this many batches before the intake's other lanes get their turn.
inline constexpr u32 batches_per_turn = 8;

/// Every thread of the block has one, and they call it together.
class BatchReader {
 public:
  /// `tallies` is the dynamic shared memory.
  RINGLET_DETAIL_INLINE BatchReader(const Node& node, const Lease& lease, BatchState& state,
                                    u64* tallies)
      : node_(node),
        lease_(lease),
        state_(state),
        tallies_(tallies),
        row_(reinterpret_cast<u32*>(&tallies[u64{warp_in_block()} * quads()])),
        claims_(reinterpret_cast<ShardClaim*>(&tallies[u64{block_warps} * quads()])),
        first_place_(warp_in_block() * batch_rounds * warp_size + thread_in_warp()) {}

  /// Takes what it can of a known backlog, and moves the lane's head and tail in shared memory.
  RINGLET_DETAIL_INLINE void take(const RingBuffer& ring, u32& shared_head, u32& shared_tail) {
    u32 head = shared_head;
    if (is_cashier()) state_.paid = pay_for(head, shared_tail);
    __syncthreads();
    for (u32 batch = 1, count = state_.paid; count != 0; ++batch) {
      Word words[batch_rounds];
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < batch_rounds; ++round)
        words[round] = load(ring, head, count, round);
      clear_tallies();
      bool go_on = false;
      if (is_cashier()) {
        const u32 stopped_lease = observe(node_.stop_flags[blockIdx.x].lease);
        shared_tail = ring.tail();
        go_on = batch < batches_per_turn && stopped_lease != lease_.number;
      }
      route(words, count);
      __syncthreads();

      const Header last = state_.last;
      const u32 whole = last.more() ? count - 1 - last.distance_to_head() : count;
      if (whole == 0) {
        head += take_long(ring, head, count, last.total_words());
        break;
      }
      head += whole;
      if (is_cashier()) {
        ring.publish_head(head);
        if (whole != count) node_.arena.refund(count - whole);
      }
      u32 places[batch_rounds];
      count_words(words, whole, places);
      __syncthreads();
      if (is_cashier()) state_.paid = go_on ? pay_for(head, shared_tail) : 0;
      for (u32 quad = threadIdx.x; quad < quads(); quad += block_threads) claim_for(quad);
      __syncthreads();

      count = state_.paid;
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < batch_rounds; ++round) {
        if (place(round) < whole) write(places[round], words[round]);
      }
    }
    __syncthreads();
    if (is_cashier()) ring.publish_head(shared_head = head);
  }

 private:
  /// A 64-bit word holds the tallies of four shards, whose count is a multiple of eight.
  RINGLET_DETAIL_INLINE u32 quads() const { return node_.actor_queues / 4; }

  /// A warp has a run of the batch's words, and goes through it in rounds.
  RINGLET_DETAIL_INLINE u32 place(u32 round) const { return first_place_ + round * warp_size; }

  /// First the count of this warp's words for a shard, then the count of the earlier warps'.
  RINGLET_DETAIL_INLINE u32 tally(u32 shard) const {
    return row_[shard / 2] >> shard % 2 * 16 & 0xFFFF;
  }

  /// The thread that pays the arena and follows the lane's cursors.
  RINGLET_DETAIL_INLINE static bool is_cashier() { return threadIdx.x == block_threads - 1; }

  /// A full batch ends with a cache line, so that the next one's loads straddle none.
  RINGLET_DETAIL_INLINE u32 pay_for(u32 head, u32 tail) const {
    constexpr u32 line_words = 128 / sizeof(Word);
    const u32 most = batch_words - head % line_words;
    const u32 count = tail - head < most ? tail - head : most;
    return count != 0 && node_.arena.admit(count, node_.intake_floor) ? count : 0;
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
    return after - count_bits(peers >> thread_in_warp());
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

  RINGLET_DETAIL_INLINE void write(u32 place, Word word) const {
    const u32 shard = place >> 16;
    const ShardClaim claim = claims_[shard];
    const u32 ticket = claim.ticket + tally(shard) + (place & 0xFFFF);
    const u32 first = node_.arena.page_start(ticket);
    const u32 distance = first - node_.arena.page_start(claim.ticket);
    PageId id = distance == 0 ? claim.page : claim.next_page;
    if (id == 0 || distance > node_.arena.page_words) {
      id = find_page(node_.arena, node_.queues[shard], ticket).id();
    }
    PageRef page = PageRef::at(first, id);
    node_.writer(shard).write(page, ticket, word);
  }

  /// Claims the tickets of four shards, drawing for all before it extends any. Every intake extends
  /// in the same order, so their waits for each other form no cycle.
  RINGLET_DETAIL_INLINE void claim_for(u32 quad) {
    u64 totals = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 warp = 0; warp < block_warps; ++warp) {
      u64& tallies = tallies_[warp * quads() + quad];
      const u64 before = totals;
      totals += tallies;
      tallies = before;
    }
    const auto total = [&](u32 k) { return static_cast<u32>(totals >> 16 * k) & 0xFFFF; };
    if (totals == 0) return;
    Claim claims[4];
    RINGLET_DETAIL_UNROLL
    for (u32 k = 0; k < 4; ++k) claims[k] = node_.writer(4 * quad + k).draw(total(k));
    RINGLET_DETAIL_UNROLL
    for (u32 k = 0; k < 4; ++k) {
      const Claim& claim = claims[k];
      const u32 first = node_.arena.page_start(claim.ticket);
      const u32 next = first + node_.arena.page_words;
      claims_[4 * quad + k] = {claim.ticket, claim.page.first() == first ? claim.page.id() : 0,
                               claim.next_page.first() == next ? claim.next_page.id() : 0};
      node_.writer(4 * quad + k).extend(claims[k], total(k));
    }
  }

  /// Copies one message that is longer than the `paid` words of the batch. Returns the words taken.
  RINGLET_DETAIL_INLINE u32 take_long(const RingBuffer& ring, u32 head, u32 paid, u32 count) {
    const QueueWriter queue = node_.writer(state_.shard_of_head[0]);
    bool refused = false;
    if (threadIdx.x == 0) {
      node_.arena.refund(paid);
      refused = !node_.arena.admit(count, node_.intake_floor);
      if (!refused) state_.long_ticket = queue.claim(count).ticket;
    }
    if (__syncthreads_or(refused) != 0) return 0;
    const u32 ticket = state_.long_ticket;
    PageRef page = queue.guess_page(ticket);
    for (u32 i = threadIdx.x; i < count; i += block_threads) {
      queue.write(page, ticket + i, ring.peek(head + i));
    }
    return count;
  }

  const Node& node_;
  const Lease& lease_;
  BatchState& state_;
  u64* tallies_;  ///< A row for each warp.
  u32* row_;
  ShardClaim* claims_;
  u32 first_place_;
};

}  // namespace ringlet::detail
