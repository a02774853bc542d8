// The limits of docs/limits.md that the host checks when it runs, each just past it and under a
// memory cap. The same code checks them for either backend.
#include <list>

#include "actors/gossip.hpp"
#include "mailbox/mailbox.hpp"
#include "runtime/nodes/node_set.hpp"
#include "support/backends.hpp"
#include "support/memory_cap.hpp"

namespace gossip {
namespace {

using namespace test;
using ringlet::System;

constexpr std::size_t mebi = 1 << 20;

template <class Error = ringlet::InvalidArgument>
void expect_refused(const std::string& words, const std::function<void()>& call) {
  EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(words)));
}

struct Stepper {
  static constexpr ringlet::Traits traits{.phases = true};
  using Page = std::array<char, 65536>;

  static Page on(Tick /*tick*/) { return {}; }
  static void on(ringlet::Value /*value*/) {}
  static void on(ringlet::Binary /*bytes*/) {}
};
RINGLET_ACTOR(Stepper, Tick, ringlet::Value, ringlet::Binary);

struct Bystander {
  static void on(Tick /*tick*/) {}
};
RINGLET_ACTOR(Bystander, Tick);

class Limits : public testing::Test {
 protected:
  /// `make()` works `most` times, and no more.
  static void expect_room_for(std::size_t most, const std::function<void()>& make) {
    for (std::size_t i = 0; i < most; ++i) make();
    expect_refused("at most " + std::to_string(most), make);
  }

  const MemoryCap cap_;
  System system_{{.backend = ringlet::Backend::cpu,
                  .cpu_threads = 1,
                  .queue_bytes = mebi,
                  .body_bytes = mebi}};
};

TEST_F(Limits, TheCapOfTheseTestsHolds) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer needs more";
#endif
  expect_refused<ringlet::OutOfMemory>("a buffer", [&] { system_.allocate<char>(600 * mebi); });
}

TEST_F(Limits, Options) {
  const std::vector<std::pair<std::string, ringlet::Options>> cases{
      {"device", {.device = -1}},
      {"gpu_share", {.gpu_share = 0}},
      {"gpu_share", {.gpu_share = 1.01}},
      {"gpu_share", {.gpu_share = std::nan("")}},
      {"cpu_threads", {.cpu_threads = 1025}},
      {"at most 32", {.nodes = std::vector<ringlet::NodeSpec>(33)}},
      {"queue_bytes", {.queue_bytes = (256 << 10) - 1}},
      {"queue_bytes", {.queue_bytes = 16384 * mebi + 1}},
      {"lane_bytes", {.lane_bytes = 512}},
      {"lane_bytes", {.lane_bytes = 3000}},
      {"lane_bytes", {.lane_bytes = 2048 * mebi}},
      {"lease", {.lease = 19us}},
      {"lease", {.lease = 1s + 1us}},
      {"tell_timeout", {.tell_timeout = -1ns}},
      {"handler_deadline", {.handler_deadline = 999us}},
      {"max_timers", {.max_timers = 0}},
      {"max_timers", {.max_timers = (1 << 26) + 1}},
      {"max_monitors", {.max_monitors = 0}},
      {"max_monitors", {.max_monitors = (1 << 28) + 1}},
      {"heap_bytes", {.heap_bytes = (256 << 10) - 1}},
      {"heap_bytes", {.heap_bytes = mebi * 512 * 1024 + 1}},
      {"body_bytes", {.body_bytes = 63 << 10}},
      {"body_bytes", {.body_bytes = 2048 * mebi + 1024}}};
  for (const auto& bad : cases) expect_refused(bad.first, [&] { System{bad.second}; });
}

