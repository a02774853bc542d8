// Actors for the tests of handlers that reuse their message's slots or their timer's record.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Consult {
  bool is_answered;
};

struct Consultant {
  static void on(ringlet::Context<Consultant>& ctx, Consult consult,
                 ringlet::Promise<std::uint64_t> promise) {
    if (consult.is_answered) ctx.answer(promise, std::uint64_t{1});
  }
};
RINGLET_ACTOR(Consultant, Consult);

struct Resume {};

/// Each of its handlers starts one request or timer, whose deadline is earlier or later than the
/// last one's.
struct Consulter {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Group<Consultant> consultants;
  std::uint32_t steps = 0;
  std::uint32_t early = 0;  ///< How many timeouts and timers have come before their time.
  ringlet::Time due{};
  ringlet::Promise<void> done{};

  void on(ringlet::Context<Consulter>& ctx, std::uint32_t /*start*/,
          ringlet::Promise<void> promise) {
    done = promise;
    step(ctx);
  }
  void on(ringlet::Context<Consulter>& ctx, const ringlet::Answer<std::uint64_t>& answer) {
    early += !answer && ctx.now() < due ? 1 : 0;
    step(ctx);
  }
  void on(ringlet::Context<Consulter>& ctx, Resume /*resume*/) {
    early += ctx.now() < due ? 1 : 0;
    step(ctx);
  }

  void step(ringlet::Context<Consulter>& ctx) {
    using std::chrono::milliseconds;
    if (steps == 6) return ctx.answer(done);
    const std::uint32_t kind = steps++;
    const milliseconds delay{kind == 0 ? 3'600'000 : kind == 2 || kind == 3 ? 50 * kind : 1};
    due = ctx.now() + delay;
    if (kind == 4) {
      ctx.after(delay, Resume{});
    } else {
      ctx.ask(consultants[ctx.index()], Consult{kind % 2 == 0}, delay);
    }
  }
};
RINGLET_ACTOR(Consulter, std::uint32_t, ringlet::Answer<std::uint64_t>, Resume);

/// Counts the numbers from one up that come in order.
struct Sequence {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::uint64_t last = 0;

  void on(std::uint64_t number) { last += number == last + 1 ? 1 : 0; }
};
RINGLET_ACTOR(Sequence, std::uint64_t);

template <class Reply>
struct PassOn {
  std::uint64_t number;
  bool fails;
};

/// Tells its Sequence the number that it is asked with, and then answers or fails.
struct Passer {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  ringlet::Keyed<Sequence> sequences;

  void on(ringlet::Context<Passer>& ctx, PassOn<void> pass) const {
    ctx.tell(sequences[ctx.key()], pass.number);
    if (pass.fails) ctx.fail(7, "as asked");
  }
  std::uint64_t on(ringlet::Context<Passer>& ctx, PassOn<std::uint64_t> pass) const {
    on(ctx, PassOn<void>{pass.number, pass.fails});
    return pass.number;
  }
};
RINGLET_ACTOR(Passer, PassOn<void>, PassOn<std::uint64_t>);

}  // namespace test
