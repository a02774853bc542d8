#include <array>
#include <atomic>
#include <thread>
#include <utility>

#include "../timing.hpp"
#include "pause.hpp"
#include "workloads.hpp"

namespace bench::peer {
namespace {

struct alignas(128) ThreadSum {
  std::atomic<std::uint64_t> sum{0};
};

std::array<ThreadSum, 1024> thread_sums;
std::atomic<std::size_t> sums_taken{0};
std::atomic<std::uint64_t> started{0};

}  // namespace

void note_started() { ++started; }

void await_started(std::uint64_t count) {
  while (started < count) std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

double time_after_injecting(caf::actor_system& system, std::uint64_t total,
                            const std::function<void()>& inject) {
  Clock::time_point start;
  {
    const Pause pause{system};
    inject();
    start = Clock::now();
  }
  await_reports(total);
  return seconds_since(start);
}

void report(std::uint64_t amount) {
  thread_local ThreadSum& own = thread_sums.at(sums_taken++);
  own.sum.store(own.sum.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

std::uint64_t reported() {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < sums_taken; ++i)
    sum += thread_sums.at(i).sum.load(std::memory_order_relaxed);
  return sum;
}

void await_reports(std::uint64_t total) {
  auto last_progress = Clock::now();
  std::uint64_t before = 0;
  for (std::uint64_t sum = reported(); sum != total; sum = reported()) {
    require(sum < total, "the sum of CAF's reports");
    if (std::exchange(before, sum) != sum) last_progress = Clock::now();
    require(seconds_since(last_progress) < 60, "CAF has reported nothing for a minute");
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
}

}  // namespace bench::peer
