"""Operators on numbers, with Python's results and exceptions."""

from __future__ import annotations

import enum
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .._types.scalars import BOOL, F64, Enum
from .body import Body
from .values import EXACT_FLOATS, HIGHEST, INT, LOWEST, Value, constant, cpp_for

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CHECKED = {"+": "add", "-": "subtract", "*": "multiply", "<<": "shift", "**": "power"}
_TOO_LARGE = "an integer needs more than 128 bits"


class WrappedFloat(Exception):
    """An integer of which only the low bits were computed has met a float."""


def as_number(value: Value) -> Value:
    """Returns the integer of an IntEnum, and any other value as it is."""
    type_ = value.type
    if not isinstance(type_, Enum) or not issubclass(type_.cls, enum.IntEnum):
        return value
    return enumerator_value(value)


def enumerator_value(value: Value) -> Value:
    assert isinstance(value.type, Enum)
    if value.is_const:
        return constant(value.const.value)
    # A zeroed buffer may hold a number that is no member.
    numbers = [0, *value.type.numbers.values()]
    return Value(INT, value.code, min(numbers), max(numbers))


def type_for(body: Body, *bounds: int) -> str:
    """Only a constant can lie outside the widest type."""
    if min(bounds) < LOWEST or max(bounds) > HIGHEST:
        body.raise_now(OverflowError, _TOO_LARGE)
    return cpp_for(min(bounds), max(bounds))


def _is_exact_float(value: Value) -> bool:
    return max(-value.low, value.high) <= EXACT_FLOATS


def as_float(body: Body, value: Value) -> Value:
    if value.type is F64:
        return value
    if value.is_wrapped:
        raise WrappedFloat
    if value.is_const:
        return fold(body, float, value)
    is_wide = cpp_for(value.low, value.high) == "i128"
    return body.real(f"to_float({value.code})" if is_wide else f"(double){value.code}")


def fold(body: Body, function: Callable[..., Any], *values: Value) -> Value:
    """Calls the function on constants. If it raises, so does the handler."""
    try:
        result = function(*(value.const for value in values))
    except (ArithmeticError, ValueError) as error:
        body.raise_now(type(error), str(error))
    if isinstance(result, complex):
        body.raise_now(ValueError, "a negative number has no real power of a fraction")
    return constant(result)


def limited(
    body: Body, value: Value, low: int, high: int, kind: type[Exception], text: str
) -> Value:
    """Returns an integer that is known to lie in the range, because the handler raises if not."""
    if value.high < low or value.low > high:
        body.raise_now(kind, text)
    cpp = cpp_for(value.low, value.high)
    tests = [f"{value.cast(cpp)} < {constant(low).cast(cpp)}"] * (value.low < low)
    tests += [f"{value.cast(cpp)} > {constant(high).cast(cpp)}"] * (value.high > high)
    if tests:
        body.raise_if(" || ".join(tests), kind, text)
    return body.integer(value.code, max(value.low, low), min(value.high, high))


def binary(body: Body, symbol: str, a: Value, b: Value, may_wrap: bool = False) -> Value:
    """With `may_wrap`, only the low 64 bits of an integer result are wanted."""
    are_integers = a.is_integer and b.is_integer
    if not are_integers and symbol in ("<<", ">>", "&", "|", "^"):
        raise body.error(f"{symbol} takes integers, and not a float")
    is_huge = are_integers and symbol in ("**", "<<") and b.high > 4096
    if a.is_const and b.is_const and not is_huge and not (a.is_wrapped or b.is_wrapped):
        return fold(body, OPERATORS[symbol], a, b)
    if not are_integers or (symbol == "**" and b.high < 0):
        return _float_binary(body, symbol, as_float(body, a), as_float(body, b))
    if symbol in ("&", "|", "^"):
        result = _bitwise(body, symbol, a, b)
    elif symbol in ("/", "//", "%"):
        return _divide(body, symbol, a, b)
    elif symbol == "**":
        return _power(body, a, b)
    elif symbol in ("<<", ">>"):
        b = limited(body, b, 0, max(b.high, 0), ValueError, "negative shift count")
        if symbol == ">>":
            return _shift_right(body, a, b)
        result = _ring(body, symbol, a, b, may_wrap)
    else:
        result = _ring(body, symbol, a, b, may_wrap)
    return replace(
        result, is_wrapped=may_wrap and (result.is_wrapped or a.is_wrapped or b.is_wrapped)
    )


def _unsigned(cpp: str) -> str:
    return "u" + cpp[1:]


