#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/gpu/generator.hpp>

#include "generator/described.hpp"
#include "support/gpu.hpp"

namespace flawed {

struct Ping {};
struct Huge {
  char bytes[70'000];
};
struct Owner {
  std::vector<int> owned;
  void on(Ping /*ping*/) {}
};
struct Taker {
  void on(const std::string& /*text*/) {}
  Huge on(int /*number*/) { return {}; }
  void on(const Huge& /*huge*/) {}
  void on(Ping /*ping*/) {}
  void on(ringlet::Context<Taker>& /*ctx*/, Ping /*ping*/) {}
};
struct Seated {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
  Huge state;
  void on(Ping /*ping*/) {}
};
struct Vast {
  char bytes[(1 << 30) + 1];
  void on(Ping /*ping*/) {}
};
struct Drifting {
  float a;
  int b;
  void on(long /*number*/) {}
};

}  // namespace flawed

namespace test {
namespace {

using gpu::describe;
using gpu::Flaw;

struct Unnamed {
  void on(int /*number*/) {}
};

auto problem(Flaw flaw, const std::string& reason) {
  return testing::FieldsAre(flaw, HasSubstr(reason));
}

auto only(Flaw flaw, const std::string& reason) {
  return testing::ElementsAre(problem(flaw, reason));
}

const std::filesystem::path described_header =
    std::filesystem::path{__FILE__}.replace_filename("described.hpp");
const gpu::GenerateOptions shop{
    .unit = "shop",
    .compile = {.defines = {{"BONUS", "100"}},
                .nvrtc_options = {"--ptxas-options=-v", "--Ofast-compile=min"}}};

std::vector<gpu::ActorInfo> both() {
  return {describe<described::Scaler<3>>(described_header),
          describe<described::Summer>(described_header)};
}

TEST(Validation, GivesTheReasonForEachMistake) {
  using namespace flawed;
  const auto problems = [](const gpu::ActorInfo& actor) { return gpu::validate({actor}); };
  EXPECT_THAT(problems(describe<Owner, Ping>("")),
              only(Flaw::not_trivially_copyable, "the state flawed::Owner"));
  EXPECT_THAT(problems(describe<Taker, std::string>("")),
              only(Flaw::not_trivially_copyable, "the message std::"));
  EXPECT_THAT(problems(describe<Taker, Huge>("")),
              only(Flaw::too_large, "70000 bytes, and the limit is 65536"));
  EXPECT_THAT(problems(describe<Taker, int>("")), only(Flaw::too_large, "the answer flawed::Huge"));
  EXPECT_THAT(problems(describe<Seated, Ping>("")), only(Flaw::too_large, "the limit is 32768"));
  EXPECT_THAT(problems(describe<Vast, Ping>("")), only(Flaw::too_large, "the state flawed::Vast"));
  EXPECT_THAT(problems(describe<Unnamed, int>("")), only(Flaw::bad_name, "Unnamed"));
  EXPECT_THAT(
      problems(describe<Taker, double, Ping>("")),
      testing::ElementsAre(problem(Flaw::missing_handler, "exactly double"),
                           problem(Flaw::ambiguous_handler, "2 handlers for flawed::Ping")));
  EXPECT_THAT(problems(describe<Drifting, long>("/absent.hpp")),
              only(Flaw::does_not_compile, "/absent.hpp"));
  EXPECT_THAT(gpu::validate({}), only(Flaw::undeclared, "no actors"));
  EXPECT_THAT(gpu::validate({both()[0], both()[0]}), only(Flaw::bad_name, "twice"));
  EXPECT_THAT([] { gpu::generate({describe<Owner, Ping>("")}); },
              refused("flawed::Owner is not trivially"));
}

TEST(Validation, LetsNoNameBecomeCode) {
  for (const char* name : {"", "3d", "a-b", "A>; int x; //", "A<int", "A<\"\">", "A::", "A\n#error",
                           "A<1>()", "A<B/**/>"}) {
    gpu::ActorInfo actor = both()[0];
    EXPECT_THAT(gpu::validate({actor}, {name}), only(Flaw::bad_name, "unit")) << name;
    actor.state.name = name;
    EXPECT_THAT(gpu::validate({actor}), only(Flaw::bad_name, "state")) << name;
  }
}

TEST(Validation, ComparesTheHostsLayoutsWithTheGpus) {
  const auto against = [](const std::string& fields, const std::string& declaration) {
    const std::string header =
        "#include <ringlet/actor.hpp>\nnamespace flawed { struct Drifting { " + fields +
        " void on(long) {} };\n" + declaration + "}";
    return gpu::validate({describe<flawed::Drifting, long>("drifting.hpp")},
                         {.compile = {.headers = {{"drifting.hpp", header}}}});
  };
  const std::string declared = "RINGLET_ACTOR(Drifting, long);";
  EXPECT_THAT(against("float a; int b;", declared), testing::IsEmpty());
  EXPECT_THAT(against("float a; long b;", declared),
              only(Flaw::layout_differs, "but 16 aligned to 8 on the GPU"));
  EXPECT_THAT(against("int b; float a;", declared),
              only(Flaw::layout_differs, "the fields of flawed::Drifting"));
  EXPECT_THAT(against("float a; int b;", ""),
              only(Flaw::undeclared, "no RINGLET_ACTOR for flawed::Drifting"));
  EXPECT_THAT(against("floot a;", declared), only(Flaw::does_not_compile, "drifting.hpp(2)"));
}

/// The estimate counts padding, and flags that only a type that spawns keeps.
constexpr std::size_t unused_bytes = 576;

/// What the assembler says that the ring kernel has.
std::size_t static_shared_bytes_in(const gpu::Binary& binary) {
  const std::string& log = binary.log();
  const std::size_t end = log.find(" bytes smem");
  return std::stoul(log.substr(log.rfind(' ', end - 1)));
}

TEST(Generator, MakesAKernelWhoseSharedMemoryIsAsEstimated) {
  for (const auto& actors : {std::vector{both()[0]}, both()}) {
    const gpu::CompileRequest request = gpu::generate(actors, shop);
    EXPECT_EQ(request.name, "shop.cu");
    EXPECT_THAT(request.source, HasSubstr("\n    ::described::Scaler<3>"));
    EXPECT_EQ(request.source.find("Summer") != std::string::npos, actors.size() == 2);
    const std::size_t real = static_shared_bytes_in(compiler().compile(request));
    EXPECT_THAT(gpu::estimate_shared_memory(actors, 132).static_bytes,
                testing::AllOf(testing::Ge(real), testing::Le(real + unused_bytes)));
  }
  EXPECT_GT(gpu::estimate_shared_memory(both(), 3).dynamic_bytes,
            sizeof(described::Summer::Scratch));
}

TEST(Generator, EachSizeOfBlockFitsTheSmallestGpuThatGetsIt) {
  using namespace ringlet::detail;
  const Needs largest{.block_bytes = thread_group_bytes(max_block_scratch_bytes)};
  const auto fits = [](const Needs& needs, u32 sm_bytes) {
    const CodeShape code = code_shape(needs, 64, block_threads_for(sm_bytes));
    // CUDA keeps 1 KiB of an SM's shared memory for each block.
    return static_shared_bytes + dynamic_shared_bytes(code) + 1024 <= sm_bytes;
  };
  EXPECT_TRUE(fits({}, 64 << 10));
  EXPECT_TRUE(fits(largest, 100 << 10));
  EXPECT_TRUE(fits(largest, 160 << 10));
}

class GeneratedKernel : public GpuTest {};

TEST_F(GeneratedKernel, LoadsAndFitsWithTheEstimatedSharedMemory) {
  const gpu::Kernel ring{compiler().compile(gpu::generate(both(), shop)), "ringlet_ring"};
  const unsigned sms = ring.device().limits().multiprocessors;
  const gpu::SharedMemory estimate = gpu::estimate_shared_memory(both(), sms);
  EXPECT_LE(estimate.static_bytes - ring.resources().static_shared_bytes, unused_bytes);
  EXPECT_GE(ring.max_cooperative_blocks({256}, estimate.dynamic_bytes), sms);
}

}  // namespace
}  // namespace test
