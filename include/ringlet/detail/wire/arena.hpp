// The memory that all of a node's queues grow from: pages of slots, and the credit that caps them.
//
// Every worker of the node shares the arena. Producers take pages from its free list, and consumers
// give them back. A sender pays one credit for each word before it takes a ticket, and the consumer
// gets the credit back. The arena holds the pages that the credit and the host's reserve can fill,
// plus `slack_pages` for each queue, so a sender who has paid always finds a page.
//
// With no cap given, only part of the arena has memory behind it at first. The credit may then fall
// only to a limit, which is lowered as the host adds memory, and may pass zero.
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

/// Rings take turns to pass a message that is longer than their allowance; see ring_flow.hpp.
struct Turns {
  u64 taken;
  u64 now;

  /// Call it only between leases.
  constexpr void advance() { now += now != taken ? 1 : 0; }
};

struct ArenaCounters {
  /// Read as signed: it is below zero while the host borrows, or while a payment is being refused.
  alignas(128) u32 credit;
  u32 limit;      ///< Read as signed. No payment takes the credit below it.
  u32 admission;  ///< The lock that `admit` takes. It is free when it is 1.

  Turns lane_turns;
  Turns channel_turns;

  u32 asking;      ///< The lock that `ask_for_growth` takes. It is free when it is 1.
  u64 asked_at;    ///< When the last request was made, or zero if it has been granted.
  u64 looked_at;   ///< When a worker last looked for the answer.
  u64 refused_at;  ///< When that request was refused, or zero.
};

/// A floor that any credit is above.
inline constexpr i32 no_floor = -0x7FFFFFFF;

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
  u32 page_words;     ///< The slots in a page, a power of two.
  u32 nominal_words;  ///< With this many words of memory, the limit of the credit is zero.
  u32 zeroed_pages;   ///< Later pages than these must be cleared before their first use.
  Growth* growth;     ///< It counts words. Null unless the arena grows while a lease runs.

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

  RINGLET_DETAIL_INLINE i32 credit() const { return static_cast<i32>(observe(counters->credit)); }
  RINGLET_DETAIL_INLINE i32 limit() const { return static_cast<i32>(observe(counters->limit)); }

  RINGLET_DETAIL_INLINE bool is_overdrawn() const { return credit() < limit(); }

  /// Pays for `amount` words, even if that takes the credit up to `reserve` below its limit.
  /// Returns false if there is too little, or if the credit is below `floor`.
  RINGLET_DETAIL_INLINE bool pay(u32 amount, i32 floor = no_floor, u32 reserve = 0) const {
    const i32 least = limit();
    const u32 before = fetch_add(counters->credit, 0U - amount);
    if (ahead(before + reserve, amount) >= least && static_cast<i32>(before) >= floor) return true;
    refund(amount);
    return false;
  }

  /// Does what `pay` does, for words that would otherwise be lost. While the arena can still grow,
  /// it waits for that.
  RINGLET_DETAIL_OUT_OF_LINE bool pay_or_grow(u32 amount) const {
    while (!pay(amount)) {
      do {
        if (!ask_for_growth()) return pay(amount);
        back_off(4000);
      } while (credit() - limit() < static_cast<i32>(amount));
    }
    return true;
  }

  /// Takes up any memory that the host has added, or else asks for more. Returns whether there is
  /// new memory or some may yet come. One worker at a time reaches the host, and the others use its
  /// answer.
  RINGLET_DETAIL_OUT_OF_LINE bool ask_for_growth() const {
    if (growth == nullptr) return false;
    if (take_cell(counters->asking) != 0) {
      update_request();
      fill_cell(counters->asking, 1);
    }
    return !is_recent(observe(counters->refused_at));
  }

  /// Does what `pay` does, for words that enter from a lane or a link. Such callers retry all the
  /// time while they are refused, and each refusal lowers the counter for a moment. Where those
  /// dips could add up to fail a handler's payment, the callers take a lock and check the credit
  /// first.
  RINGLET_DETAIL_INLINE bool admit(u32 amount, i32 floor) const {
    if (floor > 0 && amount <= static_cast<u32>(floor) / (common_lanes * 16))
      return pay(amount, floor);
    while (take_cell(counters->admission) == 0) back_off();
    const bool paid =
        static_cast<i32>(fetch_add(counters->credit, 0)) >= floor && pay(amount, floor);
    fill_cell(counters->admission, 1);
    return paid;
  }

  RINGLET_DETAIL_INLINE void refund(u32 amount) const { add(counters->credit, amount); }

  RINGLET_DETAIL_COLD PageId take_page() const {
    for (;;) {
      if (const u64 id = pages.take([&](u32 n) { return cleared_page(n + 1); })) {
        return static_cast<PageId>(id);
      }
      back_off();
    }
  }

 private:
  /// The holder of the lock `asking` calls it.
  RINGLET_DETAIL_INLINE void update_request() const {
    const u32 backed = observe<Scope::system>(growth->items);
    const u64 now = node_nanoseconds();
    u64 asked_at = observe(counters->asked_at);
    u64 refused_at = observe(counters->refused_at);
    if (nominal_words - backed != observe(counters->limit)) {
      publish(counters->limit, nominal_words - backed);
      asked_at = refused_at = 0;
    } else if (asked_at == 0 ||
               !is_recent(refused_at != 0 ? refused_at : observe(counters->looked_at))) {
      // A request that nobody has waited for may have an old answer, so it is made again too.
      request_growth(*growth, backed);
      asked_at = now;
      refused_at = 0;
    } else if (refused_at == 0 && (observe<Scope::system>(growth->refused) == backed ||
                                   now - asked_at > growth_patience_nanoseconds)) {
      refused_at = now;
    }
    publish(counters->asked_at, asked_at);
    publish(counters->looked_at, now);
    publish(counters->refused_at, refused_at);
  }

  RINGLET_DETAIL_INLINE PageId cleared_page(u32 number) const {
    if (number > zeroed_pages) {
      RINGLET_DETAIL_ROLLED
      for (u32 i = 0; i < page_words; ++i)
        publish_word<Scope::node>(words[number * page_words + i], {0, 0});
      // Orders those stores before the links through which others find the page.
      fence<Scope::node>();
    }
    return fresh_page(number);
  }
};

}  // namespace ringlet::detail
