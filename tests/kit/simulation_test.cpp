#include <ringlet/testing.hpp>
#include <set>
#include <thread>

#include "kit/actors.hpp"
#include "support/backends.hpp"
#include "support/scratch.hpp"

namespace kit {
namespace {

using namespace ringlet;
using namespace std::chrono_literals;

/// The order in which eight buyers' notes reach one shop.
std::uint64_t race(std::uint64_t seed) {
  Simulation system{seed};
  const auto shop = system.spawn<Shop>(1);
  // Their traffic takes turns too.
  Inbox<Note> bystander{system};
  system.spawn<Buyer>(30, {bystander.recipient()});
  system.spawn<Buyer>(8, {shop[0]});
  system.wait_idle();
  return system.states(shop)[0].digits;
}

TEST(Simulations, ASeedGivesOneOrderAndOtherSeedsOthers) {
  std::set<std::uint64_t> orders;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::uint64_t order = race(seed);
    EXPECT_EQ(race(seed), order);
    orders.insert(order);
  }
  EXPECT_GT(orders.size(), 10U);
}

TEST(Simulations, HandlersServicesAndCallbacksRunInTheCallingThread) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
  };
  const auto before = threads();
  Simulation system;
  const Ref<Shop> shop = system.spawn<Shop>(1)[0];
  const auto middleman = system.serve<Price>([&](Price price) {
    EXPECT_LE(threads(), before);
    return system.ask(shop, price).get() + 5;
  });
  const auto buyer = system.spawn<Buyer>(1);
  system.tell(buyer[0], Browse{middleman});
  std::thread::id called_on;
  system.ask(shop, Price{1}).then([&](Future<int> /*price*/) {
    called_on = std::this_thread::get_id();
  });
  system.wait_idle();
  EXPECT_EQ(system.states(buyer)[0].spent, 306);
  EXPECT_EQ(called_on, std::this_thread::get_id());

  Future<int> polled = system.ask(middleman, Price{2});
  while (!polled.ready()) {
  }
  EXPECT_EQ(polled.get(), 205);
  EXPECT_TRUE(system.shutdown());
}

TEST(Simulations, ItsClockJumpsToEachTimerAndTimeout) {
  Simulation system;
  const Time start = system.now();
  const auto buyer = system.spawn<Buyer>(1);
  system.tell(buyer[0], Every{1h});
  system.run_for(24h);
  EXPECT_EQ(system.states(buyer)[0].ticks, 24);
  EXPECT_EQ(system.states(buyer)[0].last_tick, start + 24h);

  const auto silent = system.serve<Price, int>([](Price /*price*/, Promise<int> /*promise*/) {});
  EXPECT_THROW(system.ask(silent, Price{}, 2h).get(), Timeout);
  EXPECT_FALSE(Inbox<Note>{system}.receive(1h));
  EXPECT_EQ(system.now(), start + 27h);
  EXPECT_EQ(system.states(buyer)[0].ticks, 27);
}

TEST(Simulations, WorkWithoutEndLetsTimePass) {
  Simulation system{0, {.shutdown_timeout = 1ms}};
  const auto buyers = system.spawn<Buyer>(2);
  system.tell(buyers[0], Spin{});
  system.tell(buyers[1], Every{1ms});
  EXPECT_FALSE(system.wait_idle(10ms));
  EXPECT_GE(system.states(buyers)[1].ticks, 9);
  EXPECT_FALSE(system.shutdown());
}

TEST(Simulations, AWaitThatCannotEndSaysSo) {
  Simulation system;
  EXPECT_THAT([&] { Inbox<Note>{system}.receive(forever); },
              test::ThrowsMessage<Timeout>(test::HasSubstr("would never end")));
  EXPECT_THROW(static_cast<void>(system.reload({})), InvalidArgument);
}

TEST(Simulations, AFullLaneWaitsForTheActors) {
  Simulation system{3, {.queue_bytes = 256 << 10, .lane_bytes = 1024}};
  const auto account = system.keyed<Account>(1)["a"];
  const auto echo = system.serve<Note>([&](Note note) { system.tell(account, note); });
  for (int i = 0; i < 1000; ++i) {
    system.tell(echo, Note{1});
    system.tell(account, Note{2});
  }
  system.wait_idle();
  EXPECT_EQ(system.ask(account, Note{0}).get(), 3000);
}

TEST(Simulations, ACallbackThatAStopRunsMayReadTheMetrics) {
  Simulation system;
  const auto shops = system.spawn<Shop>(1);
  std::uint64_t handled = 0;
  system.ask(shops[0], Price{}).then([&](Future<int> /*price*/) {
    handled = system.metrics().of("kit::Shop").handled;
  });
  system.stop(shops);
  EXPECT_EQ(handled, 1U);
}

TEST(Simulations, ACheckpointKeepsItsTimers) {
  const test::ScratchFolder folder;
  {
    Simulation system;
    const auto buyer = system.spawn<Buyer>(1);
    system.remember("buyer", buyer);
    system.tell(buyer[0], Every{1h});
    system.run_for(90min);
    system.tell(system.serve<Note>([&](Note /*note*/) { system.spawn<Buyer>(1); }), Note{});
    system.checkpoint(folder.path() / "cut");
  }
  Simulation system;
  const Time start = system.now();
  system.restore<Buyer>(folder.path() / "cut");
  system.run_for(1h);
  const Buyer buyer = system.states(system.recall<Group<Buyer>>("buyer"))[0];
  EXPECT_EQ(buyer.ticks, 2);
  EXPECT_EQ(buyer.last_tick, start + 30min);
}

}  // namespace
}  // namespace kit
