"""Types that grow, whose elements lie outside the value's own bytes."""

from __future__ import annotations

import collections
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from .base import Data, Description, Environment, Kind, Node, Type
from .records import Record, elements_of, read_each, write_each
from .scalars import BOOL, U8, U32, decoded, encoded

_STORAGE = struct.Struct("=QII")
"""The library's RawStorage: an address, a size and a capacity."""
_NO_BLOCK = 16
_TWO_COUNTS = struct.Struct("=II")


def _store(
    element: Type, values: Sequence[Any], data: bytearray, offset: int, environment: Environment
) -> None:
    contents, address = environment.contents, _NO_BLOCK
    assert isinstance(contents, bytearray)
    if values:
        address = len(contents)
        contents.extend(bytes(len(values) * element.size))
        write_each(element, values, contents, address, environment)
    _STORAGE.pack_into(data, offset, address, len(values), len(values))


def _load(element: Type, data: Data, offset: int, environment: Environment) -> tuple[Data, int]:
    address, count, _ = _STORAGE.unpack_from(data, offset)
    return environment.elements(address, count * element.size) if count else b"", count


class Container(Type):
    alignment = 8
    size = _STORAGE.size
    is_plain = False
    has_containers = True
    template: str
    """The name of the library's template."""
    stored: Type
    """The type of what its storage holds."""

    def parts(self) -> Sequence[Type]:
        return [self.stored]

    @property
    def cpp(self) -> str:
        return f"{self.template}<{self.stored.cpp}>"

    def describe(self, description: Description) -> Node:
        arguments = [description.add(part) for part in self.parts()]
        return Node(Kind.CONTAINER, self.template, self.size, arguments=arguments)


class List(Container):
    template = "ringlet::Vector"

    def __init__(self, element: Type) -> None:
        self.name, self.element, self.stored = f"list[{element.name}]", element, element

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        _store(self.element, elements_of(self, value), data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> list[Any]:
        elements, count = _load(self.element, data, offset, environment)
        return read_each(self.element, count, elements, 0, environment)


class Heap(List):
    """A PriorityQueue of C++, whose order Python cannot know."""

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if len(value) > 1:
            raise ValueError("a PriorityQueue cannot be filled from Python; send it the elements")
        super().write(value, data, offset, environment)


class Deque(Container):
    """A ring, and then the place of its first element and the number of them."""

    template = "ringlet::Deque"
    size = 24

    def __init__(self, element: Type) -> None:
        self.name, self.element, self.stored = f"deque[{element.name}]", element, element

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if getattr(value, "maxlen", None) is not None:
            raise ValueError("a deque in an actor has no maxlen; call popleft when it is full")
        _store(self.element, values := elements_of(self, value), data, offset, environment)
        _TWO_COUNTS.pack_into(data, offset + _STORAGE.size, 0, len(values))

    def read(self, data: Data, offset: int, environment: Environment) -> collections.deque[Any]:
        ring, places = _load(self.element, data, offset, environment)
        head, count = _TWO_COUNTS.unpack_from(data, offset + _STORAGE.size)
        return collections.deque(
            self.element.read(ring, (head + i) % places * self.element.size, environment)
            for i in range(count)
        )


class String(Container):
    name = "str"
    template = cpp = "ringlet::String"
    stored = U8

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        _store(U8, encoded(self, value), data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> str:
        return decoded(_load(U8, data, offset, environment)[0])


STRING = String()


class HashMap(Container):
    """The entries, and then a table that the map builds for itself."""

    template = "ringlet::HashMap"
    size = 40

    def __init__(self, entry: Record) -> None:
        self.name = f"dict[{', '.join(part.name for part in entry.parts())}]"
        self.stored = entry

    def parts(self) -> Sequence[Type]:
        return [self.stored, U32]

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if not isinstance(value, Mapping):
            raise self.refuse(value)
        _store(self.stored, list(value.items()), data, offset, environment)
        _store(U32, [], data, offset + _STORAGE.size, environment)

    def entries(self, data: Data, offset: int, environment: Environment) -> list[Any]:
        entries, count = _load(self.stored, data, offset, environment)
        return read_each(self.stored, count, entries, 0, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        entries = self.entries(data, offset, environment)
        try:
            return dict(entries)
        except TypeError:
            return entries  # The keys are structs or arrays, which Python cannot hash.


class Dict(Container):
    """The `Dict` of containers.hpp: a HashMap whose entries are linked in the order of a dict."""

    size = HashMap.size + _TWO_COUNTS.size

    def __init__(self, key: Type, value: Type) -> None:
        self.name, self.key, self.value = f"dict[{key.name}, {value.name}]", key, value
        linked = Record.of("Linked", [("value", value), ("before", U32), ("after", U32)])
        self._map = HashMap(Record.of("Entry", [("first", key), ("second", linked)]))
        self._whole = Record.of("Dict", [("map", self._map), ("first", U32), ("last", U32)])

    def parts(self) -> Sequence[Type]:
        return [self.key, self.value]

    @property
    def cpp(self) -> str:
        return f"Dict<{self.key.cpp}, {self.value.cpp}>"

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        # A subclass such as defaultdict would behave otherwise in a handler.
        if not isinstance(value, dict) or hasattr(value, "__missing__"):
            raise self.refuse(value)
        count = len(value)
        links = {
            key: (each, place, (place + 2) % (count + 1))
            for place, (key, each) in enumerate(value.items())
        }
        self._whole.write((links, min(count, 1), count), data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        entries, ordered = self._map.entries(data, offset, environment), {}
        number, _ = _TWO_COUNTS.unpack_from(data, offset + HashMap.size)
        for _ in entries:
            key, (value, _, number) = entries[number - 1]
            ordered[key] = value
        return ordered

    def describe(self, description: Description) -> Node:
        return self._whole.describe(description)


class Set(Dict):
    def __init__(self, key: Type) -> None:
        super().__init__(key, BOOL)
        self.name = f"set[{key.name}]"

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        super().write(dict.fromkeys(elements_of(self, value), False), data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> set[Any]:
        return set(super().read(data, offset, environment))
