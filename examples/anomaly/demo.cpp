// Runs a detector on each of many generated streams, some of which have a spike planted in them.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <random>
#include <thread>

#include "scoring.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using ringlet::actors::Anomaly;
using ringlet::actors::AnomalyDetector;
using ringlet::actors::Sample;
using Detectors = ringlet::Group<AnomalyDetector>;

constexpr std::uint32_t samples_per_stream = 2000;
constexpr std::uint32_t warm_up = 100;
constexpr std::uint32_t planted_every = 100;

/// Where a stream's spike is, if it has one.
std::optional<std::uint64_t> spike_in(std::uint32_t stream) {
  if (stream % planted_every != 0) return std::nullopt;
  return warm_up + stream / planted_every * 37 % (samples_per_stream - warm_up);
}

/// Each stream has a level of its own and uniform noise, which stays within two deviations.
Sample sample_of(std::uint32_t stream, std::uint32_t position, std::minstd_rand& random) {
  const double noise = static_cast<double>(random()) / std::minstd_rand::max();
  return {stream % 1000 + noise + (spike_in(stream) == position ? 4 : 0)};
}

Detectors spawn_detectors(ringlet::System& system) {
  return system.spawn<AnomalyDetector>(system.backend() == ringlet::Backend::cuda ? 100'000 : 2000);
}

/// Returns the seconds from the first send until every sample has been handled.
double feed(ringlet::System& system, Detectors detectors, std::uint32_t feeders) {
  const auto start = Clock::now();
  anomaly::on_threads(feeders, [&](std::size_t feeder) {
    const auto first = static_cast<std::uint32_t>(detectors.size() * feeder / feeders);
    const auto end = static_cast<std::uint32_t>(detectors.size() * (feeder + 1) / feeders);
    std::minstd_rand random{first + 1};
    std::vector<Sample> samples(end - first);
    for (std::uint32_t position = 0; position < samples_per_stream; ++position) {
      for (std::uint32_t stream = first; stream < end; ++stream) {
        samples[stream - first] = sample_of(stream, position, random);
      }
      system.tell_many(detectors.slice(first, end - first), samples);
    }
  });
  system.wait_idle();
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

/// Returns whether the detectors found every planted spike and nothing else.
bool report_anomalies(ringlet::Inbox<Anomaly>& anomalies, std::uint32_t streams) {
  const std::uint32_t planted = (streams + planted_every - 1) / planted_every;
  std::uint32_t found = 0;
  std::uint32_t false_alarms = 0;
  while (const auto next = anomalies.try_receive()) {
    if (spike_in(next->series) != next->position) {
      ++false_alarms;
    } else if (++found <= 3) {
      std::printf("             stream %u, sample %lu: value %.2f, score %.12f\n", next->series,
                  next->position, next->value, next->score);
    }
  }
  std::printf("anomalies    found %u of %u planted, with %u false alarms\n", found, planted,
              false_alarms);
  return found == planted && false_alarms == 0;
}

void report_latency(ringlet::System& system, Detectors detectors) {
  std::minstd_rand random{1};
  std::vector<double> micros(10'000);
  for (double& time : micros) {
    const auto stream = static_cast<std::uint32_t>(random() % detectors.size());
    const Sample sample = sample_of(stream, samples_per_stream, random);
    const auto start = Clock::now();
    system.ask(detectors[stream], sample).get();
    time = std::chrono::duration<double, std::micro>{Clock::now() - start}.count();
  }
  std::sort(micros.begin(), micros.end());
  std::printf("ask latency  p50 %.1f us, p99 %.1f us\n", micros[micros.size() / 2],
              micros[micros.size() * 99 / 100]);
}

}  // namespace

int main() try {
  ringlet::System system;
  const Detectors detectors = spawn_detectors(system);
  const std::uint32_t feeders = std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U);
  std::printf("backend      %s (%s)\n", std::string{to_string(system.backend())}.c_str(),
              system.device_name().c_str());
  std::printf("streams      %u of %u samples, fed by %u threads\n", detectors.size(),
              samples_per_stream, feeders);

  ringlet::Inbox<Anomaly> anomalies{system};
  system.broadcast(detectors,
                   ringlet::actors::WatchAnomalies{anomalies.recipient(), 0.99999, warm_up});
  system.wait_idle();

  const double seconds = feed(system, detectors, feeders);
  std::printf("throughput   %.1f million messages per second\n",
              detectors.size() * double{samples_per_stream} / seconds / 1e6);
  const bool exact = report_anomalies(anomalies, detectors.size());
  report_latency(system, detectors);
  return exact ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "anomaly-demo: %s\n", error.what());
  return 1;
}
