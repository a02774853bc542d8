"""The actors that several files share, so that each is compiled once."""

from dataclasses import dataclass

import ringlet as rl


@dataclass
class Point:
    x: rl.f32 = 0.0
    y: rl.f32 = 0.0


@dataclass
class Alert:
    index: rl.u32
    total: rl.i64
    label: rl.Text[7] = ""


@rl.actor
class Counter:
    total: rl.i64 = 0
    small: rl.u8
    position: Point
    weights: rl.Array[rl.f32, 3]
    alerts: rl.Recipient[Alert] | None
    table: rl.Buffer[rl.f32]
    peer: rl.Ref["Counter"] | None
    waiter: rl.Promise[rl.i64]

    def add(self, amount: rl.i64) -> None:
        self.total += amount

    def get(self) -> rl.i64:
        return self.total

    def scale(self, amount: rl.u8, factor: rl.i32 = 1) -> rl.i64:
        self.small = amount
        return amount * factor

    def move(self, step: Point, is_back: bool = False) -> Point:
        sign = -1 if is_back else 1
        self.position = Point(self.position.x + sign * step.x, self.position.y + sign * step.y)
        return self.position

    def weigh(self, weights: rl.Array[rl.f32, 3]) -> rl.Array[rl.f32, 3]:
        self.weights = weights
        return [weights[2], weights[1], weights[0]]

    def weight(self, index: rl.i32) -> rl.f32:
        return self.weights[index]

    def report(self, ctx: rl.Context, to: rl.Recipient[Alert], label: rl.Text[7]) -> None:
        to.tell(Alert(ctx.index, self.total, label))

    def link(self, peer: rl.Ref["Counter"]) -> None:
        self.peer = peer

    def pass_on(self, amount: rl.i64) -> rl.Ref["Counter"]:
        if self.peer is not None:
            self.peer.add(amount)
        return self.peer

    def double(self, ctx: rl.Context, table: rl.Buffer[rl.f32]) -> rl.f32:
        table[ctx.index] *= 2
        return table[-1]

    def wait(self, promise: rl.Promise[rl.i64]) -> None:
        self.waiter = promise

    def release(self, is_kind: bool) -> None:
        if is_kind:
            self.waiter.answer(self.total)
        else:
            self.waiter.refuse(LookupError("not today"))


@rl.actor(key=int)
class Account:
    balance: rl.i64 = 0

    def deposit(self, amount: rl.i32) -> rl.i64:
        self.balance += amount
        return self.balance

    def own_key(self, ctx: rl.Context) -> rl.i64:
        return ctx.key