def _ring(body: Body, symbol: str, a: Value, b: Value, may_wrap: bool) -> Value:
    """Adds, subtracts, multiplies or shifts left. The result's low bits need only the operands'."""
    right = (min(b.low, 256), min(b.high, 256)) if symbol == "<<" else (b.low, b.high)
    corners = [OPERATORS[symbol](x, y) for x in (a.low, a.high) for y in right]
    low, high = min(corners), max(corners)
    is_exact = low >= LOWEST and high <= HIGHEST
    if not is_exact and not may_wrap:
        if low > HIGHEST or high < LOWEST:
            body.raise_now(OverflowError, _TOO_LARGE)
        return _checked(body, symbol, a, b, max(low, LOWEST), min(high, HIGHEST))
    if not is_exact:
        low, high = 0, 2**64 - 1
    cpp = _unsigned(cpp_for(low, high))
    code = f"{a.cast(cpp)} {symbol} {b.cast(cpp)}"
    if symbol == "<<" and b.high >= int(cpp[1:]):
        code = f"{b.cast(type_for(body, 0, b.high))} < {cpp[1:]} ? {code} : 0"
    return replace(body.integer(code, low, high), is_wrapped=not is_exact)


def _checked(body: Body, symbol: str, a: Value, b: Value, low: int, high: int) -> Value:
    type_for(body, a.low, a.high, b.low, b.high)
    result = body.temporary("i128", "0")
    call = f"checked_{_CHECKED[symbol]}({a.cast('i128')}, {b.cast('i128')}, {result})"
    body.raise_if(f"!{call}", OverflowError, _TOO_LARGE)
    return body.integer(result, low, high)


def _bitwise(body: Body, symbol: str, a: Value, b: Value) -> Value:
    if a.type is BOOL and b.type is BOOL:
        return body.boolean(f"{a.code} {symbol} {b.code}")
    bits = max(
        (bound if bound >= 0 else ~bound).bit_length() for x in (a, b) for bound in (x.low, x.high)
    )
    low, high = 0 if a.low >= 0 and b.low >= 0 else -(2**bits), 2**bits - 1
    if symbol == "&" and (masks := [each.high for each in (a, b) if each.low >= 0]):
        low, high = 0, min(masks)
    cpp = _unsigned(type_for(body, low, high))
    return body.integer(f"{a.cast(cpp)} {symbol} {b.cast(cpp)}", low, high)


def _shift_right(body: Body, a: Value, count: Value) -> Value:
    cpp = type_for(body, a.low, a.high)
    bits, amount = int(cpp[1:]), count.cast(type_for(body, 0, count.high))
    corners = [x >> min(y, 128) for x in (a.low, a.high) for y in (count.low, count.high)]
    code = f"{a.cast(cpp)} >> {count.cast('u32')}"
    if count.high >= bits:
        code = f"{amount} < {bits} ? {code} : {a.cast(cpp)} >> {bits - 1} >> 1"
    return body.integer(code, min(corners), max(corners))


def is_power_of_two(value: Value) -> bool:
    return value.is_integer and value.is_const and value.low > 0 and value.low & value.low - 1 == 0


