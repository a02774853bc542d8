#pragma once

#include <ringlet/actor.hpp>

#include "model.hpp"

namespace phold {

struct Event {};

struct Process {
  static constexpr ringlet::Traits traits{.constants = true, .timeline = true};
  using Constants = Model;

  std::uint64_t digest = 0;
  std::uint32_t draws = 0;

  void on_start(ringlet::Context<Process>& ctx) {
    while (draws < ctx.constants().events_each) schedule_next(ctx);
  }

  void on(ringlet::Context<Process>& ctx, Event /*event*/) {
    digest = with_event(digest, ctx.tick());
    schedule_next(ctx);
  }

  void schedule_next(ringlet::Context<Process>& ctx) {
    const Draw next = draw(ctx.constants(), ctx.index(), draws++);
    ctx.schedule(ctx.group()[next.process], Event{}, ctx.tick() + next.delay);
  }
};
RINGLET_ACTOR(Process, Event);

}  // namespace phold
