// The records of NEXMark's auction site, and what its queries give. A tick is a nanosecond of event
// time, and no two records have the same one.
#pragma once

#include <compare>
#include <cstdint>

namespace nexmark {

using Time = std::uint64_t;

inline constexpr Time second = 1'000'000'000;
/// Query 4 reports once in each slide. Query 5 does too, over a window of several.
inline constexpr Time slide = 2 * second;
inline constexpr std::uint32_t slides_in_window = 5;
inline constexpr Time session_gap = 10 * second;
inline constexpr std::uint32_t first_category = 10;
inline constexpr std::uint32_t categories = 5;

constexpr Time end_of_slide(Time time) { return (time / slide + 1) * slide; }

enum class State : std::uint32_t { arizona, california, idaho, oregon, washington, wyoming };

struct Person {
  std::uint64_t id;
  std::uint32_t city;
  State state;

  /// Whether query 3 wants the person.
  constexpr bool is_local() const {
    return state == State::california || state == State::idaho || state == State::oregon;
  }
};

struct Auction {
  std::uint64_t id;
  std::uint64_t seller;
  Time expires;
  std::uint32_t reserve;
  std::uint32_t category;
};

struct Bid {
  std::uint64_t auction;
  std::uint64_t bidder;
  std::uint32_t price;
};

/// One result.
///
/// | Query | `time` | `key` | `value` | `detail` |
/// | --- | --- | --- | --- | --- |
/// | 3 | That of the later record | The seller | The auction | The seller's city |
/// | 4 | The slide's end | The category | The mean winning price | The number of sales |
/// | 5 | The window's end | The first auction with the most bids | Its bids | Zero |
/// | 11 | The session's end | The bidder | The number of bids | The session's start |
struct Row {
  Time time;
  std::uint64_t key;
  std::uint64_t value;
  std::uint64_t detail;

  friend auto operator<=>(const Row&, const Row&) = default;
};

}  // namespace nexmark
