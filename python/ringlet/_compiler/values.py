"""What the translator knows of the result of an expression."""

from __future__ import annotations

import builtins
import enum
import math
import struct
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._types.base import Type
from .._types.containers import STRING
from .._types.scalars import BOOL, F64, Enum, Text

LOWEST, HIGHEST = -(2**127), 2**127 - 1
EXACT_FLOATS = 2**53
UNKNOWN: Any = object()

Place = tuple[Hashable, ...]
"""Where an object lies: a root, and then the names of fields, with ELEMENT for any element."""
ELEMENT = "[]"
SELF, MESSAGE, CONSTANT, BUFFER = "<self>", "<message>", "<constant>", "<buffer>"


def at(root: Hashable) -> frozenset[Place]:
    return frozenset({(root,)})


class _Integer(Type):
    """The type of an integer in an expression, whose size follows from its range."""

    name = "int"


INT = _Integer()


class Transient:
    """A constant that refers to temporaries, and so cannot be kept in a variable."""

    description: str


@dataclass(frozen=True)
class Value:
    """Without a type, it is a display with `items`, or a constant such as None or a function."""

    type: Type | None
    code: str = ""
    """A C++ expression with no side effect."""
    low: int = 0
    high: int = 0
    """The range of an integer or a bool."""
    const: Any = UNKNOWN
    display: builtins.type | None = None
    """`tuple`, `list`, `set` or `dict`. The items of a dict are tuples of two."""
    items: tuple[Value, ...] = ()
    places: frozenset[Place] = frozenset()
    """For an object that `code` refers to and does not copy, where it may lie."""
    seen_writes: int = 0
    """How many writes the handler had when `code` was made."""
    is_fresh: bool = False
    """Whether nothing else refers to the object."""
    is_lasting: bool = False
    """Whether `code` uses no temporary, and so is valid anywhere in the handler."""
    is_wrapped: bool = False
    """Whether only the low 64 bits of an integer are right."""
    is_present: bool = False
    """Whether an address is known not to be None."""

    @property
    def is_const(self) -> bool:
        return self.const is not UNKNOWN

    @property
    def is_integer(self) -> bool:
        return self.type is INT or self.type is BOOL

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.type is F64

    @property
    def is_text(self) -> bool:
        return self.type is STRING or isinstance(self.type, Text)

    @property
    def description(self) -> str:
        """What to call it in an error."""
        if self.type is F64:
            return "float"
        if self.type or self.display:
            return self.type.name if self.type else getattr(self.display, "__name__", "")
        if isinstance(self.const, Transient):
            return self.const.description
        return "None" if self.const is None else type(self.const).__name__

    def cast(self, cpp: str) -> str:
        """Returns an integer's code as that type, of whose bits it keeps the low ones."""
        if not self.is_const:
            return f"({cpp}){self.code}"
        high, low = divmod(int(self.const) % 2**128, 2**64)
        if -(2**31) < self.const < 2**31:
            return f"({cpp}){int(self.const)}"
        return f"({cpp})wide({high}ULL, {low}ULL)" if cpp.endswith("128") else f"({cpp}){low}ULL"


def cpp_for(low: int, high: int) -> str:
    """Returns the narrowest C++ type of at least 32 bits that has the range."""
    for bits in (32, 64):
        if low >= 0 and high < 2**bits:
            return f"u{bits}"
        if low >= -(2 ** (bits - 1)) and high < 2 ** (bits - 1):
            return f"i{bits}"
    return "i128"


def string_literal(text: str) -> str:
    """Returns a literal in which no character of the text can mean anything to C++."""
    plain = frozenset(b" _-.,:()[]{}<>=+!'")
    data = text.encode(errors="surrogateescape")
    spelled = (chr(b) if b in plain or bytes([b]).isalnum() else f"\\{b:03o}" for b in data)
    return f'"{"".join(spelled)}"'


def view_literal(text: str) -> str:
    return f"std::string_view({string_literal(text)}, {len(text.encode(errors='surrogateescape'))})"


def _float_literal(number: float) -> str:
    if math.isfinite(number):
        return f"({number.hex()})"
    return f"std::bit_cast<double>({struct.unpack('=Q', struct.pack('=d', number))[0]}ULL)"


def constant(value: Any) -> Value:
    """Returns the Value of an object that is known during the translation."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, enum.Enum) and not isinstance(value, enum.Flag):
        type_ = Enum(type(value))
        return Value(type_, f"({type_.cpp}){type_.numbers[value]}LL", const=value)
    if isinstance(value, bool):
        return Value(BOOL, str(value).lower(), value, value, value)
    if isinstance(value, int):
        number = Value(INT, "", int(value), int(value), int(value))
        return Value(INT, number.cast(cpp_for(value, value)), number.low, number.low, number.low)
    if isinstance(value, float):
        return Value(F64, _float_literal(value), const=float(value))
    if isinstance(value, str):
        size = len(value.encode(errors="surrogateescape"))
        text = Text(max(size, 1)) if size <= 255 else STRING
        return Value(text, f"{text.cpp}({view_literal(value)})", const=value)
    if type(value) is tuple and len(value) <= 16:
        return tuple_value([constant(item) for item in value])
    return Value(None, const=value)


def tuple_value(items: list[Value]) -> Value:
    return Value(None, display=tuple, items=tuple(items))


NONE = constant(None)
