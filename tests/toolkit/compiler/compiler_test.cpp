#include <algorithm>
#include <thread>

#include "support/gpu.hpp"
#include "support/scratch.hpp"
#include "toolkit/compiler/ptx.hpp"

namespace test {
namespace {

using ringlet::Cancelled;
using ringlet::CompileError;
using testing::SizeIs;

constexpr const char* named_kernels = R"(
extern "C" __global__ void f(int* p) { *p = 1; }
__global__ void fill(int* p) { *p = 2; }
__global__ void fill(const float* q, float* p) { *p = *q; }
static __global__ void hidden(int* p) { *p = 3; }
namespace { __global__ void unnamed(int* p) { *p = 4; } }
namespace dsp {
__global__ void gain(float* p) { *p *= 2; }
template <class T, int N> __global__ void fir(T* p) { *p = N; }
}
)";

std::string bytes_of(const gpu::Binary& binary) {
  return {reinterpret_cast<const char*>(binary.cubin().data()), binary.cubin().size()};
}

gpu::CompileRequest numbered(int n) {
  return {"__global__ void k(int* p) { *p = " + std::to_string(n) + "; }"};
}

/// Long enough to be caught under way.
gpu::CompileRequest slow() {
  return {"#include <algorithm>\n__global__ void k(int* p) { std::sort(p, p + *p); }"};
}

TEST(Compiler, FindsRecursionAndNothingElse) {
  const auto recursive = [](const std::string& functions) {
    const gpu::CompileRequest request{
        functions + "__global__ void k(int* p) { *p = f(*p); }", {}, {.line_info = true}};
    return ringlet::detail::GpuAccess::state(gpu::Compiler{}.compile(request))->recursive;
  };
  const std::string g = "__noinline__ int g(int n) { return n * 3; }\n";
  EXPECT_FALSE(recursive(g + "__noinline__ int f(int n) { return g(g(n)); }"));
  EXPECT_FALSE(recursive(g + "int h(int n) { return n; } int f(int n) { return (n ? g : h)(n); }"));
  EXPECT_TRUE(recursive("int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }"));
  EXPECT_TRUE(
      recursive("__noinline__ int f(int); __noinline__ int g(int n) { return f(n / 2) ^ n; }"
                "int f(int n) { return n < 2 ? n : g(n - 1) * g(n - 2); }"));
}

TEST(Compiler, FindsKernelsByTheirCppNames) {
  const gpu::Binary binary = compiler().compile(
      {named_kernels,
       {"fill", "fill(const float*, float*)", "dsp::fir<float, 2 * 4>", "dsp::fir<int, 3>(int*)"}});
  EXPECT_EQ(binary.mangled_name("f"), "f");
  EXPECT_EQ(binary.mangled_name("fill( int * )"), "_Z4fillPi");
  EXPECT_EQ(binary.mangled_name("fill(const float*, float*)"), "_Z4fillPKfPf");
  EXPECT_EQ(binary.mangled_name("::dsp::gain"), "_ZN3dsp4gainEPf");
  EXPECT_EQ(binary.mangled_name("_ZN3dsp4gainEPf"), "_ZN3dsp4gainEPf");
  EXPECT_EQ(binary.mangled_name("dsp::fir<float, 2 * 4>"), "_ZN3dsp3firIfLi8EEEvPT_");
  EXPECT_EQ(binary.mangled_name("dsp::fir<int,3>"), "_ZN3dsp3firIiLi3EEEvPT_");
  EXPECT_THAT(binary.mangled_name("hidden"), HasSubstr("hidden"));
  EXPECT_THAT(binary.mangled_name("unnamed"), HasSubstr("unnamed"));
  EXPECT_THAT(binary.mangled_names("fill"), SizeIs(2));
  EXPECT_THAT(binary.mangled_names("dsp::fir"), SizeIs(2));
  EXPECT_THAT(binary.mangled_names(), SizeIs(8));
  for (const std::string& symbol : binary.mangled_names())
    EXPECT_THAT(bytes_of(binary), HasSubstr(symbol));

  EXPECT_THAT([&] { binary.mangled_name("fill"); }, refused("fill(int*)"));
  EXPECT_THAT([&] { binary.mangled_name("gain"); }, refused("dsp::gain(float*)"));
  EXPECT_THAT(
      [] {
        compiler().compile({named_kernels, {"fil"}});
      },
      refused<CompileError>("no kernel 'fil'"));
  EXPECT_THAT(
      [] {
        compiler().compile({named_kernels, {"fill(char*)"}});
      },
      refused<CompileError>("fill"));
}

TEST(Compiler, EachOptionReachesNvrtc) {
  const gpu::CompileRequest plain{R"(
    __global__ void k(float* p) {
      float v[64];
      for (int i = 0; i < 64; ++i) v[i] = p[i] / p[i + 64];
      __syncthreads();
      for (int i = 0; i < 64; ++i) p[i] = v[i] * v[63 - i] + sizeof(TEXT);
    })",
                                  {},
                                  {.architecture = "sm_80",
                                   .defines = {{"TEXT", "\"a, b=c\""}},
                                   .nvrtc_options = {"--ptxas-options=-v"}}};
  std::vector changed(5, plain);
  changed[0].options.architecture = "sm_90a";
  changed[1].options.defines["TEXT"] = "double";
  changed[2].options.fast_math = true;
  changed[3].options.line_info = true;
  changed[4].options.max_registers = 24;
  const gpu::Binary base = compiler().compile(plain);
  for (const auto& request : changed)
    EXPECT_NE(bytes_of(compiler().compile(request)), bytes_of(base));
  EXPECT_EQ(compiler().compile(changed[0]).architecture(), "sm_90a");
  EXPECT_THAT(bytes_of(compiler().compile(changed[3])), HasSubstr(".debug_line"));
  EXPECT_THAT(compiler().compile(changed[4]).log(), HasSubstr("Used 24 registers"));
}

