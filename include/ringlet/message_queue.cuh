// A queue of a shard, an egress ring or a channel: many producers, one consumer, first in first
// out, as long as the arena allows. Any worker of the node may produce, through a QueueWriter. The
// shard, dedicated block or egress worker that owns the queue consumes, through a QueueReader.
//
// It is a fetch-and-add ticket queue over a linked list of pages. One atomic gives a producer the
// tickets for a whole message, and it then writes every one of them. A backlog is only more pages,
// so a long queue is as fast as a short one.
//
// Whoever draws the first ticket of a page is its linker, and links the page after it before
// writing anything. The two newest pages are recorded beside the tail, where a producer normally
// finds its own. A producer meets two races:
// - Its page is not linked yet. It waits for a producer with an earlier ticket, never for the
//   consumer, so waits form no cycle. That producer may be in its own warp, which is safe because
//   threads are scheduled independently on every GPU that Ringlet supports.
// - Newer pages have replaced its own. It walks back from them, which is safe because the consumer
//   cannot pass its unwritten ticket, and so frees none of them.
#pragma once

#include <ringlet/detail/wire/arena.hpp>

namespace ringlet::detail {

/// The producers' end of a queue.
struct alignas(128) QueueTail {
  u32 tail;      ///< The next ticket to hand out.
  PageId spare;  ///< The page last emptied. It is still in cache, and taking it bypasses the arena.
  Word newest;   ///< The two newest PageRefs: the queue's even page, then its odd one.
};

/// The consumer's end of a queue, as it is saved between leases.
struct QueueHead {
  u32 head;
  PageRef page;
};

/// The tickets that a producer has drawn, and its guesses at their pages. A guess is right if its
/// `first()` is the start of the page that is wanted.
struct Claim {
  u32 ticket;  ///< The first of the tickets.
  PageRef page;
  PageRef next_page;  ///< The guess at the page after that of `ticket`.
};

/// What a producer makes a Claim from: the first of its tickets, and a copy of `QueueTail::newest`.
struct Drawn {
  u32 ticket;
  Word newest;
};

/// Picks the half of `newest` that has the same parity as the ticket's page.
RINGLET_DETAIL_INLINE PageRef page_for(const Arena& arena, Word newest, u32 ticket) {
  return {(ticket & arena.page_words) == 0 ? newest.control : newest.payload};
}

/// Loads the queue's newest page that has the same parity as the ticket's page. The load pairs with
/// the store in `set_newest`.
RINGLET_DETAIL_INLINE PageRef newest_for(const Arena& arena, const QueueTail& queue, u32 ticket) {
#ifdef __CUDACC_RTC__
  return page_for(arena, observe_word<Scope::node>(queue.newest), ticket);
#else
  return {observe((ticket & arena.page_words) == 0 ? queue.newest.control : queue.newest.payload)};
#endif
}

// Records a newly linked page beside the tail. Each linker has seen what the linker before it
// stored. On the GPU that orders their stores only if they are to one location, so this stores both
// halves. On the CPU, release and acquire order them.
RINGLET_DETAIL_INLINE void set_newest(const Arena& arena, QueueTail& queue,
                                      [[maybe_unused]] PageRef older, PageRef newer) {
  const bool even = (newer.first() & arena.page_words) == 0;
#ifdef __CUDACC_RTC__
  publish_word<Scope::node>(queue.newest,
                            even ? Word{newer.bits, older.bits} : Word{older.bits, newer.bits});
#else
  publish(even ? queue.newest.control : queue.newest.payload, newer.bits);
#endif
}

/// Waits for a link that a linker has stored, or is just about to. It pairs with `join_pages`.
RINGLET_DETAIL_INLINE PageRef await_link(const u64& link) {
  for (;;) {
    if (const u64 bits = observe(link)) return {bits};
    back_off();
  }
}

/// Finds the page of a ticket that the caller holds and has not yet written.
RINGLET_DETAIL_COLD PageRef find_page(const Arena& arena, const QueueTail& queue, u32 ticket) {
  const u32 first = arena.page_start(ticket);
  PageRef page = newest_for(arena, queue, ticket);
  while (ahead(page.first(), first) < 0) {
    // A producer whose page is many links away sleeps longer, so that its polling does not keep the
    // cache line from the next linker.
    back_off(32 + (first - page.first() - 2 * arena.page_words) / 2);
    page = newest_for(arena, queue, ticket);
  }
  while (page.first() != first) page = await_link(arena.links_of(page).previous);
  return page;
}

/// Takes an empty page: the queue's spare if it has one, or else a page from the arena.
RINGLET_DETAIL_INLINE PageId empty_page(const Arena& arena, QueueTail& queue) {
  const PageId spare = take_cell(queue.spare);
  return spare != 0 ? spare : arena.take_page();
}

RINGLET_DETAIL_INLINE void join_pages(const Arena& arena, PageRef page, PageRef next) {
  publish(arena.links_of(next).previous, page.bits);
  publish(arena.links_of(page).next, next.bits);
}

/// Links a page after each one that starts among the caller's `count` tickets.
RINGLET_DETAIL_INLINE void link_pages(const Arena& arena, QueueTail& queue, Claim claim,
                                      u32 count) {
  u32 first = arena.page_start(claim.ticket + arena.page_words - 1);
  PageRef page = claim.page.first() == first ? claim.page : claim.next_page;
  while (first - claim.ticket < count) {
    // Take the page before waiting for the previous linker. In a crowded queue the linkers wait in
    // a chain, and each then has only its links to store when its turn comes.
    const PageId id = empty_page(arena, queue);
    if (page.first() != first || page.id() == 0) page = find_page(arena, queue, first);
    first += arena.page_words;
    const PageRef next = PageRef::at(first, id);
    join_pages(arena, page, next);
    set_newest(arena, queue, page, next);
    page = next;
  }
}

/// Links any pages that the claim is responsible for, and returns the page of its first ticket.
RINGLET_DETAIL_INLINE PageRef settle_inline(const Arena& arena, QueueTail& queue, Claim claim,
                                            u32 count) {
  if (arena.starts_page(claim.ticket, count)) link_pages(arena, queue, claim, count);
  return claim.page.first() == arena.page_start(claim.ticket)
             ? claim.page
             : find_page(arena, queue, claim.ticket);
}

/// Does what `settle_inline` does in a call of its own, for producers that seldom start a page.
RINGLET_DETAIL_COLD PageRef settle(const Arena& arena, QueueTail& queue, Claim claim, u32 count) {
  return settle_inline(arena, queue, claim, count);
}

/// A producer's view of a queue. Any worker may use one, once it has paid the arena for the words.
/// It calls `claim`, and then `write` for every ticket.
struct QueueWriter {
  const Arena& arena;
  QueueTail& queue;

