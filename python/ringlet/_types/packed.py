"""The variable-length messages of C++ actors, which travel as MessagePack."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgpack

from .base import VALUE_ERRORS, Data, Description, Environment, Kind, Node, Type, within
from .records import elements_of
from .scalars import Number, Text


class Packed(Type):
    """A type that is given by its nodes. `fixed` gives the Type of a number's or a Text's node, and
    `class_of` the dataclass of a struct's."""

    size = alignment = 1
    is_packed = True
    is_plain = False

    def __init__(
        self, nodes: Sequence[Node], fixed: Callable[[int], Type], class_of: Callable[[int], type]
    ) -> None:
        self.name, self.nodes, self._fixed, self._class_of = nodes[0].name, nodes, fixed, class_of
        self.cls = class_of(0) if nodes[0].kind == Kind.PACKED_RECORD else None

    def describe(self, description: Description) -> Node:
        description.nodes[:] = self.nodes
        return self.nodes[0]

    def encode(self, value: Any, environment: Environment) -> bytes:
        return bytes(msgpack.packb(self._plain(0, value), unicode_errors="surrogateescape"))

    def decode(self, data: Data, environment: Environment) -> Any:
        plain = msgpack.unpackb(data, strict_map_key=False, unicode_errors="surrogateescape")
        return self._typed(0, plain)

    def _plain(self, place: int, value: Any) -> Any:
        node = self.nodes[place]
        if node.kind == Kind.PACKED_RECORD:
            return self._plain_fields(place, value)
        if node.kind == Kind.OPTIONAL:
            return None if value is None else self._plain(node.arguments[0], value)
        if node.kind in (Kind.LIST, Kind.ARRAY):
            values = elements_of(self, value)
            if node.kind == Kind.ARRAY and len(values) != node.length:
                raise ValueError(f"{len(values)} elements were given for {node.name}")
            return [self._plain(node.arguments[0], each) for each in values]
        expected: Any = {Kind.MAP: Mapping, Kind.STRING: str, Kind.BINARY: Data}
        if not isinstance(value, expected.get(node.kind, object)):
            raise TypeError(f"expected {node.name}, and got {type(value).__name__}")
        if node.kind == Kind.MAP:
            keys, items = node.arguments
            return {self._plain(keys, key): self._plain(items, value[key]) for key in value}
        fixed = self._fixed(place)
        if isinstance(fixed, Text):
            fixed.encode(value, Environment())
        elif isinstance(fixed, Number):
            return bool(fixed.checked(value)) if node.kind == Kind.BOOLEAN else fixed.checked(value)
        return value

    def _plain_fields(self, place: int, value: Any) -> dict[str, Any]:
        node, plain = self.nodes[place], {}
        given = vars(value) if isinstance(value, self._class_of(place)) else value
        inner = {name: index for name, index, _, _ in node.fields}
        if not isinstance(given, Mapping) or not given.keys() <= inner.keys():
            raise TypeError(f"expected {node.name}, and got {value!r:.200}")
        for name, each in given.items():
            try:
                # The receiver gives a missing field its default.
                if each is not ...:
                    plain[name] = self._plain(inner[name], each)
            except VALUE_ERRORS as error:
                raise within(name, error) from None
        return plain

    def _typed(self, place: int, plain: Any) -> Any:
        node = self.nodes[place]
        if plain is None:
            return None
        if node.kind == Kind.PACKED_RECORD:
            fields = {name: self._typed(index, plain[name]) for name, index, _, _ in node.fields}
            return self._class_of(place)(**fields)
        if node.kind == Kind.OPTIONAL:
            return self._typed(node.arguments[0], plain)
        if node.kind in (Kind.LIST, Kind.ARRAY):
            return [self._typed(node.arguments[0], each) for each in plain]
        if node.kind == Kind.MAP:
            return {key: self._typed(node.arguments[1], each) for key, each in plain.items()}
        fixed = self._fixed(place)
        return fixed.from_number(plain) if isinstance(fixed, Number) else plain
