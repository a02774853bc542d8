"""The built-in functions, `math`, `copy`, `heapq` and the draws of Random."""

from __future__ import annotations

import ast
import collections
import copy
import dataclasses
import heapq
import math
from collections.abc import Callable
from typing import Any

from .._random import Random
from .._types.containers import Deque
from .._types.handles import RANDOM
from .._types.records import Record
from .._types.scalars import F64, U64, Enum
from . import (
    arithmetic,
    calls,
    conditions,
    containers,
    context,
    conversions,
    expressions,
    iteration,
    library,
    objects,
)
from .frames import Frame
from .values import HIGHEST, NONE, Value, constant, tuple_value

Function = Callable[..., Any]


def _number(frame: Frame, value: Value) -> Value:
    if not (number := arithmetic.as_number(value)).is_number:
        raise frame.body.error(f"expected a number, and got {value.description}")
    return number


def _integer(frame: Frame, value: Value) -> Value:
    if not (number := arithmetic.as_number(value)).is_integer:
        raise frame.body.error(f"expected an integer, and got {value.description}")
    return number


def _real(frame: Frame, value: Value) -> Value:
    return arithmetic.as_float(frame.body, _number(frame, value))


def _unary(name: str, for_infinity: type[Exception] = ValueError) -> Function:
    def call(frame: Frame, node: ast.AST, x: Value, /) -> Value:
        if _number(frame, x).is_const:
            return arithmetic.fold(frame.body, getattr(math, name), _number(frame, x))
        real = _real(frame, x)
        function = f"float_{name}" if name in ("log2", "log10") else f"std::{name}"
        return arithmetic.checked_float(
            frame.body, f"{function}({real.code})", [real], for_infinity
        )

    return call


def _binary(name: str, for_infinity: type[Exception] = ValueError) -> Function:
    def call(frame: Frame, node: ast.AST, x: Value, y: Value, /) -> Value:
        reals = [_real(frame, x), _real(frame, y)]
        code = f"std::{name}({reals[0].code}, {reals[1].code})"
        return arithmetic.checked_float(frame.body, code, reals, for_infinity)

    return call


def _test(name: str) -> Function:
    return lambda frame, node, x, /: frame.body.boolean(f"std::{name}({_real(frame, x).code})")


def _rounding(function: Function, name: str) -> Function:
    def call(frame: Frame, node: ast.AST, x: Value, /) -> Value:
        if (number := _number(frame, x)).is_const:
            return arithmetic.fold(frame.body, function, number)
        return arithmetic.as_integer(frame.body, number, name)

    return call


def _log(frame: Frame, node: ast.AST, x: Value, base: Value | None = None, /) -> Value:
    logs = [_unary("log")(frame, node, each) for each in (x, base) if each]
    return arithmetic.binary(frame.body, "/", logs[0], logs[1]) if base else logs[0]


def _math_power(frame: Frame, node: ast.AST, x: Value, y: Value, /) -> Value:
    a, b = _real(frame, x), _real(frame, y)
    is_pole = f"{a.code} == 0 && {b.code} < 0 && std::isfinite({b.code})"
    frame.body.raise_if(is_pole, ValueError, "math domain error")
    return arithmetic.float_power(frame.body, a, b)


def _hypot(frame: Frame, node: ast.AST, x: Value, y: Value, /) -> Value:
    return frame.body.real(f"float_hypot({_real(frame, x).code}, {_real(frame, y).code})")


def _float(frame: Frame, node: ast.AST, x: Value, /) -> Value:
    return arithmetic.fold(frame.body, float, x) if isinstance(x.const, str) else _real(frame, x)


def _abs(frame: Frame, node: ast.AST, x: Value, /) -> Value:
    if method := expressions.special_method(x, "abs"):
        return calls.inline(frame, node, method, [x], {})
    return arithmetic.absolute(frame.body, _number(frame, x))


