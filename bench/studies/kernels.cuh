// What one would write without Ringlet: a kernel for each batch, and one for each step of a search.
// The anomaly detector and the order book are the actors' own code. NVRTC compiles this file.
#include <ringlet/actors/anomaly_detector.hpp>
#include <ringlet/actors/vector_search.hpp>

#include "../fixed_book.hpp"
#include "batch_slots.hpp"

// The build checks this file with the stub generator, which also gives it to the host's compiler.
#ifdef __CUDACC_RTC__

using namespace bench;
using namespace ringlet::actors;
using Key = unsigned long long;

/// Both arrays are in pinned memory, and an answer and its flag are one store.
template <class Request, class Answer, class Handle>
void run_chain(const RequestSlot<Request>* requests, AnswerSlot<Answer>* answers, Handle handle) {
  static_assert(sizeof(AnswerSlot<Answer>) == sizeof(uint4));
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  RequestSlot<Request> slot = requests[i];
  if (!slot.first) return;
  for (;; slot = requests[i = slot.next]) {
    const AnswerSlot<Answer> answer{handle(slot.key, slot.request), 1};
    uint4 word;
    memcpy(&word, &answer, sizeof word);
    *reinterpret_cast<uint4*>(answers + i) = word;
    if (slot.next == 0) return;
  }
}

extern "C" __global__ void score_batch(const RequestSlot<Sample>* requests,
                                       AnswerSlot<double>* answers, AnomalyDetector* detectors) {
  run_chain(requests, answers,
            [=](unsigned key, Sample sample) { return detectors[key].take(sample.value); });
}

extern "C" __global__ void trade_batch(const RequestSlot<LimitOrder>* requests,
                                       AnswerSlot<OrderResult>* answers, FixedBook* books,
                                       Fill* fills, unsigned* fill_count) {
  run_chain(requests, answers, [=](unsigned key, const LimitOrder& order) {
    return books[key].place(order, key, [=](const Fill& fill) {
      fills[atomicAdd(fill_count, 1) % fill_ring_size] = fill;
    });
  });
}

/// The warp's least keys, in order.
template <unsigned Count>
void least_of_warp(const Key (&keys)[Count], Key* least) {
  Key floor = 0;
  for (unsigned rank = 0; rank < Nearest::k; ++rank) {
    Key best = ~Key{0};
    for (const Key key : keys) best = key >= floor && key < best ? key : best;
    for (int distance = 16; distance > 0; distance /= 2)
      best = min(best, __shfl_xor_sync(~0U, best, distance));
    if (threadIdx.x % 32 == 0) least[rank] = best;
    floor = best + 1;
  }
}

template <unsigned Count>
void least_of_block(const Key (&keys)[Count], Key* least) {
  constexpr unsigned candidates = search_threads / 32 * Nearest::k;
  __shared__ Key of_warps[candidates];
  least_of_warp(keys, of_warps + threadIdx.x / 32 * Nearest::k);
  __syncthreads();
  if (threadIdx.x >= 32) return;
  Key own[(candidates + 31) / 32];
  for (unsigned i = 0; i < (candidates + 31) / 32; ++i)
    own[i] = i * 32 + threadIdx.x < candidates ? of_warps[i * 32 + threadIdx.x] : ~Key{0};
  least_of_warp(own, least);
}

/// A block for each tile and query. The last of a query's blocks merges what they all found.
extern "C" __global__ void search_batch(const RequestSlot<Search>* requests,
                                        AnswerSlot<Nearest>* answers, const float* values,
                                        Key* found, unsigned* tiles_done) {
  const unsigned tile = blockIdx.x;
  const unsigned query = blockIdx.y;
  if (!requests[query].first) return;
  constexpr unsigned each = tile_vectors / search_threads;
  const float* data = values + std::size_t{tile} * tile_vectors * embedding_size;
  float distances[each] = {};
  for (unsigned dimension = 0; dimension < embedding_size; ++dimension) {
    for (unsigned i = 0; i < each; ++i) {
      const float gap =
          data[VectorSegment::place(i * search_threads + threadIdx.x, dimension, tile_vectors)] -
          requests[query].request.query[dimension];
      distances[i] += gap * gap;
    }
  }
  Key keys[each];
  for (unsigned i = 0; i < each; ++i)
    keys[i] = Key{__float_as_uint(distances[i])} << 32 |
              tile * tile_vectors + i * search_threads + threadIdx.x;
  found += query * search_tiles * Nearest::k;
  least_of_block(keys, found + tile * Nearest::k);

  if (threadIdx.x == 0) __threadfence();
  if (!__syncthreads_or(threadIdx.x == 0 &&
                        atomicInc(tiles_done + query, search_tiles - 1) == search_tiles - 1))
    return;
  __threadfence();
  Key all[search_tiles * Nearest::k / search_threads];
  for (unsigned i = 0; i < search_tiles * Nearest::k / search_threads; ++i)
    all[i] = __ldcg(found + i * search_threads + threadIdx.x);
  __shared__ Key least[Nearest::k];
  least_of_block(all, least);
  if (threadIdx.x != 0) return;
  for (unsigned rank = 0; rank < Nearest::k; ++rank) {
    answers[query].answer.ranks[rank] = {__uint_as_float(static_cast<unsigned>(least[rank] >> 32)),
                                         static_cast<unsigned>(least[rank])};
  }
  __threadfence_system();
  answers[query].done = 1;
}

/// One step of the near-far method, with a warp for each listed vertex.
extern "C" __global__ void relax_frontier(PathStep at) {
  const unsigned place = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (place >= at.count) return;
  const auto list = [&](unsigned vertex, double distance) {
    if (distance <= at.horizon) {
      if (atomicExch(at.near_marks + vertex, at.step) != at.step)
        at.near[atomicAdd(&at.frontier->near_count, 1)] = vertex;
      return;
    }
    atomicMin(&at.frontier->nearest_far, __double_as_longlong(distance));
    if (atomicExch(at.far_marks + vertex, at.round) != at.round)
      at.far[atomicAdd(&at.frontier->far_count, 1)] = vertex;
  };
  const unsigned vertex = at.listed[place];
  const double distance = __longlong_as_double(__shfl_sync(~0U, at.distances[vertex], 0));
  if (distance > at.horizon && threadIdx.x % 32 == 0) list(vertex, distance);
  if (distance > at.horizon || distance <= at.settled) return;
  for (std::size_t edge = at.first_edge[vertex] + threadIdx.x % 32;
       edge < at.first_edge[vertex + 1]; edge += 32) {
    const double offer = distance + at.weights[edge];
    const Key bits = __double_as_longlong(offer);
    if (bits < atomicMin(at.distances + at.targets[edge], bits)) list(at.targets[edge], offer);
  }
}

#endif
