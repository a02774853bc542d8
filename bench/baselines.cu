#include <cooperative_groups.h>
#include <emmintrin.h>

#include <algorithm>
#include <chrono>
#include <cuda/atomic>
#include <cuda/std/chrono>
#include <memory>
#include <numeric>

#include "baselines.hpp"
#include "device_memory.cuh"

namespace bench::baseline {
namespace {

using std::uint32_t;
using std::uint64_t;
using Counter = unsigned long long;
using GpuClock = cuda::std::chrono::system_clock;

constexpr uint64_t last_request = ~uint64_t{0};
constexpr int longest_kernel_seconds = 10;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error{std::string{"wrong result in the baseline: "} + what};
}

template <class T>
Owned<T> pinned(std::size_t count) {
  T* data = nullptr;
  check(cudaMallocHost(&data, count * sizeof(T)));
  std::fill_n(data, count, T{});
  return {data, cudaFreeHost};
}

Counter take(const Owned<Counter>& counter) {
  Counter value = 0;
  check(cudaMemcpy(&value, counter.get(), sizeof value, cudaMemcpyDefault));
  check(cudaMemset(counter.get(), 0, sizeof value));
  return value;
}

template <class Launch>
double seconds_of(Launch launch) {
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  launch();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

int sm_count() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

template <class... Parameters>
void launch_together(void (*kernel)(Parameters...), int blocks, int threads,
                     std::common_type_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  check(cudaLaunchCooperativeKernel(kernel, blocks, threads, pointers));
}

__device__ GpuClock::time_point give_up_time() {
  return GpuClock::now() + cuda::std::chrono::seconds{longest_kernel_seconds};
}

__global__ void echo(const volatile uint64_t* request, volatile uint64_t* reply) {
  const auto give_up = give_up_time();
  uint64_t echoed = 0;
  for (uint32_t polls = 1; echoed != last_request; ++polls) {
    const uint64_t seen = *request;
    if (seen != echoed) *reply = echoed = seen;
    if (polls % 4096 == 0 && GpuClock::now() > give_up) *reply = echoed = last_request;
  }
}

__global__ void volley(volatile uint32_t* ping, volatile uint32_t* pong, uint32_t server,
                       uint32_t receiver, uint32_t rounds) {
  for (uint32_t round = 1; round <= rounds && blockIdx.x == server; ++round) {
    *ping = round;
    while (*pong != round) {
    }
  }
  for (uint32_t round = 1; round <= rounds && blockIdx.x == receiver; ++round) {
    while (*ping != round) {
    }
    *pong = round;
  }
}

constexpr uint32_t mailboxes = 1 << 20;
constexpr uint32_t mailbox_depth = 32;

/// One side of the double buffer: the `k`th messages of all mailboxes lie together.
struct Round {
  uint32_t* depths;
  uint4* messages;
};

__device__ uint32_t scrambled(uint32_t x) {
  x = (x ^ x >> 15) * 0x2C1B3C6DU;
  x = (x ^ x >> 12) * 0x297A2D39U;
  return x ^ x >> 15;
}

__global__ void __launch_bounds__(1024, 2)
    lock_step(Round now, Round next, uint64_t* states, uint32_t rounds, Counter* handled) {
  const auto grid = cooperative_groups::this_grid();
  const auto threads = static_cast<uint32_t>(grid.size());
  uint32_t count = 0;
  for (uint32_t round = 0; round < rounds; ++round) {
    for (auto actor = static_cast<uint32_t>(grid.thread_rank()); actor < mailboxes;
         actor += threads) {
      const uint32_t depth = round == 0 ? 1 : min(now.depths[actor], mailbox_depth);
      if (depth == 0) continue;
      now.depths[actor] = 0;
      uint64_t state = states[actor];
      for (uint32_t k = 0; k < depth; ++k) {
        uint4 message = now.messages[k * mailboxes + actor];
        state += message.x;
        message.x = scrambled(message.x + (actor * mailbox_depth + k) * 0x9E3779B1U + round);
        const uint32_t to = message.x % mailboxes;
        const uint32_t place = atomicAdd(next.depths + to, 1);
        if (place < mailbox_depth) next.messages[place * mailboxes + to] = message;
      }
      states[actor] = state;
      count += depth;
    }
    grid.sync();
    cuda::std::swap(now, next);
  }
  atomicAdd(handled, Counter{count});
}

constexpr uint32_t stream_slots = 1 << 17;

struct Stream {
  alignas(128) uint32_t tail;
  alignas(128) uint32_t head;
  alignas(128) uint32_t closed;
  alignas(128) ulonglong2 slots[stream_slots];
};

using SystemAtomic = cuda::atomic_ref<uint32_t, cuda::thread_scope_system>;

__global__ void __launch_bounds__(1024) sum_stream(Stream* stream, Counter* sum) {
  __shared__ uint32_t tail;
  const auto give_up = give_up_time();
  Counter mine = 0;
  for (uint32_t head = 0;;) {
    bool done = false;
    if (threadIdx.x == 0) {
      SystemAtomic{stream->head}.store(head, cuda::memory_order_relaxed);
      tail = SystemAtomic{stream->tail}.load(cuda::memory_order_acquire);
      done =
          tail == head && (SystemAtomic{stream->closed}.load() != 0 || GpuClock::now() > give_up);
    }
    if (__syncthreads_or(done) != 0) break;
    const uint32_t count = min(tail - head, stream_slots / 4);
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
      mine += __ldcv(stream->slots + (head + i) % stream_slots).x;
    }
    head += count;
    __syncthreads();
  }
  atomicAdd(sum, mine);
}

__global__ void sum_all(const ulonglong2* words, std::size_t count, Counter* sum) {
  Counter mine = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x) {
    const ulonglong2 word = words[i];
    mine += word.x + word.y;
  }
  atomicAdd(sum, mine);
}

