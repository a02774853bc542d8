/// @file
/// A limit order book with price-time priority, with one actor for each symbol.
///
/// See [Order book](docs/examples-services.md#order-book).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <ringlet/actors/orders.hpp>
#include <ringlet/containers.hpp>

#ifndef __CUDACC_RTC__
#include <stdexcept>
#include <string>
#include <vector>
#endif

namespace ringlet::actors {

/// An actor that matches one symbol's orders, by price and then by time.
///
/// It holds any number of orders. Placing, filling or cancelling one takes logarithmic time.
///
/// @code
/// using namespace ringlet::actors;
/// auto books = system.spawn<OrderBook>(100, OrderBook{system.topic<Fill>()});
/// const OrderResult result = system.ask(books[0], LimitOrder{1, 250, 10, Side::buy}).get();
/// @endcode
class OrderBook {
 public:
  /// Makes an empty book.
  /// @param fills The topic for its trades. If it is null, each `Fill` is a dead letter.
  explicit OrderBook(Topic<Fill> fills = {}) : fills_(fills) {}

  /// Places an order, publishes a `Fill` for each trade, and answers with the result.
  OrderResult on(Context<OrderBook>& ctx, LimitOrder order) {
    return place(order, ctx.index(), [&](const Fill& fill) { ctx.publish(fills_, fill); });
  }

  /// Places an order without sending anything, so it also works on a book outside a system.
  /// @param order The order to place.
  /// @param symbol The value for `Fill::symbol`.
  /// @param report Called as `report(fill)` for each trade, in order.
  /// @return How much of the order traded, rests and was refused.
  template <class Report>
  OrderResult place(const LimitOrder& order, std::uint32_t symbol, Report report) {
    const std::uint32_t left = match(order, symbol, report);
    const std::uint32_t resting =
        left != 0 && rest(order.side, {order.id, order.price, left}) ? left : 0;
    return {order.quantity - left, resting, left - resting};
  }

  /// Cancels an order, and answers with the quantity taken off the book.
  std::uint32_t on(CancelOrder cancel) {
    auto* const found = open_.find(cancel.id);
    if (found == open_.end()) return 0;
    const std::uint32_t quantity = found->second.quantity;
    open_.erase(found);
    // The order's entry stays in its queue until it comes to the top, or until such entries are
    // the majority.
    if (bids_.size() + asks_.size() > 2 * open_.size() + 16) {
      const auto is_cancelled = [&](const Entry& entry) { return !is_open(entry); };
      erase_if(bids_, is_cancelled);
      erase_if(asks_, is_cancelled);
    }
    return quantity;
  }

#ifndef __CUDACC_RTC__
  /// Lists the orders that rest on one side. Only the host can call it.
  /// @param side The side to list.
  /// @return The orders, of which the one that trades next is the last.
  std::vector<RestingOrder> resting(Side side) const {
    const PriorityQueue<Entry>& queue = side == Side::buy ? bids_ : asks_;
    std::vector<Entry> entries{queue.begin(), queue.end()};
    std::sort(entries.begin(), entries.end());
    std::vector<RestingOrder> orders;
    for (const Entry& entry : entries) {
      if (is_open(entry))
        orders.push_back({entry.id, rank_of(side, entry.rank), open_.at(entry.id).quantity});
    }
    return orders;
  }

  /// The book of 128 orders a side that some checkpoints hold. A restore converts it.
  class UpgradedFrom {
    friend OrderBook;
    struct Queue {
      std::uint32_t size;
      std::array<RestingOrder, 128> orders;  ///< The best is the last.
    };
    Topic<Fill> fills_;
    Queue bids_;
    Queue asks_;
  };

  /// Converts a stored book.
  /// @param old The book.
  /// @throws std::invalid_argument if two of its orders have the same id.
  explicit OrderBook(const UpgradedFrom& old) : fills_(old.fills_) {
    for (const Side side : {Side::buy, Side::sell}) {
      const UpgradedFrom::Queue& queue = side == Side::buy ? old.bids_ : old.asks_;
      for (std::uint32_t i = queue.size; i-- != 0;) {
        const RestingOrder& order = queue.orders.at(i);
        if (!rest(side, order))
          throw std::invalid_argument{"a stored book has two orders with id " +
                                      std::to_string(order.id)};
      }
    }
  }
#endif

 private:
  /// An order's place in its side's queue, where the greatest trades first.
  struct Entry {
    std::uint64_t id;
    std::uint64_t arrival;  ///< Tells it from a later order with the same id.
    std::int32_t rank;

    bool operator<(const Entry& other) const {
      return rank != other.rank ? rank < other.rank : arrival > other.arrival;
    }
  };

  struct Open {
    std::uint64_t arrival;
    std::uint32_t quantity;
  };

  /// A number that rises as the price gets better for the other side. It is its own inverse.
  static std::int32_t rank_of(Side side, std::int32_t price) {
    return side == Side::buy ? price : -1 - price;
  }

  bool is_open(const Entry& entry) const {
    const auto* const found = open_.find(entry.id);
    return found != open_.end() && found->second.arrival == entry.arrival;
  }

  /// Returns false, with nothing changed, if the id is in use or the heap is full.
  bool rest(Side side, const RestingOrder& order) {
    if (!open_.insert(order.id, {++arrivals_, order.quantity})) return false;
    PriorityQueue<Entry>& queue = side == Side::buy ? bids_ : asks_;
    if (queue.push({order.id, arrivals_, rank_of(side, order.price)})) return true;
    open_.erase(order.id);
    return false;
  }

  /// Returns the quantity that found no match.
  template <class Report>
  std::uint32_t match(const LimitOrder& order, std::uint32_t symbol, Report& report) {
    const Side other = order.side == Side::buy ? Side::sell : Side::buy;
    PriorityQueue<Entry>& queue = other == Side::buy ? bids_ : asks_;
    std::uint32_t left = order.quantity;
    while (left > 0 && !queue.empty() && queue.top().rank >= rank_of(other, order.price)) {
      const Entry best = queue.top();
      auto* const maker = open_.find(best.id);
      if (maker != open_.end() && maker->second.arrival == best.arrival) {
        const std::uint32_t quantity = std::min(left, maker->second.quantity);
        report(Fill{best.id, order.id, symbol, rank_of(other, best.rank), quantity});
        left -= quantity;
        maker->second.quantity -= quantity;
        if (maker->second.quantity != 0) break;
        open_.erase(maker);
      }
      queue.pop();
    }
    return left;
  }

  Topic<Fill> fills_;
  PriorityQueue<Entry> bids_;
  PriorityQueue<Entry> asks_;
  HashMap<std::uint64_t, Open> open_;  ///< The resting orders, by id.
  std::uint64_t arrivals_ = 0;
};
RINGLET_ACTOR(OrderBook, LimitOrder, CancelOrder);

}  // namespace ringlet::actors
