// Clients ask a Batcher for scores, first all at once and then one by one, and check each answer.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <random>
#include <ringlet/gpu/pipeline.hpp>
#include <ringlet/ringlet.hpp>

#include "../common/command_line.hpp"
#include "model.hpp"

namespace {

using namespace batching;

using Clock = std::chrono::steady_clock;

constexpr const char* usage =
    "usage: batching-service [--seed N]\n"
    "An actor gathers requests by size or deadline, and a captured cuBLAS graph scores them.\n";

/// Memory that both the actors and cuBLAS can use.
template <class T>
std::shared_ptr<T> allocate_for(const ringlet::System& system, std::size_t count) {
  const bool on_gpu = system.backend() == ringlet::Backend::cuda;
  void* memory = nullptr;
  const cudaError_t result =
      on_gpu ? cudaMalloc(&memory, count * sizeof(T)) : cudaMallocHost(&memory, count * sizeof(T));
  if (result != cudaSuccess) throw std::runtime_error{cudaGetErrorString(result)};
  return {static_cast<T*>(memory), on_gpu ? cudaFree : cudaFreeHost};
}

Features random_row(std::mt19937_64& random) {
  Features row;
  for (float& value : row) value = std::uniform_real_distribution<float>{-1, 1}(random);
  return row;
}

void check(const Weights& weights, const Features& features, const Scores& scores) {
  for (unsigned score = 0; score < score_count; ++score) {
    double expected = 0;
    for (unsigned i = 0; i < feature_count; ++i)
      expected += double{weights[score][i]} * features[i];
    if (!(std::abs(scores[score] - expected) < 1e-4)) throw std::runtime_error{"a score is wrong"};
  }
}

struct Load {
  const char* name;
  unsigned clients;
  unsigned requests;  ///< Of each client.
  unsigned window;    ///< How many of them it has open at once.
};

/// Asks again while the batcher is overloaded, as it is when the graphs have to share the GPU.
Scores scores_of(ringlet::System& system, ringlet::Ref<Batcher> batcher,
                 std::pair<Features, ringlet::Future<Scores>>& request) {
  for (const auto give_up = Clock::now() + std::chrono::seconds{10};;
       request.second = system.ask(batcher, Request{request.first})) {
    try {
      return request.second.get();
    } catch (const ringlet::ActorFailed& refusal) {
      if (refusal.code() != Batcher::overloaded || Clock::now() > give_up) throw;
    }
  }
}

void drive(ringlet::System& system, ringlet::Group<Batcher> batcher, const Weights& weights,
           const Load& load, std::uint64_t seed) {
  const auto client = [&](unsigned number) {
    std::mt19937_64 random{seed + 1 + number};
    std::deque<std::pair<Features, ringlet::Future<Scores>>> open;
    for (unsigned sent = 0; sent < load.requests || !open.empty();) {
      if (sent < load.requests && open.size() < load.window) {
        const Request request{random_row(random)};
        open.emplace_back(request.features, system.ask(batcher[0], request));
        ++sent;
      } else {
        check(weights, open.front().first, scores_of(system, batcher[0], open.front()));
        open.pop_front();
      }
    }
  };

  const Batcher before = system.states(batcher)[0];
  const auto start = Clock::now();
  std::vector<std::future<void>> clients;
  for (unsigned i = 0; i < load.clients; ++i)
    clients.push_back(std::async(std::launch::async, client, i));
  for (auto& each : clients) each.get();
  const double seconds = std::chrono::duration<double>{Clock::now() - start}.count();

  const Batcher after = system.states(batcher)[0];
  std::printf(
      "%s: %u right answers in %.3f s, from %lu full batches and %lu that met their deadline\n",
      load.name, load.clients * load.requests, seconds, after.full_batches - before.full_batches,
      after.due_batches - before.due_batches);
}

void run(const example::Arguments& arguments) {
  std::mt19937_64 random{arguments.seed()};
  Weights weights;
  for (Features& row : weights) row = random_row(random);
  const Model model{weights};

  // Declared first, since they must outlast the system.
  std::shared_ptr<Features> features;
  std::shared_ptr<Scores> scores;
  ringlet::System system;
  features = allocate_for<Features>(system, std::size_t{batch_count} * batch_size);
  scores = allocate_for<Scores>(system, std::size_t{batch_count} * batch_size);

  Batcher initial;
  for (std::size_t i = 0; i < batch_count; ++i) {
    Features* in = features.get() + i * batch_size;
    Scores* out = scores.get() + i * batch_size;
    initial.batches[i] = {
        ringlet::gpu::serve(system, model.capture(in, out).instantiate(), model.stream()),
        system.adopt(in, batch_size), system.adopt(out, batch_size)};
  }
  const auto batcher = system.spawn<Batcher>(1, initial);

  std::printf("actors on %s\n", system.device_name().c_str());
  drive(system, batcher, weights, {"busy", 4, 25'000, batch_size}, arguments.seed());
  drive(system, batcher, weights, {"one at a time", 1, 1000, 1}, arguments.seed());
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"batching-service", usage, {"--seed N"}}, argc, argv, run);
}
