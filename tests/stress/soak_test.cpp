// Long runs, and what they may leave behind. RINGLET_TEST_MESSAGES says how long the soak is.
#include "actors/whispers.hpp"
#include "stress/cast.hpp"
#include "stress/resources.hpp"

namespace gossip {
namespace {

using namespace test;
using ringlet::System;

RINGLET_SUITE(Soak, cpu, cuda, {cuda.backend, false, "00"});
RINGLET_SUITE(Leaks, cpu_tiny, cuda_tiny);

/// For what malloc keeps at hand. It is 64 bytes for each of a thousand systems.
constexpr std::size_t heap_slack = 64 << 10;

void expect_flat(const Resources& before) {
  Resources now = Resources::in_use();
  // A thread that has been joined may still be listed for a moment.
  eventually([&] { return (now = Resources::in_use()).threads <= before.threads; });
  EXPECT_EQ(now.mapped_bytes, before.mapped_bytes);
  EXPECT_EQ(now.cuda_objects, before.cuda_objects);
  EXPECT_LE(now.threads, before.threads);
  EXPECT_LE(now.files, before.files);
  EXPECT_LE(now.heap_bytes, before.heap_bytes + heap_slack);
}

TEST_P(Soak, NothingIsLostTornOrReorderedAndMemoryStaysFlat) {
  const std::uint64_t wanted = number_from_environment("RINGLET_TEST_MESSAGES", 500'000);
  const std::uint32_t actors = wanted >= 1'000'000'000 ? 1 << 20 : 1 << 12;
  constexpr std::uint64_t rounds = 10;
  const auto hops =
      static_cast<std::uint16_t>(std::min<std::uint64_t>(wanted / rounds / actors, 10'000));

  const ResourceSpy spy{on_gpu()};
  System system{options()};
  const auto group = system.spawn<Whisperer>(actors);
  std::optional<Resources> after_first_round;
  std::uint64_t messages = 0;
  while (messages < wanted && !HasFailure()) {
    system.broadcast(group, StartWhisper{hops});
    system.wait_idle();
    messages += std::uint64_t{actors} * (hops + 1U);
    if (!after_first_round) after_first_round = Resources::in_use();
    expect_flat(*after_first_round);
  }

  const std::vector<Whisperer> states = system.states(group);
  std::uint64_t received = 0;
  for (std::uint32_t from = 0; from < actors; ++from) {
    ASSERT_EQ(states[from].torn + states[from].out_of_order, 0U) << from;
    for (const std::uint32_t edge : {0U, 1U}) {
      ASSERT_EQ(states[from].sent[edge],
                states[Whisperer::along(edge, from, actors)].received[edge])
          << from;
      received += states[from].received[edge];
    }
  }
  EXPECT_EQ(received, messages);
  EXPECT_EQ(system.dead_letters().total(), 0U);
  std::cout << received << " messages were checked\n";
}

TEST_P(Leaks, AThousandSystemsLeaveNothingBehind) {
  ringlet::Options small = options();
  small.cpu_threads = 1;
  small.max_timers = small.max_monitors = 1024;
  const Script script{1, 1};
  const auto live = [&] {
    System system{small};
    ringlet::Inbox<int> inbox{system};
    system.ask(system.serve<int>([](int number) { return number; }), 1).then([](auto /*ended*/) {});
    Cast cast;
    cast.spawn(system, script, 4);
    ringlet::Sender sender = system.sender();
    script.send(sender, cast.peers, 0, 0);
    system.tell(cast.tab_of[0], Mark{});
  };
  const ResourceSpy spy{on_gpu()};
  for (int i = 0; i < 20; ++i) live();
  const Resources before = Resources::in_use();
  for (int i = 0; i < 1000; ++i) live();
  expect_flat(before);
}

}  // namespace
}  // namespace gossip
