// The short cuts that a GPU takes for lone asks and for hot actors must not show.
#include <deque>
#include <random>

#include "actors/folder.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Shortcuts, cpu, cuda, cpu_tiny, cuda_tiny);

/// Mixes tells, runs of tells, and asks of each size, of which up to three are open at once.
template <class Tell, class Ask>
void expect_folds_in_order(std::uint32_t seed, int steps, Tell tell, Ask ask) {
  std::mt19937_64 random{seed};
  PlainFolder model;
  std::deque<std::pair<ringlet::Future<std::uint64_t>, std::uint64_t>> open;
  const auto send = [&](const auto& message, bool asked) {
    const std::uint64_t expected = model.on(message);
    asked ? static_cast<void>(open.emplace_back(ask(message), expected)) : tell(message);
  };
  for (int step = 1; step <= steps; ++step) {
    const bool asked = random() % 4 != 0 || step == steps;
    const std::uint64_t kind = random() % 8;
    if (kind == 0) send(FoldFour{{random(), 2, 3, random()}}, asked);
    if (kind == 1 || kind == 2) send(FoldThree{{random(), 2, random()}}, asked);
    for (std::uint64_t run = kind == 3 ? random() % 200 : 0; run != 0; --run)
      send(Fold{random()}, false);
    if (kind >= 3) send(Fold{random()}, asked);
    for (const std::size_t left = step == steps ? 0 : random() % 3; open.size() > left;
         open.pop_front()) {
      ASSERT_EQ(open.front().first.get(), open.front().second) << step;
    }
  }
}

TEST_P(Shortcuts, AsksAndRunsOfTellsKeepTheirOrderOnEveryLane) {
  ringlet::System system{options()};
  const auto plain = system.spawn<PlainFolder>(2);
  const auto dedicated = system.spawn<DedicatedFolder>(1)[0];
  const int steps =
      on_gpu() && GetParam().nodes.empty() && !GetParam().tiny && !in_cluster() ? 30'000 : 300;
  on_threads(3, [&](unsigned thread) {
    if (thread < plain.size()) {
      return expect_folds_in_order(
          thread, steps, [&](const auto& message) { system.tell(plain[thread], message); },
          [&](const auto& message) { return system.ask(plain[thread], message); });
    }
    auto direct = system.sender(dedicated);
    expect_folds_in_order(
        thread, steps, [&](const auto& message) { direct.tell(message); },
        [&](const auto& message) { return direct.ask(message); });
  });
  expect_all_handled(system);
}

TEST_P(Shortcuts, ADedicatedActorHandlesOneMessageAtATimeWhoeverSeesIt) {
  ringlet::System system{options()};
  const auto dedicated = system.spawn<DedicatedFolder>(1);
  const int each =
      on_gpu() && GetParam().nodes.empty() && !GetParam().tiny && !in_cluster() ? 20'000 : 200;
  on_threads(2, [&](unsigned thread) {
    if (thread == 0) {
      for (int i = 0; i < each; ++i) system.ask(dedicated[0], Fold{1}).get();
      return;
    }
    auto direct = system.sender(dedicated[0]);
    for (int i = 0; i < each; ++i) direct.ask(Fold{1}).get();
  });
  PlainFolder model;
  for (int i = 0; i < 2 * each; ++i) model.on(Fold{1});
  EXPECT_EQ(system.states(dedicated)[0].hash, model.hash);
}

}  // namespace
}  // namespace test
