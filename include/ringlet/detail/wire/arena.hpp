// The memory that all of a node's queues grow from: pages of slots, and the credit that caps them.
//
// A sender pays one credit for each word before it takes a ticket, and the consumer gets the credit
// back. The arena holds the pages that the credit can fill, plus `slack_pages` for each queue, so a
// sender who has paid always finds a page.
#pragma once

#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// A page's number, from 1, above the lap bit that its words get in this use. Every slot of a page
/// is written once in each use, so flipping the bit empties the page. Zero is no page.
using PageId = u32;

constexpr PageId fresh_page(u32 number) { return number << 1 | 1; }

/// A page in a queue: the first ticket it holds, above its PageId.
struct PageRef {
  u64 bits = 0;

  static constexpr PageRef at(u32 first, PageId id) { return {u64{first} << 32 | id}; }
  constexpr u32 first() const { return static_cast<u32>(bits >> 32); }
  constexpr PageId id() const { return static_cast<u32>(bits); }
  constexpr bool lap() const { return (bits & 1) != 0; }
};

/// PageRefs, each zero until it is set in this use of the page.
struct alignas(16) PageLinks {
  u64 next;
  u64 previous;
};

/// Lanes that the ingress blocks read.
inline constexpr u32 common_lanes = 64;

struct ArenaCounters {
  alignas(128) u32 credit;  ///< Signed: it dips below zero while a payment is being refused.
  u32 admission;            ///< A lock, free when it is 1; see `admit`.
};

/// A queue's partly read and partly written pages, the one linked ahead, its spare, one in hand,
/// and two for the phases' waves, which go on even without credit.
inline constexpr u32 slack_pages = 7;
/// A reader looks 32 slots ahead, and must by then have passed the page's first slot.
inline constexpr u32 min_page_words = 64;
inline constexpr u32 max_page_words = 1024;

struct Arena {
  Word* words;
  PageLinks* links;
  ArenaCounters* counters;
  FreeList pages;
  u32 page_words;  ///< A power of two.

  RINGLET_DETAIL_INLINE u32 page_start(u32 ticket) const { return ticket & ~(page_words - 1); }
  /// Whether any of `count` tickets is the first of a page.
  RINGLET_DETAIL_INLINE bool starts_page(u32 ticket, u32 count) const {
    return ((0U - ticket) & (page_words - 1)) < count;
  }
  RINGLET_DETAIL_INLINE Word& slot(PageRef page, u32 ticket) const {
    return words[(page.id() >> 1) * page_words + (ticket & (page_words - 1))];
  }
  RINGLET_DETAIL_INLINE PageLinks& links_of(PageRef page) const { return links[page.id() >> 1]; }

  /// Pays for `amount` words, unless less than `floor` or `amount` is left.
  RINGLET_DETAIL_INLINE bool pay(u32 amount, u32 floor = 0) const {
    const auto before = static_cast<i32>(fetch_add(counters->credit, 0U - amount));
    if (before >= static_cast<i32>(amount) && before >= static_cast<i32>(floor)) return true;
    refund(amount);
    return false;
  }

  /// `pay`, for an ingress block. Intakes are refused over and over, and where their dips could add
  /// up to fail a handler's payment, they take turns and look before they pay.
  RINGLET_DETAIL_INLINE bool admit(u32 amount, u32 floor) const {
    if (u64{amount} * common_lanes * 16 <= floor) return pay(amount, floor);
    while (take_cell(counters->admission) == 0) let_others_run();
    const auto credit = static_cast<i32>(fetch_add(counters->credit, 0));
    const bool paid = credit >= static_cast<i32>(floor) && pay(amount, floor);
    fill_cell(counters->admission, 1);
    return paid;
  }

  RINGLET_DETAIL_INLINE void refund(u32 amount) const { add(counters->credit, amount); }

  RINGLET_DETAIL_INLINE PageId take_page() const {
    for (;;) {
      if (const u64 id = pages.take([](u32 n) { return fresh_page(n + 1); })) {
        return static_cast<PageId>(id);
      }
      let_others_run();
    }
  }
};

}  // namespace ringlet::detail
