// A limit order book with price-time priority, one actor for each symbol.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <span>

namespace ringlet::actors {

enum class Side : std::uint8_t { buy, sell };

/// Trades at `price` or better, and rests with what is left. Ask it, since only the answer tells
/// of a refusal. The sender keeps ids unique within a symbol.
struct LimitOrder {
  std::uint64_t id;
  std::int32_t price;  ///< In ticks.
  std::uint32_t quantity;
  Side side;
};

/// The three add up to the order's quantity.
struct OrderResult {
  std::uint32_t filled;
  std::uint32_t resting;
  std::uint32_t refused;  ///< Would have rested, but its side of the book was full.

  bool operator==(const OrderResult&) const = default;
};

/// Answers with the quantity taken off the book, which is 0 if the order does not rest there.
struct CancelOrder {
  std::uint64_t id;
};

struct Fill {
  std::uint64_t maker;   ///< The order that rested.
  std::uint64_t taker;   ///< The order that came in.
  std::uint32_t symbol;  ///< The book's index in its group.
  std::int32_t price;    ///< The maker's.
  std::uint32_t quantity;

  bool operator==(const Fill&) const = default;
};

struct RestingOrder {
  std::uint64_t id;
  std::int32_t price;
  std::uint32_t quantity;

  bool operator==(const RestingOrder&) const = default;
};

class OrderBook {
 public:
  /// The most orders that rest on each side. A full side evicts nothing.
  static constexpr std::uint32_t depth = 128;

  explicit OrderBook(Topic<Fill> fills = {}) : fills_(fills) {}

  OrderResult on(Context<OrderBook>& ctx, LimitOrder order) {
    return place(order, ctx.index(), [&](const Fill& fill) { ctx.publish(fills_, fill); });
  }

  /// The same for a book that is no actor. It calls `report(Fill)` for each trade.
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

  std::uint32_t on(CancelOrder cancel) {
    const std::uint32_t bid = bids_.remove(cancel.id);
    return bid != 0 ? bid : asks_.remove(cancel.id);
  }

  /// The order that trades next is the last.
  std::span<const RestingOrder> resting(Side side) const {
    const Queue& queue = side == Side::buy ? bids_ : asks_;
    return {queue.orders.data(), queue.size};
  }

 private:
  /// The best order is the last, so that trading, which happens there, moves no others.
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
