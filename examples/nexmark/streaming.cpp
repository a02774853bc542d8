// Runs the queries' actors, and feeds them.
#include <future>
#include <ringlet/ringlet.hpp>

#include "../common/progress.hpp"
#include "actors.hpp"
#include "queries.hpp"

namespace nexmark {
namespace {

using ringlet::Source;
using ringlet::System;

/// Schedules an event for each record that is `wanted`.
template <class A, class Record, class Wanted, class Key, class Message>
void schedule(Source& source, ringlet::Keyed<A> actors, const Column<Record>& column, Wanted wanted,
              Key key, Message message) {
  std::vector<std::uint64_t> keys;
  std::vector<std::invoke_result_t<Message, Record>> messages;
  std::vector<Time> times;
  keys.reserve(column.records.size());
  messages.reserve(column.records.size());
  times.reserve(column.records.size());
  for (std::size_t i = 0; i < column.records.size(); ++i) {
    const Record& record = column.records[i];
    if (!wanted(record)) continue;
    keys.push_back(record.*key);
    messages.push_back(message(record));
    times.push_back(column.times[i]);
  }
  source.schedule_many(actors, keys, messages, times);
}

constexpr auto all = [](const auto& /*record*/) { return true; };
constexpr auto counted = [](const Bid& /*bid*/) { return Counted{}; };

/// Runs the timeline to its end, while `feed(source, batch)` schedules each batch's events.
template <class Feed>
void run(System& system, ringlet::Timeline timeline, const Input& input, Feed feed) {
  std::vector<Source> sources;
  sources.reserve(input.streams);
  for (std::uint32_t i = 0; i < input.streams; ++i)
    sources.push_back(timeline.source("stream " + std::to_string(i)));
  ringlet::Future<void> done = timeline.run();
  std::vector<std::future<void>> feeders;
  feeders.reserve(input.streams);
  for (std::uint32_t first = 0; first < input.streams; ++first) {
    feeders.push_back(std::async(std::launch::async, [&, first] {
      Source source = std::move(sources[first]);
      for (std::size_t i = first; i < input.batches.size(); i += input.streams) {
        feed(source, input.batches[i]);
        source.advance(input.batches[i].watermark);
      }
    }));
  }
  example::await_run(timeline, std::move(done), [&] {
    return static_cast<double>(timeline.now()) /
           static_cast<double>(input.batches.back().watermark);
  });
  for (std::future<void>& feeder : feeders) feeder.get();
  system.stop(timeline);
}

/// Returns the first level and the second. A longer lookahead puts more records into each of the
/// timeline's windows, and in return makes the results come later in event time.
template <class Summary>
auto make_combiners(System& system, const Input& input, Rows rows) {
  constexpr std::uint64_t records_in_lookahead = 1 << 22;
  using Constants = typename Combiner<Summary>::Constants;
  const auto last = system.keyed<Combiner<Summary>>(Constants{{}, rows});
  return std::pair{Combiners<Summary>{system.keyed<Combiner<Summary>>(Constants{last, {}}),
                                      records_in_lookahead * input.spacing},
                   last};
}

void find_local_sellers(System& system, const Input& input, Rows rows) {
  const auto sellers = system.keyed<Seller>(rows);
  run(system, system.timeline({.lookahead = ringlet::end_of_time}, sellers), input,
      [&](Source& source, const Batch& batch) {
        schedule(
            source, sellers, batch.people, [](const Person& person) { return person.is_local(); },
            &Person::id, [](const Person& person) { return Registered{person.city}; });
        schedule(
            source, sellers, batch.auctions,
            [](const Auction& auction) { return auction.category == first_category; },
            &Auction::seller, [](const Auction& auction) { return Listed{auction.id}; });
      });
}

void find_mean_prices(System& system, const Input& input, Rows rows) {
  const auto [combiners, last] = make_combiners<Sales>(system, input, rows);
  const auto lots = system.keyed<Lot>(combiners);
  run(system,
      system.timeline({.lookahead = combiners.lookahead}, lots, combiners.first_level, last), input,
      [&](Source& source, const Batch& batch) {
        schedule(source, lots, batch.auctions, all, &Auction::id, [](const Auction& auction) {
          return Opened{auction.expires, auction.reserve, auction.category};
        });
        schedule(source, lots, batch.bids, all, &Bid::auction,
                 [](const Bid& bid) { return Offer{bid.price}; });
      });
}

void find_hot_auctions(System& system, const Input& input, Rows rows) {
  const auto [combiners, last] = make_combiners<Hottest>(system, input, rows);
  const auto counters = system.keyed<BidCounter>(combiners);
  run(system,
      system.timeline({.lookahead = combiners.lookahead}, counters, combiners.first_level, last),
      input, [&](Source& source, const Batch& batch) {
        schedule(source, counters, batch.bids, all, &Bid::auction, counted);
      });
}

void find_sessions(System& system, const Input& input, Rows rows) {
  const auto sessions = system.keyed<Session>(rows);
  run(system, system.timeline({.lookahead = ringlet::end_of_time}, sessions), input,
      [&](Source& source, const Batch& batch) {
        schedule(source, sessions, batch.bids, all, &Bid::bidder, counted);
      });
}

}  // namespace

std::vector<Row> run_as_actors(System& system, Query query, const Input& input) {
  ringlet::Inbox<Row> inbox{system};
  const auto find = query == Query::local_sellers  ? find_local_sellers
                    : query == Query::mean_prices  ? find_mean_prices
                    : query == Query::hot_auctions ? find_hot_auctions
                                                   : find_sessions;
  find(system, input, inbox.recipient());
  std::vector<Row> rows;
  while (const std::optional<Row> row = inbox.try_receive()) rows.push_back(*row);
  return rows;
}

}  // namespace nexmark
