// Trades generated orders on many symbols, and checks every outcome against a sequential book.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <map>
#include <random>
#include <ringlet/actors/order_book.hpp>
#include <ringlet/ringlet.hpp>
#include <stdexcept>
#include <vector>

#include "../common/command_line.hpp"

namespace {

using namespace ringlet::actors;
using Clock = std::chrono::steady_clock;

constexpr const char* usage =
    "usage: order-book [--seed N]\n"
    "\n"
    "Matches generated orders, and checks the fills and the books against a sequential book.\n"
    "\n"
    "  --seed N  chooses the orders; 1 by default\n";

constexpr std::uint32_t symbols = 128;
constexpr std::uint32_t round_count = 2400;
constexpr std::uint32_t cancel_reach = 50;  // A cancel names one of so many latest orders.
constexpr std::int32_t mid_price = 1000;
constexpr std::int32_t price_levels = 20;
constexpr std::int32_t levels_past_mid = 7;  // How far an order may reach into the other side.
constexpr std::uint32_t max_quantity = 100;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

/// An order and then a cancel for each symbol. An order's id is the number of its round.
struct Round {
  std::vector<LimitOrder> orders;
  std::vector<CancelOrder> cancels;
};

std::vector<Round> generate(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::vector<Round> rounds(round_count);
  for (std::uint64_t id = 0; id < round_count; ++id) {
    for (std::uint32_t symbol = 0; symbol < symbols; ++symbol) {
      const Side side = random() % 2 == 0 ? Side::buy : Side::sell;
      const auto reach = levels_past_mid - static_cast<std::int32_t>(random() % price_levels);
      const auto quantity = static_cast<std::uint32_t>(1 + random() % max_quantity);
      const std::int32_t price = side == Side::buy ? mid_price + reach : mid_price - reach;
      rounds[id].orders.push_back({id, price, quantity, side});
      rounds[id].cancels.push_back({id - std::min(id, random() % cancel_reach)});
    }
  }
  return rounds;
}

/// All that can be seen of one symbol.
struct History {
  std::vector<OrderResult> results;
  std::vector<std::uint32_t> cancelled;
  std::vector<Fill> fills;
  std::vector<RestingOrder> book;  ///< The bids and then the asks, each with the best first.
};

/// The textbook structure, which shares no logic with the actor.
History replay(const std::vector<Round>& rounds, std::uint32_t symbol) {
  // Bids are keyed by the negated price, so that each side starts with its best level.
  using Levels = std::map<std::int32_t, std::deque<RestingOrder>>;
  std::array<Levels, 2> sides;
  History history;

  const auto place = [&](const LimitOrder& order) -> OrderResult {
    const bool buys = order.side == Side::buy;
    Levels& own = sides[buys ? 0 : 1];
    Levels& other = sides[buys ? 1 : 0];
    const std::int32_t key = buys ? -order.price : order.price;
    std::uint32_t left = order.quantity;
    for (auto& [level, queue] : other) {
      while (level <= -key && left > 0 && !queue.empty()) {
        RestingOrder& maker = queue.front();
        const std::uint32_t traded = std::min(left, maker.quantity);
        history.fills.push_back({maker.id, order.id, symbol, maker.price, traded});
        left -= traded;
        maker.quantity -= traded;
        if (maker.quantity == 0) queue.pop_front();
      }
    }
    if (left > 0) own[key].push_back({order.id, order.price, left});
    return {order.quantity - left, left, 0};
  };

  const auto cancel = [&](std::uint64_t id) -> std::uint32_t {
    const LimitOrder& order = rounds[id].orders[symbol];
    auto& queue = order.side == Side::buy ? sides[0][-order.price] : sides[1][order.price];
    const auto found = std::ranges::find(queue, id, &RestingOrder::id);
    if (found == queue.end()) return 0;
    const std::uint32_t quantity = found->quantity;
    queue.erase(found);
    return quantity;
  };

  for (const Round& round : rounds) {
    history.results.push_back(place(round.orders[symbol]));
    history.cancelled.push_back(cancel(round.cancels[symbol].id));
  }
  for (const Levels& side : sides) {
    for (const auto& [level, queue] : side) {
      history.book.insert(history.book.end(), queue.begin(), queue.end());
    }
  }
  return history;
}

std::vector<History> trade(ringlet::System& system, const std::vector<Round>& rounds) {
  const auto topic = system.topic<Fill>();
  ringlet::Inbox<Fill> fills{system};
  system.subscribe(topic, fills.recipient()).get();
  const auto books = system.spawn<OrderBook>(symbols, OrderBook{topic});

  // One sender's messages stay in order, so no round has to wait for the one before.
  std::vector<ringlet::Future<std::vector<OrderResult>>> results;
  std::vector<ringlet::Future<std::vector<std::uint32_t>>> cancelled;
  for (const Round& round : rounds) {
    results.push_back(system.ask_many(books, round.orders));
    cancelled.push_back(system.ask_many(books, round.cancels));
  }
  system.wait_idle();

  std::vector<History> histories(symbols);
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    const auto placed = results[round].get();
    const auto removed = cancelled[round].get();
    for (std::uint32_t symbol = 0; symbol < symbols; ++symbol) {
      histories[symbol].results.push_back(placed[symbol]);
      histories[symbol].cancelled.push_back(removed[symbol]);
    }
  }
  // The topic interleaves the symbols as they come, but keeps each one's order.
  while (const auto fill = fills.try_receive()) histories.at(fill->symbol).fills.push_back(*fill);
  const std::vector<OrderBook> states = system.states(books);
  for (std::uint32_t symbol = 0; symbol < symbols; ++symbol) {
    auto& book = histories[symbol].book;
    for (const Side side : {Side::buy, Side::sell}) {
      const auto resting = states[symbol].resting(side);
      book.insert(book.end(), resting.rbegin(), resting.rend());
    }
  }
  return histories;
}

void run(std::uint64_t seed) {
  const std::vector<Round> rounds = generate(seed);
  ringlet::System system;
  const auto start = Clock::now();
  const std::vector<History> histories = trade(system, rounds);
  const std::chrono::duration<double> elapsed = Clock::now() - start;

  std::size_t fills = 0;
  std::size_t resting = 0;
  std::ptrdiff_t cancelled = 0;
  for (const History& history : histories) {
    fills += history.fills.size();
    resting += history.book.size();
    cancelled += std::ranges::count_if(history.cancelled, [](auto taken) { return taken > 0; });
  }
  std::printf("device   %s\n", system.device_name().c_str());
  std::printf("orders   %u and as many cancels, on %u symbols, in %.3f s\n", symbols * round_count,
              symbols, elapsed.count());
  std::printf("outcome  %zu fills, %td cancelled, %zu resting\n", fills, cancelled, resting);

  for (std::uint32_t symbol = 0; symbol < symbols; ++symbol) {
    const History& got = histories[symbol];
    const History expected = replay(rounds, symbol);
    require(got.results == expected.results, "an order's result differs from the sequential book");
    require(got.cancelled == expected.cancelled, "a cancel differs from the sequential book");
    require(got.fills == expected.fills, "the fills differ from the sequential book");
    require(got.book == expected.book, "the resting orders differ from the sequential book");
  }
  require(system.dead_letters().total() == 0, "there were dead letters");
  std::puts("check    equal to a sequential book");
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"order-book", usage, {"--seed N"}}, argc, argv,
                          [](const example::Arguments& arguments) { run(arguments.seed()); });
}
