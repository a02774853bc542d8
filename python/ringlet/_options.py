"""The settings of systems and of groups."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from ._arrays import as_numpy
from ._columns import checked_numbers
from ._types.scalars import U32

_BACKENDS = ("automatic", "cpu", "cuda")
_ON_FAILURE = ("resume", "restart", "stop", "escalate")
_TIMES = {
    "lease",
    "park_after",
    "tell_timeout",
    "ask_timeout",
    "pause_timeout",
    "shutdown_timeout",
    "handler_deadline",
}

Placement = Literal["blocks", "hash"] | int | Sequence[int] | np.ndarray[Any, Any]
"""How actors are spread over nodes: in ranges, by a hash, all on one node, or on one node each."""


class Options(TypedDict, total=False):
    """The further keywords of `System`. They are those of C++, with times in seconds."""

    device: int
    gpu_share: float
    cpu_threads: int
    peer_access: bool
    queue_bytes: int
    lane_bytes: int
    lease: float
    park_after: float
    tell_timeout: float
    ask_timeout: float
    pause_timeout: float
    shutdown_timeout: float
    handler_deadline: float
    debug: bool
    sample_every: int
    max_timers: int
    max_monitors: int
    body_bytes: int
    recursion_bytes: int
    heap_bytes: int


@dataclass(frozen=True)
class Supervision:
    """What becomes of an actor whose handler raises. Its class needs a lifecycle."""

    on_failure: Literal["resume", "restart", "stop", "escalate"] = "resume"
    """Whether it goes on as it is, goes on from its first state, ends, or ends and fails the actor
    that spawned it."""
    max_restarts: int = 3
    """An actor that would restart more often within `restart_window` ends instead."""
    restart_window: float = 5.0
    """In seconds."""
    log_failures: bool = True
    """Whether each failure is written to the log."""

    def _native(self) -> tuple[int, int, float, bool]:
        policy = choice("on_failure", self.on_failure, _ON_FAILURE)
        window = seconds(self.restart_window)
        return policy, U32.checked(self.max_restarts), window, bool(self.log_failures)


class Health(NamedTuple):
    """A system's condition."""

    condition: str
    """One of "running", "paused", "stuck", "closed", "faulted" and "degraded"."""
    problem: str
    """What is wrong, or an empty text."""
    lost: int
    """How many pieces of work have been lost since the start."""


class CheckpointInfo(NamedTuple):
    """What `System.checkpoint` has written, or `System.restore` has read."""

    number: int
    """It counts up from 1, across restores."""
    bytes: int
    """The size of the file."""
    pause: float
    """How many seconds the actors stood still."""


def choice(name: str, given: Any, choices: Sequence[str]) -> int:
    if given not in choices:
        raise ValueError(f"{name} is one of {', '.join(choices)}, and not {given!r}")
    return choices.index(given)


def seconds(time: Any) -> float:
    """None stands for no limit."""
    if time is None:
        return math.inf
    if not isinstance(time, numbers.Real) or math.isnan(time):
        raise TypeError(f"a time is a number of seconds, and not {time!r}")
    return float(time)


def native_options(
    backend: str, nodes: Sequence[str], options: Options
) -> tuple[int, list[tuple[int, int]], dict[str, Any]]:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"a System has no option named {unknown[0]}")
    listed = []
    for node in nodes.split(",") if isinstance(nodes, str) else nodes:
        if not (found := re.fullmatch(r"(cpu)|cuda(?::(\d{1,4}))?", str(node).strip())):
            raise ValueError(f"a node is cpu, or a GPU such as cuda:0, and not {node!r}")
        listed.append((1, 0) if found[1] else (2, int(found[2] or 0)))
    given = {name: seconds(value) if name in _TIMES else value for name, value in options.items()}
    return choice("backend", backend, _BACKENDS), listed, given


def native_placement(placement: Placement, count: int | None) -> Any:
    if isinstance(placement, str):
        choice("placement", placement, ("blocks", "hash"))
        return placement
    if isinstance(placement, numbers.Integral):
        return U32.checked(placement)
    nodes = as_numpy(placement)
    if nodes.shape != (count,):
        raise ValueError("a placement that is an array has one node for each actor of a Group")
    return np.ascontiguousarray(checked_numbers(nodes, U32))