def _divide(body: Body, symbol: str, a: Value, b: Value) -> Value:
    if symbol == "%" and is_power_of_two(b):
        return _bitwise(body, "&", a, constant(b.low - 1))
    if b.low == b.high == 0:
        body.raise_now(ZeroDivisionError, "division by zero")
    if b.low <= 0 <= b.high:
        body.raise_if(f"{b.code} == 0", ZeroDivisionError, "division by zero")
    cpp = type_for(body, a.low, a.high, b.low, b.high)
    if symbol == "/":
        if _is_exact_float(a) and _is_exact_float(b):
            return body.real(f"(double){a.code} / (double){b.code}")
        return body.real(f"true_divide({a.cast('i128')}, {b.cast('i128')})")
    is_natural = a.low >= 0 and b.low >= 0
    if symbol == "%":
        low, high = min(b.low + 1, 0), max(b.high - 1, 0)
        high, helper = min(high, a.high) if is_natural else high, "floor_remainder"
    elif b.low >= 0:
        corners = [x // max(y, 1) for x in (a.low, a.high) for y in (b.low, b.high)]
        low, high, helper = min(corners), max(corners), "floor_divide"
    else:
        high = max(-a.low, a.high)
        if high > HIGHEST:
            overflows = f"{a.code} == {constant(LOWEST).code} && {b.cast('i128')} == -1"
            body.raise_if(overflows, OverflowError, _TOO_LARGE)
        low, high, helper = -high, min(high, HIGHEST), "floor_divide"
        cpp = cpp_for(min(low, b.low), max(high, b.high))
    if is_natural and cpp != "i128":
        return body.integer(f"{a.cast(cpp)} {symbol[0]} {b.cast(cpp)}", low, high)
    return body.integer(f"{helper}<{cpp}>({a.cast(cpp)}, {b.cast(cpp)})", low, high)


def _power(body: Body, base: Value, exponent: Value) -> Value:
    if exponent.is_const and exponent.low <= 4:
        result = constant(1)
        for _ in range(exponent.low):
            result = _ring(body, "*", result, base, False)
        return result
    # Python would give a float, and a result has one type.
    text = "a negative power of an int; make the base a float"
    exponent = limited(body, exponent, 0, exponent.high, ValueError, text)
    largest = max(-base.low, base.high, 1)
    is_bounded = (largest.bit_length() - 1) * exponent.high < 128
    high = min(largest**exponent.high, HIGHEST) if is_bounded else HIGHEST
    return _checked(body, "**", base, exponent, 0 if base.low >= 0 else -high - 1, high)


def _float_binary(body: Body, symbol: str, a: Value, b: Value) -> Value:
    if symbol == "**":
        if not (b.is_const and b.const >= 0):
            is_pole = f"{a.code} == 0 && {b.code} < 0 && std::isfinite({b.code})"
            body.raise_if(is_pole, ZeroDivisionError, "zero to a negative power")
        return float_power(body, a, b)
    if symbol in ("/", "//", "%") and not (b.is_const and b.const != 0):
        body.raise_if(f"{b.code} == 0", ZeroDivisionError, "division by zero")
    if helper := {"//": "float_floor_divide", "%": "float_remainder"}.get(symbol):
        return body.real(f"{helper}({a.code}, {b.code})")
    return body.real(f"{a.code} {symbol} {b.code}")


def float_power(body: Body, a: Value, b: Value) -> Value:
    is_square = b.is_const and b.const == 2
    code = f"{a.code} * {a.code}" if is_square else f"float_power({a.code}, {b.code})"
    return checked_float(body, code, [a, b], OverflowError)


def checked_float(
    body: Body, code: str, arguments: list[Value], for_infinity: type[Exception]
) -> Value:
    """Raises as `math` does if the result is not finite although the arguments are."""
    result = body.real(code)
    are_numbers = " && ".join(f"!std::isnan({each.code})" for each in arguments)
    are_finite = " && ".join(f"std::isfinite({each.code})" for each in arguments)
    body.emit(f"if (!std::isfinite({result.code})) [[unlikely]] {{")
    body.raise_if(f"std::isnan({result.code}) && {are_numbers}", ValueError, "math domain error")
    text = "math range error" if for_infinity is OverflowError else "math domain error"
    body.raise_if(are_finite, for_infinity, text)
    body.emit("}")
    return result


def negated(body: Body, value: Value, may_wrap: bool = False) -> Value:
    if value.type is not F64:
        return binary(body, "-", constant(0), value, may_wrap)
    return fold(body, operator.neg, value) if value.is_const else body.real(f"-{value.code}")


def absolute(body: Body, value: Value) -> Value:
    if value.is_const:
        return fold(body, abs, value)
    if value.type is F64:
        return body.real(f"std::fabs({value.code})")
    value = limited(body, value, -HIGHEST, HIGHEST, OverflowError, _TOO_LARGE)
    if value.low >= 0:
        return value
    cpp = _unsigned(cpp_for(value.low, value.high))
    code = f"{value.code} < 0 ? 0 - {value.cast(cpp)} : {value.cast(cpp)}"
    return body.integer(code, 0, max(-value.low, value.high))


def as_integer(body: Body, value: Value, rounding: str = "") -> Value:
    """`rounding` names a function of <cmath>. Without one, a float loses its fraction."""
    if value.is_integer:
        return body.integer(value.code, value.low, value.high)
    code = body.real(f"std::{rounding}({value.code})").code if rounding else value.code
    body.emit(f"if (!(std::fabs({code}) < 0x1p127)) [[unlikely]] {{")
    body.raise_if(f"std::isnan({code})", ValueError, "cannot convert float NaN to integer")
    body.raise_if("true", OverflowError, "the float is too large for an integer")
    body.emit("}")
    return body.integer(f"to_integer({code})", -HIGHEST, HIGHEST)


def compare(body: Body, symbol: str, a: Value, b: Value) -> Value:
    holds = COMPARISONS[symbol]
    if a.is_const and b.is_const:
        return constant(holds(a.const, b.const))
    if a.is_integer and b.is_integer:
        outcomes = {holds(a.low, b.high), holds(a.high, b.low)}
        is_decided = a.high < b.low or b.high < a.low or symbol not in ("==", "!=")
        if len(outcomes) == 1 and is_decided:
            return constant(outcomes.pop())
        cpp = type_for(body, a.low, a.high, b.low, b.high)
        return body.boolean(f"{a.cast(cpp)} {symbol} {b.cast(cpp)}")
    if a.is_integer and not _is_exact_float(a):
        type_for(body, a.low, a.high)
        return body.boolean(f"compare({a.cast('i128')}, {b.code}) {symbol} 0")
    if b.is_integer and not _is_exact_float(b):
        type_for(body, b.low, b.high)
        return body.boolean(f"0 {symbol} compare({b.cast('i128')}, {a.code})")
    return body.boolean(f"{as_float(body, a).code} {symbol} {as_float(body, b).code}")
