// How a whole block, or one warp, moves many words into their queues at once. GPU only.
//
// The block sorts the words of its outbox by destination, as one pass of a radix sort would, and
// keeps their order within each. One atomic then takes the tickets for all of a destination's
// words, and neighbouring threads store neighbouring words. Every ticket is taken before any word
// is stored, so nothing that one of the messages causes can overtake another.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

inline constexpr u32 no_destination = 0xFFFF;

/// The steps of a send in which the block's last warps have time for other work.
enum class SendStep : u32 { drawing_tickets, awaiting_tickets };

/// Every thread of the block has a BlockSender, and they all make each call together.
class BlockSender {
 public:
  RINGLET_DETAIL_INLINE explicit BlockSender(const Queues& queues)
      : queues_(queues),
        memory_(*block_memory()),
        batch_(memory_.batch),
        sort_(memory_.sort),
        thread_(thread_in_block()) {}

  /// Sends up to `Rows` slots of the outbox for each thread, from `first` on, and empties them.
  /// They must hold whole messages. Returns the number of words sent, and ends with a barrier.
  ///
  /// `router.destination(head)` gives a message's destination, and messages with none below
  /// `max_destinations` stay. `router.queue(destination)` gives its queue, and `router.sent(queue,
  /// end)` hears of the tickets that were taken. Every thread calls `meanwhile(step, words)` in
  /// each SendStep. In the second, `words` is the number of words that are being sent.
  template <u32 Rows, class Router, class Meanwhile>
  RINGLET_DETAIL_INLINE u32 send(u32 first, u32 count, const Router& router, Meanwhile meanwhile) {
    // A warp has consecutive slots, so that its words come after those of earlier warps.
    const u32 own_first = first + warp() * Rows * warp_size + thread_ % warp_size;
    u32 destinations[Rows];
    bool any = false;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      destinations[row] = destination_of(own_first + row * warp_size, first + count, router);
      any |= destinations[row] != no_destination;
    }
    u32 ranks[Rows];
    rank_in_warp(destinations, ranks);
    if (thread_ == 0) sort_.sorted = 0;
    if (__syncthreads_or(any) == 0) {
      meanwhile(SendStep::drawing_tickets, 0);
      meanwhile(SendStep::awaiting_tickets, 0);
      __syncthreads();
      return 0;
    }

