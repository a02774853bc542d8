// An order book in two sorted arrays. A plain kernel can run it, since it needs no heap.
#pragma once

#include <algorithm>
#include <array>
#include <ringlet/actor.hpp>
#include <ringlet/actors/orders.hpp>

namespace bench {

using ringlet::actors::CancelOrder;
using ringlet::actors::Fill;
using ringlet::actors::LimitOrder;
using ringlet::actors::OrderResult;
using ringlet::actors::RestingOrder;
using ringlet::actors::Side;

class FixedBook {
 public:
  /// The most orders that rest on each side. A full side evicts nothing.
  static constexpr std::uint32_t depth = 128;

  /// Makes an empty book.
  explicit FixedBook(ringlet::Topic<Fill> fills = {}) : fills_(fills) {}

  /// Places an order, publishes a `Fill` for each trade, and answers with the result.
  OrderResult on(ringlet::Context<FixedBook>& ctx, LimitOrder order) {
    return place(order, ctx.index(), [&](const Fill& fill) { ctx.publish(fills_, fill); });
  }

  /// Places an order without sending anything, so it also works on a book outside a system.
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

  ringlet::Topic<Fill> fills_;
  Queue bids_;
  Queue asks_;
};
RINGLET_ACTOR(FixedBook, LimitOrder, CancelOrder);

}  // namespace bench
