"""Turns a call of a handler's name into a tell, an ask, a broadcast or a bulk call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _addresses, _device, _native
from ._arrays import Array, as_numpy, is_on_gpu, length_of, library_of
from ._columns import Part, array_of, bytes_of, in_library_of, make_rows, parts_of, row_count
from ._future import Future
from ._model import DEFERRED_BIT, Arguments, Handler, field_names
from ._types.base import Environment
from ._types.records import Field
from ._types.scalars import F64, I64, TEXT_KEY, U64, Bool, Float, Int

if TYPE_CHECKING:
    from ._addresses import Actors, GroupId

_OPERATIONS = ("sum", "min", "max")
_CHECKED_SUM = 4


class Call:
    """A message, or rows of messages, for some receivers.

    `to` is a handle of actors, or a Recipient, which has a Ref's `_address` and `_key`.
    """

    def __init__(
        self, to: Any, handler: Handler, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> None:
        self.to, self.handler, self.system = to, handler, to._system
        self.arguments: Arguments = handler.bind(args, kwargs)
        self.parts = [] if handler.message.is_packed else list(parts_of(self.arguments))
        self.is_whole = isinstance(to, _addresses.Whole)
        self.is_selection = isinstance(to, _addresses.Selection)
        self.rows = row_count(self.parts, len(to) if self.is_selection else None)
        """None unless each receiver has a row of its own."""
        if self.rows is not None and self.is_whole:
            if not isinstance(to, _addresses.Group):
                raise TypeError(f"the actors of {to!r} have no order, so they cannot take columns")
            row_count(self.parts, len(to))

    def encoded(self) -> bytes:
        if self.rows is not None and not self.handler.message.is_packed:
            raise TypeError(f"{self.handler.name} takes single values here, and not columns")
        if self.parts and any(field_names(value) for _, value in self.arguments):
            size = self.handler.message.wire_size
            return make_rows(size, self.parts, 1, Environment(self.system)).tobytes()
        return self.handler.encode(self.arguments, self.system)

    def group_id(self, is_broadcast: bool = False) -> GroupId:
        """Returns the receivers' group, with the message's bits."""
        first, count, seed = self.to._id
        bits = self.handler.bits & ~DEFERRED_BIT if is_broadcast else self.handler.bits
        return first | bits, count, seed

    def send(self, asks: bool, timeout: float | None = None) -> Any:
        if self.rows is not None or (self.is_whole and asks):
            return self._send_rows(asks, timeout)
        if self.is_whole:
            return self.system._native.broadcast(self.group_id(True), self.encoded())
        if not self.handler.message.is_packed:
            return _send_to_one(self.to, self.handler, self.encoded(), asks, timeout)
        native, handler, key = self.system._native, self.handler, self.to._key
        header, message = self.to._address | handler.bits, self.encoded()
        if not asks:
            return native.tell_packed(header, key, message)
        ask = native.ask_packed(header, key, message, handler.reply_size, timeout)
        return Future(ask, handler.reply_size, handler.decode_reply, self.system)

    def reduce(self, operation: str, timeout: float | None) -> Future[Any]:
        handler, reply = self.handler, self.handler.reply
        if operation not in _OPERATIONS:
            raise ValueError(f"a reduction is one of {', '.join(_OPERATIONS)}, not {operation!r}")
        if not self.is_whole:
            raise TypeError("a reduction goes to a Group, a Pool or a Keyed")
        if handler.defers or handler.message.is_packed or handler.message.size > 8192:
            raise TypeError(f"{handler.name} must have a message of at most 8 KiB, and no Promise")
        if not isinstance(reply, Int | Float | Bool):
            raise TypeError(f"a reduction needs numbers, and {handler.name} answers with none")
        kind = {"i": 1, "u": 2, "b": 2, "f": 3}[reply.dtype.kind]
        result = (I64, U64, F64)[kind - 1] if operation == "sum" else reply
        number = (
            _CHECKED_SUM
            if result in (I64, U64) and operation == "sum"
            else _OPERATIONS.index(operation)
        )
        ask = self.system._native.reduce(
            self.group_id(True), self.encoded(), number, kind, result.size, timeout
        )
        decode = lambda data, system: result.decode(data, Environment(system))  # noqa: E731
        return Future(ask, result.size, decode, self.system)

    def _receivers(self, count: int) -> tuple[GroupId, int, Any]:
        """Returns the group, what its column holds, and that column or one value for all."""
        to = self.to
        if self.is_selection:
            return self.group_id(), to._kind, to._column
        if isinstance(to, _addresses.Group):
            return self.group_id(), _addresses.INDEX, np.arange(count, dtype=np.uint32)
        if self.is_whole:
            raise TypeError(f"the actors of {to!r} have no order; use `reduce`, or give keys")
        if to._key:
            # As a keyed group with one bucket, which is the key's.
            key = to._classes.model.key.decode(to._key, Environment())
            return (to._address | self.handler.bits, 1, 0), _addresses.KEY, key
        return (self.handler.bits, 0, 0), _addresses.ADDRESS, to._address

    def host_bulk(self, count: int) -> _native.Bulk:
        if any(is_on_gpu(part.value) for part in self.parts):
            raise TypeError("this call takes its columns from the host's memory")
        (group, kind, column), handler = self._receivers(count), self.handler
        size = handler.message.wire_size
        layout = (handler.keyed_offset, handler.keyed_size) if kind == _addresses.KEY else (0, size)
        messages = make_rows(size, self.parts, count, Environment(self.system))
        bulk = _native.Bulk(group, kind, self._host_keys(kind, column, count), messages, *layout)
        if bulk.is_in_range():
            return bulk
        indices = bytes_of(_checked_indices(column, group[1]))
        return _native.Bulk(group, kind, indices, messages, *layout)

    def _host_keys(self, kind: int, column: Any, count: int) -> Array:
        if is_on_gpu(column):
            raise TypeError("this call takes its indices or keys from the host's memory")
        if kind == _addresses.INDEX:
            indices = _integers(column)
            # Read as unsigned, a negative index of 32 bits is out of range of such a group.
            if indices.itemsize == 4 and indices.dtype.isnative and self.to._id[1] <= 1 << 31:
                return bytes_of(np.ascontiguousarray(indices))
            return bytes_of(np.ascontiguousarray(indices, "u8" if indices.dtype == "u8" else "i8"))
        if kind == _addresses.ADDRESS and self.is_selection:
            if np.any(_addresses.is_null(column)):
                raise ValueError("a receiver is None, because its pool was full")
        type_ = self.to._classes.model.key if kind == _addresses.KEY else U64
        part = Part(Field("the keys", type_), column, length_of(column))
        return make_rows(type_.size, [part], count, Environment())

    def _send_rows(self, asks: bool, timeout: float | None) -> Future[Any] | None:
        handler, system = self.handler, self.system
        if handler.message.is_packed or (asks and handler.reply and handler.reply.is_packed):
            raise TypeError(f"{handler.name} has no fixed size, so it must be sent one at a time")
        count = len(self.to) if isinstance(self.to, _addresses.Group) else self.rows or 0
        columns = [self.to._column] if self.is_selection else []
        columns += [part.value for part in self.parts if part.rows is not None]
        for column in columns:
            if is_on_gpu(column):
                return self._send_from_gpu(count, column, asks, timeout)
        bulk, reply = self.host_bulk(count), handler.reply
        if not asks:
            system._native.tell_many(bulk)
            return None
        model = next((each[:0] for each in columns if library_of(each) == "torch"), None)

        def decode(data: bytearray, system: Any) -> Any:
            return reply and in_library_of(model, array_of(reply, data, count, Environment(system)))

        ask = system._native.ask_many(bulk, handler.reply_size, timeout)
        return Future(ask, handler.reply_size * count, decode, system)

    def _send_from_gpu(
        self, count: int, model: Any, asks: bool, timeout: float | None
    ) -> Future[Any] | None:
        group, kind, column = self._receivers(count)
        if kind == _addresses.ADDRESS and not self.is_selection and _addresses.is_in_group(column):
            group, kind = (self.to._address | self.handler.bits, 1, 0), _addresses.INDEX
            column = np.broadcast_to(np.int64(0), count)
        key = self.to._classes.model.key if kind == _addresses.KEY else I64
        if kind == _addresses.ADDRESS or key == TEXT_KEY:
            raise TypeError("columns on a GPU go to a Group, or to a Keyed with integer keys")
        limit = group[1] if kind == _addresses.INDEX else -1

        def lay_out_keys(transfer: _device.Transfer) -> int:
            if is_on_gpu(column):
                address = transfer.scratch(count * key.size)
                transfer.store(
                    Part(Field("the keys", key), column, count), address, key.size, limit
                )
                return address
            if kind == _addresses.KEY:
                return transfer.upload(self._host_keys(kind, column, count))
            return transfer.upload(bytes_of(_checked_indices(column, limit)))

        is_keyed = kind == _addresses.KEY
        return _device.send(
            self.system,
            self.handler,
            group,
            lay_out_keys,
            is_keyed,
            self.parts,
            count,
            model,
            asks,
            timeout,
        )


def _integers(column: Any) -> Array:
    indices = as_numpy(column)
    if indices.ndim != 1 or (indices.dtype.kind not in "iu" and indices.size):
        raise TypeError(
            f"indices are integers in one dimension, and not {indices.dtype} of {indices.shape}"
        )
    return indices


def _checked_indices(column: Any, count: int) -> Array:
    """Returns the indices as 64-bit numbers that count from the start."""
    indices = _integers(column)
    for extreme in (indices.min().item(), indices.max().item()) if indices.size else ():
        if not -count <= extreme < count:
            raise IndexError(f"there is no index {extreme} in a group of {count}")
    return indices.astype(np.int64) % max(count, 1)


def addresses_in(actors: Actors[Any]) -> Array:
    """Returns the address of each actor of a Group, or of a Selection that has no keys."""
    many: Any = actors
    if isinstance(actors, _addresses.Selection) and actors._kind == _addresses.ADDRESS:
        return np.asarray(actors._column)
    first, count, _ = many._id
    indices = (
        np.arange(count)
        if isinstance(many, _addresses.Group)
        else _checked_indices(many._column, count)
    )
    return np.uint64(first) + (indices.astype(np.uint64) << np.uint64(_addresses.INDEX_SHIFT))


def _send_to_one(
    to: Any, handler: Handler, message: bytes, asks: bool, timeout: float | None
) -> Future[Any] | None:
    system, header = to._system, to._address | handler.bits
    if to._key:
        message = handler.behind_key(to._key, message)
    if not asks:
        system._native.tell(header, message)
        return None
    ask = system._native.ask(header, message, handler.reply_size, timeout)
    return Future(ask, handler.reply_size, handler.decode_reply, system)


def send(
    to: Any,
    handler: Handler,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    asks: bool,
    timeout: float | None = None,
) -> Any:
    """Sends to any receivers, and returns a future if it asks."""
    message = handler.encode_numbers(args, kwargs) if isinstance(to, _addresses.Ref) else None
    if message is None:
        return Call(to, handler, args, kwargs).send(asks, timeout)
    return _send_to_one(to, handler, message, asks, timeout)


def receivers_and_handler(target: Any, args: Sequence[Any]) -> tuple[Any, Handler]:
    """Takes a handle's method and its arguments, or a handle and a message of C++."""
    if isinstance(target, MethodType) and (handler := getattr(target, "handler", None)):
        return target.__self__, handler
    if isinstance(target, _addresses.Actors) and len(args) == 1:
        for each in target._classes.model.handlers.values():
            if each.takes_whole and type(args[0]) is each.cls:
                return target, each
        raise TypeError(f"{target!r} does not accept a {type(args[0]).__name__}")
    raise TypeError(f"expected a method such as `counters[0].add`, and got {target!r}")


def method_for(handler: Handler) -> Callable[..., Any]:
    """Returns the method of a handle that sends that message."""
    asks = handler.reply is not None

    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return send(self, handler, args, kwargs, asks)

    vars(method)["handler"] = handler
    method.__name__ = method.__qualname__ = handler.name
    return method
