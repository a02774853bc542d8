// The launcher, graphs and fusion against the calls that they stand for, and actors among them.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <ringlet/gpu.hpp>

#include "actors.hpp"
#include "foreign/cuda_check.hpp"
#include "foreign/kernels.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace gpu = ringlet::gpu;
using Counter = gpu::DeviceArray<unsigned>;

template <class Function>
Function* from_driver(const char* name) {
  void* function = nullptr;
  foreign::check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION,
                                                  cudaEnableLegacyStream, nullptr));
  return reinterpret_cast<Function*>(function);
}

/// The host's time for one call of each, which adds `adds` to the counter. They take turns in
/// bursts too short to fill the stream.
template <class Ours, class Bare>
Row cost_of(const char* id, const gpu::Stream& stream, const Counter& counter, unsigned adds,
            Ours ours, Bare bare) {
  constexpr unsigned burst = 100;
  unsigned expected = counter.read()[0];
  const auto time = [&](auto call) {
    const auto start = Clock::now();
    for (unsigned i = 0; i < burst; ++i) call();
    const double each = seconds_since(start) * 1e6 / burst;
    stream.synchronize();
    expected += burst * adds;
    return each;
  };
  std::vector<double> our_times;
  std::vector<double> bare_times;
  for (const auto began = Clock::now(); Clock::now() - began < sustained / 2;) {
    our_times.push_back(time(ours));
    bare_times.push_back(time(bare));
  }
  require(counter.read()[0] == expected, "the number of kernels that ran");
  return {id, median(our_times), median(bare_times), "us"};
}

}  // namespace

std::vector<Row> measure_launches() {
  constexpr unsigned graph_kernels = 5;
  const gpu::Stream stream;
  const Counter counter{1};
  unsigned* value = counter.data();
  CUfunction function = foreign::increment_kernel();
  const gpu::Kernel kernel{function};
  gpu::GraphInstance ours =
      gpu::Graph::chain("", std::vector(graph_kernels, kernel.bind({}, value))).instantiate();

  const auto launch_kernel = from_driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  const auto launch_graph = from_driver<decltype(cuGraphLaunch)>("cuGraphLaunch");
  const auto record_event = from_driver<decltype(cuEventRecord)>("cuEventRecord");
  CUstream handle = stream.handle();
  void* arguments[] = {&value};
  const auto bare_launch = [&] {
    launch_kernel(function, 1, 1, 1, 1, 1, 1, 0, handle, arguments, nullptr);
  };
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t bare = nullptr;
  foreign::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  foreign::check(cudaStreamBeginCapture(handle, cudaStreamCaptureModeRelaxed));
  for (unsigned i = 0; i < graph_kernels; ++i) bare_launch();
  foreign::check(cudaStreamEndCapture(handle, &graph));
  foreign::check(cudaGraphInstantiate(&bare, graph));

  std::vector rows{
      cost_of(
          "launch", stream, counter, 1, [&] { kernel.enqueue(handle, {}, value); }, bare_launch),
      cost_of(
          "launch_completion", stream, counter, 1, [&] { kernel.launch(handle, {}, value); },
          [&] {
            bare_launch();
            record_event(event, handle);
          }),
      cost_of(
          "replay", stream, counter, graph_kernels, [&] { ours.enqueue(handle); },
          [&] { launch_graph(bare, handle); }),
      cost_of(
          "replay_completion", stream, counter, graph_kernels, [&] { ours.launch(handle); },
          [&] {
            launch_graph(bare, handle);
            record_event(event, handle);
          })};
  cudaGraphExecDestroy(bare);
  cudaGraphDestroy(graph);
  cudaEventDestroy(event);
  return rows;
}

std::vector<Row> measure_fusion() {
  const std::vector<std::string> stages{"x * 1.5f", "x - 0.25f", "fmaxf(x, 0.f)", "sqrtf(x)",
                                        "x * x + 1.f"};
  std::vector<float> values(std::size_t{1} << 26);
  for (std::uint32_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(scramble(i) % 4096) / 1024;
  const gpu::DeviceArray<float> input{values};
  const gpu::DeviceArray<float> of_five{values.size()};
  const gpu::DeviceArray<float> of_one{values.size()};

  gpu::Compiler compiler{{.disk_bytes = 0}};
  std::vector<gpu::Launch> launches;
  launches.reserve(stages.size());
  for (const std::string& stage : stages) {
    launches.push_back(gpu::Fused<float>{compiler, {{stage}}}.bind(
        (launches.empty() ? input : of_five).span(), of_five.span()));
  }
  const auto milliseconds = [](const std::vector<gpu::Launch>& chain) {
    const gpu::Stream stream;
    gpu::GraphInstance instance = gpu::Graph::chain("", chain).instantiate();
    std::vector<double> times(101);
    for (double& time : times) time = instance.run(stream).count() / 1e6;
    return median(times);
  };
  const double five = milliseconds(launches);
  const double one =
      milliseconds({gpu::Fused<float>{compiler, {stages}}.bind(input.span(), of_one.span())});
  const std::vector<float> results = of_one.read();
  require(results == of_five.read() && *std::min_element(results.begin(), results.end()) == 1,
          "the fused chain");
  const auto elements = static_cast<double>(values.size());
  return {{"fusion", elements / one / 1e6, elements / five / 1e6, "G/s"}};
}

std::vector<Row> measure_pipeline() {
  constexpr unsigned rounds = 10'000;
  ringlet::System system{on_gpu};
  const auto actor = system.spawn<Accumulator>(1)[0];
  const gpu::Stream stream;
  const Counter counter{1};
  const gpu::Launch increment = gpu::Kernel{foreign::increment_kernel()}.bind({}, counter.data());
  ringlet::Future<std::uint64_t> total;
  const auto start = Clock::now();
  for (unsigned i = 0; i < rounds; ++i) {
    increment.enqueue(stream);
    total = gpu::ask(system, stream, actor, Add{1});
    gpu::wait(system, stream, total);
  }
  stream.synchronize();
  const double each_turn = seconds_since(start) * 1e6 / rounds;
  require(total.get() == rounds && counter.read()[0] == rounds, "the pipeline's counts");
  return {{"stream_actor_us", each_turn, 0, "us"}};
}

}  // namespace bench
