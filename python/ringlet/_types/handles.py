"""The types of addresses, promises, buffers and random generators. A null handle reads as None."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _addresses, _buffers, _ports
from .._random import Random
from .base import Data, Description, Environment, Kind, Node, Type
from .scalars import Opaque

if TYPE_CHECKING:
    from .._model import ActorModel
    from .._system import System

_WORD = struct.Struct("=Q")
_GROUP = struct.Struct("=QII")
_BUFFER = struct.Struct("=QQ")


class Handle(Type):
    alignment = 8
    size = _WORD.size
    template: str

    def arguments(self) -> Sequence[Type | None]:
        return ()

    def signature(self, actors: list[Any]) -> str:
        inner = (each.signature(actors) if each else "" for each in self.arguments())
        return f"{self.template}<{','.join(inner)}>"

    @property
    def cpp(self) -> str:
        inner = (each.cpp if each else "void" for each in self.arguments())
        return f"ringlet::{self.template}<{', '.join(inner)}>"

    def describe(self, description: Description) -> Node:
        arguments = [description.add(each) for each in self.arguments()]
        return Node(Kind.HANDLE, f"ringlet::{self.template}", self.size, arguments=arguments)

    def pack(self, value: Any) -> bytes | None:
        """Returns None if the value is not of this type."""
        raise NotImplementedError

    def unpack(self, data: Data, system: System) -> Any:
        raise NotImplementedError

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if value is None:
            return
        is_raw = isinstance(value, np.void) and value.nbytes == self.size
        if (packed := bytes(value) if is_raw else self.pack(value)) is None:
            raise TypeError(f"expected {self.name}, and got {value!r:.200}")
        if not is_raw and value._system is not environment.system:
            raise ValueError(f"{value!r} belongs to another system")
        data[offset : offset + self.size] = packed

    def is_null(self, word: int) -> bool:
        return word == 0

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        if environment.system is None or self.is_null(_WORD.unpack_from(data, offset)[0]):
            return None
        return self.unpack(data[offset : offset + self.size], environment.system)


class ActorHandle(Handle):
    """A Ref, a KeyRef, a Group, a Pool or a Keyed."""

    def __init__(self, template: str, actor: ActorModel) -> None:
        self.name, self.template, self.actor = f"{template}[{actor.name}]", template, actor
        self.is_single = template in ("Ref", "KeyRef")
        self._key_size = actor.key.size if template == "KeyRef" and actor.key else 0
        self.size = _WORD.size + self._key_size if self.is_single else _GROUP.size

    def signature(self, actors: list[Any]) -> str:
        return f"{self.template}<{self.actor.signature(actors)}>"

    @property
    def cpp(self) -> str:
        key = ", ringlet::TextKey" if self._key_size > _WORD.size else ""
        return f"ringlet::{self.template}<{self.actor.cpp}{key}>"

    def describe(self, description: Description) -> Node:
        arguments = [description.append(Node(Kind.NAMED, self.actor.name))]
        return Node(Kind.HANDLE, f"ringlet::{self.template}", self.size, arguments=arguments)

    def is_null(self, word: int) -> bool:
        return _addresses.is_null(word)

    def check_actor(self, value: _addresses.Actors[Any]) -> bool:
        """Returns whether the value's actors are of this handle's type."""
        theirs = value._classes.model
        if theirs.name == self.actor.name and theirs.cpp != self.actor.cpp:
            raise TypeError(f"{value!r} is of another definition of {theirs.name}")
        return theirs.cpp == self.actor.cpp

    def pack(self, value: Any) -> bytes | None:
        if not isinstance(value, _addresses.Actors) or not self.check_actor(value):
            return None
        if isinstance(value, _addresses.Ref):
            fits = self.is_single and len(value._key) == self._key_size
            return _WORD.pack(value._address) + value._key if fits else None
        if isinstance(value, _addresses.Whole) and value._template == self.template:
            return _GROUP.pack(*value._id)
        return None

    def unpack(self, data: Data, system: System) -> Any:
        classes = self.actor.classes
        if self.is_single:
            return classes.ref(system, _WORD.unpack_from(data)[0], bytes(data[_WORD.size :]))
        return classes.wholes[self.template](system, _GROUP.unpack(data))


class RecipientType(Handle):
    template = "Recipient"

    def __init__(self, message: Type, reply: Type | None) -> None:
        self.name = f"Recipient[{message.name}{f', {reply.name}' if reply else ''}]"
        self.message, self.reply = message, reply

    def arguments(self) -> Sequence[Type | None]:
        return [self.message, self.reply]

    def is_null(self, word: int) -> bool:
        return _addresses.is_null(word)

    def pack(self, value: Any) -> bytes | None:
        if isinstance(value, _ports.Inbox):
            value = value.recipient
        if not isinstance(value, _ports.Recipient) or value._message != self.message:
            return None
        return _WORD.pack(value._address) if self.reply in (None, value._reply) else None

    def unpack(self, data: Data, system: System) -> Any:
        return _ports.Recipient(system, _WORD.unpack(data)[0], self.message, self.reply)


class PromiseType(Handle):
    template = "Promise"

    def __init__(self, reply: Type | None) -> None:
        self.name, self.reply = f"Promise[{reply.name if reply else None}]", reply

    def arguments(self) -> Sequence[Type | None]:
        return [self.reply]

    def pack(self, value: Any) -> bytes | None:
        fits = isinstance(value, _ports.Promise) and value._reply == self.reply
        return _WORD.pack(value._token) if fits else None

    def unpack(self, data: Data, system: System) -> Any:
        return _ports.Promise(system, _WORD.unpack(data)[0], self.reply)


class BufferType(Handle):
    template = "Buffer"
    size = _BUFFER.size

    def __init__(self, element: Type) -> None:
        self.name, self.element = f"Buffer[{element.name}]", element

    def arguments(self) -> Sequence[Type | None]:
        return [self.element]

    def pack(self, value: Any) -> bytes | None:
        # An array says only how its elements are laid out.
        fits = isinstance(value, _buffers.Buffer) and value._element.dtype == self.element.dtype
        return _BUFFER.pack(*value._id) if fits else None

    def unpack(self, data: Data, system: System) -> Any:
        return _buffers.Buffer(system, _BUFFER.unpack(data), self.element)


class RandomType(Opaque):
    def __init__(self) -> None:
        super().__init__("ringlet::Random", 24, 8)

    def default(self) -> Random:
        return Random()

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        state = value._generator.state() if isinstance(value, Random) else value
        if not isinstance(state, bytes | np.void):
            raise self.refuse(value)
        super().write(state, data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        return Random._from_state(bytes(data[offset : offset + self.size]))


RANDOM = RandomType()


class AnswerType(Type):
    """The message that ends a request. It is laid out as its value."""

    def __init__(self, value: Type | None, tag: Type) -> None:
        self.name, self.value, self.tag = f"Answer[{tag.name}]", value, tag
        self.size, self.alignment = (value.size, value.alignment) if value else (1, 1)

    def parts(self) -> Sequence[Type]:
        return [self.tag, self.value] if self.value else [self.tag]

    @functools.cached_property
    def cpp(self) -> str:
        return f"ringlet::Answer<{self.value.cpp if self.value else 'void'}, {self.tag.cpp}>"

    def describe(self, description: Description) -> Node:
        arguments = [description.add(self.value), description.add(self.tag)]
        return Node(Kind.ANSWER, self.name, arguments=arguments)
