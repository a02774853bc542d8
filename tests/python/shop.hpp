// The C++ actors of test_load.py.
#pragma once

#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>

namespace shop {

enum class Size : std::uint8_t { small = 1, large = 200 };

struct Order {
  std::int64_t amount = 1;
  Size size = Size::small;
  float weights[2] = {0.5F, 0.25F};
  int urgency : 3 = 0;
};

struct Total {};

struct Receipt {
  std::uint32_t till;
  std::int64_t total;
};

struct Report {
  ringlet::Recipient<Receipt> to;
};

struct Note {
  std::string_view text;
  ringlet::Array<int> numbers;
  std::optional<int> extra = 7;
  RINGLET_FIELDS(text, numbers, extra);
};

struct Till {
  static constexpr ringlet::Traits traits{.constants = true};
  struct Constants {
    int fee = FEE;
  };

  std::int64_t total = 100;
  ringlet::Vector<Order> orders;
  ringlet::HashMap<int, ringlet::String> labels{{1, "one"}};

  void on(ringlet::Context<Till>& ctx, const Order& order) {
    total += order.amount + ctx.constants().fee;
    orders.push_back(order);
  }
  std::int64_t on(Total /*question*/) const { return total; }
  void on(ringlet::Context<Till>& ctx, Report report) const {
    ctx.tell(report.to, Receipt{ctx.index(), total});
  }
  std::string_view on(const Note& note) {
    for (const int number : note.numbers) total += number;
    total += note.extra.value_or(0);
    return note.text;
  }
};
RINGLET_ACTOR(Till, Order, Total, Report, Note);

}  // namespace shop
