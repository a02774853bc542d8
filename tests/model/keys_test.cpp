#include <set>
#include <thread>

#include "model/mortals.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::Property;
using testing::Throws;

RINGLET_LINKED_SUITE(Keys, cpu, cuda, cpu_tiny, cuda_tiny);

TEST(NullKeyed, GivesTheSameNullAddressForEveryKey) {
  const Keyed<Session> none;
  for (std::uint64_t key = 0; key < 100; ++key) EXPECT_EQ(detail::Access::id(none[key]).bits, 0U);
}

TEST_P(Keys, RacingFirstMessagesMakeEachActorExactlyOnce) {
  constexpr std::uint32_t keys = 1000;
  constexpr std::uint32_t visitors = 20;
  System system{options()};
  Inbox<Report> reports{system};
  const auto sessions = system.keyed<Session>(keys, {reports.recipient()});
  const auto group = system.spawn<Visitor>(visitors);
  on_threads(3, [&](unsigned thread) {
    if (thread == 0) return system.broadcast(group, Visit{sessions, keys});
    std::vector<KeyRef<Session>> all;
    all.reserve(keys);
    for (std::uint64_t i = 0; i < keys; ++i) all.push_back(sessions[i << 40]);
    if (thread == 1) return system.tell_many(all, std::vector<Bump>(keys));
    for (const auto& each : all) system.tell(each, Bump{});
  });
  expect_all_handled(system);
  EXPECT_EQ(all_of(reports).size(), keys);

  system.broadcast(sessions, Bump{100});
  expect_all_handled(system);
  std::set<std::uint64_t> seen;
  for (const Session& session : system.states(sessions)) {
    ASSERT_EQ(session.value, visitors + 102);
    seen.insert(session.key);
  }
  EXPECT_EQ(seen.size(), keys);
  EXPECT_EQ(*seen.rbegin(), std::uint64_t{keys - 1} << 40);
}

TEST_P(Keys, ARefAndAKeyShareOneOrderAndTheRefEndsWithTheActor) {
  System system{options()};
  const auto sessions = system.keyed<Session>(10);
  const auto ref = system.ask(sessions[0], Identify{}).get();
  std::vector<Future<std::int64_t>> totals;
  totals.reserve(300);
  for (int i = 0; i < 300; ++i) {
    totals.push_back(i % 2 == 0 ? system.ask(ref, Bump{}) : system.ask(sessions[0], Bump{}));
  }
  for (std::size_t i = 0; i < totals.size(); ++i) ASSERT_EQ(totals[i].get(), i + 1);

  Wide wide{{1}};
  wide.parts[149] = 20;
  EXPECT_EQ(system.ask(sessions[0], wide).get(), 21U);
  EXPECT_EQ(system.ask(ref, wide).get(), 21U);

  system.stop(sessions[0]);
  EXPECT_EQ(system.ask(sessions[0], Bump{}).get(), 1);
  EXPECT_THAT([&] { system.ask(ref, Bump{}).get(); }, finds_no_receiver);
}

TEST_P(Keys, TextKeysWorkFromHostAndHandler) {
  System system{options()};
  const auto names = system.keyed<Named>(100);
  const std::string longest(63, 'x');
  for (const std::string& key : {std::string{}, std::string{"a"}, std::string{"a\0", 2}, longest}) {
    system.tell(names["greeter"], Greet{std::string_view{key}});
    expect_all_handled(system);
    EXPECT_EQ(system.ask(names[key], Bump{}).get(), 8);
    EXPECT_EQ(system.ask(names[key], Identify{}).get(), Text<100>{key});
  }
  EXPECT_THAT([&] { system.tell(names[longest + 'x'], Bump{}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("longer than 63 bytes")));
}

TEST_P(Keys, AFullGroupRefusesNewKeysUntilOneEnds) {
  System system{options()};
  const auto sessions = system.keyed<Session>(2, on_last(system));
  EXPECT_EQ(system.ask_many(std::vector{sessions[1], sessions[2]}, std::vector<Bump>(2)).get(),
            (std::vector<std::int64_t>{1, 1}));
  EXPECT_THAT(
      [&] { system.ask(sessions[3], Bump{}).get(); },
      Throws<Undeliverable>(Property(&Undeliverable::reason, DeadLetterReason::out_of_memory)));
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("keyed group")));
  system.tell(sessions[1], Quit{});
  system.wait_idle();
  EXPECT_EQ(system.ask(sessions[3], Bump{}).get(), 1);
}

TEST_P(Keys, AnIdleActorExpiresNoSoonerThanItsLastMessageAllows) {
  constexpr auto limit = 150ms;
  System system{options()};
  Inbox<Ended> endings{system};
  const auto sessions = system.keyed<Session>(2000, {}, {.expire_after = limit});
  for (std::uint64_t key = 0; key < 2000; ++key) system.tell(sessions[key], Bump{});
  system.tell(sessions[0], Bump{});
  system.monitor(sessions[0], endings.recipient());
  std::this_thread::sleep_for(limit / 3);
  const auto last_message = std::chrono::steady_clock::now();
  const bool survived = system.ask(sessions[0], Bump{}).get() == 3;

  const auto ended = endings.receive(patience);
  ASSERT_TRUE(ended);
  EXPECT_EQ(ended->cause, EndCause::expired);
  EXPECT_TRUE(!survived || std::chrono::steady_clock::now() - last_message >= limit - 1ms);
  EXPECT_TRUE(eventually([&] { return system.states(sessions).empty(); }));
  EXPECT_EQ(system.ask(sessions[0], Bump{}).get(), 1);
}

}  // namespace
}  // namespace test
