"""Prints the seconds from `import ringlet` to the first answer."""

import time

start = time.perf_counter()

import ringlet as rl  # noqa: E402


@rl.actor
class Counter:
    total: rl.i64 = 0

    def add(self, amount: rl.i64) -> None:
        self.total += amount

    def get(self) -> rl.i64:
        return self.total


with rl.System() as system:
    counters = system.spawn(Counter, 1_000_000)
    counters[42].add(5)
    if counters[42].get().result() != 5:
        raise SystemExit("wrong result")
    print(time.perf_counter() - start)
