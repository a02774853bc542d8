// Pairs of actors that do the same work, one with a container and one with a fixed array.
#pragma once

#include <algorithm>
#include <array>
#include <ringlet/actors/order_book.hpp>
#include <ringlet/containers.hpp>

#include "fixed_book.hpp"
#include "load.hpp"

namespace bench {

struct UseStore {};
struct GetDigest {};

/// Makes one use of its store for each message.
template <class Store>
struct StoreUser {
  std::uint32_t uses = 0;
  std::uint32_t digest = 0;
  Store store;

  void on(ringlet::Context<StoreUser>& ctx, UseStore /*use*/) {
    digest = 31 * digest + store.use(scramble(ctx.index() * 0x9E3779B1U + uses), uses);
    ++uses;
  }
  std::uint64_t on(GetDigest /*get*/) const { return digest; }
};

inline constexpr std::uint32_t store_size = 64;

/// Appends a value and reads a random one. It starts again when it is full.
struct ArrayLog {
  std::array<std::uint32_t, store_size> values{};

  std::uint32_t use(std::uint32_t value, std::uint32_t turn) {
    values[turn % store_size] = value;
    return values[value % (turn % store_size + 1)];
  }
};

template <bool Frees>
struct VectorLog {
  ringlet::Vector<std::uint32_t> values;

  std::uint32_t use(std::uint32_t value, std::uint32_t turn) {
    if (turn % store_size == 0) Frees ? void(values = {}) : values.clear();
    values.push_back(value);
    return values[value % (turn % store_size + 1)];
  }
};

/// Appends a value, and takes out the oldest once it is full.
struct ArrayWindow {
  std::array<std::uint32_t, store_size> values{};

  std::uint32_t use(std::uint32_t value, std::uint32_t turn) {
    return std::exchange(values[turn % store_size], value);
  }
};

struct DequeWindow {
  ringlet::Deque<std::uint32_t> values;

  std::uint32_t use(std::uint32_t value, std::uint32_t /*turn*/) {
    std::uint32_t oldest = 0;
    if (values.size() == store_size) {
      oldest = values.front();
      values.pop_front();
    }
    values.push_back(value);
    return oldest;
  }
};

/// Counts a random key, in a table with linear probing that is at most half full.
struct ArrayCounts {
  std::array<ringlet::KeyValue<std::uint32_t, std::uint32_t>, std::size_t{2} * store_size> slots{};

  std::uint32_t use(std::uint32_t value, std::uint32_t /*turn*/) {
    const std::uint32_t key = value % store_size * 1001 + 1;
    std::size_t at = scramble(key) % slots.size();
    while (slots[at].first != key && slots[at].first != 0) at = (at + 1) % slots.size();
    slots[at].first = key;
    return ++slots[at].second;
  }
};

struct MapCounts {
  ringlet::HashMap<std::uint32_t, std::uint32_t> counts;

  std::uint32_t use(std::uint32_t value, std::uint32_t /*turn*/) {
    return ++counts[value % store_size * 1001 + 1];
  }
};

/// Places an order and cancels an old one, so that the fixed book never fills.
template <class Book>
struct Trading {
  Book book;

  std::uint32_t use(std::uint32_t value, std::uint32_t turn) {
    const Side side = value % 2 == 0 ? Side::buy : Side::sell;
    const auto reach = 4 - static_cast<std::int32_t>(value / 2 % 20);
    const LimitOrder order{turn, side == Side::buy ? 1000 + reach : 1000 - reach,
                           1 + value / 64 % 100, side};
    std::uint32_t makers = 0;
    book.place(order, 0,
               [&](const Fill& fill) { makers += static_cast<std::uint32_t>(fill.maker); });
    return makers + book.on(CancelOrder{turn - FixedBook::depth + 1});
  }
};

RINGLET_ACTOR(StoreUser<ArrayLog>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<VectorLog<false>>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<VectorLog<true>>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<ArrayWindow>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<DequeWindow>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<ArrayCounts>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<MapCounts>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<Trading<FixedBook>>, UseStore, GetDigest);
RINGLET_ACTOR(StoreUser<Trading<ringlet::actors::OrderBook>>, UseStore, GetDigest);

}  // namespace bench
