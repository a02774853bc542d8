// A driver that cannot be used, and the kernel that only the debug option compiles.
#include <cuda.h>

#include "actors/saboteurs.hpp"
#include "backend/cuda/program.hpp"
#include "backend/modules.hpp"
#include "support/backends.hpp"
#include "support/child.hpp"
#include "support/log_capture.hpp"
#include "support/scratch.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/context.hpp"

namespace sabotage {
namespace {

using namespace test;

void expect_no_gpu_because(const std::string& reason) {
  const LogCapture log;
  EXPECT_THAT([] { ringlet::System{{.backend = ringlet::Backend::cuda}}; },
              ThrowsMessage<ringlet::BackendUnavailable>(HasSubstr(reason)));
  for (int i = 0; i < 2; ++i) {
    ringlet::System system{{.cpu_threads = 1}};
    EXPECT_EQ(system.backend(), ringlet::Backend::cpu);
    EXPECT_EQ(system.ask(system.spawn<Saboteur>(1)[0], Poke{}).get(), 1U);
  }
  EXPECT_THAT(log.lines(), testing::ElementsAre(HasSubstr(reason)));
}

class Drivers : public testing::Test {
 protected:
  /// Comes before the real driver in a child process.
  static std::string path_with(const std::filesystem::path& folder) {
    const char* rest = std::getenv("LD_LIBRARY_PATH");
    return folder.string() + ':' + (rest != nullptr ? rest : "");
  }

  static std::filesystem::path beside_the_tests(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  }

  const ScopedVariable backend_{"RINGLET_BACKEND", ""};
  const ScopedVariable nodes_{"RINGLET_NODES", ""};
};

TEST_F(Drivers, OneThatCannotBeLoadedIsNamedAndTheCpuTakesOver) {
  const ScratchFolder folder;
  folder.write("libcuda.so.1", "no library");
  const ScopedVariable path{"LD_LIBRARY_PATH", path_with(folder.path())};
  EXPECT_IN_CHILD(expect_no_gpu_because("the NVIDIA driver cannot be loaded"));
}

TEST_F(Drivers, OneThatIsTooOldIsNamedWithBothVersions) {
  const ScopedVariable path{"LD_LIBRARY_PATH", path_with(beside_the_tests("old-driver"))};
  EXPECT_IN_CHILD(expect_no_gpu_because("supports CUDA 11.8, but Ringlet was built with CUDA " +
                                        std::to_string(CUDA_VERSION / 1000)));
}

TEST_F(Drivers, AGpuThatIsTooOldIsNotCompiledForAndTheCpuTakesOver) {
  const ScopedVariable path{"LD_LIBRARY_PATH", path_with(beside_the_tests("two-old-gpus"))};
  const auto expect_fallback = [] {
    EXPECT_EQ(ringlet::detail::settled({}).options.architecture, "sm_90");
    expect_no_gpu_because("is sm_70, and Ringlet needs sm_75");
  };
  EXPECT_IN_CHILD(expect_fallback());
}

TEST_F(Drivers, PeersShareMemoryOnlyWithNativeAtomics) {
  const ScopedVariable path{"LD_LIBRARY_PATH", path_with(beside_the_tests("two-old-gpus"))};
  const auto expect_choice = [] {
    const ringlet::detail::cuda::Context first{0};
    const ringlet::detail::cuda::Context second{1};
    EXPECT_FALSE(first.reach(second));
    const ScopedVariable atomics{"NATIVE_ATOMICS", "1"};
    EXPECT_TRUE(first.reach(second));
  };
  EXPECT_IN_CHILD(expect_choice());
}

TEST(DebugKernel, IsCompiledInPlaceOfTheEmbeddedOne) {
  using namespace ringlet::detail;
  const ScratchFolder cache;
  const ScopedVariable variable{"RINGLET_CACHE_DIR", cache.path()};
  const Program program = program_for(registered_modules(), 90, KernelKind::lone, true);
  EXPECT_FALSE(program.embedded);
  EXPECT_TRUE(program.target.debug);
}

}  // namespace
}  // namespace sabotage