TEST_F(Limits, Sizes) {
  expect_refused("at most 4000000000", [&] { system_.spawn<Stepper>(4'000'000'001); });
  expect_refused("1 to 268435456", [&] { system_.pool<Helper>((1 << 28) + 1); });
  expect_refused("1 to 268435456", [&] { system_.keyed<Tab>((1 << 28) + 1); });
  expect_refused("1 to 67108864", [&] { system_.topic<Tick>((1 << 26) + 1); });
  expect_refused("a buffer's limit", [&] { system_.allocate<char>(mebi * mebi); });
  expect_refused("the limit is 268435456", [&] {
    system_.spawn<Stepper>((1 << 28) + 1,
                           ringlet::Placement::by([](auto /*index*/) { return 0U; }));
  });
  system_.remember(std::string(255, 'x'), 1);
  expect_refused("1 to 255", [&] { system_.remember(std::string(256, 'x'), 1); });
}

TEST_F(Limits, Groups) {
  expect_room_for(32'764, [&] { system_.spawn<Bystander>(1); });
}

TEST_F(Limits, Pools) {
  expect_room_for(127, [&] { system_.pool<Helper>(1); });
}

TEST_F(Limits, Phases) {
  const auto group = system_.spawn<Stepper>(1);
  expect_room_for(60, [&] { system_.phase(group); });
}

TEST_F(Limits, Buffers) {
  char memory = 0;
  expect_room_for(65'536, [&] { system_.adopt(&memory, 1); });
}

TEST_F(Limits, Answers) {
  // With their slots' flags, these are the fewest that take over 4 GiB.
  const std::vector<Tick> asks(
      4096 * mebi / (sizeof(ringlet::detail::Word) * ringlet::detail::words_for(65536)) + 1);
  const auto actor = system_.spawn<Stepper>(1)[0];
  expect_refused<ringlet::OutOfMemory>("4294967296 bytes",
                                       [&] { (void)system_.ask_many(actor, asks); });
}

TEST_F(Limits, PackedMessages) {
  const auto actors = system_.spawn<Stepper>(2);
  const std::vector<std::byte> zeros(mebi);
  // MessagePack puts 3 bytes before the shorter one, and 5 before the longer.
  const auto binary = [&](std::size_t size) { return ringlet::Binary{zeros}.first(size); };
  system_.broadcast(actors, binary(8192 - 3));
  expect_refused("at most 8192", [&] { system_.broadcast(actors, binary(8192 - 2)); });
  system_.tell(actors[0], binary(mebi / 2 - 5));
  expect_refused("half of Options::body_bytes",
                 [&] { system_.tell(actors[0], binary(mebi / 2 - 4)); });

  const auto ask_nested = [&](std::size_t depth) {
    const std::string bytes = std::string(depth, '\x91') + '\x01';
    system_.ask(actors[0], ringlet::Packed<ringlet::Value>{bytes.data(), bytes.size()}).get();
  };
  ask_nested(32);
  expect_refused<ringlet::MalformedMessage>("deep", [&] { ask_nested(33); });
}

TEST_F(Limits, Markers) {
  ringlet::Inbox<Tick> inbox{system_, {.name = "ticks"}};
  const auto port = ringlet::detail::mailbox_for(system_, false).registry.ports.find("ticks");
  for (std::uint64_t number = 1; number <= 65'537; ++number) port->mark({number, 0});
  EXPECT_EQ(inbox.take_marker().value().checkpoint, 2U);
}

TEST_F(Limits, NodesOfACluster) {
  using namespace ringlet::detail;
  struct OtherRanks final : Rank {
    u32 size() const override { return 1024; }
    NodeBackend& node(u32 /*place*/) override { throw std::logic_error{"too late"}; }
    Callee<LocalRank> callee() override { throw std::logic_error{"too late"}; }
    Memory allocate_common(u32 /*place*/, std::size_t /*bytes*/,
                           std::string_view /*purpose*/) override {
      return {};
    }
    std::vector<NodeLinks> connect_links(const LinkPlan& /*plan*/) override { return {}; }
    std::vector<BodyRing> open_bodies(u32 /*units*/) override { return {}; }
    std::vector<u32> reset_links() override { return {}; }
    void start_leases(std::span<const Node> /*nodes*/, LeaseTerms /*terms*/,
                      LaunchListener& /*listener*/) override {}
    void end_leases() override {}
    u64 order(u32 /*place*/, const LaunchOrder& /*order*/) override { return 0; }
    void revise(u32 /*place*/, const Node& /*node*/) override {}
  };
  std::vector<std::unique_ptr<LocalBackend>> ours;
  ours.push_back(make_cpu_backend({.device = 0,
                                   .gpu_share = 1,
                                   .cpu_threads = 1,
                                   .linked = true,
                                   .has_lanes = true,
                                   .debug = false}));
  Ranks ranks{std::make_unique<LocalRank>(std::move(ours), true)};
  ranks.remote.push_back(std::make_unique<OtherRanks>());
  const Mailbox& mailbox = mailbox_for(system_, false);
  expect_refused("at most 1024", [&] { NodeSet{ranks, mailbox.status.options}; });
}

}  // namespace
}  // namespace gossip
