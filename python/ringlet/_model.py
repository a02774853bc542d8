"""What the host knows of an actor type, whether it is written in Python or in C++."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from . import _native
from ._types.base import VALUE_ERRORS, Environment, Type, aligned, within
from ._types.records import Field, Record
from ._types.scalars import Float, Int

if TYPE_CHECKING:
    from ._addresses import HandleClasses
    from ._system import System

# Parts of a message's header; see the library's slot.hpp.
DEFERRED_BIT = 32
PACKED_BIT = 128
_NUMBER_SHIFT = 8
VARIABLE_SIZE = 0xFFFFFFFF
MOST_MESSAGE_BYTES = 64 * 1024
_are_numbers = frozenset((int, float, np.int64, np.int32, np.float64, np.float32)).issuperset

Arguments = Sequence[tuple[Field, Any]]
"""Values for the whole of a message, or for each of its fields."""


def size_of(type_: Type | None) -> int:
    """Returns the size of a message or an answer, as the library takes it."""
    return 0 if type_ is None else VARIABLE_SIZE if type_.is_packed else type_.wire_size


class Handler:
    """One kind of message that a receiver accepts.

    `parameters` are the fields of the message. If `takes_whole` is set, the whole message may be
    given in their place.
    """

    def __init__(
        self,
        name: str,
        message: Type,
        reply: Type | None,
        parameters: inspect.Signature,
        *,
        number: int = 0,
        defers: bool = False,
        key: Type | None = None,
        takes_whole: bool = False,
    ) -> None:
        self.name, self.message, self.reply, self.parameters = name, message, reply, parameters
        self.takes_whole, self.defers = takes_whole, defers
        self.cls: type | None = getattr(message, "cls", None)
        """The class of a whole message, if it has one."""
        self.bits = number << _NUMBER_SHIFT | DEFERRED_BIT * defers | PACKED_BIT * message.is_packed
        self.reply_size = size_of(reply)
        alignment = message.alignment if message.wire_size else 1
        self.keyed_offset = aligned(key.size, alignment) if key else 0
        """Where the message starts behind its key."""
        self.keyed_size = aligned(
            self.keyed_offset + message.wire_size, max(alignment, key.alignment if key else 1)
        )

    @functools.cached_property
    def _flat(self) -> struct.Struct | None:
        """Packs the arguments in one step, if all are numbers that `struct` checks as we do."""
        parameters = self.parameters.parameters.values()
        are_plain = all(each.kind == each.POSITIONAL_OR_KEYWORD for each in parameters)
        if not are_plain or not isinstance(self.message, Record):
            return None
        layout, end = "=", 0
        for _, type_, offset, bits in self.message.fields:
            if bits or offset < end or not isinstance(type_, Int | Float):
                return None
            layout, end = f"{layout}{offset - end}x{type_.letter}", offset + type_.size
        return struct.Struct(f"{layout}{self.message.wire_size - end}x")

    def encode_numbers(self, args: Sequence[Any], kwargs: dict[str, Any]) -> bytes | None:
        """Returns the message if each field is given a number that fits, and otherwise None.

        It is a quicker way to what `bind` and `encode` give.
        """
        if (flat := self._flat) is None:
            return None
        if kwargs:
            names = list(self.parameters.parameters)[len(args) :]
            if len(kwargs) != len(names):
                return None
            args = (*args, *map(kwargs.get, names))
        elif self.takes_whole and len(args) == 1 and type(args[0]) is self.cls:
            args = [getattr(args[0], field.name) for field in cast(Record, self.message).fields]
        try:
            return flat.pack(*args) if _are_numbers(map(type, args)) else None
        except (struct.error, OverflowError):
            return None

    def _is_whole(self, value: Any) -> bool:
        message = self.message
        if not isinstance(message, Record):
            return self.cls is None or isinstance(value, self.cls)
        if isinstance(value, list | tuple) and value:
            value = value[0]
        names = field_names(value)
        return message.is_instance(value) or (bool(names) and names <= message.by_name.keys())

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Arguments:
        if self.takes_whole and len(args) == 1 and not kwargs and self._is_whole(args[0]):
            return [(Field(self.message.name, self.message), args[0])]
        try:
            bound = self.parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None
        bound.apply_defaults()
        if isinstance(self.message, Record):
            return list(zip(self.message.fields, bound.arguments.values(), strict=True))
        is_struct = self.cls and self.message.is_packed
        whole = dict(bound.arguments) if is_struct else next(iter(bound.arguments.values()))
        return [(Field(self.message.name, self.message), whole)]

    def encode(self, arguments: Arguments, system: System) -> bytes:
        environment, data = Environment(system), bytearray(self.message.size)
        try:
            if self.message.is_packed:
                return self.message.encode(arguments[0][1], environment)
            for field, value in arguments:
                field.write(value, data, 0, environment)
        except VALUE_ERRORS as error:
            raise within(self.name, error) from None
        return bytes(data[: self.message.wire_size])

    def behind_key(self, key: bytes, message: bytes) -> bytes:
        return (key.ljust(self.keyed_offset, b"\0") + message).ljust(self.keyed_size, b"\0")

    @functools.cached_property
    def decode_reply(self) -> Any:
        """A function of the answer's bytes and the system."""
        reply = self.reply
        if reply is None:
            return lambda data, system: None
        if isinstance(reply, Int | Float):
            unpack = struct.Struct("=" + reply.letter).unpack
            return lambda data, system: unpack(data)[0]
        return lambda data, system: reply.decode(data, Environment(system))


def field_names(table: Any) -> set[str]:
    """Returns the names in a dict, a structured array, or a table of Arrow's or pandas'."""
    if isinstance(table, dict):
        return set(table)
    if hasattr(type(table), "_classes") or dataclasses.is_dataclass(table):
        return set()
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return set(names)
    if hasattr(table, "schema"):
        return set(table.schema.names)
    if hasattr(table, "columns") and hasattr(table, "iloc"):
        return set(table.columns)
    return set(getattr(getattr(table, "type", None), "names", None) or ())


class ActorModel:
    """One definition of an actor type."""

    name: str
    cls: type
    key: Type | None
    has_lifecycle: bool
    has_timeline: bool

    @property
    def cpp(self) -> str:
        """Its name in C++. Two definitions with the same one can take each other's place."""
        raise NotImplementedError

    @property
    def state(self) -> Record:
        raise NotImplementedError

    @property
    def constants(self) -> Type | None:
        raise NotImplementedError

    @property
    def handlers(self) -> dict[str, Handler]:
        """The handlers that can be sent to, by the names of their methods."""
        raise NotImplementedError

    @property
    def native(self) -> _native.ActorType:
        raise NotImplementedError

    def signature(self, actors: list[Any]) -> str:
        """As for `Type.signature`."""
        return self.cpp

    @functools.cached_property
    def classes(self) -> HandleClasses:
        from ._addresses import HandleClasses

        return HandleClasses.of(self)


def model_of(actor: Any) -> ActorModel:
    """Takes an actor's class or an instance of it."""
    cls = actor if isinstance(actor, type) else type(actor)
    if definition := vars(cls).get("__ringlet_actor__"):
        return definition.model()  # type: ignore[no-any-return]
    if model := vars(cls).get("__ringlet_model__"):
        return model  # type: ignore[no-any-return]
    raise TypeError(f"{cls.__name__} is no actor: it needs @rl.actor, or must come from rl.load")