TEST(Compiler, ErrorsCarryTheFileTheLineAndTheLog) {
  const auto error_of = [](const gpu::CompileRequest& request) {
    try {
      compiler().compile(request);
    } catch (const CompileError& error) {
      return error;
    }
    return CompileError{"it compiled"};
  };
  const CompileError own =
      error_of({"void f() { int unused; }\n\nint g() { return nonsense; }", {}, {}, "my (own).cu"});
  EXPECT_EQ(own.file(), "my (own).cu");
  EXPECT_EQ(own.line(), 3U);
  EXPECT_THAT(std::string{own.log()}, HasSubstr("nonsense"));

  const CompileError included =
      error_of({"#include <a.h>", {}, {.headers = {{"a.h", "\n#include <absent.h>"}}}});
  EXPECT_EQ(included.file(), "a.h");
  EXPECT_EQ(included.line(), 2U);

  const CompileError nowhere = error_of({"", {}, {.architecture = "sm_20"}});
  EXPECT_THAT(nowhere.what(), HasSubstr("architecture"));
  EXPECT_EQ(nowhere.line(), 0U);
}

TEST(Compiler, RefusesABadRequestWithTheCause) {
  using namespace std::string_literals;
  const std::pair<gpu::CompileRequest, const char*> cases[] = {
      {{"", {}, {.architecture = "90"}}, "no architecture"},
      {{"", {}, {.architecture = "sm_90 -G"}}, "no architecture"},
      {{"", {}, {.defines = {{"A B", "1"}}}}, "no identifier"},
      {{"", {}, {.defines = {{"A", "1\n#error"}}}}, "line break"},
      {{"", {"k<1>\n#error"}}, "line break"},
      {{"", {}, {.include_paths = {"/no/such/folder"}}}, "/no/such/folder"},
      {{"", {}, {.max_registers = 300}}, "max_registers"},
      {{"\xFF\xFEi\0n\0t\0"s}, "UTF-8"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { compiler().compile(each.first); }, refused(each.second));
}

TEST(Compiler, ReadsSourcesAndHeadersAsWindowsSavesThem) {
  const auto compile = [](const std::string& start, const std::string& end) {
    const ScratchFolder folder;
    folder.write("grün/outer.h", start + "#include \"inner.h\"" + end);
    folder.write("grün/inner.h", start + "#define A \\" + end + " 1" + end);
    return bytes_of(compiler().compile(
        {start + "#include <grün/outer.h>" + end + "#include <b.h>" + end +
             "__global__ void k(int* p) { *p = A + B; }",
         {"k"},
         {.include_paths = {folder.path()}, .headers = {{"b.h", start + "#define B 2" + end}}}}));
  };
  EXPECT_EQ(compile("\xEF\xBB\xBF", "\r\n"), compile("", "\n"));
}

TEST(Compiler, AHeaderInMemoryHidesAFileOfThatName) {
  const ScratchFolder folder;
  const std::string absolute = folder.write("absolute.h", "#error");
  folder.write("sibling.h", "#error");
  folder.write("outer.h", "#include \"sibling.h\"\n#include \"" + absolute + '"');
  EXPECT_NO_THROW(compiler().compile({"#include <outer.h>",
                                      {},
                                      {.include_paths = {folder.path()},
                                       .headers = {{"sibling.h", "#include <lib/x.h>"},
                                                   {"lib/x.h", "#include \"y.h\""},
                                                   {"lib/y.h", ""},
                                                   {absolute, ""}}}}));
}

TEST(Compiler, SuppliesOurHeadersAndTheToolkits) {
  const auto names = gpu::device_header_names();
  EXPECT_THAT(names, testing::IsSupersetOf(
                         {"ringlet/ring_buffer.cuh", "ringlet/message_queue.cuh", "cstdint"}));
  EXPECT_THAT(std::string{gpu::device_header("ringlet/ring_buffer.cuh").value()},
              HasSubstr("struct RingBuffer"));
  EXPECT_FALSE(gpu::device_header("ringlet/system.hpp"));
  EXPECT_THAT(
      compiler()
          .compile(
              {"#include <cooperative_groups.h>\n#include <cuda_fp16.h>\n#include "
               "<math.h>\n#include <stdio.h>\n#include <float.h>\n#include <limits.h>\n#include "
               "<assert.h>\n#include <string.h>\n#include <ringlet/actor.hpp>\n#include <cstdint>\n"
               "__global__ void k(ringlet::Text<7>* t, __half* h, std::uint8_t) { *t = \"a\"; "
               "*h = 1; }"})
          .mangled_names("k"),
      SizeIs(1));
  EXPECT_THAT(
      [] {
        compiler().compile({"#include <cstdint>", {}, {.headers = {{"cstdint", "#error mine"}}}});
      },
      refused<CompileError>("mine"));

  const gpu::NvrtcInfo nvrtc = gpu::nvrtc_info();
  EXPECT_TRUE(nvrtc.available) << nvrtc.problem;
  EXPECT_GE(nvrtc.major, 13);
}

TEST(Compiler, EqualConcurrentRequestsCompileOnce) {
  gpu::Compiler fresh{{.disk_bytes = 0}};
  std::vector<const std::byte*> cubins(6);
  on_threads(6, [&](unsigned i) { cubins[i] = fresh.compile(slow()).cubin().data(); });
  EXPECT_THAT(cubins, testing::Each(cubins[0]));
  const gpu::CompilerStatistics counts = fresh.statistics();
  EXPECT_EQ(counts.compiled, 1U);
  EXPECT_EQ(counts.joined + counts.memory.hits, 5U);
  EXPECT_GT(counts.compile_time, 0s);
}

TEST(Compiler, EachRequestOfABatchHasItsOwnOutcome) {
  gpu::Compiler fresh{{.disk_bytes = 0, .threads = 3}};
  const gpu::CompileRequest requests[] = {
      numbered(1), {"nonsense"}, numbered(2), {"", {}, {.max_registers = 1}}, numbered(1)};
  auto outcomes = fresh.compile_batch(requests);
  const std::string first = bytes_of(outcomes[0].get());
  EXPECT_THROW(outcomes[1].get(), CompileError);
  EXPECT_NE(bytes_of(outcomes[2].get()), first);
  EXPECT_THROW(outcomes[3].get(), ringlet::InvalidArgument);
  EXPECT_EQ(bytes_of(outcomes[4].get()), first);
  EXPECT_EQ(fresh.statistics().compiled, 2U);
  EXPECT_EQ(fresh.statistics().failed, 1U);
}

TEST(Compiler, AStopEndsItsRequestAtOnceAndLeavesEqualOnesAlone) {
  gpu::Compiler fresh{{.disk_bytes = 0, .threads = 1}};
  std::stop_source stop;
  auto stopped = fresh.compile_async(slow(), stop.get_token());
  auto kept = fresh.compile_async(slow());
  auto queued = fresh.compile_async(numbered(1), stop.get_token());
  stop.request_stop();
  EXPECT_EQ(stopped.wait_for(0s), std::future_status::ready);
  EXPECT_THROW(stopped.get(), Cancelled);
  EXPECT_THROW(queued.get(), Cancelled);
  EXPECT_THAT(kept.get().mangled_names(), SizeIs(1));
  EXPECT_THROW(fresh.compile(slow(), stop.get_token()), Cancelled);
  EXPECT_TRUE(eventually([&] { return fresh.statistics().cancelled == 1; }));
  EXPECT_EQ(fresh.statistics().compiled, 1U);
}

TEST(Compiler, NvrtcIsStoppedOnceNobodyWantsItsResult) {
  std::future<gpu::Binary> orphan;
  {
    gpu::Compiler fresh{{.disk_bytes = 0}};
    std::stop_source stop;
    [[maybe_unused]] auto outcome = fresh.compile_async(slow(), stop.get_token());
    std::this_thread::sleep_for(20ms);
    stop.request_stop();
    EXPECT_TRUE(eventually([&] { return fresh.statistics().cancelled == 1; }));
    EXPECT_FALSE(fresh.find(slow()));
    orphan = fresh.compile_async(slow());
  }
  EXPECT_THROW(orphan.get(), Cancelled);
}

TEST(Timestamps, LeaveTheAssemblersOptionsInForce) {
  const auto cubin = [](std::vector<std::string> options) {
    return bytes_of(compiler().compile(
        {R"(__global__ void k(float* p) { asm("mul.f32 %0, %0, %1; add.f32 %0, %0, %2;" : "+f"(p[0]) : "f"(p[1]), "f"(p[2])); })",
         {},
         {.timestamps = true, .nvrtc_options = std::move(options)}}));
  };
  EXPECT_NE(cubin({"--fmad=false"}), cubin({}));
  EXPECT_NE(cubin({"-Xptxas=-O0"}), cubin({}));
  EXPECT_EQ(cubin({"-Xptxas", "-O0"}), cubin({"-Xptxas=-O0"}));
}

TEST(Timestamps, GoIntoEveryKernelAndNowhereElse) {
  const char* source = R"(
    __global__ void later(int);
    __global__ void none() {}
    __global__ void __launch_bounds__(64) bounded(double, void (**out)(int)) { *out = later; }
    __global__ void later(int n) { printf(".entry %d {", n); })";
  for (const char* architecture : {"sm_75", "sm_90", "sm_120"}) {
    const gpu::Binary binary = compiler().compile(
        {source,
         {},
         {.architecture = architecture, .line_info = true, .max_registers = 32, .timestamps = true},
         ".entry (x).cu"});
    EXPECT_THAT(binary.mangled_names(), SizeIs(3));
    EXPECT_THAT(bytes_of(binary), HasSubstr(ringlet::detail::timestamp_clock_kernel));
  }
  using ringlet::detail::parameter_kinds;
  const std::string ptx =
      ".file 1 \".entry x(\"\n.visible .entry a()\n{\n}\n"
      ".entry b(\n.param .f32 x,\n.param .align 8 .b8 y[8]\n)\n.maxntid 64\n{\n}\n";
  EXPECT_THAT(parameter_kinds(ptx), testing::ElementsAre(std::pair{"a", ""}, std::pair{"b", "f?"}));
  EXPECT_THAT(parameter_kinds(ringlet::detail::with_timestamps(ptx)),
              testing::IsSupersetOf({testing::Pair("a", "i"), testing::Pair("b", "f?i")}));
}

}  // namespace
}  // namespace test
