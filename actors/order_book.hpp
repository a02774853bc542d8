/// @file
/// A limit order book with price-time priority, with one actor for each symbol.
///
/// See [Order book](docs/examples-services.md#order-book).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <span>

namespace ringlet::actors {

/// Whether an order buys or sells.
enum class Side : std::uint8_t {
  buy,  ///< The order is a bid.
  sell  ///< The order is an offer.
};

/// An order that trades at its price or better, and rests in the book with what is left.
///
/// Send it with `ask`, since only the `OrderResult` tells of a refusal.
struct LimitOrder {
  std::uint64_t id;        ///< Identifies the order. The sender keeps ids unique within a symbol.
  std::int32_t price;      ///< The worst price to trade at, in ticks.
  std::uint32_t quantity;  ///< How much to trade.
  Side side;               ///< Whether to buy or sell.
};

/// The answer to a `LimitOrder`. Its three fields add up to the order's quantity.
struct OrderResult {
  std::uint32_t filled;   ///< The quantity that traded at once.
  std::uint32_t resting;  ///< The quantity that rests in the book.
  std::uint32_t refused;  ///< The quantity that could not rest, because its side was full.

  /// Whether all the fields are equal.
  bool operator==(const OrderResult&) const = default;
};

/// Takes an order off the book. An ask gets the quantity removed, or 0 if the order is not resting.
struct CancelOrder {
  std::uint64_t id;  ///< The order's id.
};

/// One trade, which an `OrderBook` publishes on its topic.
struct Fill {
  std::uint64_t maker;     ///< The id of the order that was resting.
  std::uint64_t taker;     ///< The id of the order that came in.
  std::uint32_t symbol;    ///< The book's index in its group.
  std::int32_t price;      ///< The price of the trade, which is the maker's.
  std::uint32_t quantity;  ///< The quantity traded.

  /// Whether all the fields are equal.
  bool operator==(const Fill&) const = default;
};

/// An order that waits in the book.
struct RestingOrder {
  std::uint64_t id;        ///< The order's id.
  std::int32_t price;      ///< Its price, in ticks.
  std::uint32_t quantity;  ///< The quantity that has not traded yet.

  /// Whether all the fields are equal.
  bool operator==(const RestingOrder&) const = default;
};

/// An actor that matches one symbol's orders, by price and then by time.
///
/// @code
/// using namespace ringlet::actors;
/// auto books = system.spawn<OrderBook>(100, OrderBook{system.topic<Fill>()});
/// const OrderResult result = system.ask(books[0], LimitOrder{1, 250, 10, Side::buy}).get();
/// @endcode
class OrderBook {
 public:
  /// The most orders that rest on each side. A full side evicts nothing.
  static constexpr std::uint32_t depth = 128;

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
    const std::uint32_t filled = order.quantity - left;
    Queue& own = order.side == Side::buy ? bids_ : asks_;
    if (left == 0 || own.size == depth) return {filled, 0, left};

    // Older orders at the same price stay ahead.
    std::uint32_t at = own.size++;
    for (; at > 0 && !outbids(order, own.orders[at - 1].price); --at)
      own.orders[at] = own.orders[at - 1];
    own.orders[at] = {order.id, order.price, left};
    return {filled, left, 0};
  }

  /// Cancels an order, and answers with the quantity taken off the book.
  std::uint32_t on(CancelOrder cancel) {
    const std::uint32_t bid = bids_.remove(cancel.id);
    return bid != 0 ? bid : asks_.remove(cancel.id);
  }

  /// Gives the orders that rest on one side.
  /// @param side The side to list.
  /// @return A view into the book, in which the order that trades next is the last.
  std::span<const RestingOrder> resting(Side side) const {
    const Queue& queue = side == Side::buy ? bids_ : asks_;
    return {queue.orders.data(), queue.size};
  }

 private:
  /// One side's orders. The best is the last, so that removing a filled order moves no others.
  struct Queue {
    std::uint32_t size = 0;
    std::array<RestingOrder, depth> orders{};

    std::uint32_t remove(std::uint64_t id) {
      for (std::uint32_t place = 0; place < size; ++place) {
        if (orders[place].id != id) continue;
        const std::uint32_t quantity = orders[place].quantity;
        for (--size; place < size; ++place) orders[place] = orders[place + 1];
        return quantity;
      }
      return 0;
    }
  };

  /// Whether the order offers the other side strictly better terms than `price`.
  static bool outbids(const LimitOrder& order, std::int32_t price) {
    return order.side == Side::buy ? order.price > price : order.price < price;
  }

  /// Returns the quantity that found no match.
  template <class Report>
  std::uint32_t match(const LimitOrder& order, std::uint32_t symbol, Report& report) {
    Queue& other = order.side == Side::buy ? asks_ : bids_;
    std::uint32_t left = order.quantity;
    while (left > 0 && other.size > 0) {
      RestingOrder& best = other.orders[other.size - 1];
      if (order.price != best.price && !outbids(order, best.price)) break;
      const std::uint32_t quantity = std::min(left, best.quantity);
      report(Fill{best.id, order.id, symbol, best.price, quantity});
      left -= quantity;
      best.quantity -= quantity;
      if (best.quantity == 0) --other.size;
    }
    return left;
  }

  Topic<Fill> fills_;
  Queue bids_;
  Queue asks_;
};
RINGLET_ACTOR(OrderBook, LimitOrder, CancelOrder);

}  // namespace ringlet::actors