def _power(frame: Frame, node: ast.AST, base: Value, exp: Value, mod: Value | None = None) -> Value:
    if mod:
        numbers = [_integer(frame, each) for each in (base, exp, mod)]
        return calls.inline(frame, node, library.modular_power, numbers, {})
    return arithmetic.binary(frame.body, "**", _number(frame, base), _number(frame, exp))


def _extreme(of_two: Function, of_many: Function) -> Function:
    def call(
        frame: Frame, node: ast.AST, first: Value, /, *others: Value, default: Value | None = None
    ) -> Value:
        if not others:
            return calls.inline(
                frame, node, of_many, [first, constant(bool(default)), default or NONE], {}
            )
        for place, other in enumerate(others):
            inner = dataclasses.replace(frame, path=(frame.path, place))
            first = calls.inline(inner, node, of_two, [first, other], {})
        return first

    return call


def _range(
    frame: Frame, node: ast.AST, a: Value, b: Value | None = None, step: Value | None = None, /
) -> Value:
    bounds = (a, b, step or constant(1)) if b else (constant(0), a, constant(1))
    return constant(iteration.Range(*(_integer(frame, each) for each in bounds)))


def _enumerate(frame: Frame, node: ast.AST, iterable: Value, start: Value | None = None) -> Value:
    first = _integer(frame, start or constant(0))
    # No container has as many elements, but a range may.
    is_range = isinstance(iterable.const, iteration.Range | range)
    stop = constant(HIGHEST if is_range else first.high + 2**40)
    return constant(iteration.Zip((constant(iteration.Range(first, stop, constant(1))), iterable)))


def _list(frame: Frame, node: ast.AST, values: Value | None = None, /) -> Value:
    return iteration.list_of(frame, node, values) if values else Value(None, display=list)


def _deque(frame: Frame, node: ast.AST, values: Value | None = None, /) -> Value:
    return iteration.list_of(frame, node, values, Deque) if values else Value(None, display=list)


def _replace(frame: Frame, node: ast.AST, old: Value, /, **changes: Value) -> Value:
    cls = old.type.cls if isinstance(old.type, Record) else type(old.const)
    if not isinstance(cls, type) or not dataclasses.is_dataclass(cls):
        raise frame.body.error(f"expected a dataclass, and got {old.description}")
    names = [
        each.name for each in dataclasses.fields(cls) if each.init and each.name not in changes
    ]
    kept = {name: expressions.attribute(frame, node, old, name) for name in names}
    return calls.construct(frame, node, cls, [], kept | changes)


def _random(frame: Frame, node: ast.AST, seed: Value | None = None) -> Value:
    code = conversions.code_as(frame.body, frame.key(node), seed or constant(0), U64)
    return objects.fresh(frame.body, frame.key(node), RANDOM, f"ringlet::Random({code})")


def enumerator_of(type_: Enum) -> Function:
    def call(frame: Frame, node: ast.AST, value: Value, /) -> Value:
        if value.type == type_:
            return value
        if not type_.has_values:
            raise frame.body.error(f"the values of {type_.name} are not integers")
        members = tuple_value([constant(number) for number in type_.numbers.values()])
        is_member = containers.contains(frame, node, members, _integer(frame, value))
        frame.body.raise_if(f"!{is_member.code}", ValueError, f"the number is no {type_.name}")
        return objects.load(frame.body, type_, _integer(frame, value).cast(type_.cpp), frozenset())

    return call