__global__ void fill_all(ulonglong2* words, std::size_t count, Counter pass) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x) {
    words[i] = {i * 0x9E3779B97F4A7C15, pass};
  }
}

struct Addition {
  uint32_t index;
  uint64_t amount;
};

constexpr uint32_t open_additions = 4096;

/// In pinned memory.
struct Desk {
  alignas(128) ulonglong2 answer;  ///< The number of additions, and the last total.
  alignas(128) Addition additions[open_additions];
};

/// The number of additions is kept after the totals.
__device__ void apply(uint64_t* totals, Desk* desk, Addition addition) {
  desk->answer = {++totals[mailboxes], totals[addition.index] += addition.amount};
}

__global__ void add_given(uint64_t* totals, Desk* desk, Addition addition) {
  apply(totals, desk, addition);
}

__global__ void add_next(uint64_t* totals, Desk* desk) {
  apply(totals, desk, desk->additions[totals[mailboxes] % open_additions]);
}

}  // namespace

struct Accumulators::State {
  Owned<uint64_t> totals = on_device<uint64_t>(mailboxes + 1);
  Owned<Desk> desk = pinned<Desk>(1);
  cudaStream_t stream = nullptr;
  cudaGraphExec_t graph = nullptr;
  uint64_t added = 0;

  uint64_t answered() const { return __atomic_load_n(&desk[0].answer.x, __ATOMIC_ACQUIRE); }
};

Accumulators::Accumulators(Launcher launcher) : state_(std::make_unique<State>()) {
  check(cudaDeviceSynchronize());
  check(cudaStreamCreateWithFlags(&state_->stream, cudaStreamNonBlocking));
  if (launcher == Launcher::kernel) return;
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(state_->stream, cudaStreamCaptureModeThreadLocal));
  add_next<<<1, 1, 0, state_->stream>>>(state_->totals.get(), state_->desk.get());
  check(cudaStreamEndCapture(state_->stream, &graph));
  check(cudaGraphInstantiate(&state_->graph, graph));
  check(cudaGraphDestroy(graph));
}

Accumulators::~Accumulators() {
  if (state_->graph != nullptr) cudaGraphExecDestroy(state_->graph);
  cudaStreamDestroy(state_->stream);
}

void Accumulators::add(uint32_t index, uint64_t amount) {
  State& state = *state_;
  if (state.graph == nullptr) {
    add_given<<<1, 1, 0, state.stream>>>(state.totals.get(), state.desk.get(), {index, amount});
    check(cudaGetLastError());
  } else {
    while (state.added - state.answered() == open_additions) check(cudaPeekAtLastError());
    state.desk[0].additions[state.added % open_additions] = {index, amount};
    check(cudaGraphLaunch(state.graph, state.stream));
  }
  ++state.added;
}

uint64_t Accumulators::await_total() const {
  while (state_->answered() != state_->added) {
  }
  return state_->desk[0].answer.y;
}

void with_echo(std::size_t place,
               const std::function<void(volatile uint64_t&, const volatile uint64_t&)>& drive) {
  constexpr std::size_t page_words = 512;
  const auto words = pinned<uint64_t>(2 * page_words * (place + 1));
  volatile uint64_t& request = words[2 * page_words * place];
  volatile uint64_t& reply = words[2 * page_words * place + page_words];
  echo<<<1, 1>>>(&request, &reply);
  check(cudaGetLastError());
  drive(request, reply);
  request = last_request;
  check(cudaDeviceSynchronize());
}

