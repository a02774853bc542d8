// Actors that work with graphs and streams.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

using Cells = ringlet::Buffer<unsigned>;

struct Repeat {
  ringlet::Recipient<ringlet::StartGraph, ringlet::GraphDone> graph;
  Cells cell;
  unsigned times;
};

/// Adds one to the cell, has the graph triple it, and so on. Answers with how many runs it saw.
struct Repeater {
  static constexpr ringlet::Traits traits{.timers = true};
  using Done = ringlet::Answer<ringlet::GraphDone>;

  Repeat job{};
  ringlet::Promise<unsigned> finished;
  unsigned expected = 0;
  unsigned runs = 0;

  void on(ringlet::Context<Repeater>& ctx, Repeat repeat, ringlet::Promise<unsigned> promise) {
    job = repeat;
    finished = promise;
    start(ctx);
  }

  void on(ringlet::Context<Repeater>& ctx, const Done& done) {
    if (!done) return ctx.refuse(finished, 1, done.failure.text);
    const bool right = ctx.view(job.cell)[0] == expected && done.value.gpu_time.count() > 0;
    right && ++runs < job.times ? start(ctx) : ctx.answer(finished, runs);
  }

  void start(ringlet::Context<Repeater>& ctx) {
    expected = ++ctx.view(job.cell)[0] * 3;
    ctx.ask(job.graph, ringlet::StartGraph{}, std::chrono::seconds{60});
  }
};
RINGLET_ACTOR(Repeater, Repeat, Repeater::Done);

struct Take {
  Cells cell;
};
struct Keep {
  Cells cell;
};
struct LetGo {
  unsigned value;
};
struct Count {
  unsigned number;
};
struct Spin {};
struct Rest {};

struct Holder {
  std::uint64_t hash = 0;
  Cells kept;
  ringlet::Promise<void> release;
  bool resting = false;

  /// Reads the cell and adds one to it.
  unsigned on(ringlet::Context<Holder>& ctx, Take take) {
    const unsigned seen = ctx.view(take.cell)[0]++;
    hash = hash * 31 + seen;
    return seen;
  }

  void on(Keep keep, ringlet::Promise<void> promise) {
    kept = keep.cell;
    release = promise;
  }

  void on(ringlet::Context<Holder>& ctx, LetGo let_go) {
    ctx.view(kept)[0] = let_go.value;
    ctx.answer(release);
  }

  void on(Count count) { hash = hash * 31 + count.number; }

  void on(ringlet::Context<Holder>& ctx, Spin spin) {
    if (!resting) ctx.tell(ctx.self(), spin);
  }
  void on(Rest /*rest*/) { resting = true; }
};
RINGLET_ACTOR(Holder, Take, Keep, LetGo, Count, Spin, Rest);

}  // namespace test
