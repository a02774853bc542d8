"""The receivers on the host: inboxes and services."""

from __future__ import annotations

import inspect
import logging
import math
from collections.abc import Callable, Iterator
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from . import _errors, _native
from ._arrays import Array
from ._columns import array_of
from ._future import Future
from ._model import Handler
from ._sending import Call
from ._types.base import Environment, Type

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from ._system import System

    R = TypeVar("R", default=None)
else:
    from typing import TypeVar

    R = TypeVar("R")
M = TypeVar("M")

_MOST_BYTES_AT_ONCE = 1 << 20
_WHOLE_MESSAGE = inspect.Signature(
    [inspect.Parameter("message", inspect.Parameter.POSITIONAL_ONLY)]
)


class _WholeMessage(Handler):
    def _is_whole(self, value: Any) -> bool:
        return True


class Recipient(Generic[M, R]):
    """The address of an inbox or a service, which actors can keep and send to.

    `Recipient[M]` takes an `M`, and `Recipient[M, R]` also answers with an `R`.
    """

    _key = b""
    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)

    def __init__(self, system: System, address: int, message: Type, reply: Type | None) -> None:
        self._system, self._address, self._message, self._reply = system, address, message, reply
        self._handler = _WholeMessage(
            message.name, message, reply, _WHOLE_MESSAGE, takes_whole=True
        )

    def tell(self, message: M, /) -> None:
        """Sends a message, and expects no answer."""
        Call(self, self._handler, [message], {}).send(False)

    def ask(self, message: M, /) -> Future[R]:
        """Sends a message, and returns a future for the answer. A handler gives this method to
        `Context.ask` instead."""
        return Call(self, self._handler, [message], {}).send(True)  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipient) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __repr__(self) -> str:
        return f"<Recipient[{self._message.name}]>"


class Promise(Generic[R]):
    """The right to answer an ask later.

    A handler or a service gets one through a last parameter with this annotation. It may keep the
    promise, or send it on. Only the first answer counts.
    """

    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)

    def __init__(self, system: System, token: int, reply: Type | None) -> None:
        self._system, self._token, self._reply = system, token, reply

    def answer(self, value: R | None = None, /) -> None:
        """Gives the asker the value."""
        reply = self._reply
        data = reply.encode(value, Environment(self._system)) if reply else b""
        self._system._native.answer(self._token, data, reply is not None and reply.is_packed)

    def refuse(self, error: Exception, /) -> None:
        """Gives the asker an error, such as `ValueError("no stock")`."""
        code = _errors.code_of_service_error(error)
        text = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
        self._system._native.refuse(self._token, code, text)

    def __deepcopy__(self, memo: Any) -> Any:
        return self


class Inbox(Generic[M]):
    """A queue from which the host receives messages. Any thread may use it.

    Iterating over it yields messages until the system has shut down and none is left. The inbox
    closes when it is dropped, so keep it for as long as actors send to it.
    """

    def __init__(self, system: System, native: _native.Inbox, message: Type, address: int) -> None:
        self._system, self._native, self._message = system, native, message
        self.recipient: Recipient[M] = Recipient(system, address, message, None)
        """The inbox's address, for actors to send to."""
        # A recipient that the host holds keeps the inbox open.
        vars(self.recipient)["_port"] = native

    def _take(self, timeout: float) -> list[M]:
        type_, environment = self._message, Environment(self._system)
        if type_.is_packed:
            packed = self._native.receive_packed(timeout)
            return [] if packed is None else [type_.decode(packed, environment)]
        data = np.empty(type_.size, np.uint8)
        count = self._native.receive(data, 1, timeout)
        return [type_.decode(data.data, environment)] if count else []

    def receive(self, timeout: float | None = None) -> M:
        """Takes the oldest message, and waits for one if there is none.

        Raises `Timeout` if none comes in `timeout` seconds, and `Closed` if none can come any more.
        """
        if taken := self._take(math.inf if timeout is None else timeout):
            return taken[0]
        if self._native.is_closed():
            raise _errors.Closed("the system has shut down, and the inbox is empty")
        raise _errors.Timeout(f"no message came within {timeout} s")

    def receive_many(self, most: int | None = None, timeout: float | None = 0) -> Array:
        """Takes up to `most` of the messages that are there, as an array, oldest first.

        If there is none, it waits `timeout` seconds for one, or for ever with None.
        """
        type_, wait = self._message, math.inf if timeout is None else timeout
        if type_.is_packed:
            raise TypeError(f"{type_.name} has no fixed size, so receive one at a time")
        if most is not None and most < 0:
            raise ValueError("the number of messages is negative")
        piece = np.empty(_MOST_BYTES_AT_ONCE // type_.size * type_.size, np.uint8)
        data, count = bytearray(), 0
        while (
            room := min(len(piece) // type_.size, math.inf if most is None else most - count)
        ) > 0:
            taken = self._native.receive(piece, int(room), 0 if count else wait)
            data += piece[: taken * type_.size].data
            count += taken
            if taken < room:
                break
        return array_of(type_, data, count, Environment(self._system))

    def __iter__(self) -> Iterator[M]:
        while taken := self._take(math.inf):
            yield taken[0]


def service_callback(
    system: System,
    function: Callable[..., Any],
    message: Type,
    reply: Type | None,
    takes_promise: bool,
) -> Callable[[bytes, int], None]:
    def serve(data: bytes, token: int) -> None:
        promise: Promise[Any] = Promise(system, token, reply)
        try:
            value = message.decode(data, Environment(system))
            if takes_promise:
                function(value, promise)
            else:
                promise.answer(function(value))
        except Exception as error:
            if token:
                promise.refuse(error)
            else:
                logging.getLogger("ringlet").exception("a service has failed")

    return serve