  /// On a GPU, the load and the atomic travel together, so the page costs no second trip to L2. The
  /// thread waits for them only when it uses the result.
  RINGLET_DETAIL_INLINE Drawn start_draw(u32 count) const {
    const Word newest = observe_word<Scope::node>(queue.newest);
    return {fetch_add(queue.tail, count), newest};
  }

  /// Takes `count` tickets. The caller must `link_pages` before it waits for anything else.
  RINGLET_DETAIL_INLINE Claim draw(u32 count) const {
#ifdef __CUDACC_RTC__
    const Drawn drawn = start_draw(count);
    return claim_from(drawn.ticket, drawn.newest);
#else
    const u32 ticket = fetch_add(queue.tail, count);
    return {ticket, guess_page(ticket), {}};
#endif
  }

  RINGLET_DETAIL_INLINE Claim claim_from(u32 ticket, Word newest) const {
    return {ticket, page_for(arena, newest, ticket),
            page_for(arena, newest, ticket + arena.page_words)};
  }

  /// Whether all the claim's tickets lie in its guessed page and none is that page's first, so that
  /// the claim needs no `settle`.
  RINGLET_DETAIL_INLINE bool is_plain(Claim claim, u32 count) const {
    return claim.ticket - claim.page.first() - 1 < arena.page_words - count &&
           (count <= min_page_words || count < arena.page_words);
  }

  /// Returns the claim with its pages linked, and with the right page for its first ticket.
  RINGLET_DETAIL_INLINE Claim settled(Claim drawn, u32 count) const {
    if (!is_plain(drawn, count)) [[unlikely]]
      drawn.page = settle(arena, queue, drawn, count);
    return drawn;
  }

  /// Takes `count` tickets that are ready to be written.
  RINGLET_DETAIL_INLINE Claim claim(u32 count) const { return settled(draw(count), count); }

  /// Does what `claim` does, for a queue that many threads send to at once. One atomic and one wait
  /// for the page serve all the warp's threads that call it together with the same queue and count.
  RINGLET_DETAIL_OUT_OF_LINE static Claim claim_together(const Arena& arena, QueueTail& queue,
                                                         u32 count) {
    const CoalescedThreads threads{reinterpret_cast<u64>(&queue) ^ u64{count} << 48};
    Claim first{};
    if (threads.leads()) first = QueueWriter{arena, queue}.claim(count * threads.size());
    const u32 ticket = threads.from_leader(first.ticket) + threads.rank() * count;
    const PageRef page = threads.from_leader(first.page);
    return {ticket,
            page.first() == arena.page_start(ticket) ? page : find_page(arena, queue, ticket),
            {}};
  }

  RINGLET_DETAIL_INLINE PageRef guess_page(u32 ticket) const {
    return newest_for(arena, queue, ticket);
  }

  /// Writes one claimed ticket, and corrects `page` if the guess was wrong.
  RINGLET_DETAIL_INLINE void write(PageRef& page, u32 ticket, Word word) const {
    if (page.first() != arena.page_start(ticket)) [[unlikely]]
      page = find_page(arena, queue, ticket);
    write_in(page, ticket, word);
  }

