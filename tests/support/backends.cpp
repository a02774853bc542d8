#include "support/backends.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <list>
#include <thread>

namespace test {

namespace {

std::string why_not_on(int device) {
  try {
    // Kept, so that the tests of one process do not each make a new context.
    static std::list<ringlet::System> holders;
    holders.emplace_back(ringlet::Options{
        .backend = ringlet::Backend::cuda, .device = device, .queue_bytes = 1 << 20});
    return {};
  } catch (const ringlet::BackendUnavailable& error) {
    return error.what();
  }
}

}  // namespace

const std::string& why_no_gpu() {
  static const std::string reason = why_not_on(0);
  return reason;
}

void skip_for(const std::string& no_gpu) {
  if (no_gpu.empty()) return;
  ASSERT_EQ(std::getenv("RINGLET_REQUIRE_GPU"), nullptr) << no_gpu;
  GTEST_SKIP() << no_gpu;
}

std::string Rig::name() const {
  std::string text{to_string(backend)};
  if (!nodes.empty())
    text += nodes == "0c"   ? "_and_cpu"
            : nodes == "01" ? "_two_gpus"
                            : "_x" + std::to_string(nodes.size());
  return text + (pinned ? "_pinned" : "") + (tiny ? "_tiny" : "");
}

std::vector<Rig> with_several_nodes(std::vector<Rig> rigs, bool tiny) {
  tiny |= std::any_of(rigs.begin(), rigs.end(), [](const Rig& rig) { return rig.tiny; });
  constexpr auto gpu = ringlet::Backend::cuda;
  rigs.insert(rigs.end(), {{ringlet::Backend::cpu, tiny, "ccc"},
                           {gpu, false, "00"},
                           {gpu, tiny, "0000"},
                           {gpu, tiny, "00", true},
                           {gpu, false, "0000", true},
                           {gpu, false, "0c"},
                           {gpu, false, "01"}});
  return rigs;
}

bool in_cluster() {
  // Open MPI's launcher sets the first, and MPICH's the second.
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMI_SIZE") != nullptr;
}

void BackendTest::SetUp() {
  if (GetParam().backend == ringlet::Backend::cuda) skip_for(why_no_gpu());
  if (IsSkipped() || GetParam().nodes != "01") return;
  static const std::string no_second = why_not_on(1);
  if (!no_second.empty()) GTEST_SKIP() << no_second;
}

ringlet::Options BackendTest::options() {
  ringlet::Options chosen{.backend = GetParam().backend,
                          .cpu_threads = 3,
                          .tell_timeout = patience,
                          .ask_timeout = patience,
                          .shutdown_timeout = patience};
  for (const char node : GetParam().nodes) {
    chosen.nodes.push_back(node == 'c' ? ringlet::NodeSpec{}
                                       : ringlet::NodeSpec{ringlet::Backend::cuda, node - '0'});
    chosen.cpu_threads = 2;
  }
  chosen.peer_access = !GetParam().pinned;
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

std::uint64_t number_from_environment(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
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
