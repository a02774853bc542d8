"""Numbers, enumerations, texts and opaque bytes."""

from __future__ import annotations

import enum
import numbers
import operator
import struct
from typing import Any

import numpy as np

from .base import Data, Description, Environment, Kind, Node, Type


class Number(Type):
    """A type that the `struct` module and NumPy both have."""

    def __init__(self, name: str, letter: str, kind: Kind) -> None:
        self.name, self.letter, self.kind = name, letter, kind
        self._struct = struct.Struct("=" + letter)
        self.size = self.alignment = self._struct.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.dtype(self.letter).str)

    def checked(self, value: Any) -> int | float:
        """Returns the number that stands for the value, if it fits."""
        raise NotImplementedError

    def from_number(self, number: Any) -> Any:
        return number

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        self._struct.pack_into(data, offset, self.checked(value))

    def read(self, data: Data, offset: int, environment: Environment) -> Any:
        return self.from_number(self._struct.unpack_from(data, offset)[0])

    def describe(self, description: Description) -> Node:
        return Node(self.kind, self.dtype.name, self.size)


def _unwrapped(value: Any) -> Any:
    """Returns the Python number in a NumPy scalar or a tensor of no dimensions."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


class Int(Number):
    def __init__(self, bits: int, signed: bool) -> None:
        letter = {8: "b", 16: "h", 32: "i", 64: "q"}[bits]
        if signed:
            super().__init__(f"i{bits}", letter, Kind.SIGNED)
        else:
            super().__init__(f"u{bits}", letter.upper(), Kind.UNSIGNED)
        self.low = -(1 << bits - 1) if signed else 0
        self.high = self.low + (1 << bits) - 1

    @property
    def cpp(self) -> str:
        return self.name

    def checked(self, value: Any) -> int:
        try:
            number = operator.index(_unwrapped(value))
        except TypeError:
            raise self.refuse(value) from None
        if not self.low <= number <= self.high:
            shown = number if number.bit_length() < 200 else "the number"
            raise OverflowError(f"{shown} does not fit in {self.name}")
        return number


class Float(Number):
    def __init__(self, bits: int) -> None:
        super().__init__(f"f{bits}", "f" if bits == 32 else "d", Kind.FLOATING)

    @property
    def cpp(self) -> str:
        return "float" if self.size == 4 else "double"

    def checked(self, value: Any) -> float:
        if not isinstance(number := _unwrapped(value), numbers.Real):
            raise self.refuse(value)
        try:
            return float(self._struct.unpack(self._struct.pack(float(number)))[0])
        except OverflowError:
            shown = number if isinstance(number, float) else "the number"
            raise OverflowError(f"{shown} does not fit in {self.name}") from None


class Bool(Number):
    low, high = 0, 1

    def __init__(self) -> None:
        super().__init__("bool", "?", Kind.BOOLEAN)

    @property
    def cpp(self) -> str:
        return "bool"

    def checked(self, value: Any) -> int:
        if not isinstance(number := _unwrapped(value), int):
            raise self.refuse(value)
        if number not in (0, 1):
            raise OverflowError(f"{number} does not fit in bool")
        return number


I8, I16, I32, I64 = (Int(bits, True) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Int(bits, False) for bits in (8, 16, 32, 64))
F32, F64, BOOL = Float(32), Float(64), Bool()
NUMBERS = {each.dtype: each for each in (I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, BOOL)}


class Enum(Number):
    """An `enum.Enum`. It is stored as its value or, unless all are integers, as its position."""

    def __init__(self, cls: type[enum.Enum], base: Int | None = None) -> None:
        """With a `base` it is an enumeration of C++, which may hold any number of that type."""
        self.cls, self.is_open = cls, base is not None
        self.is_plain = self.has_values = all(type(member.value) is int for member in cls)
        self.numbers = {
            member: member.value if self.has_values else place for place, member in enumerate(cls)
        }
        fits = all(I32.low <= number <= I32.high for number in self.numbers.values())
        self.base = base or (I32 if fits else I64)
        super().__init__(cls.__name__, self.base.letter, Kind.ENUMERATION)
        self._members = {number: member for member, number in self.numbers.items()}
        self._by_name = {member.name: number for member, number in self.numbers.items()}

    @property
    def cpp(self) -> str:
        return self.base.cpp

    def signature(self, actors: list[Any]) -> str:
        return f"enum {self.name}{self._by_name}"

    def default(self) -> Any:
        return next(iter(self.cls), 0)

    def checked(self, value: Any) -> int:
        if not isinstance(value, enum.Enum):
            if not self.has_values:
                raise TypeError(f"expected a member of {self.name}, and got {value!r:.200}")
            number = self.base.checked(value)
            if self.is_open or number in self._members:
                return number
            raise ValueError(f"{number} is no value of {self.name}")
        # The class may have been defined again.
        if type(value).__name__ != self.name or value.name not in self._by_name:
            raise self.refuse(value)
        return self.base.checked(self._by_name[value.name])

    def from_number(self, number: Any) -> Any:
        return self._members.get(number, number)

    def describe(self, description: Description) -> Node:
        arguments, names = [description.add(self.base)], list(self._by_name.items())
        return Node(self.kind, self.name, self.size, arguments=arguments, enumerators=names)


def encoded(type_: Type, value: Any) -> bytes:
    if not isinstance(value, str):
        raise type_.refuse(value)
    return value.encode(errors="surrogateescape")


def decoded(data: Data) -> str:
    return str(data, "utf-8", "surrogateescape")


class Text(Type):
    """Up to `capacity` bytes of UTF-8, and then one for their number."""

    alignment = 1
    is_plain = False

    def __init__(self, capacity: int) -> None:
        self.name, self.capacity, self.size = f"Text[{capacity}]", capacity, capacity + 1

    @property
    def cpp(self) -> str:
        return f"ringlet::Text<{self.capacity}>"

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        text = encoded(self, value)
        if len(text) > self.capacity:
            raise OverflowError(f"a text of {len(text)} bytes does not fit in {self.name}")
        data[offset : offset + len(text)] = text
        data[offset + self.capacity] = len(text)

    def read(self, data: Data, offset: int, environment: Environment) -> str:
        # A short Text uses the top bit to record that it was cut.
        length = data[offset + self.capacity] & (0x7F if self.capacity < 128 else 0xFF)
        return decoded(data[offset : offset + length])

    def describe(self, description: Description) -> Node:
        return Node(Kind.TEXT, self.cpp, self.size, self.capacity)


TEXT_KEY = Text(63)


class Opaque(Type):
    """Bytes that Python can only pass on, such as a union or a timer's handle."""

    def __init__(self, name: str, size: int, alignment: int = 1) -> None:
        self.name, self.size, self.alignment = name, size, alignment

    @property
    def cpp(self) -> str:
        return self.name

    def write(self, value: Any, data: bytearray, offset: int, environment: Environment) -> None:
        if value is None:
            return
        stored = value.tobytes() if isinstance(value, np.void) else value
        if not isinstance(stored, bytes) or len(stored) != self.size:
            raise TypeError(f"expected the {self.size} bytes of a {self.name}")
        data[offset : offset + self.size] = stored

    def read(self, data: Data, offset: int, environment: Environment) -> bytes | None:
        value = bytes(data[offset : offset + self.size])
        return value if any(value) else None

    def describe(self, description: Description) -> Node:
        # The library would not trust a type with unknown parts in a checkpoint.
        element = description.add(U8)
        whole = description.append(Node(Kind.ARRAY, "bytes", self.size, self.size, 0, [element]))
        return Node(Kind.RECORD, self.name, self.size, fields=[("bytes", whole, 0, 0)])


TIMER = Opaque("ringlet::Timer", 8, 8)
SCHEDULED = Opaque("ringlet::Scheduled", 16, 8)
