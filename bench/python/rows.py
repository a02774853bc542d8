"""Measures the Python package on a GPU, and adds its rows to the summary.

usage: rows.py RINGLET_BENCH SUMMARY.json
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ringlet as rl

HERE = Path(__file__).parent
ACTORS = 1 << 20
SUSTAINED = 2.0
LOW_32 = 0xFFFFFFFF
TARGETS = {
    "py_ask_us": ("<=", 8),
    "py_bulk_in": (">=", 0.8),
    "py_random": (">=", 0.9),
    "py_cold_s": ("<=", 5),
    "py_cached_s": ("<=", 1),
}


@rl.actor
class Accumulator:
    total: rl.u64 = 0

    def add(self, amount: rl.u64) -> rl.u64:
        self.total += amount
        return self.total


def scramble(x: int) -> int:
    x = (x ^ x >> 15) * 0x2C1B3C6D & LOW_32
    x = (x ^ x >> 12) * 0x297A2D39 & LOW_32
    return x ^ x >> 15


@rl.actor
class Relay:
    """The Relay of actors.hpp."""

    visits: rl.u32 = 0
    entropy: rl.u32 = 0

    def wander(self, ctx: rl.Context, seed: rl.u32, hops_left: rl.u32) -> None:
        self.entropy = (self.entropy + seed) & LOW_32
        self.visits += 1
        seed = scramble((self.entropy + ctx.index * 0x9E3779B1 + self.visits) & LOW_32)
        if hops_left != 0:
            ctx.group[seed % ACTORS].wander(seed, hops_left - 1)


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong result: {what}")


def ask_microseconds(system: rl.System) -> float:
    actors, totals, times = system.spawn(Accumulator, ACTORS), [0] * ACTORS, []
    end = time.perf_counter() + SUSTAINED
    while time.perf_counter() < end:
        index = random.randrange(ACTORS)
        start = time.perf_counter()
        answer = actors[index].add(index).result()
        times.append(time.perf_counter() - start)
        totals[index] += index
        require(answer == totals[index], "an answer")
    return statistics.median(times) * 1e6


def bulk_rate(system: rl.System) -> float:
    actors, calls = system.spawn(Accumulator, ACTORS), 0
    indices = np.random.default_rng(1).integers(0, ACTORS, ACTORS)
    amounts = np.arange(ACTORS, dtype=np.uint64)
    start = time.perf_counter()
    while time.perf_counter() - start < SUSTAINED:
        system.tell(actors[indices].add, amounts)
        calls += 1
    system.wait_idle()
    rate = calls * ACTORS / (time.perf_counter() - start)
    require(system.states(actors)["total"].sum() == calls * amounts.sum(), "the totals")
    return rate


def relay_rate(system: rl.System, relays: rl.Group[Any], send_off: Callable[..., None]) -> float:
    expected, hops = 0, 2000
    while True:
        start = time.perf_counter()
        send_off(1, hops)
        system.wait_idle()
        seconds = time.perf_counter() - start
        expected += ACTORS * (hops + 1)
        require(system.states(relays)["visits"].sum(dtype=np.uint64) == expected, "the visits")
        if seconds >= SUSTAINED:
            return ACTORS * (hops + 1) / seconds
        hops = int(hops * 1.1 * SUSTAINED / seconds)


def seconds_to_first_answer() -> tuple[float, float]:
    """Returns the time with an empty cache, and then the median of five with that cache filled."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"RINGLET_CACHE_DIR": cache, "RINGLET_BACKEND": "cuda"}
        command = [sys.executable, str(HERE / "first_answer.py")]
        cold, *cached = (float(subprocess.check_output(command, env=variables)) for _ in range(6))
    return cold, statistics.median(cached)


def main(cpp_bench: str, summary_path: str) -> None:
    cold, cached = seconds_to_first_answer()
    cpp_bulk = float(subprocess.check_output([cpp_bench, "columns"]))
    with rl.System("cuda") as system:
        gpu, ask, bulk = system.device_name, ask_microseconds(system), bulk_rate(system)
        relays = system.spawn(Relay, ACTORS)
        in_python = relay_rate(system, relays, relays.wander)
        require(system.dead_letters().total == 0, "there were dead letters")
    types = rl.load(HERE.parent / "actors.hpp")
    with rl.System("cuda") as system:
        relays = system.spawn(types.Relay, ACTORS)
        in_cpp = relay_rate(system, relays, relays.Wander)

    values = ask, bulk / cpp_bulk, in_python / in_cpp, cold, cached
    rows = dict(zip(TARGETS, values, strict=True))
    print(f"\n{gpu}\nbulk tells: {bulk / 1e9:.3f} G/s from NumPy, {cpp_bulk / 1e9:.3f} from C++")
    print(f"random: {in_python / 1e9:.2f} G/s in Python, {in_cpp / 1e9:.2f} in C++")
    for name, value in rows.items():
        relation, target = TARGETS[name]
        is_met = value <= target if relation == "<=" else value >= target
        print(f"{name:14}{value:8.2f}  {relation} {target:<4} {'met' if is_met else 'MISSED'}")

    path = Path(summary_path)
    summary = json.loads(path.read_text()) if path.exists() else {}
    if summary.get("gpu") != gpu:
        summary = {"gpu": gpu, "rows": {}}
    summary["rows"] |= rows
    path.write_text(json.dumps(summary, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
