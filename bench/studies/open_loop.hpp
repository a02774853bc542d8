// An open loop: requests come at random moments whether or not earlier ones have been answered, and
// each one's latency counts from that moment. One thread sends them and collects the answers.
//
// An engine has two calls. `submit(first, count)` starts some of those requests, and says how many.
// `collect(done)` calls `done(request, answer)` for what has come back.
#pragma once

#include <cmath>
#include <random>

#include "report.hpp"
#include "timing.hpp"

namespace bench {

/// Request `i` is `requests[i % size]`.
template <class Request>
struct Traffic {
  std::vector<std::uint32_t> keys;
  std::vector<Request> requests;

  std::size_t size() const { return keys.size(); }
};

/// An engine has fallen behind once a request waits this many seconds to be sent.
inline constexpr double longest_p99 = 0.02;

struct Curve {
  std::vector<Row> rows;
  std::size_t requests = 0;
  double digest = 0;  ///< Of all the answers.
};

/// Fills the engine with batches of each size, so that it allocates no memory later.
template <class Engine, class Digest>
void warm_up(Engine& engine, Curve& curve, Digest digest) {
  for (std::size_t size = 1; size <= 4096; size *= 2) {
    std::size_t answered = curve.requests;
    while (const std::size_t sent = engine.submit(curve.requests, size)) curve.requests += sent;
    while (answered != curve.requests) {
      engine.collect([&](std::size_t, const auto& answer) {
        curve.digest += digest(answer);
        ++answered;
      });
    }
  }
}

/// Raises the load until the engine falls behind.
template <class Engine, class Digest>
Curve drive(const std::string& name, Engine& engine, double first_rate, Digest digest) {
  Curve curve;
  std::mt19937_64 random{1};
  warm_up(engine, curve, digest);
  for (int step = 0; step <= 8; ++step) {
    const double rate = first_rate * std::pow(10.0, step / 2.0);
    std::vector<double> times(
        static_cast<std::size_t>(std::clamp(rate * sustained.count() / 8, 1000.0, 2e6)));
    std::exponential_distribution<double> gaps{rate};
    double span = 0;
    for (double& time : times) time = span += gaps(random);

    const std::size_t first = curve.requests;
    std::size_t due = 0;
    std::size_t sent = 0;
    std::size_t answered = 0;
    const auto start = Clock::now();
    bool keeps_up = true;
    while (answered < (keeps_up ? times.size() : sent)) {
      const double now = seconds_since(start);
      while (due < times.size() && times[due] <= now) ++due;
      keeps_up = keeps_up && (sent == due || now - times[sent] < longest_p99);
      if (keeps_up && sent != due) sent += engine.submit(first + sent, due - sent);
      double seen = 0;
      std::size_t previous = 0;
      engine.collect([&](std::size_t request, const auto& answer) {
        // One reading of the clock serves a run of answers.
        if (seen == 0 || request != previous + 1 || request % 64 == 0) seen = seconds_since(start);
        previous = request;
        times[request - first] = seen - times[request - first];
        curve.digest += digest(answer);
        ++answered;
      });
    }
    curve.requests += sent;
    if (!keeps_up || seconds_since(start) > 1.05 * span + 1e-3) break;
    std::sort(times.begin(), times.end());
    curve.rows.push_back({name, times[times.size() * 99 / 100] * 1e6, 0, "us", rate});
  }
  return curve;
}

}  // namespace bench
