// However a run is cut up, and wherever its actors live, it equals the sequential run.
#include <ringlet/testing.hpp>

#include "support/backends.hpp"
#include "support/scratch.hpp"
#include "timeline/sequential_tangle.hpp"

namespace tangle {
namespace {

using namespace ringlet;

RINGLET_LINKED_SUITE(Tangles, test::cpu, test::cuda, test::cpu_tiny, test::cuda_tiny);

constexpr Tick last_tick = 400;

/// A system with the model, whether new or restored.
class Model {
 public:
  explicit Model(System& system) : system_(system), results_(system, {.name = "results"}) {}

  Timeline start() {
    addresses_ = {system_.spawn<Cell>(cell_count, Placement::hash()), system_.keyed<Visitor>(),
                  results_.recipient()};
    system_.set_constants(addresses_.cells, addresses_);
    system_.set_constants(addresses_.visitors, addresses_);
    system_.remember("addresses", addresses_);
    return system_.timeline({.lookahead = lookahead}, addresses_.cells, addresses_.visitors);
  }

  Timeline restore(const std::filesystem::path& path) {
    system_.restore<Cell, Visitor>(path);
    addresses_ = system_.recall<Addresses>("addresses");
    return system_.timeline_of(addresses_.visitors);
  }

  const Addresses& addresses() const { return addresses_; }

  /// Returns the sequential run's outcome.
  const Outcome& expect_outcome() {
    static const Outcome expected = Sequential::run(last_tick);
    std::vector<std::uint64_t> cells;
    for (const Cell& cell : system_.states(addresses_.cells)) cells.push_back(cell.mind.digest);
    std::map<std::uint64_t, std::uint64_t> visitors;
    std::uint64_t sum = 0;
    for (const auto& [key, visitor] : system_.states_by_key(addresses_.visitors))
      sum += (visitors[key] = visitor.mind.digest) % 1000;
    EXPECT_EQ(cells, expected.cells);
    EXPECT_EQ(visitors, expected.visitors);
    EXPECT_EQ(system_.reduce(addresses_.visitors, Digest{}, Reduce::sum).get(), sum);
    EXPECT_EQ(test::all_of(results_), expected.results);
    EXPECT_EQ(system_.timeline_of(addresses_.cells).progress().events, expected.events);
    return expected;
  }

 private:
  System& system_;
  Inbox<Result> results_;
  Addresses addresses_;
};

TEST_P(Tangles, OneRunEqualsTheSequentialOne) {
  System system{options()};
  Model model{system};
  model.start().run_until(last_tick).get();
  const Outcome& expected = model.expect_outcome();
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().total(), expected.dead_letters);
  EXPECT_GT(expected.dead_letters, 100);
  EXPECT_GT(expected.results.size(), 1000);
}

TEST_P(Tangles, StepsAndShortRunsChangeNothing) {
  System system{options()};
  Model model{system};
  Timeline timeline = model.start();
  for (int i = 0; i < 7; ++i) ASSERT_TRUE(timeline.step());
  for (Tick end = 8; end < last_tick; end += end / 3) timeline.run_until(end).get();
  timeline.run_until(last_tick).get();
  model.expect_outcome();
}

TEST_P(Tangles, ACheckpointInMidRunChangesNothing) {
  const test::ScratchFolder folder;
  {
    System system{options()};
    Model model{system};
    Timeline timeline = model.start();
    timeline.run_until(50).get();
    auto run = timeline.run_until(last_tick);
    system.checkpoint(folder.path() / "saved");
    run.get();
    model.expect_outcome();
  }
  Options other = options();
  other.nodes.clear();
  other.cpu_threads = 3;
  System system{other};
  Model model{system};
  model.restore(folder.path() / "saved").run_until(last_tick).get();
  model.expect_outcome();
}

TEST_P(Tangles, MovesInMidRunChangeNothing) {
  System system{options()};
  if (system.node_count() == 1) GTEST_SKIP() << "a lone node has no moves";
  Model model{system};
  Timeline timeline = model.start();
  timeline.run_until(50).get();
  system.move(model.addresses().visitors, test::on_last(system));
  auto run = timeline.run_until(last_tick);
  system.move(model.addresses().cells, Placement::blocks());
  run.get();
  model.expect_outcome();
}

TEST(SimulatedTangles, EqualTheSequentialRunInAnyInterleaving) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Simulation simulation{seed};
    Model model{simulation};
    model.start().run_until(last_tick).get();
    model.expect_outcome();
  }
}

/// Gives the results, and then each living microbe's number of draws in ascending order.
std::vector<Result> breed(const Options& options, bool restores) {
  const test::ScratchFolder folder;
  auto system = std::make_unique<System>(options);
  std::optional<Inbox<Result>> results{std::in_place, *system, InboxOptions{.name = "results"}};
  const auto microbes = system->pool<Microbe>();
  const auto dishes = system->spawn(8, Dish{microbes, results->recipient()});
  Timeline timeline = system->timeline({.lookahead = 2}, dishes, microbes);
  timeline.schedule_all(dishes, Found{100}, 1);
  timeline.run_until(restores ? 31 : 100).get();
  if (restores) {
    system->checkpoint(folder.path() / "saved");
    results.reset();
    system.reset();
    system = std::make_unique<System>(options);
    results.emplace(*system, InboxOptions{.name = "results"});
    system->restore<Dish, Microbe>(folder.path() / "saved");
    system->timeline_of(microbes).run_until(100).get();
  }
  std::vector<Microbe> living = system->states(microbes);
  std::ranges::sort(living, {}, [](const Microbe& microbe) { return microbe.draws.size(); });
  std::vector<Result> all = test::all_of(*results);
  for (const Microbe& microbe : living) all.push_back({0, microbe.draws.size()});
  return all;
}

TEST_P(Tangles, SpawnedActorsDrawAndSendAlikeEverywhere) {
  const std::vector<Result> expected = breed({.backend = Backend::cpu, .cpu_threads = 1}, false);
  EXPECT_GT(expected.size(), 10'000);
  EXPECT_EQ(breed(options(), false), expected);
  EXPECT_EQ(breed(options(), true), expected);
}

}  // namespace
}  // namespace tangle
