"""Actors that use their context."""

from __future__ import annotations

from dataclasses import dataclass

import ringlet as rl

ODD_TEXT = 'a "quote" \\ {} %s ??/\n#include <missing>'


@rl.actor(key=str, timers=True)
class Größe:
    """Its names and texts are no C++."""

    @dataclass
    class Constants:
        step: int = 1

    int: rl.i32 = 0
    beats: rl.u32 = 0
    timer: rl.Timer | None
    task: rl.Ref[Task] | None
    outcomes: list[tuple[rl.u8, rl.i64]]

    def delete(self, ctx: rl.Context) -> rl.Text[63]:
        self.int += ctx.constants.step
        return ctx.key

    def odd(self) -> rl.Text[63]:
        return ODD_TEXT

    def start(self, ctx: rl.Context, done: rl.Recipient[rl.f64]) -> None:
        self.timer = ctx.every(0.001, self.beat, done)
        ctx.cancel(ctx.after(0, self.delete))

    def beat(self, ctx: rl.Context, done: rl.Recipient[rl.f64]) -> None:
        self.beats += 1
        if self.beats == 3:
            ctx.cancel(self.timer)
            done.tell(ctx.now)

    def inquire(
        self, ctx: rl.Context, tasks: rl.Pool[Task], twice: rl.Recipient[rl.i64, rl.i64]
    ) -> None:
        self.task = ctx.spawn(tasks, Task(depth=7))
        ctx.ask(self.task.divide, 2, then=self._note, tag=1)
        ctx.ask(self.task.divide, 0, then=self._note, tag=2)
        ctx.ask(twice.ask, 21, then=self._note, tag=3, timeout=60)
        ctx.reduce("sum", tasks.divide, 1, then=self._note, tag=4)
        ctx.keyed[ctx.key + "!"].delete()

    def _note(self, answer: rl.Answer[rl.i64], tag: rl.u8) -> None:
        self.outcomes.append((tag, answer.value if answer.ok else -1))


@rl.actor
class Task:
    depth: rl.i32 = 0
    starts: rl.i32 = 0

    def on_start(self) -> None:
        self.starts += 1

    def divide(self, by: int) -> int:
        self.starts += 10
        return self.depth // by

    def split(self, ctx: rl.Context, leaves: rl.Recipient[rl.u32]) -> None:
        if self.depth == 0:
            leaves.tell(1)
        for _ in range(2 if self.depth else 0):
            ctx.spawn(ctx.pool, Task(self.depth - 1)).split(leaves)
        ctx.stop()


@rl.actor(timeline=True)
class Station:
    random: rl.Random
    visits: list[tuple[rl.u64, rl.i32]]
    alarm: rl.Scheduled | None

    def arrive(self, ctx: rl.Context, hops: rl.i32) -> None:
        self.visits.append((ctx.tick, hops))
        ctx.cancel(self.alarm)
        self.alarm = ctx.schedule(ctx.tick + 1000, self.ring)
        if hops > 0:
            onward = self.random.choice(ctx.group)
            ctx.schedule(ctx.tick + self.random.randint(10, 20), onward.arrive, hops - 1)

    def ring(self, ctx: rl.Context) -> None:
        self.visits.append((ctx.tick, -1))

    def wake_all(self, ctx: rl.Context, delay: int) -> None:
        ctx.schedule(ctx.tick + 100 // delay, ctx.group.ring)
