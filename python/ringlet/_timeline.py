"""Timelines, which run actors in virtual time, and the sources that feed them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native as native
from ._addresses import Actors, Group
from ._columns import make_rows, parts_of, row_count
from ._future import Future
from ._sending import Call, receivers_and_handler
from ._types.base import Environment
from ._types.records import Field
from ._types.scalars import U64

if TYPE_CHECKING:
    from ._system import System

END_OF_TIME = 2**64 - 1
"""The tick after every event's. As a lookahead, it says that no actor affects another."""
_MOST_EVENT_BYTES = 1024


def checked_tick(tick: Any) -> int:
    try:
        return U64.checked(tick)
    except TypeError:
        raise TypeError(f"a tick is a whole number, and not {tick!r}; round it first") from None


class Scheduler:
    """What a Timeline and a Source share."""

    _native: native.Timeline | native.Source

    def schedule(self, tick: Any, method: Any, /, *args: Any, **kwargs: Any) -> None:
        """Schedules an event, as in `timeline.schedule(10, clinics[3].arrive, patient)`.

        The method may be one of a Group or a Selection. The tick and the arguments may be arrays,
        with a row for each event.
        """
        call = Call(*receivers_and_handler(method, args), args, kwargs)
        message = call.handler.message
        if not isinstance(call.to, Actors) or not call.to._classes.model.has_timeline:
            raise TypeError(f"{call.to!r} takes no events; its class needs timeline=True")
        if message.is_packed or message.size > _MOST_EVENT_BYTES:
            raise TypeError(f"{call.handler.name} cannot be an event, which has at most 1 KiB")
        ticks = list(parts_of([(Field("the tick", U64), tick)]))
        count = row_count(ticks, call.rows)
        if isinstance(call.to, Group):
            if count is None:
                self._native.schedule_all(call.group_id(True), call.encoded(), checked_tick(tick))
                return
            count = row_count(ticks, len(call.to))
        count = 1 if count is None else count
        if ticks[0].rows is None:
            checked_tick(tick)
        rows = np.ascontiguousarray(make_rows(U64.size, ticks, count, Environment()))
        self._native.schedule(call.host_bulk(count), rows.view(np.uint64).reshape(-1))


class Timeline(Scheduler):
    """Groups whose actors handle events in the order of their ticks. `System.timeline` makes one.

    Schedule events while no run is under way. During a run, use a `Source`.
    """

    _native: native.Timeline

    def __init__(self, system: System, timeline: native.Timeline) -> None:
        self._system, self._native = system, timeline

    def start(self, until: int = END_OF_TIME) -> Future[None]:
        """Starts a run, as `run` does, and returns a future for its end."""
        ask = self._native.run_until(checked_tick(until))
        return Future(ask, 0, lambda data, system: None, self._system)

    def run(self, until: int = END_OF_TIME) -> None:
        """Handles all events before the tick `until`, or until none is left, and waits for that.

        It raises the error of a handler that fails. Ctrl-C halts the run, and a later one goes on.
        """
        try:
            self.start(until).result()
        except KeyboardInterrupt:
            self.halt()
            raise

    def step(self) -> bool:
        """Handles all events of the next tick that has any. Returns False if there was none."""
        return self._native.step()

    def halt(self) -> None:
        """Ends the run that is under way after its present window, and waits for that."""
        self._native.halt()

    @property
    def now(self) -> int:
        """Every event before this tick has been handled."""
        return self._native.progress().now

    def progress(self) -> native.TimelineMetrics:
        """Returns how far the timeline has got."""
        return self._native.progress()

    def source(self, name: str, *, drop_late: bool = False) -> Source:
        """Opens a source of events. Open all sources before the run that they feed.

        An event before the source's watermark fails the run, unless `drop_late` is set.
        """
        return Source(self._native.source(name, drop_late))


class Source(Scheduler):
    """Feeds events into a timeline while that runs, for one thread at a time.

    Use it in a `with` statement, or `close` it. If an exception leaves the statement, or the source
    is dropped while open, its input is incomplete and the run fails.
    """

    _native: native.Source

    def __init__(self, source: native.Source) -> None:
        self._native = source

    def advance(self, watermark: int) -> None:
        """Promises to schedule no more events before that tick, so the timeline can reach it."""
        self._native.advance(checked_tick(watermark))

    @property
    def watermark(self) -> int:
        """The highest tick that `advance` was given."""
        return self._native.watermark()

    @property
    def late_events(self) -> int:
        """How many events have come after the watermark had passed their tick."""
        return self._native.late_events()

    @property
    def offset(self) -> int:
        """The position in the input from which to go on after a restore; see `feed`."""
        return self._native.offset()

    @contextlib.contextmanager
    def feed(self, next_offset: int) -> Iterator[None]:
        """Makes the calls in a `with` statement one step, which no checkpoint splits."""
        offset, reached = U64.checked(next_offset), None
        self._native.begin_feed()
        try:
            yield
            reached = offset
        finally:
            self._native.end_feed(reached)

    def close(self) -> None:
        """Ends the input, so that this source no longer holds the timeline back."""
        self._native.close()

    def __enter__(self) -> Source:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._native.close() if kind is None else self._native.abandon()
