#include <cmath>
#include <random>
#include <ringlet/gpu/fusion.hpp>
#include <ringlet/gpu/graph.hpp>

#include "support/gpu.hpp"
#include "toolkit/compiler/nvrtc_program.hpp"
#include "toolkit/compiler/request.hpp"

namespace test {
namespace {

using Floats = gpu::DeviceArray<float>;

class Fusion : public GpuTest {};

const std::vector<std::string> five_stages{"x * 1.1f", "x + 0.3f // a comment", "sqrtf(fabsf(x))",
                                           "x * x", "x - i"};

TEST(FusedSource, LoadsAndStoresEachElementOnceAndKeepsNothingInMemory) {
  using namespace ringlet::detail;
  const std::string ptx = compile_to_ptx(settled(gpu::Fused<float>::request_for({five_stages})));
  const auto count = [&](std::string_view word) {
    int found = 0;
    for (std::size_t at = 0; (at = ptx.find(word, at + 1)) != std::string::npos;) ++found;
    return found;
  };
  // A thread has four elements.
  EXPECT_EQ(count("ld.global"), 4);
  EXPECT_EQ(count("st.global"), 4);
  EXPECT_EQ(count("sqrt."), 4);
  EXPECT_EQ(count(".local") + count(".shared") + count("fma."), 0);
}

TEST(FusedSource, ErrorsNameTheStage) {
  const auto compile = [](const gpu::ElementwiseChain& chain) {
    return [chain] { compiler().compile(gpu::Fused<float>::request_for(chain)); };
  };
  EXPECT_THAT(compile({{"x", "y + 1"}}), refused<ringlet::CompileError>("stage 2(1): error"));
  EXPECT_THAT(compile({{"x"}, {"floot gain"}}),
              refused<ringlet::CompileError>("parameter 1(1): error"));
  EXPECT_THAT(compile({}), refused("0 stages"));
}

TEST_F(Fusion, GivesTheBitsOfAKernelForEachStageAndOfTheHost) {
  const gpu::Fused<float> fused{compiler(), {five_stages}};
  EXPECT_EQ(fused.kernel().resources().local_bytes, 0U);
  std::mt19937 random{3};
  for (const std::size_t count : {0U, 1U, 1023U, 1025U, 300'007U}) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>{-9, 9}(random);
    const Floats input{values};
    const Floats output{std::vector(count + 1, -1.F)};
    fused.bind(input.span(), output.span().first(count)).launch({}).wait();

    std::vector<gpu::Launch> apart;
    apart.reserve(five_stages.size());
    for (const std::string& stage : five_stages) {
      apart.push_back(gpu::Fused<float>{compiler(), {{stage}}}.bind(input.span(), input.span()));
    }
    gpu::Graph::chain("apart", apart).instantiate().run({});

    for (std::size_t i = 0; i < count; ++i) {
      const volatile float product = values[i] * 1.1F;
      const float root = std::sqrt(std::fabs(product + 0.3F));
      const volatile float square = root * root;
      values[i] = square - static_cast<float>(i);
    }
    EXPECT_EQ(input.read(), values);
    values.push_back(-1.F);
    EXPECT_EQ(output.read(), values);
  }
}

TEST_F(Fusion, StagesChangeTypeAndUseParametersAndAPrelude) {
  const gpu::Fused<std::uint8_t, double> fused{
      compiler(),
      {.stages = {"Pair{x, bias[i]}", "sum(x) * gain"},
       .parameters = {"const int* bias", "double gain"},
       .prelude = "struct Pair { int a, b; };\nint sum(Pair p) { return p.a + p.b; }"}};
  const gpu::DeviceArray<std::uint8_t> input{std::vector<std::uint8_t>{1, 255}};
  const gpu::DeviceArray<int> bias{std::vector{10, 20}};
  const gpu::DeviceArray<double> output{2};
  fused.bind(input.span(), output.span(), bias.data(), 0.5).launch({}).wait();
  EXPECT_THAT(output.read(), testing::ElementsAre(5.5, 137.5));

  EXPECT_THAT([&] { fused.bind(input.span(), output.span().first(1), bias.data(), 0.5); },
              refused("2 elements"));
  const std::span same{reinterpret_cast<const std::uint8_t*>(output.data()), 2};
  EXPECT_THAT([&] { fused.bind(same, output.span(), bias.data(), 0.5); }, refused("overlap"));
  EXPECT_THAT([&] { fused.bind(input.span(), output.span(), bias.data(), 0.5F); },
              refused("has 4 bytes"));
}

}  // namespace
}  // namespace test