_PLAIN = (
    "sqrt cbrt log2 log10 log1p sin cos tan asin acos atan tanh asinh acosh atanh erf erfc fabs"
)
BUILT_IN: dict[Any, Function] = {
    **{getattr(math, name): _unary(name) for name in _PLAIN.split()},
    **{
        getattr(math, name): _unary(name, OverflowError)
        for name in ("exp", "exp2", "expm1", "sinh", "cosh")
    },
    **{getattr(math, name): _binary(name) for name in ("atan2", "copysign", "fmod", "remainder")},
    **{getattr(math, name): _test(name) for name in ("isnan", "isinf", "isfinite")},
    **{
        getattr(math, name): _rounding(getattr(math, name), name)
        for name in ("floor", "ceil", "trunc")
    },
    math.log: _log,
    math.pow: _math_power,
    math.hypot: _hypot,
    math.degrees: library.degrees,
    math.radians: library.radians,
    math.gcd: library.gcd,
    math.isqrt: library.isqrt,
    math.isclose: library.isclose,
    math.prod: library.product,
    int: _rounding(int, ""),
    round: _rounding(round, "rint"),
    float: _float,
    bool: lambda frame, node, x, /: conditions.truth(frame, node, x),
    abs: _abs,
    pow: _power,
    divmod: library.quotient_and_remainder,
    min: _extreme(library.lesser, library.least),
    max: _extreme(library.greater, library.greatest),
    sum: library.total,
    any: library.is_any_true,
    all: library.are_all_true,
    sorted: library.sorted_list,
    len: lambda frame, node, x, /: containers.length(frame, node, x),
    range: _range,
    enumerate: _enumerate,
    zip: lambda frame, node, first, /, *others: constant(iteration.Zip((first, *others))),
    reversed: lambda frame, node, x, /: constant(iteration.Reversed(x)),
    list: _list,
    collections.deque: _deque,
    dict: lambda frame, node: Value(None, display=dict),
    set: lambda frame, node: Value(None, display=set),
    print: lambda frame, node, *values: context.log(frame, node, *values),
    copy.copy: lambda frame, node, x: containers.copy_of(frame, node, x),
    copy.deepcopy: lambda frame, node, x: containers.copy_of(frame, node, x, True),
    dataclasses.replace: _replace,
    heapq.heappush: library.heap_push,
    heapq.heappop: library.heap_pop,
    Random: _random,
    library.is_float: lambda frame, node, x: constant(x.type is F64),
    library.swap: lambda frame, node, values, i, j: containers.swap(frame, node, values, i, j),
    library.take: lambda frame, node, entries, key: containers.take_entry(
        frame, node, entries, key
    ),
}
"""Functions of the library are inlined, and the others are called."""


def _bits(name: str) -> Function:
    def call(frame: Frame, node: ast.AST, x: Value) -> Value:
        return frame.body.integer(f"{name}(magnitude({x.cast('i128')}))", 0, 128)

    return call


OF_INTEGERS = {name: _bits(name) for name in ("bit_length", "bit_count")}


def _below(frame: Frame, node: ast.AST, random: Value, bound: Value) -> Value:
    body = frame.body
    generator = objects.mutate(body, random)
    code = f"{generator}.below({conversions.code_as(body, frame.key(node), bound, U64)})"
    # The draw must happen even if its result is known.
    return body.integer(body.temporary("const u64", code), 0, max(min(bound.high, U64.high) - 1, 0))


def _real_draw(name: str) -> Function:
    def call(frame: Frame, node: ast.AST, random: Value, *values: Value) -> Value:
        codes = ", ".join(_real(frame, value).code for value in values)
        return frame.body.real(f"{objects.mutate(frame.body, random)}.{name}({codes})")

    return call


RANDOM_DRAWS: dict[str, Function] = {
    "random": lambda frame, node, random: _real_draw("uniform")(frame, node, random),
    "_normal": _real_draw("normal"),
    "_exponential": _real_draw("exponential"),
    "_below": _below,
    "_poisson": lambda frame, node, random, mean: frame.body.integer(
        f"{objects.mutate(frame.body, random)}.poisson({_real(frame, mean).code})", 0, 2**62
    ),
    "split": lambda frame, node, random: objects.fresh(
        frame.body, frame.key(node), RANDOM, f"{objects.mutate(frame.body, random)}.split()"
    ),
}
