#include "baselines.hpp"
#include "relays.hpp"
#include "report.hpp"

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

Latencies time_asks() {
  ringlet::System system{on_gpu};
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

}  // namespace

std::vector<Row> measure_ask() {
  const Latencies bare = fastest_echo();
  const Latencies ours = time_asks();
  const Latencies direct = time_dedicated_asks();
  return {{"ask_p50", ours.p50, bare.p50, "us"},
          {"ask_p99", ours.p99, bare.p99, "us"},
          {"  p99.99", ours.p9999, bare.p9999, "us"},
          {"ask_dedicated_p50", direct.p50, bare.p50, "us"}};
}

std::vector<Row> measure_hop() {
  // Further than the actors of one SM reach, so that the token changes SM with each hop.
  constexpr std::uint32_t stride = 37;
  const double bare = baseline::l2_hop_nanoseconds();
  ringlet::System system{on_gpu};
  const auto relays = system.spawn<Relay>(1 << 14);
  const double rate = relay_rate(system, relays, 1, [&](std::uint32_t hops) {
    system.tell(relays[0], Stride{stride, hops});
  });
  return {{"hop", 1e9 / rate, bare, "ns"}};
}

}  // namespace bench
