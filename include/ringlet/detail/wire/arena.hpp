// The memory that all of a node's queues grow from: pages of slots, and the credit that caps them.
//
// Every worker of the node shares the arena. Producers take pages from its free list, and consumers
// give them back. A sender pays one credit for each word before it takes a ticket, and the consumer
// gets the credit back. The arena holds the pages that the credit and the host's reserve can fill,
// plus `slack_pages` for each queue, so a sender who has paid always finds a page.
//
// The credit is one atomic counter. It guards no data, so it needs no ordering. The two races:
// - A payment subtracts first, and adds the amount back if too little was there. Meanwhile the
//   counter reads low, which may refuse another payment but never allows one too many. `admit`
//   keeps the ingress from failing a handler's send in this way.
// - The free list may seem empty while other workers are taking pages or giving them back. A sender
//   who has paid is sure of a page, so `take_page` tries again.
#pragma once

#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// A page's number, counted from 1, with a lap bit below it. The page's words get that lap bit in
/// its present use. Every slot is written once in each use, so flipping the bit empties the page.
/// Zero means no page.
using PageId = u32;

constexpr PageId fresh_page(u32 number) { return number << 1 | 1; }

/// A page in a queue. The upper half is the first ticket that it holds, and the lower its PageId.
struct PageRef {
  u64 bits = 0;

  static constexpr PageRef at(u32 first, PageId id) { return {u64{first} << 32 | id}; }
  constexpr u32 first() const { return static_cast<u32>(bits >> 32); }
  constexpr PageId id() const { return static_cast<u32>(bits); }
  constexpr bool lap() const { return (bits & 1) != 0; }
};

/// The PageRefs of a page's neighbours in its queue. Each is zero until it is set in this use of
/// the page.
struct alignas(16) PageLinks {
  u64 next;
  u64 previous;
};

/// The number of lanes that the ingress blocks read. Dedicated blocks have further lanes.
inline constexpr u32 common_lanes = 64;

struct ArenaCounters {
  /// Read as signed: it is below zero while the host borrows, or while a payment is being refused.
  alignas(128) u32 credit;
  u32 admission;  ///< The lock that `admit` takes. It is free when it is 1.
  u32 oversize;   ///< Whether a lane may still overdraw its allowance; see lane_flow.hpp.
};

/// The pages that a queue may hold beyond what the credit covers: one partly read, one partly
/// written, one linked ahead, the spare, one that a producer is holding, one that the consumer is,
/// and two for the phases' waves, which are sent even without credit.
inline constexpr u32 slack_pages = 8;
/// A reader looks at least 32 slots ahead, and must by then have passed the page's first slot.
inline constexpr u32 min_page_words = 64;
/// A batch is shorter than a page, so only pages of this size allow full batches.
inline constexpr u32 max_page_words = 4096;

/// A view of the arena, whose memory the host owns.
struct Arena {
  Word* words;
  PageLinks* links;
  ArenaCounters* counters;
  FreeList pages;
  u32 page_words;  ///< The slots in a page, a power of two.

  RINGLET_DETAIL_INLINE u32 page_start(u32 ticket) const { return ticket & ~(page_words - 1); }
  /// Whether any of `count` tickets is the first of a page.
  RINGLET_DETAIL_INLINE bool starts_page(u32 ticket, u32 count) const {
    return ((0U - ticket) & (page_words - 1)) < count;
  }
  /// The index in `words` of the page's first slot.
  RINGLET_DETAIL_INLINE u32 start_of(PageRef page) const { return (page.id() >> 1) * page_words; }
  RINGLET_DETAIL_INLINE Word& slot(PageRef page, u32 ticket) const {
    return words[start_of(page) + (ticket & (page_words - 1))];
  }
  RINGLET_DETAIL_INLINE PageLinks& links_of(PageRef page) const { return links[page.id() >> 1]; }

  /// Pays for `amount` words. Returns false if the credit is below `floor` or below `amount`.
  RINGLET_DETAIL_INLINE bool pay(u32 amount, u32 floor = 0) const {
    const auto before = static_cast<i32>(fetch_add(counters->credit, 0U - amount));
    if (before >= static_cast<i32>(amount) && before >= static_cast<i32>(floor)) return true;
    refund(amount);
    return false;
  }

  /// Does what `pay` does, for words that enter from a lane or a link. Such callers retry all the
  /// time while they are refused, and each refusal lowers the counter for a moment. Where those
  /// dips could add up to fail a handler's payment, the callers take a lock and check the credit
  /// first.
  RINGLET_DETAIL_INLINE bool admit(u32 amount, u32 floor) const {
    if (u64{amount} * common_lanes * 16 <= floor) return pay(amount, floor);
    while (take_cell(counters->admission) == 0) back_off();
    const auto credit = static_cast<i32>(fetch_add(counters->credit, 0));
    const bool paid = credit >= static_cast<i32>(floor) && pay(amount, floor);
    fill_cell(counters->admission, 1);
    return paid;
  }

  /// Pays for `amount` words, even if that takes the credit up to `reserve` below zero.
  RINGLET_DETAIL_INLINE bool borrow(u32 amount, u32 reserve) const {
    if (ahead(fetch_add(counters->credit, 0U - amount) + reserve, amount) >= 0) return true;
    refund(amount);
    return false;
  }

  RINGLET_DETAIL_INLINE void refund(u32 amount) const { add(counters->credit, amount); }

  RINGLET_DETAIL_INLINE PageId take_page() const {
    for (;;) {
      if (const u64 id = pages.take([](u32 n) { return fresh_page(n + 1); })) {
        return static_cast<PageId>(id);
      }
      back_off();
    }
  }
};

}  // namespace ringlet::detail
