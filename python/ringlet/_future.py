"""The future of an ask."""

from __future__ import annotations

import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _callbacks, _native
from ._errors import Closed, Error, Timeout
from ._model import VARIABLE_SIZE

if TYPE_CHECKING:
    from ._system import System

_T_co = TypeVar("_T_co", covariant=True)

_TURN = 0.05
"""The longest that one thread keeps others from the ask, in seconds."""
_this_thread = threading.local()


@dataclass(frozen=True)
class _InLoop:
    """A callback that runs in an event loop of asyncio's."""

    loop: Any
    callback: Callable[[Any], object]

    def __call__(self, future: Future[Any]) -> None:
        if not self.loop.is_closed():
            self.loop.call_soon_threadsafe(self.callback, future)


def _unwrapped(callback: object) -> object:
    return callback.callback if isinstance(callback, _InLoop) else callback


class Future(Generic[_T_co]):
    """An answer or an error, which may not have come yet. Any thread may use it, or `await` it.

    A future always ends, at the latest with `Timeout` once the ask's own timeout has passed.
    Dropping it does not take the message back.
    """

    __slots__ = ("_ask", "_size", "_decode", "_system", "_lock", "_value", "_error", "_watch")

    def __init__(
        self, ask: _native.Ask, size: int, decode: Callable[[Any, System], _T_co], system: System
    ) -> None:
        self._ask: _native.Ask | None = ask
        """None once the outcome is known."""
        self._size, self._decode, self._system = size, decode, system
        self._lock = threading.Lock()
        self._error: Exception | None = None
        self._watch: tuple[threading.Event, list[Callable[[Any], object]]] | None = None
        """Set once the library's callback thread has taken over the ask."""

    def _take(self, timeout: float) -> None:
        """Call it under the lock."""
        if (ask := self._ask) is None:
            return
        try:
            is_packed = self._size == VARIABLE_SIZE
            data = ask.read_packed(timeout) if is_packed else ask.read(timeout, self._size)
        except (Error, MemoryError) as error:
            self._error, self._ask = error, None
            return
        if data is not None:
            try:
                self._value = self._decode(data, self._system)
            except Exception as error:
                self._error = error
            self._ask = None

    def _wait(self, timeout: float | None) -> bool:
        end = math.inf if timeout is None else time.monotonic() + timeout
        left = _TURN if timeout is None else timeout
        while True:
            turn = max(min(left, _TURN), 0)
            if self._watch is not None:
                self._wait_for_callback(turn)
            elif self._lock.acquire(True, turn):
                try:
                    if self._watch is None:
                        self._take(turn)
                finally:
                    self._lock.release()
            else:
                self._check_process()
            if self._ask is None:
                return True
            if (left := end - time.monotonic()) <= 0:
                return False

    def _check_process(self) -> None:
        if self._system._process != os.getpid():
            raise Closed("the system belongs to the process that this one was forked from")

    def _wait_for_callback(self, timeout: float) -> None:
        assert self._watch is not None
        if self._ask is None:
            return
        self._check_process()
        if getattr(_this_thread, "is_in_callback", False):
            raise RuntimeError("a callback cannot wait for a future that has a callback of its own")
        self._watch[0].wait(timeout)

    def done(self) -> bool:
        """Returns whether `result` would return or raise at once."""
        return self._ask is None or (self._watch is None and self._wait(0))

    def result(self, timeout: float | None = None) -> _T_co:
        """Waits for the answer and returns it, or raises the ask's error.

        If `timeout` seconds pass first, it raises `Timeout`, and may be called again.
        """
        if not self._wait(timeout):
            raise Timeout(f"the answer did not come within {timeout} s")
        if self._error is not None:
            raise self._error
        return self._value

    def exception(self, timeout: float | None = None) -> Exception | None:
        """Waits as `result` does, and returns the ask's error, or None if it was answered."""
        if not self._wait(timeout):
            raise Timeout(f"the answer did not come within {timeout} s")
        return self._error

    def add_done_callback(self, callback: Callable[[Future[_T_co]], object]) -> None:
        """Has `callback(future)` called once the future has ended.

        It runs on the system's one callback thread, or at once if the future is known to have
        ended. What it raises on that thread is logged.
        """
        if getattr(callback, "__module__", "") == "asyncio.tasks":
            # `asyncio.wait` adds a callback that is safe only on its event loop's thread.
            callback = _InLoop(sys.modules["asyncio"].get_running_loop(), callback)
        with self._lock:
            ask, is_first = self._ask, self._watch is None
            if ask is not None:
                self._watch = self._watch or (threading.Event(), [])
                self._watch[1].append(callback)
        if ask is None:
            callback(self)
        elif is_first:
            number: int = _callbacks.add(lambda *_: self._finish(number))
            ask.when_ended(number)

    def remove_done_callback(self, callback: Callable[[Future[_T_co]], object]) -> int:
        """Takes back the calls of a callback that have not started, and returns their number."""
        with self._lock:
            callbacks = self._watch[1] if self._watch and self._ask is not None else []
            count = len(callbacks)
            callbacks[:] = [each for each in callbacks if _unwrapped(each) != callback]
            return count - len(callbacks)

    def cancel(self) -> bool:
        """Returns False, since a message cannot be taken back."""
        return False

    def cancelled(self) -> bool:
        """Returns False, as `cancel` does."""
        return False

    def _finish(self, number: int) -> None:
        assert self._watch is not None
        _callbacks.remove(number)
        ended, callbacks = self._watch
        with self._lock:
            self._take(math.inf)
        ended.set()
        _this_thread.is_in_callback = True
        while callbacks:
            try:
                callbacks.pop(0)(self)
            except Exception:
                logging.getLogger("ringlet").exception("the callback of a future has failed")
        _this_thread.is_in_callback = False

    def __await__(self) -> Generator[Any, None, _T_co]:
        import asyncio

        if not self.done():
            loop = asyncio.get_running_loop()
            ended = loop.create_future()

            def end(_: object) -> None:
                if not ended.done():
                    ended.set_result(None)

            self.add_done_callback(_InLoop(loop, end))
            yield from ended.__await__()
        return self.result()

    def __reduce__(self) -> Any:
        raise TypeError("a future belongs to a system in this process, and cannot be pickled")
