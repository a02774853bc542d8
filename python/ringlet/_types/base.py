"""What every type has."""

from __future__ import annotations

import ctypes
import enum
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _native

if TYPE_CHECKING:
    from .._system import System

Data = bytes | bytearray | memoryview


class Kind(enum.IntEnum):
    """The library's TypeKind, whose numbers never change."""

    OPAQUE = 0
    NOTHING = 1
    BOOLEAN = 2
    CHARACTER = 3
    SIGNED = 4
    UNSIGNED = 5
    FLOATING = 6
    ENUMERATION = 7
    RECORD = 8
    UNION = 9
    ARRAY = 10
    TEXT = 11
    OPTIONAL = 12
    DURATION = 13
    TIME_POINT = 14
    HANDLE = 15
    NAMED = 16
    POINTER = 17
    ANSWER = 18
    PACKED_RECORD = 19
    STRING = 20
    BINARY = 21
    EXTENSION = 22
    VALUE = 23
    LIST = 24
    MAP = 25
    CONTAINER = 26


class Node(NamedTuple):
    """The library's TypeNode. It refers to other nodes by their places in one list."""

    kind: int
    name: str
    size: int = 0
    length: int = 0
    divisor: int = 0
    arguments: Sequence[int] = ()
    fields: Sequence[tuple[str, int, int, int]] = ()
    """The name, the node, the offset in bits, and the width of a bit-field."""
    enumerators: Sequence[tuple[str, int]] = ()


class Description:
    """Collects the nodes of a type and of its parts."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._places: dict[Type | None, int] = {}

    def add(self, type_: Type | None) -> int:
        if type_ not in self._places:
            place = self._places[type_] = self.append(Node(Kind.NOTHING, "void"))
            if type_ is not None:
                self.nodes[place] = type_.describe(self)
        return self._places[type_]

    def append(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


@dataclass
class Environment:
    """What the bytes of a value may refer to."""

    system: System | None = None
    contents: Data | None = field(default_factory=bytearray)
    """The elements of containers, which hold offsets into this. If it is None, they hold addresses
    in this process."""

    def elements(self, address: int, size: int) -> Data:
        if self.contents is None:
            return ctypes.string_at(address, size)
        return memoryview(self.contents)[address : address + size]


class Type:
    """A type with a layout. Two are equal if their signatures are."""

    name: str
    """The name that errors give."""
    size: int
    alignment: int
    is_packed = False
    """Whether it travels as MessagePack."""

    def parts(self) -> Sequence[Type]:
        """Returns the types that a value holds."""
        return ()

    def signature(self, actors: list[Any]) -> str:
        """Spells out all that the type means. It numbers the actors that it meets in `actors`."""
        return f"{self.name}({','.join(part.signature(actors) for part in self.parts())})"

    @property
    def cpp(self) -> str:
        """Its name in generated C++."""
        raise NotImplementedError(f"{self.name} exists only in C++")

    @property
    def dtype(self) -> np.dtype[Any]:
        """Its exact layout for NumPy."""
        return np.dtype((np.void, self.size))

    def default(self) -> Any:
        return self.read(bytes(self.size), 0, Environment())

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        """Stores a value in zeroed bytes. Raises TypeError, OverflowError or ValueError."""
        raise NotImplementedError

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        raise NotImplementedError

    def describe(self, description: Description) -> Node:
        raise NotImplementedError

    @property
    def wire_size(self) -> int:
        """The number of bytes that travel."""
        return self.size

    @functools.cached_property
    def is_plain(self) -> bool:
        """Whether an array of `dtype` shows the values as they are."""
        return all(part.is_plain for part in self.parts())

    @functools.cached_property
    def has_containers(self) -> bool:
        return any(part.has_containers for part in self.parts())

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.signature([]).encode()).hexdigest()[:16]

    @functools.cached_property
    def layout(self) -> _native.Layout:
        """The library's record of the type."""
        return _layout_of(self)

    def encode(self, value: Any, environment: Environment) -> bytes:
        data = bytearray(self.size)
        self.write(value, data, 0, environment)
        return bytes(data[: self.wire_size])

    def decode(self, data: Data, environment: Environment) -> Any:
        return self.read(data, 0, environment)

    def refuse(self, value: Any) -> TypeError:
        return TypeError(f"expected {self.name}, and got {type(value).__name__}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def describe(type_: Type, source_name: str = "") -> _native.Layout:
    description = Description()
    description.add(type_)
    return _native.Layout(source_name, type_.size, type_.alignment, description.nodes)


# The library never frees a layout.
_layout_of = functools.cache(describe)


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


VALUE_ERRORS = (TypeError, OverflowError, ValueError)


def within(place: str, error: Exception) -> Exception:
    """Returns an error like the given one, which also says where the value was to go."""
    kind = next(kind for kind in VALUE_ERRORS if isinstance(error, kind))
    return kind(f"{place}: {error}")
