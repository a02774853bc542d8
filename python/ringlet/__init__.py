"""Actors that live on the GPU.

import ringlet as rl

@rl.actor
class Counter:
    total: rl.i64 = 0

    def add(self, amount: rl.i64) -> rl.i64:
        self.total += amount
        return self.total

with rl.System() as system:
    counters = system.spawn(Counter, 1_000_000)
    print(counters[42].add(5).result())
"""

from . import _native
from ._actor import actor
from ._addresses import Group, Keyed, KeyRef, Pool, Ref, Selection
from ._annotations import Array, Text, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from ._buffers import Buffer
from ._context import Answer, Context, Scheduled, Timer
from ._errors import (
    ActorFailed,
    BackendUnavailable,
    Cancelled,
    CheckpointError,
    Closed,
    CompileError,
    DeviceFault,
    Error,
    InvalidArgument,
    MailboxFull,
    MalformedMessage,
    OutOfMemory,
    Timeout,
    Undeliverable,
)
from ._future import Future
from ._inspection import cpp_source, dtype
from ._load import Library, load
from ._native import DeadLetters, Metrics, TimelineMetrics
from ._options import CheckpointInfo, Health, Options, Supervision
from ._ports import Inbox, Promise, Recipient
from ._random import Random
from ._system import System
from ._timeline import END_OF_TIME, Source, Timeline

__version__ = _native.version
__all__ = [
    "END_OF_TIME", "ActorFailed", "Answer", "Array", "BackendUnavailable", "Buffer", "Cancelled",
    "CheckpointError", "CheckpointInfo", "Closed", "CompileError", "Context", "DeadLetters",
    "DeviceFault", "Error", "Future", "Group", "Health", "Inbox", "InvalidArgument", "KeyRef",
    "Keyed", "Library", "MailboxFull", "MalformedMessage", "Metrics", "Options", "OutOfMemory",
    "Pool", "Promise", "Random", "Recipient", "Ref", "Scheduled", "Selection", "Source",
    "Supervision", "System", "Text", "Timeline", "TimelineMetrics", "Timeout", "Timer",
    "Undeliverable", "actor", "cpp_source", "dtype", "f32", "f64", "i8", "i16", "i32", "i64",
    "load", "u8", "u16", "u32", "u64",
]  # fmt: skip
