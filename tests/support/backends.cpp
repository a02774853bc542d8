#include "support/backends.hpp"

#include <sys/resource.h>

#include <cstdlib>
#include <future>
#include <thread>

namespace test {

const std::string& why_no_gpu() {
  static const std::string reason = []() -> std::string {
    try {
      // Kept, so that the tests of one process do not each make a new context.
      static ringlet::System holder{{.backend = ringlet::Backend::cuda, .queue_bytes = 1 << 20}};
      return {};
    } catch (const ringlet::BackendUnavailable& error) {
      return error.what();
    }
  }();
  return reason;
}

void skip_for(const std::string& no_gpu) {
  if (no_gpu.empty()) return;
  ASSERT_EQ(std::getenv("RINGLET_REQUIRE_GPU"), nullptr) << no_gpu;
  GTEST_SKIP() << no_gpu;
}

void BackendTest::SetUp() {
  if (on_gpu()) skip_for(why_no_gpu());
}

ringlet::Options BackendTest::options() {
  ringlet::Options chosen{.backend = GetParam().backend,
                          .cpu_threads = 3,
                          .tell_timeout = patience,
                          .ask_timeout = patience,
                          .shutdown_timeout = patience};
  if (GetParam().tiny) {
    chosen.gpu_share = 0.05;
    chosen.queue_bytes = 2 << 20;
    chosen.lane_bytes = 4096;
    chosen.lease = 50us;
    chosen.park_after = 0s;
    chosen.body_bytes = 256 << 10;
  }
  return chosen;
}

std::filesystem::path test_data() {
  const char* chosen = std::getenv("RINGLET_TEST_DATA");
  return chosen != nullptr ? chosen : RINGLET_DEFAULT_TEST_DATA;
}

void on_threads(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::future<void>> threads;
  for (unsigned i = 0; i < count; ++i) threads.push_back(std::async(std::launch::async, work, i));
  for (auto& thread : threads) thread.get();
}

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

// Polling would switch hundreds of times in this long, and spinning would use all of it.
bool process_sleeps() {
  rusage before{};
  rusage after{};
  const std::clock_t start = std::clock();
  getrusage(RUSAGE_SELF, &before);
  std::this_thread::sleep_for(200ms);
  getrusage(RUSAGE_SELF, &after);
  return after.ru_nvcsw - before.ru_nvcsw < 20 && std::clock() - start < CLOCKS_PER_SEC / 50;
}

void expect_all_handled(ringlet::System& system) {
  EXPECT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(system.dead_letters().total(), 0U);
}

}  // namespace test
