#include <array>
#include <atomic>
#include <thread>

#include "../timing.hpp"
#include "workloads.hpp"

namespace bench::peer {
namespace {

struct alignas(128) ThreadSum {
  std::atomic<std::uint64_t> sum{0};
};

std::array<ThreadSum, 1024> thread_sums;
std::atomic<std::size_t> sums_taken{0};

}  // namespace

void report(std::uint64_t amount) {
  thread_local ThreadSum& own = thread_sums.at(sums_taken++);
  own.sum.store(own.sum.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

void await_reports(std::uint64_t total) {
  for (const auto start = Clock::now();;
       std::this_thread::sleep_for(std::chrono::microseconds{100})) {
    std::uint64_t sum = 0;
    for (const ThreadSum& each : thread_sums) sum += each.sum.load(std::memory_order_relaxed);
    if (sum == total) return;
    require(sum < total && seconds_since(start) < 60, "the sum of CAF's reports");
  }
}

}  // namespace bench::peer
