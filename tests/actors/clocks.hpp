// Actors that set timers and ask each other.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "lives.hpp"

namespace test {

struct Ring {
  ringlet::Time due;
  std::uint64_t parts[3];
};
struct Beat {};

struct Rung {
  ringlet::Time due;
  ringlet::Time at;
  std::uint64_t sum;
};

struct Now {};
struct SetAlarm {
  ringlet::Duration delay;
  std::uint32_t count = 1;
};
struct SetBeat {
  ringlet::Duration period;
  std::uint32_t beats;
};
struct Cancel {};
struct CancelThis {
  ringlet::Timer timer;
};
/// Sets a timer, waits in the handler until it must have fired, and cancels it.
struct Outrun {};

struct Alarm {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};

  ringlet::Recipient<Rung> listener{};
  ringlet::Timer timer{};
  std::uint32_t rings = 0;
  std::uint32_t early = 0;
  std::uint32_t beats = 0;
  std::uint32_t beats_wanted = 0;

  static ringlet::Time on(ringlet::Context<Alarm>& ctx, Now /*query*/) { return ctx.now(); }

  ringlet::Timer on(ringlet::Context<Alarm>& ctx, SetAlarm set) {
    const auto due = ctx.now() + std::chrono::duration_cast<std::chrono::nanoseconds>(set.delay);
    for (std::uint32_t i = 0; i < set.count; ++i) {
      timer = i % 2 == 0 ? ctx.after(set.delay, Ring{due, {1, 20, 300}})
                         : ctx.at(due, Ring{due, {1, 20, 300}});
    }
    return timer;
  }

  void on(ringlet::Context<Alarm>& ctx, const Ring& ring) {
    ++rings;
    if (ctx.now() < ring.due) ++early;
    const Rung rung{ring.due, ctx.now(), ring.parts[0] + ring.parts[1] + ring.parts[2]};
    if (listener) ctx.tell(listener, rung);
  }

  void on(ringlet::Context<Alarm>& ctx, SetBeat set) {
    beats_wanted = set.beats;
    timer = ctx.every(set.period, Beat{});
  }

  void on(ringlet::Context<Alarm>& ctx, Beat /*beat*/) {
    if (++beats != beats_wanted) return;
    ctx.cancel(timer);
    ctx.tell(listener, Rung{{}, ctx.now(), beats});
  }

  bool on(ringlet::Context<Alarm>& ctx, Cancel /*cancel*/) const { return ctx.cancel(timer); }
  static bool on(ringlet::Context<Alarm>& ctx, CancelThis cancel) {
    return ctx.cancel(cancel.timer);
  }

  static bool on(ringlet::Context<Alarm>& ctx, Outrun /*outrun*/) {
    using namespace std::chrono_literals;
    const ringlet::Timer soon = ctx.after(0s, Ring{});
    for (const ringlet::Time end = ctx.now() + 2ms; ctx.now() < end;) {
    }
    return ctx.cancel(soon);
  }

  static void on(ringlet::Context<Alarm>& ctx, Break failure) { ctx.fail(failure.code, "alarm"); }
};
RINGLET_ACTOR(Alarm, Now, SetAlarm, Ring, SetBeat, Beat, Cancel, CancelThis, Outrun, Break);

struct Question {
  std::int64_t number;
};
/// Answers the kept promise that many times; or, for none, refuses it.
struct Release {
  std::uint32_t answers;
};

/// Keeps a question, or forwards it.
struct Keeper {
  ringlet::Recipient<Question, std::int64_t> next{};
  ringlet::Promise<std::int64_t> kept{};
  std::int64_t number = 0;

  void on(ringlet::Context<Keeper>& ctx, Question question,
          ringlet::Promise<std::int64_t> promise) {
    if (next) return ctx.forward(next, Question{question.number + 1}, promise);
    kept = promise;
    number = question.number;
  }

  void on(ringlet::Context<Keeper>& ctx, Release release) const {
    if (release.answers == 0) ctx.refuse(kept, 9, "not today");
    for (std::uint32_t i = 0; i < release.answers; ++i) ctx.answer(kept, number + i);
  }
};
RINGLET_ACTOR(Keeper, Question, Release);

struct Squarer {
  static std::int64_t on(ringlet::Context<Squarer>& ctx, Question question) {
    if (question.number < 0) ctx.fail(-4, "negative");
    return question.number * question.number;
  }
};
RINGLET_ACTOR(Squarer, Question);

struct Inquire {
  ringlet::Recipient<Question, std::int64_t> whom;
  std::int64_t number;
  ringlet::Duration timeout;
  std::uint32_t count = 1;
};
struct Nudge {
  ringlet::Recipient<Question> whom;
};

struct Label {
  std::int64_t number;
  std::uint64_t padding[3];
};
using Reply = ringlet::Answer<std::int64_t, Label>;

struct Heard {
  ringlet::Outcome outcome;
  ringlet::DeadLetterReason reason;
  ringlet::Failure failure;
  std::int64_t tag;
  std::int64_t value;
};

struct Asker {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};

  ringlet::Recipient<Heard> listener{};
  std::uint32_t squares = 0;
  std::uint32_t others = 0;

  /// Gives the number of requests that were sent.
  static std::uint32_t on(ringlet::Context<Asker>& ctx, const Inquire& inquire) {
    std::uint32_t sent = 0;
    for (std::int64_t n = inquire.number; n < inquire.number + inquire.count; ++n) {
      if (ctx.ask(inquire.whom, Question{n}, inquire.timeout, Label{n, {}})) ++sent;
    }
    return sent;
  }

  static void on(ringlet::Context<Asker>& ctx, Nudge nudge) {
    ctx.ask(nudge.whom, Question{3}, ringlet::forever);
  }

  void on(ringlet::Context<Asker>& ctx, const Reply& reply) {
    ++(reply && reply.value == reply.tag.number * reply.tag.number ? squares : others);
    if (!listener) return;
    ctx.tell(listener,
             Heard{reply.outcome, reply.reason, reply.failure, reply.tag.number, reply.value});
  }

  void on(ringlet::Context<Asker>& ctx, const ringlet::Answer<void>& reply) const {
    ctx.tell(listener, Heard{reply.outcome, reply.reason, reply.failure, 0, 0});
  }
};
RINGLET_ACTOR(Asker, Inquire, Nudge, Reply, ringlet::Answer<void>);

}  // namespace test
