#include <limits>
#include <ringlet/actors/order_book.hpp>

#include "state/common.hpp"

namespace test {
namespace {

using actors::CancelOrder;
using actors::Fill;
using actors::LimitOrder;
using actors::OrderBook;
using actors::OrderResult;
using actors::RestingOrder;
using actors::Side;

RINGLET_LINKED_SUITE(OrderBooks, cpu, cuda);

TEST_P(OrderBooks, HoldAnyNumberOfOrdersAndKeepNoneThatWereCancelled) {
  constexpr std::uint32_t count = 20'000;
  System system{options()};
  const auto books = system.spawn<OrderBook>(1, OrderBook{system.topic<Fill>()});
  for (std::uint32_t id = 0; id < count; ++id)
    system.tell(books[0], LimitOrder{id, -static_cast<int>(id % 7), 2, Side::sell});
  EXPECT_EQ(system.states(books)[0].resting(Side::sell).back(), (RestingOrder{6, -6, 2}));
  const LimitOrder all{0, std::numeric_limits<int>::max(), 2 * count + 1, Side::buy};
  EXPECT_EQ(system.ask(books[0], all).get(), (OrderResult{2 * count, 1, 0}));

  const auto quiet = system.spawn<OrderBook>(1);
  const std::uint64_t before = heap_in_use(system);
  for (std::uint32_t i = 0; i < count; ++i) {
    system.tell(quiet[0], LimitOrder{1, std::numeric_limits<int>::min(), 5, Side::sell});
    system.tell(quiet[0], CancelOrder{1});
  }
  EXPECT_LT(heap_in_use(system), before + 4096);
}

TEST(OrderBookIds, MayBeUsedAgainOnlyOnceTheirOrderIsGone) {
  OrderBook book;
  const auto place = [&](LimitOrder order) { return book.place(order, 0, [](const Fill&) {}); };
  place({1, 10, 5, Side::buy});
  place({2, 10, 6, Side::buy});
  EXPECT_EQ(place({1, 10, 7, Side::buy}), (OrderResult{0, 0, 7}));
  EXPECT_EQ(book.on(CancelOrder{1}), 5);
  place({1, 10, 8, Side::buy});
  EXPECT_EQ(place({3, 10, 7, Side::sell}), (OrderResult{7, 0, 0}));
  EXPECT_EQ(book.resting(Side::buy), (std::vector<RestingOrder>{{1, 10, 7}}));
}

// The second book has 128 bids of 10 at 100 - id % 4, and three offers of 7.
TEST_P(OrderBooks, OfAFixedDepthAreConvertedByARestore) {
  System system{options()};
  system.restore<OrderBook>(
      std::filesystem::path{__FILE__}.replace_filename("version-1-books.checkpoint"));
  const auto books = system.recall<Group<OrderBook>>("books");
  Inbox<Fill> fills{system};
  system.subscribe(system.recall<Topic<Fill>>("fills"), fills.recipient()).get();
  EXPECT_EQ(system.states(books)[1].resting(Side::sell),
            (std::vector<RestingOrder>{{1001, 106, 7}, {1002, 105, 7}, {1000, 105, 7}}));
  EXPECT_EQ(system.ask(books[1], LimitOrder{128, 97, 10, Side::buy}).get().resting, 10);
  EXPECT_EQ(system.ask(books[1], LimitOrder{2000, 0, 1290, Side::sell}).get().filled, 1290);
  system.wait_idle();
  for (std::uint64_t i = 0; i < 128; ++i)
    ASSERT_EQ(fills.try_receive().value().maker, i % 32 * 4 + i / 32);
  EXPECT_EQ(fills.try_receive().value().maker, 128);
}

}  // namespace
}  // namespace test
