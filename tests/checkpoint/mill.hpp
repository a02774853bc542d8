#pragma once

#include <string>

#include "actors/mill.hpp"
#include "support/backends.hpp"

namespace test {

/// A program that starts afresh or goes on from a checkpoint.
class Mill {
 public:
  explicit Mill(const ringlet::Options& options)
      : system(options),
        output(system, {.name = "flour"}),
        input(system.sender("grain")),
        endings_(system, {.name = "endings"}),
        service_(system.serve<mill::Weigh>("weigher", [](mill::Weigh w) { return 2 * w.number; })) {
  }

  void start(std::uint32_t stones) {
    // Leaves stale addresses behind.
    system.stop(system.spawn<mill::Hand>(5));
    const mill::Stone stone{
        output.recipient(),
        service_,
        system.keyed<mill::Scale>(64, {}, {std::chrono::hours{1}}),
        system.pool<mill::Hand>(4096),
        system.topic<mill::News>(stones),
        in_cluster() ? ringlet::Buffer<std::uint32_t>{} : system.allocate<std::uint32_t>(stones)};
    system.remember("stones", system.spawn<mill::Stone>(stones, stone));
    system.remember("phase", system.phase(group()));
    system.tell(stone.scales[watched_key], mill::Weigh{});
    for (int i = 0; i < 2; ++i) system.monitor(stone.scales[watched_key], endings_.recipient());
    system.broadcast(group(), mill::Begin{});
    system.wait_idle();
  }

  ringlet::CheckpointInfo restore(const std::filesystem::path& path) {
    return system.restore<mill::Stone, mill::Scale, mill::Hand>(path);
  }

  void feed_until(std::uint64_t end) {
    const auto stones = group();
    const auto phase = system.recall<ringlet::Phase>("phase");
    const std::string text(9000, 'x');
    for (auto n = static_cast<std::uint32_t>(input.offset()); n < end; ++n) {
      input.feed(n + 1, [&] {
        const auto stone = stones[n % stones.size()];
        input.tell(stone, mill::Grain{n});
        if (n % 499 == 0) input.tell(stone, mill::Letter{text});
        if (n % 23 == 0) input.tell(stone, mill::Letter{"short"});
        if (n % 331 == 0) input.broadcast(stones, mill::Gust{});
        if (n % 2500 == 300) input.tell(stone, phase);
      });
    }
  }

  struct Outcome {
    std::vector<mill::Totals> stones;
    std::vector<std::uint32_t> counts;
    std::uint64_t weighed = 0;

    friend bool operator==(const Outcome&, const Outcome&) = default;
  };

  /// Waits for everything that is open.
  Outcome finish() {
    Outcome outcome;
    EXPECT_TRUE(eventually([&] {
      system.wait_idle();
      outcome.stones.clear();
      for (const mill::Stone& stone : system.states(group()))
        outcome.stones.push_back(stone.totals);
      return std::ranges::all_of(outcome.stones, [](mill::Totals each) { return each.open == 0; });
    }));
    const mill::Stone any = system.states(group())[0];
    system.stop(any.scales[watched_key]);
    expect_all_handled(system);
    EXPECT_EQ(all_of(endings_).size(), 2U);
    if (any.counts) outcome.counts = system.read(any.counts);
    for (const mill::Scale scale : system.states(any.scales)) outcome.weighed += scale.total;
    EXPECT_THAT(system.states(any.hands), testing::IsEmpty());
    EXPECT_THAT(outcome.stones, testing::Each(testing::Field(&mill::Totals::mistakes, 0U)));
    return outcome;
  }

  static Outcome undisturbed(std::uint32_t stones, std::uint64_t grains) {
    Mill whole{{.backend = ringlet::Backend::cpu, .cpu_threads = 2}};
    whole.start(stones);
    whole.feed_until(grains);
    return whole.finish();
  }

  ringlet::Group<mill::Stone> group() {
    return system.recall<ringlet::Group<mill::Stone>>("stones");
  }

  ringlet::System system;
  ringlet::Inbox<mill::Grain> output;
  ringlet::Sender input;

 private:
  static constexpr std::uint64_t watched_key = 999;

  ringlet::Inbox<ringlet::Ended> endings_;
  ringlet::Recipient<mill::Weigh, std::uint32_t> service_;
};

}  // namespace test
