/// @file
/// The messages of an `OrderBook`.
#pragma once

#include <cstdint>

namespace ringlet::actors {

/// Whether an order buys or sells.
enum class Side : std::uint8_t {
  buy,  ///< The order is a bid.
  sell  ///< The order is an offer.
};

/// An order that trades at its price or better, and rests in the book with what is left.
///
/// If an order with its id is resting, it still trades, but only the `OrderResult` tells that the
/// rest is refused.
struct LimitOrder {
  std::uint64_t id;        ///< Identifies the order among those that rest in its book.
  std::int32_t price;      ///< The worst price to trade at, in ticks.
  std::uint32_t quantity;  ///< How much to trade.
  Side side;               ///< Whether to buy or sell.
};

/// The answer to a `LimitOrder`. Its three fields add up to the order's quantity.
struct OrderResult {
  std::uint32_t filled;   ///< The quantity that traded at once.
  std::uint32_t resting;  ///< The quantity that rests in the book.
  std::uint32_t refused;  ///< The quantity that could not rest, because its id was in use.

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

}  // namespace ringlet::actors
