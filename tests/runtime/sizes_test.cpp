#include "actors/sizes.hpp"

#include <cstring>
#include <random>

#include "actors/library.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::System;

RINGLET_LINKED_SUITE(Sizes, cpu, cuda, cpu_tiny, cuda_tiny);
RINGLET_LINKED_SUITE(Handlers, cpu, cuda);

template <class M>
std::string bytes_in(const M& message) {
  return {reinterpret_cast<const char*>(&message), sizeof message};
}

/// Takes an M over every path: lane, broadcast, queue, reply cell and egress ring.
template <class M>
void expect_round_trips(System& system) {
  SCOPED_TRACE(sizeof(M));
  std::minstd_rand random{sizeof(M)};
  std::vector<M> messages(9);
  for (std::byte& byte : std::as_writable_bytes(std::span{messages})) {
    byte = static_cast<std::byte>(random() >> 8);
  }
  const auto mirrors = system.spawn<Mirror<M>>(70);
  ringlet::Inbox<M> inbox{system};
  system.tell(mirrors[1], PassOn<M>{inbox.recipient()});
  system.ask(mirrors[0], PassOn<M>{mirrors[1]}).get();

  EXPECT_TRUE(bytes_in(system.ask(mirrors[0], messages[0]).get()) == bytes_in(messages[0]));
  system.tell(mirrors[0], messages[1]);
  system.tell_many(mirrors[0], std::span{messages}.subspan(2));
  for (const M& sent : messages) {
    const auto received = inbox.receive(patience);
    ASSERT_TRUE(received && bytes_in(*received) == bytes_in(sent));
  }

  system.broadcast(mirrors.slice(2, 68), messages[4]);
  expect_all_handled(system);
  for (const Mirror<M>& mirror : system.states(mirrors.slice(2, 68))) {
    ASSERT_TRUE(bytes_in(mirror.last) == bytes_in(messages[4]));
  }
}

TEST_P(Sizes, MessagesFromOneByteTo64KiBArriveWhole) {
  ringlet::Options chosen = options();
  chosen.lane_bytes = std::max<std::size_t>(chosen.lane_bytes, 128 << 10);
  if (GetParam().tiny) chosen.queue_bytes = 4 << 20;
  System system{chosen};
  expect_round_trips<Blob<1>>(system);
  expect_round_trips<Blob<7>>(system);
  expect_round_trips<Blob<9>>(system);
  expect_round_trips<Blob<21>>(system);
  expect_round_trips<Blob<373>>(system);
  expect_round_trips<Blob<381>>(system);
  expect_round_trips<Blob<9001>>(system);
  expect_round_trips<Blob<65536>>(system);
  expect_round_trips<Aligned>(system);
}

TEST_P(Sizes, ABacklogOfLongAndShortMessagesArrivesWhole) {
  ringlet::Options chosen = options();
  chosen.lane_bytes = 4 << 20;
  if (GetParam().tiny) chosen.queue_bytes = 4 << 20;
  System system{chosen};
  using Long = Blob<65536>;
  const auto mirror = system.spawn<Mirror<Long>>(1)[0];
  const auto counter = system.spawn<OneByte>(1);
  ringlet::Inbox<Long> inbox{system};
  system.ask(mirror, PassOn<Long>{inbox.recipient()}).get();

  std::minstd_rand random{1};
  std::vector<Long> messages(30);
  std::size_t bumps = 0;
  system.pause();
  for (Long& message : messages) {
    for (std::uint8_t& byte : message.bytes) byte = static_cast<std::uint8_t>(random() >> 8);
    system.tell(mirror, message);
    const std::vector<Bump> between(random() % 2 == 0 ? 0 : random() % 5000);
    system.tell_many(counter[0], between);
    bumps += between.size();
  }
  system.resume();
  for (const Long& sent : messages) {
    const auto received = inbox.receive(patience);
    ASSERT_TRUE(received && received->bytes == sent.bytes);
  }
  expect_all_handled(system);
  EXPECT_EQ(system.states(counter)[0].value, (3 + bumps) % 256);
}

TEST_P(Sizes, OneByteStatesDoNotDisturbTheirNeighbours) {
  System system{options()};
  const auto actors = system.spawn<OneByte>(100'003);
  for (std::size_t first = 0; first < 5; ++first) {
    system.broadcast(actors.slice(first, actors.size() - first), Bump{});
  }
  system.tell_many(actors, std::vector<Bump>(actors.size()));
  expect_all_handled(system);
  const std::vector<OneByte> states = system.states(actors);
  for (std::size_t i = 0; i < states.size(); ++i) {
    ASSERT_EQ(states[i].value, 3 + std::min<std::size_t>(i + 1, 5) + 1) << i;
  }
}

TEST_P(Handlers, StatesOfMegabytesStartAsGivenAndKeepWhatIsWritten) {
  System system{options()};
  const auto initial = std::make_unique<Megabytes>();
  const auto last = static_cast<std::uint32_t>(initial->cells.size() - 1);
  initial->cells[last] = 77;
  const auto actors = system.spawn<Megabytes>(5, *initial);
  EXPECT_EQ(system.ask(actors[4], Poke{last, 5}).get(), 77U);
  EXPECT_EQ(system.ask(actors[4], Poke{last, 6}).get(), 5U);
  const auto states = system.states(actors.slice(3, 2));
  EXPECT_EQ(states[0].cells[last], 77U);
  EXPECT_EQ(states[1].cells[last], 6U);
}

TEST_P(Handlers, AMessageThatOutsizesTheLaneIsRefusedByName) {
  ringlet::Options chosen = options();
  chosen.lane_bytes = 4096;
  System system{chosen};
  const auto mirrors = system.spawn<Mirror<Blob<9001>>>(2);
  const Blob<9001> message{};
  const auto refused = ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("lane_bytes"));
  EXPECT_THAT([&] { system.tell(mirrors[0], message); }, refused);
  EXPECT_THAT([&] { system.broadcast(mirrors, message); }, refused);
  EXPECT_THAT([&] { system.ask(mirrors[0], message).get(); }, refused);
}

TEST_P(Handlers, OverloadsOfATemplateActorGetExactlyTheirOwnType) {
  System system{options()};
  const auto scalers = system.spawn<deep::Scaler<std::int64_t, 3>>(1);
  EXPECT_EQ(system.ask(scalers[0], std::int64_t{1} << 40).get(), std::int64_t{3} << 40);
  EXPECT_EQ(system.ask(scalers[0], 5).get(), -3);
}

TEST_P(Handlers, TheListedStandardLibraryAgreesWithTheHosts) {
  System system{options()};
  const auto librarian = system.spawn<Librarian>(1)[0];
  const Numbers numbers{5, 3, 9, 1, 7, 5, 8, 2, 6, 4, 5, 12};
  EXPECT_EQ(system.ask(librarian, numbers).get(), use_algorithms(numbers));
  EXPECT_THAT(system.ask(librarian, 0.7).get(),
              testing::Pointwise(testing::DoubleNear(1e-14), use_maths(0.7)));
  EXPECT_EQ(system.ask(librarian, Phrase{"banana"}).get(), use_text_and_time("banana"));
}

}  // namespace
}  // namespace test
