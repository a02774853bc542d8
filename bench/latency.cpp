#include <thread>

#include "baselines.hpp"
#include "children.hpp"
#include "relays.hpp"
#include "rows.hpp"

namespace bench {

namespace {

/// The bare round trip varies by a tenth with where its two words lie, so the best of several
/// places is the baseline.
Latencies fastest_echo() {
  constexpr std::size_t places = 6;
  std::vector<Latencies> runs;
  for (std::size_t place = 0; place < places; ++place) {
    baseline::with_echo(place,
                        [&](volatile std::uint64_t& request, const volatile std::uint64_t& reply) {
                          runs.push_back(time_round_trips(sustained / 4, [&](std::uint32_t i) {
                            request = i;
                            while (reply < i) {
                            }
                            if (reply != i) require(false, "the echo kernel gave up");
                          }));
                        });
  }
  return *std::min_element(runs.begin(), runs.end(),
                           [](auto& a, auto& b) { return a.p50 < b.p50; });
}

Latencies time_dedicated_asks() {
  ringlet::System system{on_gpu};
  auto sender = system.sender(system.spawn<DedicatedAccumulator>(1)[0]);
  std::uint64_t total = 0;
  bool right = true;
  const Latencies times = time_round_trips(
      sustained, [&](std::uint32_t i) { right &= sender.ask(Add{i}).get() == (total += i); });
  require(right, "a dedicated actor's answer");
  return times;
}

Latencies time_asks(ringlet::System& system) {
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::vector<std::uint64_t> answers(std::size_t{1} << 21);
  std::uint32_t asks = 0;
  const Latencies ours = time_round_trips(sustained, [&](std::uint32_t i) {
    answers[asks++] = system.ask(actors[scramble(i) % actor_count], Add{i}).get();
  });

  std::vector<std::uint64_t> totals(actor_count);
  for (std::uint32_t i = 1; i <= asks; ++i) {
    require(answers[i - 1] == (totals[scramble(i) % actor_count] += i), "an ask's answer");
  }
  return ours;
}

Latencies time_asks(const ringlet::Options& options) {
  ringlet::System system{options};
  return time_asks(system);
}

Latencies time_asks_beside_random() {
  ringlet::System system{on_gpu};
  system.broadcast(system.spawn<Relay>(actor_count), Wander{1, 0xFFFFFFFF});
  const Latencies times = time_asks(system);
  system.shutdown(ringlet::Shutdown::cancel);
  require(system.dead_letters().cancelled == actor_count, "the load did not last to the end");
  return times;
}

/// A thread sends to one actor faster than it can handle it, so the queues stay at their limit.
Latencies time_asks_beside_flood() {
  ringlet::System system{on_gpu};
  const auto swamped = system.spawn<Accumulator>(1)[0];
  const std::jthread flood{[&](const std::stop_token& stop) {
    const std::vector adds(1024, Add{1});
    while (!stop.stop_requested()) system.tell_many(swamped, adds);
  }};
  return time_asks(system);
}

/// What a program without Ringlet does for each message.
std::vector<Row> time_launches(baseline::Launcher launcher, const std::string& name) {
  baseline::Accumulators actors{launcher};
  std::vector<std::uint64_t> totals(actor_count);
  const Latencies asks = time_round_trips(sustained / 4, [&](std::uint32_t i) {
    const std::uint32_t actor = scramble(i) % actor_count;
    actors.add(actor, i);
    require(actors.await_total() == (totals[actor] += i), "a kernel's answer");
  });
  const auto start = Clock::now();
  std::uint32_t sent = 0;
  for (; Clock::now() - start < sustained / 4; ++sent) actors.add(0, 1);
  require(actors.await_total() == totals[0] + sent, "the kernels' total");
  return {{"ask, " + name, asks.p50, 0, "us"},
          {"tell, " + name, sent / seconds_since(start) / 1e6, 0, "M/s"}};
}

}  // namespace

std::vector<Row> measure_ask() {
  const Latencies bare = fastest_echo();
  const Latencies ours = time_asks(on_gpu);
  const Latencies direct = time_dedicated_asks();
  return {{"ask_p50", ours.p50, bare.p50, "us"},
          {"ask_p99", ours.p99, bare.p99, "us"},
          {"  p99.99", ours.p9999, bare.p9999, "us"},
          {"ask_dedicated_p50", direct.p50, bare.p50, "us"}};
}

std::vector<Row> measure_loaded_ask() {
  const Latencies random = time_asks_beside_random();
  const Latencies flood = time_asks_beside_flood();
  return {{"ask beside random, p50", random.p50, 0, "us"},
          {"loaded_ask_p99", random.p99, 0, "us"},
          {"ask beside a flood, p50", flood.p50, 0, "us"},
          {"  p99", flood.p99, 0, "us"},
          {"flooded_ask_p9999", flood.p9999, 0, "us"}};
}

std::vector<Row> measure_hop() {
  const double bare = baseline::l2_hop_nanoseconds();
  return {{"hop", hop_nanoseconds(on_gpu), bare, "ns"}};
}

std::vector<Row> measure_alternatives() {
  std::vector<Row> rows = time_launches(baseline::Launcher::kernel, "a kernel for each");
  for (const Row& row : time_launches(baseline::Launcher::graph, "a graph for each"))
    rows.push_back(row);
  rows.push_back(
      {"ask on the CPU, and CAF", time_asks(on_cpu).p50, caf_seconds("ask") * 1e6, "us"});
  rows.push_back(
      {"hop on the CPU, and CAF", hop_nanoseconds(on_cpu), caf_seconds("hop") * 1e9, "ns"});
  return rows;
}

}  // namespace bench
