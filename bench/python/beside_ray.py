"""Times calls to one actor in Ray and on Ringlet's CPU backend, on this machine."""

import os
import time
from collections.abc import Callable
from typing import Any

import ray

import ringlet as rl

SUSTAINED = 2.0
IN_FLIGHT = 1000


class Counter:
    total: int = 0

    def add(self, amount: int) -> int:
        self.total += amount
        return self.total


@rl.actor
class RingletCounter(Counter):
    total: int = 0


def calls_per_second(call: Callable[[], Any], wait: Callable[[Any], int], at_once: int) -> float:
    """Makes that many calls, waits for each answer and checks it, and does so again."""
    total = first = wait(call())
    start = time.perf_counter()
    while time.perf_counter() - start < SUSTAINED:
        for future in [call() for _ in range(at_once)]:
            total += 1
            if wait(future) != total:
                raise SystemExit("wrong result")
    return (total - first) / (time.perf_counter() - start)


def report(name: str, call: Callable[[], Any], wait: Callable[[Any], int]) -> None:
    one, many = (calls_per_second(call, wait, at_once) for at_once in (1, IN_FLIGHT))
    print(f"{name:14}{one:12,.0f} calls/s one at a time{many:12,.0f} with {IN_FLIGHT:,} in flight")


def main() -> None:
    with rl.System("cpu") as system:
        counter = system.spawn(RingletCounter)[0]
        report("Ringlet", lambda: counter.add(1), rl.Future.result)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init("local", num_gpus=0, include_dashboard=False, _node_ip_address="127.0.0.1")
    remote = ray.remote(Counter).remote()
    report(f"Ray {ray.__version__}", lambda: remote.add.remote(1), ray.get)
    ray.shutdown()


if __name__ == "__main__":
    main()
