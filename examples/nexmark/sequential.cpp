#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "queries.hpp"

namespace nexmark {
namespace {

/// Times, each with a key, from the earliest on.
using Deadlines = std::priority_queue<std::pair<Time, std::uint64_t>,
                                      std::vector<std::pair<Time, std::uint64_t>>, std::greater<>>;

template <class Record, class Visit>
void for_each(const Column<Record>& column, Visit visit) {
  for (std::size_t i = 0; i < column.records.size(); ++i) visit(column.records[i], column.times[i]);
}

struct LocalSellers {
  struct Seller {
    std::optional<std::pair<Time, std::uint32_t>> registered;
    std::vector<std::pair<Time, std::uint64_t>> auctions;
  };

  std::unordered_map<std::uint64_t, Seller> sellers;
  std::vector<Row> rows;

  void take(const Batch& batch) {
    const auto join = [&](std::uint64_t id, Seller& seller) {
      if (!seller.registered) return;
      const auto [since, city] = *seller.registered;
      for (const auto& [time, auction] : seller.auctions)
        rows.push_back({std::max(time, since), id, auction, city});
      seller.auctions.clear();
    };
    for_each(batch.people, [&](const Person& person, Time time) {
      if (!person.is_local()) return;
      Seller& seller = sellers[person.id];
      seller.registered = {time, person.city};
      join(person.id, seller);
    });
    for_each(batch.auctions, [&](const Auction& auction, Time time) {
      if (auction.category != first_category) return;
      Seller& seller = sellers[auction.seller];
      seller.auctions.emplace_back(time, auction.id);
      join(auction.seller, seller);
    });
  }
  void advance(Time /*watermark*/) {}
};

struct MeanPrices {
  struct Lot {
    Time opens = 0;
    Auction terms{};
    std::uint32_t best = 0;

    void offer(Time time, std::uint32_t price) {
      if (time > opens && time < terms.expires && price >= terms.reserve)
        best = std::max(best, price);
    }
  };
  struct Sum {
    std::uint64_t total = 0;
    std::uint64_t count = 0;
  };

  std::unordered_map<std::uint64_t, Lot> lots;
  /// The bids whose auction has not come yet, or has closed.
  std::vector<std::pair<Time, Bid>> unmatched;
  Deadlines closings;
  std::map<std::pair<Time, std::uint32_t>, Sum> sums;
  std::vector<Row> rows;

  bool offer(const Bid& bid, Time time) {
    const auto found = lots.find(bid.auction);
    if (found != lots.end()) found->second.offer(time, bid.price);
    return found != lots.end();
  }

  void take(const Batch& batch) {
    for_each(batch.auctions, [&](const Auction& auction, Time time) {
      lots[auction.id] = {time, auction};
      closings.emplace(auction.expires, auction.id);
    });
    for_each(batch.bids, [&](const Bid& bid, Time time) {
      if (!offer(bid, time)) unmatched.emplace_back(time, bid);
    });
  }

  void advance(Time watermark) {
    std::erase_if(unmatched, [&](const auto& each) {
      if (each.first < watermark) offer(each.second, each.first);
      return each.first < watermark;
    });
    for (; !closings.empty() && closings.top().first <= watermark; closings.pop()) {
      const Lot lot = lots.extract(closings.top().second).mapped();
      if (lot.best == 0) continue;
      Sum& sum = sums[{end_of_slide(lot.terms.expires - 1), lot.terms.category}];
      sum = {sum.total + lot.best, sum.count + 1};
    }
    for (; !sums.empty() && sums.begin()->first.first <= watermark; sums.erase(sums.begin())) {
      const auto& [slot, sum] = *sums.begin();
      rows.push_back({slot.first, slot.second, sum.total / sum.count, sum.count});
    }
  }
};

struct HotAuctions {
  using Counts = std::unordered_map<std::uint64_t, std::uint64_t>;

  std::map<Time, Counts> slides;  ///< By their ends.
  Counts window;
  Time next_end = slide;
  std::vector<Row> rows;

  void take(const Batch& batch) {
    Time end = 0;
    Counts* counts = nullptr;
    for_each(batch.bids, [&](const Bid& bid, Time time) {
      if (end != end_of_slide(time)) counts = &slides[end = end_of_slide(time)];
      ++(*counts)[bid.auction];
    });
  }

  void advance(Time watermark) {
    for (; !slides.empty() && next_end <= watermark; next_end += slide) {
      if (const auto newest = slides.find(next_end); newest != slides.end()) {
        for (const auto& [auction, bids] : newest->second) window[auction] += bids;
      }
      Row hottest{next_end, 0, 0, 0};
      for (const auto& [auction, bids] : window) {
        if (bids > hottest.value || (bids == hottest.value && auction < hottest.key))
          hottest = {next_end, auction, bids, 0};
      }
      if (hottest.value != 0) rows.push_back(hottest);
      if (slides.begin()->first + (slides_in_window - 1) * slide != next_end) continue;
      for (const auto& [auction, bids] : slides.begin()->second) {
        const auto left = window.find(auction);
        left->second -= bids;
        if (left->second == 0) window.erase(left);
      }
      slides.erase(slides.begin());
    }
  }
};

struct Sessions {
  /// Each bidder's open sessions, as their rows.
  std::unordered_map<std::uint64_t, std::vector<Row>> open;
  Deadlines endings;
  std::vector<Row> rows;

  void take(const Batch& batch) {
    for_each(batch.bids, [&](const Bid& bid, Time time) {
      std::vector<Row>& own = open[bid.bidder];
      Row joined{time + session_gap, bid.bidder, 1, time};
      const std::size_t merged = std::erase_if(own, [&](const Row& other) {
        if (other.time <= time || time + session_gap <= other.detail) return false;
        joined = {std::max(joined.time, other.time), bid.bidder, joined.value + other.value,
                  std::min(joined.detail, other.detail)};
        return true;
      });
      own.push_back(joined);
      if (merged == 0) endings.emplace(joined.time, bid.bidder);
    });
  }

  void advance(Time watermark) {
    while (!endings.empty() && endings.top().first <= watermark) {
      const auto found = open.find(endings.top().second);
      endings.pop();
      if (found == open.end()) continue;
      std::erase_if(found->second, [&](const Row& session) {
        if (session.time <= watermark) rows.push_back(session);
        return session.time <= watermark;
      });
      if (found->second.empty()) {
        open.erase(found);
      } else {
        endings.emplace(std::ranges::min(found->second).time, found->first);
      }
    }
  }
};

template <class State>
std::vector<Row> run(const Input& input) {
  State state;
  std::vector<Time> watermarks(input.streams);
  for (std::size_t i = 0; i < input.batches.size(); ++i) {
    state.take(input.batches[i]);
    watermarks[i % input.streams] = input.batches[i].watermark;
    if ((i + 1) % input.streams == 0) state.advance(std::ranges::min(watermarks));
  }
  state.advance(UINT64_MAX);
  return std::move(state.rows);
}

}  // namespace

std::vector<Row> run_sequentially(Query query, const Input& input) {
  return query == Query::local_sellers  ? run<LocalSellers>(input)
         : query == Query::mean_prices  ? run<MeanPrices>(input)
         : query == Query::hot_auctions ? run<HotAuctions>(input)
                                        : run<Sessions>(input);
}

}  // namespace nexmark