    const u32 queue = thread_ < max_destinations ? router.queue(thread_) : 0;
    const Share share = thread_ < max_destinations ? draw_share(queue) : Share{};
    meanwhile(SendStep::drawing_tickets, 0);
    __syncthreads();
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row)
      ranks[row] += sort_.ranks[warp()][min(destinations[row], max_destinations - 1)].count;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if (const u32 to = destinations[row]; to != no_destination)
        sort_.order[ranks[row]] = to << 16 | (own_first + row * warp_size);
    }
    if (share.words != 0) sort_.runs[thread_] = run_for(queue, share);
    const u32 sorted = sort_.sorted;
    meanwhile(SendStep::awaiting_tickets, sorted);
    __syncthreads();

    store_sorted<Rows>(sorted, first == 0 ? count : 0, router);
    if (share.words != 0) router.sent(queue, share.drawn.ticket + share.words);
    __syncthreads();
    return sorted;
  }

  /// Takes the tickets for a message that will be sent in parts, and returns the one past its last.
  RINGLET_DETAIL_INLINE u32 start_parts(u32 queue, u32 words) {
    if (thread_ == 0) {
      const Claim claim = queues_.writer(queue).claim(words);
      sort_.long_ticket = claim.ticket;
      sort_.long_page = claim.page.bits;
    }
    __syncthreads();
    return sort_.long_ticket + words;
  }

  /// Sends the outbox's first `count` slots as that message's words from `done` on, and empties
  /// them. It ends with a barrier.
  RINGLET_DETAIL_INLINE void send_part(u32 queue, u32 done, u32 count) {
    PageRef page{sort_.long_page};
    RINGLET_DETAIL_ROLLED
    for (u32 slot = thread_; slot < count; slot += block_threads) {
      queues_.writer(queue).write(page, sort_.long_ticket + done + slot, batch_.sent_word(slot));
      batch_.sent[slot] = 0;
    }
    __syncthreads();
  }

 private:
  /// One destination's words.
  struct Share {
    u32 words = 0;
    u32 place = 0;  ///< Where they start in the sorted order.
    Drawn drawn;
  };

  RINGLET_DETAIL_INLINE u32 warp() const { return thread_ / warp_size; }

  template <class Router>
  RINGLET_DETAIL_INLINE u32 destination_of(u32 slot, u32 end, const Router& router) const {
    // An empty slot is routed as the null address would be, since a branch would cost more.
    const u32 own = slot < end ? batch_.sent[slot] : 0;
    const u32 distance = Header{own}.distance_to_head();
    const u32 head = min(slot - distance, Batch::outbox_capacity - 1);
    const u32 flags = distance != 0 ? batch_.sent[head] : own;
    const u32 to = router.destination(joined_word(flags, batch_.parts, head));
    return own != 0 && to < max_destinations ? to : no_destination;
  }

  /// Counts this warp's words for each destination, and gives each word its rank among them.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE void rank_in_warp(const u32 (&destinations)[Rows], u32 (&ranks)[Rows]) {
    const u32 own = thread_ % warp_size;
    auto* counts = sort_.ranks[warp()];
    RINGLET_DETAIL_UNROLL
    for (u32 to = 0; to < max_destinations; to += warp_size) counts[to + own] = {0, 0};
    __syncwarp();
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const bool sends = destinations[row] != no_destination;
      auto& rank = counts[sends ? destinations[row] : own];
      atomicOr(&rank.in_row, sends ? 1U << own : 0);
      __syncwarp();
      const auto seen = rank;
      ranks[row] = seen.count + count_bits(seen.in_row & ((1U << own) - 1));
      __syncwarp();
      if (sends && seen.in_row >> own == 1) rank = {0, ranks[row] + 1};
      __syncwarp();
    }
  }

  /// Takes the tickets of this thread's destination, and turns each warp's count for it into the
  /// place where that warp's words start.
  RINGLET_DETAIL_INLINE Share draw_share(u32 queue) {
    Share share;
    u32 counts[block_warps];
    RINGLET_DETAIL_UNROLL
    for (u32 w = 0; w < block_warps; ++w) share.words += counts[w] = sort_.ranks[w][thread_].count;
    if (share.words != 0) share.drawn = queues_.writer(queue).start_draw(share.words);
    const u32 end = inclusive_sum(share.words, thread_ % warp_size);
    u32 place = share.place =
        fetch_add_for_warp(warp_size - 1, thread_ % warp_size, sort_.sorted, end) + end -
        share.words;
    RINGLET_DETAIL_UNROLL
    for (u32 w = 0; w < block_warps; ++w) {
      sort_.ranks[w][thread_].count = place;
      place += counts[w];
    }
    return share;
  }

  RINGLET_DETAIL_INLINE SortedRun run_for(u32 queue, Share share) const {
    const QueueWriter writer = queues_.writer(queue);
    Claim claim = writer.claim_from(share.drawn.ticket, share.drawn.newest);
    // About half of all batches start a page in some queue, and the whole block waits for its link.
    // Linking inline shortens that wait.
    claim.page = settle_inline(queues_.arena, writer.queue, claim, share.words);
    const u32 second = claim.page.first() + queues_.arena.page_words;
    if (ahead(claim.ticket + share.words, second) > 0 && claim.next_page.first() != second)
      claim.next_page = find_page(queues_.arena, writer.queue, second);
    const u32 base = claim.ticket - share.place;
    const auto start_of = [&](PageRef page) {
      return page.id() % 2 + 2 * (queues_.arena.start_of(page) - page.first() + base);
    };
    return {base, second - base, {start_of(claim.page), start_of(claim.next_page)}};
  }

  /// A row with no word reads the slot `unsent`, which no thread empties.
  template <u32 Rows, class Router>
  RINGLET_DETAIL_INLINE void store_sorted(u32 sorted, u32 unsent, const Router& router) {
    const Arena& arena = queues_.arena;
    u32 entries[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 place = row * block_threads + thread_;
      entries[row] = place < sorted ? sort_.order[place] : unsent;
    }
    u32 beyond = 0;  // The rows whose words lie past their runs' two pages.
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 place = row * block_threads + thread_;
      const SortedRun run = sort_.runs[entries[row] >> 16];
      const bool known = place < run.split + arena.page_words;
      const u32 target = (place < run.split ? run.starts[0] : run.starts[1]) + 2 * place;
      const Word word = batch_.sent_word(entries[row] & 0xFFFF);
      publish_word_if(place < sorted && known, arena.words[target / 2],
                      with_lap(word, target % 2 != 0));
      if (place < sorted && !known) beyond |= 1U << row;
    }
    RINGLET_DETAIL_ROLLED
    for (; beyond != 0; beyond &= beyond - 1) {
      const u32 place = (past_lowest(beyond) - 1) * block_threads + thread_;
      const u32 entry = sort_.order[place];
      const u32 ticket = sort_.runs[entry >> 16].base + place;
      const QueueWriter writer = queues_.writer(router.queue(entry >> 16));
      writer.write_in(find_page(arena, writer.queue, ticket), ticket,
                      batch_.sent_word(entry & 0xFFFF));
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if (row * block_threads + thread_ < sorted) batch_.sent[entries[row] & 0xFFFF] = 0;
    }
  }

  const Queues& queues_;
  BlockMemory& memory_;
  Batch& batch_;
  SortMemory<block_threads>& sort_;
  u32 thread_;
};

/// One thread sends a message of one word, and returns the ticket past it.
RINGLET_DETAIL_INLINE u32 send_word(const Queues& queues, u32 queue, Word word) {
  const Claim claim = queues.writer(queue).claim(1);
  queues.writer(queue).write_in(claim.page, claim.ticket, word);
  return claim.ticket + 1;
}

/// A warp sends the words of the threads in `senders`, which hold whole messages in thread order. A
/// thread with a head word gives its `queue`. `sent(queue, end)` hears of the tickets that were
/// taken.
template <class Sent>
RINGLET_DETAIL_INLINE void send_from_warp(const Queues& queues, u32 senders, Word word, u32 queue,
                                          Sent sent) {
  const u32 thread = thread_in_warp();
  const bool sends = (senders >> thread & 1) != 0;
  if (!several(senders)) {
    if (sends) sent(queue, send_word(queues, queue, word));
    return;
  }
  const Header header = header_of(word);
  queue = from_thread(thread - (sends ? header.distance_to_head() : 0), queue);
  const u32 peers = several(ballot(sends && header.is_head()))
                        ? __match_any_sync(whole_warp, sends ? queue : no_queue)
                        : senders;
  const u32 leader = past_lowest(peers) - 1;
  const bool leads = sends && thread == leader;
  Claim claim{};
  if (leads) claim = queues.writer(queue).claim(count_bits(peers));
  claim = {from_thread(leader, claim.ticket), {from_thread(leader, claim.page.bits)}, {}};
  if (sends) queues.writer(queue).write(claim.page, claim.ticket + rank_in(peers), word);
  if (leads) sent(queue, claim.ticket + count_bits(peers));
}

}  // namespace ringlet::detail
