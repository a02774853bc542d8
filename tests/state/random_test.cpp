#include <cmath>
#include <numbers>
#include <set>

#include "actors/growers.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "state/common.hpp"

namespace test {
namespace {

// The known answers that Random123 publishes for Philox4x32-10.
TEST(RandomNumbers, ComeFromPhilox) {
  const auto zeros = detail::philox({0, 0}, 0);
  EXPECT_EQ(zeros.low, 0xE169C58D6627E8D5);
  EXPECT_EQ(zeros.high, 0x9B00DBD8BC57AC4C);
  const auto pi = detail::philox({0x85A308D3243F6A88, 0x0370734413198A2E}, 0x299F31D0A4093822);
  EXPECT_EQ(pi.low, 0x94FDCCEBD16CFE09);
  EXPECT_EQ(pi.high, 0x24126EA15001E420);
}

TEST(RandomNumbers, UseALogarithmThatIsRightToTheLastBits) {
  Random random{1, 0};
  for (int i = 0; i < 100'000; ++i) {
    const double x =
        i % 2 == 0 ? 1 + random.uniform(-0.3, 0.5) : std::exp(random.uniform(-600, 600));
    ASSERT_NEAR(detail::exact_log(x), std::log(x), 7e-16 * std::abs(std::log(x))) << x;
  }
}

/// The Kolmogorov-Smirnov distance of draws from a distribution, times the root of their number.
template <class DrawOne, class Cumulative>
double scaled_distance(DrawOne draw, Cumulative cumulative) {
  constexpr double count = 200'000;
  std::vector<double> draws(static_cast<std::size_t>(count));
  std::ranges::generate(draws, draw);
  std::ranges::sort(draws);
  double distance = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (i + 1 == draws.size() || draws[i] != draws[i + 1])
      distance =
          std::max(distance, std::abs(static_cast<double>(i + 1) / count - cumulative(draws[i])));
  }
  return distance * std::sqrt(count);
}

TEST(RandomNumbers, FollowTheirDistributions) {
  // A right distribution exceeds this once in a thousand seeds.
  constexpr double most = 1.95;
  Random random{2, 0};
  const auto normal = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
  EXPECT_LT(
      scaled_distance([&] { return random.uniform(2, 6); }, [](double x) { return (x - 2) / 4; }),
      most);
  EXPECT_LT(
      scaled_distance([&] { return random.below(11); }, [](double x) { return (x + 1) / 11; }),
      most);
  EXPECT_LT(scaled_distance([&] { return random.normal(3, 2); },
                            [&](double x) { return normal((x - 3) / 2); }),
            most);
  EXPECT_LT(scaled_distance([&] { return random.exponential(4); },
                            [](double x) { return 1 - std::exp(-4 * x); }),
            most);
  for (const double mean : {0.2, 9.9, 10.0, 33.3, 1000.0}) {
    const auto cumulative = [&](double x) {
      double sum = 0;
      for (int k = 0; k <= x; ++k) sum += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
      return sum;
    };
    EXPECT_LT(scaled_distance([&] { return random.poisson(mean); }, cumulative), most) << mean;
  }
  EXPECT_LT(scaled_distance([&] { return random.poisson(1e14); },
                            [&](double x) { return normal((x - 1e14) / 1e7); }),
            most);
  EXPECT_EQ(random.poisson(0) + random.poisson(-1) + random.poisson(NAN), 0);
  EXPECT_EQ(random.below(0) + random.below(-5), 0);
}

RINGLET_LINKED_SUITE(RandomActors, cpu, cuda);

TEST_P(RandomActors, DrawWhatTheHostDraws) {
  System system{options()};
  const auto group = system.spawn<Gambler>(5000);
  std::vector<Gambler> states = system.states(group);
  for (int round = 0; round < 4; ++round) {
    const std::vector<Draws> draws = system.ask_many(group, Draw{}).get();
    for (std::size_t i = 0; i < states.size(); ++i)
      ASSERT_TRUE(draws[i] == draw_each(states[i].first)) << i;
  }
}

/// The first draws of several actors of each kind of group, and of both fields.
std::vector<std::uint64_t> first_draws(const Options& options, std::uint64_t seed) {
  System system{options};
  std::vector<std::uint64_t> draws;
  for (int twice = 0; twice < 2; ++twice) {
    const auto group = system.spawn(50, Gambler{Random{seed}, Random{seed}});
    const auto keyed = system.keyed(KeyedGambler{Random{seed}});
    for (std::uint32_t i = 0; i < 50; ++i) {
      draws.push_back(system.ask(group[i], Draw{}).get().bits);
      draws.push_back(system.ask(group[i], Worth{}).get());
      draws.push_back(system.ask(keyed[i], Worth{}).get());
    }
  }
  return draws;
}

TEST_P(RandomActors, EachHaveAStreamThatDependsOnlyOnTheProgram) {
  const std::vector<std::uint64_t> draws = first_draws(options(), 1);
  EXPECT_EQ(draws, first_draws({.backend = Backend::cpu, .cpu_threads = 1}, 1));
  std::set<std::uint64_t> distinct{draws.begin(), draws.end()};
  for (const std::uint64_t draw : first_draws(options(), 2)) distinct.insert(draw);
  EXPECT_EQ(distinct.size(), 2 * draws.size());
}

TEST_P(RandomActors, InAPoolDifferUnlessTheyAreGivenAStream) {
  System system{options()};
  const auto pool = system.pool<Gambler>();
  std::set<std::uint64_t> distinct;
  for (int i = 0; i < 100; ++i) {
    const Ref<Gambler> gambler = system.spawn(pool).get();
    distinct.insert(system.ask(gambler, Worth{}).get());
    system.stop(gambler);
  }
  EXPECT_EQ(distinct.size(), 100);
  Random given{3, 4};
  const Ref<Gambler> gambler = system.spawn(pool, {{}, given}).get();
  EXPECT_EQ(system.ask(gambler, Worth{}).get(), given());
}

TEST_P(RandomActors, ThatAreCopiesOfOthersGetNewStreams) {
  System system{options()};
  const auto pool = system.pool<Gambler>();
  system.spawn(pool, {{}, Random{3, 4}}).get();
  for (int doubling = 0; doubling < 6; ++doubling) {
    system.broadcast(pool, Bump{});
    system.wait_idle();
  }
  std::vector<Gambler> all = system.states(pool);
  for (const Gambler& copy : system.states(system.spawn(10, all[0]))) all.push_back(copy);
  std::set<std::uint64_t> distinct;
  for (Gambler& each : all) distinct.insert({each.first(), each.second()});
  EXPECT_EQ(distinct.size(), 2 * (64 + 10));
}

TEST_P(RandomActors, DrawTheirStreamAgainAfterARestart) {
  System system{options()};
  const Supervision restart{.on_failure = OnFailure::restart, .log_failures = false};
  const auto alike = system.spawn(9, Gambler{}, restart);
  const auto copies = system.spawn<Gambler>(system.states(alike), restart);
  const auto given = system.spawn<Gambler>(std::vector(9, Gambler{{}, Random{1, 2}}), restart);
  const auto pool = system.pool(Gambler{}, restart);
  for (const Ref<Gambler> gambler : {alike[8], copies[8], given[8], system.spawn(pool).get(),
                                     system.spawn(pool, system.states(alike)[0]).get()}) {
    const std::uint64_t first = system.ask(gambler, Worth{}).get();
    system.tell(gambler, Leave{});
    EXPECT_EQ(system.ask(gambler, Worth{}).get(), first);
  }
}

TEST_P(RandomActors, GoOnAfterARestoreAsIfThereHadBeenNone) {
  const ScratchFolder folder;
  const auto path = folder.path() / "gamblers";
  const auto go_on = [](System& system) {
    const auto keyed = system.recall<Keyed<KeyedGambler>>("keyed");
    return std::array{system.ask(keyed[1], Worth{}).get(), system.ask(keyed[2], Worth{}).get(),
                      system.ask(system.spawn<Gambler>(1)[0], Worth{}).get()};
  };
  std::array<std::uint64_t, 3> expected{};
  {
    System system{options()};
    system.stop(system.spawn<Gambler>(1));
    const auto keyed = system.keyed<KeyedGambler>();
    system.remember("keyed", keyed);
    system.ask(keyed[1], Worth{}).get();
    system.checkpoint(path);
    expected = go_on(system);
  }
  System system{options()};
  system.restore<KeyedGambler>(path);
  EXPECT_EQ(go_on(system), expected);
}

struct GamblerWithoutDice {
  std::array<std::uint64_t, sizeof(Gambler) / 8> unused;
};

TEST_P(RandomActors, GetStreamsWhenAnUpgradeAddsTheirGenerators) {
  const ScratchFolder folder;
  const auto path = folder.path() / "gamblers";
  {
    System system{options()};
    system.remember("group", system.spawn<Gambler>(100));
    system.checkpoint(path);
  }
  detail::Image image = detail::read_image(path);
  auto& type = image.types.at(0);
  const std::string name = type.state.name;
  type.state = detail::TypeDescription::of(detail::stored_layout<GamblerWithoutDice>());
  type.state.name = name;
  type.upgraded_from.clear();
  detail::write_image(path, image);
  System system{options()};
  system.restore(path, {upgrade<GamblerWithoutDice>([](const auto&) { return Gambler{}; })});
  const auto draws = system.ask_many(system.recall<Group<Gambler>>("group"), Worth{}).get();
  EXPECT_EQ(std::set(draws.begin(), draws.end()).size(), 100);
}

}  // namespace
}  // namespace test
