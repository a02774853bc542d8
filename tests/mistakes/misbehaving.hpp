// Each macro switches on something that would compile and then misbehave. With none, this builds.
#pragma once

#include <cstdint>
#include <optional>
#include <ringlet/actor.hpp>
#include <span>
#include <string_view>

#if defined(STANDARD_CONTAINER) && !defined(__CUDACC_RTC__)
#include <ringlet/containers.hpp>
#include <vector>
#endif

#ifdef FOREIGN_ENGINE
// Stands in for libc++, which need not be installed.
namespace std::__1 {
struct linear_congruential_engine {};
}  // namespace std::__1
#endif

struct Head {
  std::string_view id;
  RINGLET_FIELDS(id);
};

struct Order : Head {
  int quantity = 0;  // line of DERIVED_MEMBER, line of UNLISTED_MEMBER
#if defined(UNLISTED_MEMBER)
  RINGLET_FIELDS(id);
#elif !defined(DERIVED_MEMBER)
  RINGLET_LEFT_OUT(quantity);
#endif
};

struct Receipt {
  std::optional<int> number;
#if defined(POINTER_TO_AN_INBOX)
  const char* text;  // line of POINTER_TO_AN_INBOX
#elif defined(VIEW_IN_AN_ANSWER)
  std::span<const int> lines;  // line of VIEW_IN_AN_ANSWER
#endif
};

class Ledger {
  [[maybe_unused]] std::int64_t entries_[1000];
#if defined(PRIVATE_POINTER)
  Ledger* next_[2];  // line of PRIVATE_POINTER
#elif defined(MEMBER_POINTER)
  int Order::*column_;         // line of MEMBER_POINTER
#elif defined(LONG_DOUBLE)
  long double total_;                                 // line of LONG_DOUBLE
#endif
};

constexpr const char* names[] = {"first", "second"};
inline int unused_by_handlers = 0;
inline int orders_seen = 0;
inline int count_order() { return ++orders_seen; }

struct Desk final {
  Ledger ledger;
  ringlet::Recipient<Receipt> receipts;
  ringlet::Buffer<const float*> rows;
#if defined(STANDARD_CONTAINER) && !defined(__CUDACC_RTC__)
  std::vector<int> orders;  // line of STANDARD_CONTAINER
#endif
#ifdef VIEW_IN_A_STATE
  std::string_view name;  // line of VIEW_IN_A_STATE
#endif
#ifdef FOREIGN_ENGINE
  std::__1::linear_congruential_engine dice;  // line of FOREIGN_ENGINE
#endif
#ifdef STATIC_MEMBER
  static inline int desks = 0;
#endif

  auto on(ringlet::Context<Desk>& ctx, const Order& order) const {
    ctx.tell(receipts, Receipt{});
#if defined(GLOBAL)
    return count_order();
#elif defined(STATIC_LOCAL)
    static int calls = 0;
    return ++calls;
#elif defined(EXTENDED_LOCAL)
    const long double third = order.quantity / 3.0L;  // line of EXTENDED_LOCAL
    return static_cast<double>(third);
#elif defined(STATIC_MEMBER)
    return desks;
#elif defined(VIEW_IN_AN_ANSWER)
    return Receipt{};
#else
    return names[order.id.size() % 2][0];
#endif
  }

#ifdef PRIVATE_HOOK_OF_A_FINAL_CLASS
 private:
  void on_start() {}  // line of PRIVATE_HOOK_OF_A_FINAL_CLASS
#endif
};
RINGLET_ACTOR(Desk, Order);
