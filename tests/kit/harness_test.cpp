#include <ringlet/testing.hpp>

#include "kit/actors.hpp"
#include "support/backends.hpp"
#include "support/log_capture.hpp"

namespace kit {
namespace {

using namespace ringlet;
using namespace std::chrono_literals;

TEST(Harnesses, AHandlerRunsAndItsSendsAreKeptAndNotHandled) {
  Harness<Buyer> buyer{{}, 1, 3};
  EXPECT_EQ(buyer.state().spent, 1);
  const Group<Shop> shops = buyer.stand_ins<Shop>(2);
  buyer.tell(Advertise{shops[1]});

  EXPECT_TRUE(buyer.sent<Label>(shops[0]).empty());
  const auto labels = buyer.sent<Label>();
  ASSERT_EQ(labels.size(), 1U);
  EXPECT_EQ(labels[0].message.value().text, "sale");
  EXPECT_EQ(labels[0].to, shops[1]);
  EXPECT_FALSE(labels[0].promise());
  EXPECT_TRUE(buyer.sent<Label>().empty());

  EXPECT_EQ(buyer.sent<Tick>(buyer.self()).size(), 1U);
  EXPECT_EQ(buyer.sent<Tick>().size(), 2U);
  EXPECT_EQ(buyer.state().ticks, 0);
  buyer.tell(Spin{});
  EXPECT_EQ(buyer.sent<Spin>().size(), 1U);
  EXPECT_THROW((Harness<Buyer>{{}, 3, 3}), InvalidArgument);
}

TEST(Harnesses, ItsRequestsAreAnsweredByTheTestOrTimeOut) {
  Harness<Buyer> buyer;
  const Browse browse{buyer.recipient<Price, int>()};
  buyer.tell(browse);
  buyer.tell(browse);
  const auto asked = buyer.sent<Price>(browse.shop);
  ASSERT_EQ(asked.size(), 2U);
  EXPECT_EQ(asked[1].message.item, 3);
  EXPECT_THROW(asked[1].promise<float>(), InvalidArgument);
  EXPECT_THROW(asked[1].promise(), InvalidArgument);
  buyer.answer(asked[1].promise<int>(), 40);
  EXPECT_EQ(buyer.state().spent, 41);
  buyer.run_for(119min);
  EXPECT_EQ(buyer.state().timeouts, 0);
  buyer.run_for(1min);
  EXPECT_EQ(buyer.state().timeouts, 1);

  buyer.tell(browse);
  buyer.refuse(buyer.sent<Price>().at(0).promise<int>(), 9, "sold out");
  EXPECT_EQ(buyer.state().refusal, 9);
}

TEST(Harnesses, ItFailsAndSpawns) {
  const test::LogCapture log;
  Harness<Buyer> buyer;
  EXPECT_THROW(buyer.ask(Give{}).get(), ActorFailed);
  buyer.tell(Open{buyer.pooled_stand_ins<Shop>(1)});
  EXPECT_EQ(buyer.sent<Note>().at(0).message.value, 4);
}

TEST(Harnesses, AKeyedActorHasItsKey) {
  Harness<Account> account{"me", {.balance = 10}};
  EXPECT_THROW(account.state(), InvalidArgument);
  EXPECT_EQ(account.ask(Note{5}).get(), 15);
  account.tell(Greet{});
  EXPECT_EQ(account.sent<Note>(account.actors()["other"]).at(0).message.value, 15);
  EXPECT_EQ(account.sent<Note>(account.self()).at(0).message.value, 1);
  EXPECT_EQ(account.state().balance, 15);
}

}  // namespace
}  // namespace kit
