// Gathers requests into batches, has a graph score each batch, and answers every asker.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace batching {

inline constexpr unsigned feature_count = 32;
inline constexpr unsigned score_count = 8;
inline constexpr unsigned batch_size = 64;
/// One batch fills while the others are with their graphs.
inline constexpr unsigned batch_count = 8;
/// How long a request waits for others to join it.
inline constexpr std::chrono::microseconds longest_wait{200};

using Features = std::array<float, feature_count>;
using Scores = std::array<float, score_count>;

struct Request {
  Features features;
};
struct Deadline {};

/// The graph reads `features` and writes `scores`, a row of each for each request.
struct Batch {
  ringlet::Recipient<ringlet::StartGraph, ringlet::GraphDone> graph;
  ringlet::Buffer<Features> features;
  ringlet::Buffer<const Scores> scores;
  std::array<ringlet::Promise<Scores>, batch_size> askers{};
  unsigned size = 0;
  bool running = false;
};

struct Batcher {
  static constexpr ringlet::Traits traits{.timers = true};
  /// The tag is the batch's number.
  using Scored = ringlet::Answer<ringlet::GraphDone, unsigned>;
  enum Refusal : std::int32_t { overloaded = 1, not_scored };

  std::array<Batch, batch_count> batches{};
  unsigned filling = 0;
  ringlet::Timer deadline;
  std::uint64_t full_batches = 0;
  std::uint64_t due_batches = 0;

  void on(ringlet::Context<Batcher>& ctx, const Request& request, ringlet::Promise<Scores> asker) {
    for (unsigned tried = 0; batches[filling].running; filling = (filling + 1) % batch_count) {
      if (++tried == batch_count) return ctx.refuse(asker, overloaded, "every batch is running");
    }
    Batch& batch = batches[filling];
    ctx.view(batch.features)[batch.size] = request.features;
    batch.askers[batch.size++] = asker;
    if (batch.size == batch_size) {
      ctx.cancel(deadline);
      ++full_batches;
      start(ctx);
    } else if (batch.size == 1) {
      deadline = ctx.after(longest_wait, Deadline{});
    }
  }

  void on(ringlet::Context<Batcher>& ctx, Deadline /*deadline*/) {
    ++due_batches;
    start(ctx);
  }

  void on(ringlet::Context<Batcher>& ctx, const Scored& scored) {
    Batch& batch = batches[scored.tag];
    const auto scores = ctx.view(batch.scores);
    for (unsigned i = 0; i < batch.size; ++i) {
      scored ? ctx.answer(batch.askers[i], scores[i])
             : ctx.refuse(batch.askers[i], not_scored, scored.failure.text);
    }
    batch.size = 0;
    batch.running = false;
  }

 private:
  void start(ringlet::Context<Batcher>& ctx) {
    batches[filling].running = true;
    // With no timeout, a batch is never refilled while its graph may still be running.
    if (ctx.ask(batches[filling].graph, ringlet::StartGraph{}, ringlet::forever, filling)) return;
    on(ctx,
       Scored{ringlet::Outcome::undeliverable, {}, {0, "the graph could not be asked"}, filling});
  }
};
RINGLET_ACTOR(Batcher, Request, Deadline, Batcher::Scored);

}  // namespace batching
