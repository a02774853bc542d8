"""Types that hold a fixed number of values: records, tuples, arrays and C++'s optionals."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .base import (
    VALUE_ERRORS,
    Data,
    Description,
    Environment,
    Kind,
    Node,
    Type,
    aligned,
    within,
)
from .scalars import Int, Number


class Field(NamedTuple):
    name: str
    type: Type
    offset: int = 0
    bits: range = range(0)
    """For a bit-field, its bits counted from `offset`."""

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        try:
            if self.bits:
                self._write_bits(value, data, offset + self.offset)
            else:
                self.type.write(value, data, offset + self.offset, environment)
        except VALUE_ERRORS as error:
            raise within(self.name, error) from None

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        offset += self.offset
        if not self.bits:
            return self.type.read(data, offset, environment)
        word = int.from_bytes(data[offset : offset + (self.bits.stop + 7) // 8], "little")
        low = self._lowest()
        number = ((word >> self.bits.start) - low) % (1 << len(self.bits)) + low
        return self.type.read(number.to_bytes(8, "little", signed=number < 0), 0, environment)

    def _lowest(self) -> int:
        base = getattr(self.type, "base", self.type)
        return -(1 << len(self.bits) - 1) if isinstance(base, Int) and base.low < 0 else 0

    def _write_bits(self, value: Any, data: bytearray, offset: int) -> None:
        assert isinstance(self.type, Number)
        number, count = int(self.type.checked(value)), 1 << len(self.bits)
        if not 0 <= number - self._lowest() < count:
            raise OverflowError(f"{number} does not fit in {len(self.bits)} bits")
        word = (number % count << self.bits.start).to_bytes((self.bits.stop + 7) // 8, "little")
        for place, byte in enumerate(word, offset):
            data[place] |= byte


def identifier(name: str) -> str:
    """Spells any name with only the characters of an identifier in C++."""
    return "".join(c if c.isascii() and (c.isalnum() or c == "_") else f"u{ord(c):x}" for c in name)


class Record(Type):
    """A dataclass or a struct. Without a class, its values are tuples."""

    def __init__(
        self, name: str, fields: Sequence[Field], size: int, alignment: int, cls: type | None
    ) -> None:
        self.name, self.fields, self.size, self.alignment = name, fields, size, alignment
        self.cls = cls
        self.by_name = {field.name: field for field in fields}

    @staticmethod
    def of(name: str, members: Iterable[tuple[str, Type]], cls: type | None = None) -> Record:
        """Lays the members out as C++ does."""
        fields, end, alignment = [], 0, 1
        for member, type_ in members:
            fields.append(Field(member, type_, aligned(end, type_.alignment)))
            end, alignment = fields[-1].offset + type_.size, max(alignment, type_.alignment)
        return Record(name, fields, aligned(max(end, 1), alignment), alignment, cls)

    def parts(self) -> Sequence[Type]:
        return [field.type for field in self.fields]

    def signature(self, actors: list[Any]) -> str:
        return super().signature(actors) + ",".join(self.by_name)

    @property
    def cpp(self) -> str:
        return f"{re.sub('[^A-Za-z0-9]+', '_', self.name)[:40]}_{self.digest}"

    @property
    def wire_size(self) -> int:
        return self.size if self.fields else 0

    @functools.cached_property
    def is_plain(self) -> bool:
        return all(field.type.is_plain and not field.bits for field in self.fields)

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        fields = [field for field in self.fields if not field.bits]
        return np.dtype(
            {
                "names": [field.name for field in fields],
                "formats": [field.type.dtype for field in fields],
                "offsets": [field.offset for field in fields],
                "itemsize": self.size,
            }
        )

    def is_instance(self, value: Any) -> bool:
        """An instance of a class that has since been defined again counts too."""
        return self.cls is not None and (
            type(value) is self.cls
            or (
                type(value).__qualname__ == self.cls.__qualname__
                and list(getattr(value, "__dataclass_fields__", ()))
                == list(getattr(self.cls, "__dataclass_fields__", ()))
            )
        )

    def values_in(self, value: Any) -> Sequence[Any]:
        if self.is_instance(value):
            return [getattr(value, field.name) for field in self.fields]
        names = value.dtype.names if isinstance(value, np.void) else value
        if isinstance(value, Mapping | np.void) and set(names or ()) == set(self.by_name):
            return [value[field.name] for field in self.fields]
        if isinstance(value, tuple) and len(value) == len(self.fields):
            return value
        raise self.refuse(value)

    def make(self, values: Iterable[Any]) -> Any:
        if self.cls is None:
            return tuple(values)
        made: Any = object.__new__(self.cls)
        for field, value in zip(self.fields, values, strict=True):
            object.__setattr__(made, field.name, value)
        return made

    def default(self) -> Any:
        try:
            if self.cls is not None:
                return self.cls()
        except TypeError:
            pass  # Some field has no default of its own.
        return self.make(field.type.default() for field in self.fields)

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        for field, part in zip(self.fields, self.values_in(value), strict=True):
            field.write(part, data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        return self.make(field.read(data, offset, environment) for field in self.fields)

    def describe(self, description: Description) -> Node:
        fields = [
            (name, description.add(type_), 8 * offset + bits.start, len(bits))
            for name, type_, offset, bits in self.fields
        ]
        return Node(Kind.RECORD, self.name, self.size, fields=fields)


def tuple_of(items: Sequence[Type]) -> Record:
    name = f"tuple[{', '.join(item.name for item in items)}]"
    return Record.of(name, ((f"f{place}", item) for place, item in enumerate(items)))


def elements_of(type_: Type, value: Any) -> Sequence[Any]:
    """Returns the elements of a list, an array, a tensor or the like."""
    if hasattr(value, "tolist") and getattr(value, "ndim", 0) > 0:
        return list(value) if isinstance(value, np.ndarray) else list(value.tolist())
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise type_.refuse(value)
    return list(value)


def write_each(
    element: Type, values: Sequence[Any], data: bytearray, offset: int, environment: Environment
) -> None:
    for place, value in enumerate(values):
        try:
            element.write(value, data, offset + place * element.size, environment)
        except VALUE_ERRORS as error:
            raise within(f"element {place}", error) from None


def read_each(
    element: Type, count: int, data: Data, offset: int, environment: Environment
) -> list[Any]:
    if isinstance(element, Number) and element.kind != Kind.ENUMERATION:
        return list(np.frombuffer(data, element.dtype, count, offset).tolist())
    return [element.read(data, offset + i * element.size, environment) for i in range(count)]


class Array(Type):
    """A list of a fixed length."""

    def __init__(self, element: Type, length: int) -> None:
        self.name = f"Array[{element.name}, {length}]"
        self.element, self.length = element, length
        self.size, self.alignment = element.size * length, element.alignment

    def parts(self) -> Sequence[Type]:
        return [self.element]

    @property
    def cpp(self) -> str:
        return f"Array<{self.element.cpp}, {self.length}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        inner = self.element.dtype
        return np.dtype((inner.base, (self.length, *inner.shape)))

    def default(self) -> list[Any]:
        return [self.element.default() for _ in range(self.length)]

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if len(values := elements_of(self, value)) != self.length:
            raise ValueError(f"{len(values)} elements were given for {self.name}")
        write_each(self.element, values, data, offset, environment)

    def read(self, data: Data, offset: int, environment: Environment) -> list[Any]:
        return read_each(self.element, self.length, data, offset, environment)

    def describe(self, description: Description) -> Node:
        element = description.add(self.element)
        return Node(Kind.ARRAY, self.name, self.size, self.length, arguments=[element])


class Optional(Type):
    """A `std::optional` in a struct that is copied byte for byte."""

    is_plain = False

    def __init__(self, inner: Type, size: int) -> None:
        self.name, self.inner = f"{inner.name} | None", inner
        self.size, self.alignment = size, inner.alignment

    def parts(self) -> Sequence[Type]:
        return [self.inner]

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if value is not None:
            self.inner.write(value, data, offset, environment)
            data[offset + self.inner.size] = 1

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        is_set = data[offset + self.inner.size]
        return self.inner.read(data, offset, environment) if is_set else None

    def describe(self, description: Description) -> Node:
        return Node(Kind.OPTIONAL, self.name, self.size, arguments=[description.add(self.inner)])
