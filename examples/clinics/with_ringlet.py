"""The clinics on a timeline, where each clinic is an actor and each patient an event."""

from collections import deque

from model import DOCTORS, MEAN_GAP, MEAN_VISIT, PATIENCE, REFERRED, TRAVEL, Statistics

import ringlet as rl

MINUTE = 60_000
"""A tick is a millisecond."""


@rl.actor(timeline=True)
class Clinic:
    free_doctors: int = DOCTORS
    waiting: deque[tuple[int, rl.Scheduled]] = deque()
    """When each patient came, and the event at which they give up."""
    dice: rl.Random = rl.Random(1)
    seen: int = 0
    left: int = 0
    admitted: int = 0
    waited: int = 0

    def on_start(self, ctx: rl.Context) -> None:
        ctx.schedule(self._later(ctx, MEAN_GAP), self.walk_in)

    def walk_in(self, ctx: rl.Context) -> None:
        ctx.schedule(self._later(ctx, MEAN_GAP), self.walk_in)
        self.arrive(ctx)

    def arrive(self, ctx: rl.Context) -> None:
        if self.free_doctors > 0:
            self._admit(ctx, ctx.tick)
        else:
            leaving = ctx.schedule(ctx.tick + PATIENCE * MINUTE, self.give_up)
            self.waiting.append((ctx.tick, leaving))

    def give_up(self) -> None:
        self.waiting.popleft()
        self.left += 1

    def end_visit(self, ctx: rl.Context) -> None:
        self.seen += 1
        self.free_doctors += 1
        if self.dice.random() < REFERRED:
            onward = ctx.group[(ctx.index + 1) % len(ctx.group)]
            ctx.schedule(ctx.tick + TRAVEL * MINUTE, onward.arrive)
        if self.waiting:
            arrival, leaving = self.waiting.popleft()
            ctx.cancel(leaving)
            self._admit(ctx, arrival)

    def _admit(self, ctx: rl.Context, arrival: int) -> None:
        self.free_doctors -= 1
        self.admitted += 1
        self.waited += ctx.tick - arrival
        ctx.schedule(self._later(ctx, MEAN_VISIT), self.end_visit)

    def _later(self, ctx: rl.Context, mean: float) -> int:
        return ctx.tick + round(self.dice.expovariate(1 / mean) * MINUTE)


def simulate(count: int, minutes: int) -> Statistics:
    with rl.System() as system:
        clinics = system.spawn(Clinic, count)
        system.timeline(clinics, lookahead=TRAVEL * MINUTE).run(until=minutes * MINUTE)
        states = system.states(clinics)
    seen, left, admitted, waited = (
        int(states[name].sum()) for name in ("seen", "left", "admitted", "waited")
    )
    return Statistics(seen, left, waited / admitted / MINUTE)
