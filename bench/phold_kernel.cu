// A thread looks at each process once in every window, and a grid barrier ends the window. An event
// is only its tick. Senders append it to one of the receiver's two mailboxes, which alternate.
#include <cooperative_groups.h>

#include <chrono>
#include <utility>
#include <vector>

#include "device_memory.cuh"
#include "phold_kernel.hpp"

namespace bench::baseline {
namespace {

using std::uint32_t;

constexpr uint32_t most_events = 64;
constexpr uint32_t no_tick = UINT32_MAX;
constexpr int threads_per_block = 1024;

/// A list of ticks for each process. The processes' `i`th elements lie side by side.
struct Lists {
  uint32_t* sizes;
  uint32_t* ticks;
  std::size_t processes;

  __device__ uint32_t& at(uint32_t process, uint32_t i) const {
    if (i >= most_events) __trap();
    return ticks[i * processes + process];
  }
};

struct Processes {
  phold::Model model;
  Lists pending;
  Lists mailboxes[2];
  uint32_t* first_ticks;
  uint32_t* draws;
  std::uint64_t* digests;

  __device__ void send(uint32_t process, uint32_t n, uint32_t now, const Lists& mail) const {
    const phold::Draw next = phold::draw(model, process, n);
    mail.at(next.process, atomicAdd(&mail.sizes[next.process], 1)) =
        now + static_cast<uint32_t>(next.delay);
  }

  __device__ void advance(uint32_t process, uint32_t end, uint32_t side) const {
    const Lists& in = mailboxes[side];
    const uint32_t mail = __ldcg(&in.sizes[process]);
    uint32_t first = first_ticks[process];
    if (mail == 0 && first >= end) return;
    uint32_t size = pending.sizes[process];
    for (uint32_t i = 0; i < mail; ++i)
      first = min(first, pending.at(process, size++) = __ldcg(&in.at(process, i)));
    if (mail != 0) in.sizes[process] = 0;
    if (first < end) {
      uint32_t n = draws[process];
      std::uint64_t digest = digests[process];
      for (uint32_t now = first; now < end; now = first) {
        first = take(process, size--, now);
        digest = phold::with_event(digest, now);
        send(process, n++, now, mailboxes[side ^ 1]);
      }
      draws[process] = n;
      digests[process] = digest;
    }
    pending.sizes[process] = size;
    first_ticks[process] = first;
  }

  /// Removes one pending event at that tick, and returns the least tick of the rest.
  __device__ uint32_t take(uint32_t process, uint32_t size, uint32_t tick) const {
    uint32_t place = size;
    uint32_t least = no_tick;
    for (uint32_t i = 0; i < size; ++i) {
      const uint32_t each = pending.ticks[i * pending.processes + process];
      place == size&& each == tick ? place = i : least = min(least, each);
    }
    pending.at(process, place) = pending.at(process, size - 1);
    return least;
  }
};

__global__ void start(const __grid_constant__ Processes all) {
  const uint32_t process = blockIdx.x * blockDim.x + threadIdx.x;
  if (process >= all.model.processes) return;
  all.first_ticks[process] = no_tick;
  all.draws[process] = all.model.events_each;
  for (uint32_t n = 0; n < all.model.events_each; ++n) all.send(process, n, 0, all.mailboxes[0]);
}

/// Two blocks fill an SM with threads.
__global__ void __launch_bounds__(threads_per_block, 2)
    run(const __grid_constant__ Processes all, uint32_t end) {
  const auto grid = cooperative_groups::this_grid();
  for (uint32_t reached = 0, side = 0; reached < end; side ^= 1, grid.sync()) {
    reached = min(reached + all.model.lookahead, end);
    for (uint32_t process = blockIdx.x * blockDim.x + threadIdx.x; process < all.model.processes;
         process += gridDim.x * blockDim.x)
      all.advance(process, reached, side);
  }
}

}  // namespace

PholdRun run_phold(const phold::Model& model, uint32_t end) {
  const std::size_t count = model.processes;
  const auto words = on_device<uint32_t>((3 * (most_events + 1) + 2) * count);
  const auto digests = on_device<std::uint64_t>(count);
  uint32_t* unused = words.get();
  const auto take = [&](std::size_t each) { return std::exchange(unused, unused + each * count); };
  const auto lists = [&] { return Lists{take(1), take(most_events), count}; };
  Processes all{model, lists(), {lists(), lists()}, take(1), take(1), digests.get()};

  int multiprocessors = 0;
  int blocks_each = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, run, threads_per_block, 0));
  const int blocks = static_cast<int>((count + threads_per_block - 1) / threads_per_block);
  start<<<blocks, threads_per_block>>>(all);
  check(cudaDeviceSynchronize());
  void* arguments[] = {&all, &end};
  const auto began = std::chrono::steady_clock::now();
  check(cudaLaunchCooperativeKernel(run, std::min(blocks, blocks_each * multiprocessors),
                                    threads_per_block, arguments));
  check(cudaDeviceSynchronize());
  PholdRun result{{},
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()};

  std::vector<uint32_t> draws(count);
  std::vector<std::uint64_t> own_digests(count);
  check(cudaMemcpy(draws.data(), all.draws, count * sizeof draws[0], cudaMemcpyDefault));
  check(cudaMemcpy(own_digests.data(), all.digests, count * sizeof own_digests[0],
                   cudaMemcpyDefault));
  for (const uint32_t n : draws) result.outcome.events += n - model.events_each;
  for (const std::uint64_t digest : own_digests) result.outcome.digest += digest;
  return result;
}

}  // namespace bench::baseline
