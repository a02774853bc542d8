// NEXMark's queries as keyed actors on a timeline.
//
// A source's events for one tick come before an actor's own. So an actor closes a window with an
// event for the window's last tick.
#pragma once

#include <algorithm>
#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>

#include "records.hpp"

namespace nexmark {

/// The event that an actor schedules for itself.
struct Due {};

template <class ConstantsType>
struct ByKey {
  static constexpr ringlet::Traits traits{
      .key = ringlet::KeyKind::integer, .constants = true, .timeline = true};
  using Constants = ConstantsType;
};

using Rows = ringlet::Recipient<Row>;

// Query 3: which local people sell in the first category?

struct Registered {
  std::uint32_t city;
};
struct Listed {
  std::uint64_t auction;
};

struct Seller : ByKey<Rows> {
  ringlet::Vector<std::uint64_t> early_auctions;
  std::uint32_t city = 0;
  bool is_registered = false;

  void on(ringlet::Context<Seller>& ctx, Registered person) {
    city = person.city;
    is_registered = true;
    for (const std::uint64_t auction : early_auctions) on(ctx, Listed{auction});
    early_auctions = {};
  }

  void on(ringlet::Context<Seller>& ctx, Listed listed) {
    if (is_registered) {
      ctx.tell(ctx.constants(), Row{ctx.tick(), ctx.key(), listed.auction, city});
    } else {
      early_auctions.push_back(listed.auction);
    }
  }
};
RINGLET_ACTOR(Seller, Registered, Listed);

// Queries 4 and 5 sum up each slide in two levels, so that no actor has all the work.

/// The first level has an actor for each slide, each kind of result and each part of the auctions.
/// The second level's keys leave out the part.
inline constexpr std::uint32_t part_bits = 24;
constexpr std::uint64_t part_key(Time end, std::uint32_t kind, std::uint64_t auction) {
  return (end / slide * categories + kind) << part_bits | auction / 512;
}

/// Merges the summaries of its key, which all come at one tick. It then passes the result to the
/// next level, or reports it.
template <class Summary>
struct Combiner {
  static constexpr ringlet::Traits traits{
      .key = ringlet::KeyKind::integer, .constants = true, .timeline = true};
  struct Constants {
    ringlet::Keyed<Combiner> next;
    Rows rows;
  };

  Summary summary{};

  void on(ringlet::Context<Combiner>& ctx, Summary more) {
    if (summary.end != 0) return summary.merge(more);
    summary = more;
    ctx.schedule(Due{}, ctx.tick() + 1);
  }

  void on(ringlet::Context<Combiner>& ctx, Due /*due*/) {
    const auto [next, rows] = ctx.constants();
    next ? ctx.tell(next[ctx.key() >> part_bits], summary) : ctx.tell(rows, summary.row());
    ctx.stop();
  }
};

template <class Summary>
struct Combiners {
  ringlet::Keyed<Combiner<Summary>> first_level;
  Time lookahead;

  template <class A>
  void add(ringlet::Context<A>& ctx, std::uint32_t kind, const Summary& summary) const {
    ctx.schedule(first_level[part_key(summary.end, kind, ctx.key())], summary,
                 summary.end + lookahead);
  }
};

// Query 4: the mean winning price in each category.

struct Sales {
  Time end;
  std::uint64_t total;
  std::uint32_t count;
  std::uint32_t category;

  void merge(const Sales& more) {
    total += more.total;
    count += more.count;
  }
  Row row() const { return {end, category, total / count, count}; }
};
RINGLET_ACTOR(Combiner<Sales>, Sales, Due);

struct Opened {
  Time expires;
  std::uint32_t reserve;
  std::uint32_t category;
};
struct Offer {
  std::uint32_t price;
};

struct Lot : ByKey<Combiners<Sales>> {
  Opened terms{};
  ringlet::Scheduled due;
  std::uint32_t best = 0;

  void on(ringlet::Context<Lot>& ctx, Opened opened) {
    terms = opened;
    ctx.cancel(due);
    due = ctx.schedule(Due{}, terms.expires - 1);
  }

  void on(ringlet::Context<Lot>& ctx, Offer offer) {
    // An offer for an auction that is not open seldom comes alone, so the actor stays for a while.
    if (!due) due = ctx.schedule(Due{}, ctx.tick() + slide);
    if (terms.expires != 0 && offer.price >= terms.reserve) best = std::max(best, offer.price);
  }

  void on(ringlet::Context<Lot>& ctx, Due /*due*/) {
    ctx.stop();
    if (best == 0) return;
    ctx.constants().add(ctx, terms.category - first_category,
                        {end_of_slide(ctx.tick()), best, 1, terms.category});
  }
};
RINGLET_ACTOR(Lot, Opened, Offer, Due);

// Query 5: the auction with the most bids in each sliding window.

struct Hottest {
  Time end;
  std::uint64_t auction;
  std::uint64_t bids;

  void merge(const Hottest& other) {
    if (other.bids > bids || (other.bids == bids && other.auction < auction)) *this = other;
  }
  Row row() const { return {end, auction, bids, 0}; }
};
RINGLET_ACTOR(Combiner<Hottest>, Hottest, Due);

struct Counted {};

struct BidCounter : ByKey<Combiners<Hottest>> {
  std::uint32_t in_slide[slides_in_window] = {};  ///< The present slide comes first.

  void on_start(ringlet::Context<BidCounter>& ctx) {
    ctx.schedule(Due{}, end_of_slide(ctx.tick()) - 1);
  }
  void on(Counted /*bid*/) { ++in_slide[0]; }

  void on(ringlet::Context<BidCounter>& ctx, Due /*due*/) {
    const std::uint32_t oldest = in_slide[slides_in_window - 1];
    std::uint32_t staying = 0;
    for (std::uint32_t i = slides_in_window - 1; i != 0; --i)
      staying += in_slide[i] = in_slide[i - 1];
    in_slide[0] = 0;
    ctx.constants().add(ctx, 0, {ctx.tick() + 1, ctx.key(), staying + oldest});
    staying != 0 ? static_cast<void>(ctx.schedule(Due{}, ctx.tick() + slide)) : ctx.stop();
  }
};
RINGLET_ACTOR(BidCounter, Counted, Due);

// Query 11: how many bids each bidder makes in each session.

struct Session : ByKey<Rows> {
  Time start = 0;
  Time end = 0;
  std::uint64_t bids = 0;

  void on_start(ringlet::Context<Session>& ctx) {
    start = ctx.tick();
    ctx.schedule(Due{}, start + session_gap - 1);
  }

  void on(ringlet::Context<Session>& ctx, Counted /*bid*/) {
    end = ctx.tick() + session_gap;
    ++bids;
  }

  void on(ringlet::Context<Session>& ctx, Due /*due*/) {
    if (ctx.tick() + 1 < end) return static_cast<void>(ctx.schedule(Due{}, end - 1));
    ctx.tell(ctx.constants(), Row{end, ctx.key(), bids, start});
    ctx.stop();
  }
};
RINGLET_ACTOR(Session, Counted, Due);

}  // namespace nexmark