  /// Writes a ticket whose page is known. The store pairs with `QueueReader::Watch::load`.
  RINGLET_DETAIL_INLINE void write_in(PageRef page, u32 ticket, Word word) const {
    publish_word<Scope::node>(arena.slot(page, ticket), with_lap(word, page.lap()));
  }
};

/// Recycles a page that the consumer has read to its end, as the queue's spare or into the arena.
RINGLET_DETAIL_COLD void retire_page(const Arena& arena, QueueTail& queue, PageRef page) {
  PageLinks& links = arena.links_of(page);
  publish(links.next, u64{0});
  publish(links.previous, u64{0});
  // The release in `fill_cell` orders our reads of the page, and the cleared links, before the
  // page's next use. It pairs with the `take_cell` in `empty_page` or in `FreeList::take`. Flipping
  // the lap bit makes every slot read as empty.
  const PageId emptied = page.id() ^ 1;
  if (!fill_cell(queue.spare, emptied)) arena.pages.give(emptied);
}

/// The consumer's view of a queue. On the GPU, several threads may hold equal copies.
class QueueReader {
 public:
  static constexpr u32 warp_reach = 32;

  /// The reader's whole position.
  struct Place {
    u32 head;
    /// How far past the head `peek` may look, and how far an `advance` to the end of a page may go.
    /// It is less than a page.
    u32 reach;
    PageRef page;
    PageRef next;
  };

  RINGLET_DETAIL_INLINE QueueReader(const Arena& arena, QueueTail& queue, QueueHead saved,
                                    u32 reach = warp_reach)
      : arena_(arena), queue_(queue), head_(saved.head), reach_(reach), page_(saved.page) {
    look_ahead();
  }

  RINGLET_DETAIL_INLINE QueueReader(const Arena& arena, QueueTail& queue, Place place)
      : arena_(arena),
        queue_(queue),
        head_(place.head),
        reach_(place.reach),
        page_(place.page),
        next_(place.next) {}

  /// A slot to poll, and the lap bit that its word will have when it arrives.
  struct Watch {
    Word* slot;
    u32 lap;

    RINGLET_DETAIL_INLINE Word load() const { return observe_word<Scope::node>(*slot); }
    RINGLET_DETAIL_INLINE bool holds(Word word) const {
      return ((static_cast<u32>(word.control) ^ lap) & 1) == 0;
    }
    /// Replaces a word that has arrived. Only the consumer uses its slot from then on.
    RINGLET_DETAIL_INLINE void replace(Word word) const {
      publish_word<Scope::node>(*slot, with_lap(word, (lap & 1) != 0));
    }
  };

  RINGLET_DETAIL_INLINE Watch watch(u32 offset) const {
    const u32 passed = head_ - page_.first();
    const u32 left = arena_.page_words - passed;
    const u32 start =
        offset < left ? arena_.start_of(page_) + passed : arena_.start_of(next_) - left;
    return {&arena_.words[start + offset], offset < left ? page_.id() : next_.id()};
  }

  /// Whether `offset` lies in the head's page. If so, `watch` may look there even beyond the reach.
  RINGLET_DETAIL_INLINE bool in_page(u32 offset) const {
    return head_ + offset - page_.first() < arena_.page_words;
  }

  /// Whether the word `offset` past the head has arrived, in which case it is in `word`.
  RINGLET_DETAIL_INLINE bool peek(u32 offset, Word& word) const {
    const Watch slot = watch(offset);
    word = slot.load();
    return slot.holds(word);
  }

  /// Moves the head past words that have been loaded. Exactly one of the reader's copies must be
  /// the `leader`, which recycles a finished page.
  RINGLET_DETAIL_INLINE void advance(u32 count, bool leader = true) {
    head_ += count;
    if (head_ - page_.first() + reach_ < arena_.page_words) [[likely]]
      return;
    if (head_ - page_.first() >= arena_.page_words) {
      if (leader) retire_page(arena_, queue_, page_);
      page_ = next_;
      next_ = {};
    }
    look_ahead();
  }

  RINGLET_DETAIL_INLINE Place place() const { return {head_, reach_, page_, next_}; }
  RINGLET_DETAIL_INLINE u32 head() const { return head_; }
  RINGLET_DETAIL_INLINE QueueHead save() const { return {head_, page_}; }

 private:
  // Loads the link to the next page once the head is within reach of it. Both links were stored
  // before the page's first word, which the head has passed. Seeing both here means that no store
  // to them can take effect after `retire_page` has cleared them.
  RINGLET_DETAIL_INLINE void look_ahead() {
    if (head_ - page_.first() + reach_ < arena_.page_words) return;
    const PageLinks& links = arena_.links_of(page_);
    while (next_.bits == 0) {
      const u64 next = observe(links.next);
      if (observe(links.previous) != 0) next_ = {next};
    }
  }

  const Arena& arena_;
  QueueTail& queue_;
  u32 head_;
  u32 reach_;
  PageRef page_;
  PageRef next_;
};

}  // namespace ringlet::detail