double l2_hop_nanoseconds() {
  constexpr uint32_t pairs = 64;
  constexpr uint32_t rounds = 20'000;
  constexpr uint32_t spacing = 1088;
  const auto flags = on_device<uint32_t>(2 * pairs * spacing);
  const auto sms = static_cast<uint32_t>(sm_count());
  double total = 0;
  for (uint32_t pair = 0; pair < pairs; ++pair) {
    uint32_t* ping = flags.get() + 2 * pair * spacing;
    const uint32_t server = pair * 7 % sms;
    const uint32_t receiver = (server + 1 + pair * 29 % (sms - 1)) % sms;
    total += seconds_of(
        [&] { launch_together(volley, sms, 1, ping, ping + spacing, server, receiver, rounds); });
    uint32_t last = 0;
    check(cudaMemcpy(&last, ping + spacing, sizeof last, cudaMemcpyDefault));
    require(last == rounds, "a volley ended early");
  }
  return total * 1e9 / (2.0 * pairs * rounds);
}

double lock_step_rate() {
  constexpr uint32_t rounds = 2000;
  const auto depths = on_device<uint32_t>(2 * mailboxes);
  const auto messages = on_device<uint4>(std::size_t{2} * mailboxes * mailbox_depth);
  const auto states = on_device<uint64_t>(mailboxes);
  const auto handled = on_device<Counter>(1);
  int per_sm = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, lock_step, 1024, 0));
  double seconds = 0;
  double total = 0;
  while (seconds < 2) {
    check(cudaMemset(depths.get(), 0, 2 * mailboxes * sizeof(uint32_t)));
    seconds += seconds_of([&] {
      launch_together(lock_step, sm_count() * per_sm, 1024, Round{depths.get(), messages.get()},
                      Round{depths.get() + mailboxes, messages.get() + mailboxes * mailbox_depth},
                      states.get(), rounds, handled.get());
    });
    require(take(handled) == Counter{mailboxes} * rounds, "the lock-step kernel lost messages");
    total += double{mailboxes} * rounds;
  }
  return total / seconds;
}

double single_stream_rate() {
  constexpr uint32_t burst = 1024;
  const auto memory = pinned<std::byte>(sizeof(Stream));
  auto& stream = *reinterpret_cast<Stream*>(memory.get());
  const auto sum = on_device<Counter>(1);
  Counter sent = 0;
  const double seconds = seconds_of([&] {
    sum_stream<<<1, 1024>>>(&stream, sum.get());
    const SystemAtomic head{stream.head};
    const SystemAtomic tail{stream.tail};
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds{2};
    Counter count = 0;
    while (std::chrono::steady_clock::now() < end) {
      if (static_cast<uint32_t>(count) + burst - head.load() > stream_slots) continue;
      for (const Counter last = count + burst; count != last; ++count) {
        _mm_store_si128(reinterpret_cast<__m128i*>(stream.slots + count % stream_slots),
                        _mm_cvtsi64_si128(static_cast<long long>(count)));
        tail.store(static_cast<uint32_t>(count + 1), cuda::memory_order_release);
      }
    }
    while (head.load() != static_cast<uint32_t>(count)) check(cudaPeekAtLastError());
    SystemAtomic{stream.closed}.store(1);
    sent = count;
  });
  require(take(sum) == sent / 2 * (sent - 1), "the stream's sum differs");
  return static_cast<double>(sent) / seconds;
}

double link_bytes_per_second(Toward direction) {
  constexpr std::size_t count = 16 << 20;
  constexpr int passes = 80;
  const auto words = pinned<ulonglong2>(count);
  Counter expected = 0;
  for (Counter i = 0; i < count; ++i) {
    words[i] = {i * 0x9E3779B97F4A7C15, ~i * 0xC2B2AE3D27D4EB4F};
    expected += words[i].x + words[i].y;
  }
  const auto sum = on_device<Counter>(1);
  double best = 0;
  for (const int blocks : {8, 16, 32, sm_count()}) {
    const double seconds = seconds_of([&] {
      for (int pass = 0; pass < passes; ++pass) {
        if (direction == Toward::gpu) {
          sum_all<<<blocks, 1024>>>(words.get(), count, sum.get());
        } else {
          fill_all<<<blocks, 1024>>>(words.get(), count, blocks + pass);
        }
      }
    });
    require(direction == Toward::gpu ? take(sum) == expected * passes
                                     : words[count - 1].y + 1 == Counter{0} + blocks + passes,
            "what crossed the link differs");
    best = std::max(best, passes * count * sizeof(ulonglong2) / seconds);
  }
  return best;
}

}  // namespace bench::baseline
