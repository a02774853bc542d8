"""Loops over containers, ranges and the like, and comprehensions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from .._types.containers import Deque, Dict, List, Set
from .._types.handles import BufferType
from .._types.scalars import I64
from . import (
    arithmetic,
    conditions,
    containers,
    conversions,
    expressions,
    objects,
    statements,
    variables,
)
from .body import Label
from .flow import Binding, TranslateAgain
from .frames import Frame
from .values import ELEMENT, HIGHEST, LOWEST, Transient, Value, constant, cpp_for, tuple_value

Step = Callable[[Label], Value]
"""Writes the code that gives the next value, or jumps to the label if there is none."""


@dataclass(frozen=True)
class Range(Transient):
    start: Value
    stop: Value
    step: Value
    description = "a range"


@dataclass(frozen=True)
class Zip(Transient):
    parts: tuple[Value, ...]
    description = "a zip or an enumerate"


@dataclass(frozen=True)
class Reversed(Transient):
    sequence: Value
    description = "a reversed sequence"


@dataclass(frozen=True)
class Entries(Transient):
    mapping: Value
    part: str
    """ "keys", "values" or "items"."""
    description = "a view of a dict"


@dataclass(frozen=True)
class Generator(Transient):
    frame: Frame
    node: ast.GeneratorExp | ast.ListComp
    description = "a generator"


def _range_steps(frame: Frame, numbers: Range) -> Step:
    body, (start, stop, step) = frame.body, (numbers.start, numbers.stop, numbers.step)
    if step.low <= 0 <= step.high:
        body.raise_if(f"{step.code} == 0", ValueError, "the step of a range must not be zero")
    low = min(start.low, stop.low + 1) if step.low < 0 else start.low
    high = max(start.high, stop.high - 1) if step.high > 0 else start.high
    bounds = (low + min(step.low, 0), high + max(step.high, 0), stop.low, stop.high, step.low)
    cpp = cpp_for(max(min(bounds), LOWEST), min(max(bounds), HIGHEST))
    cursor = body.temporary(cpp, start.cast(cpp))

    def next_value(end: Label) -> Value:
        rises, falls = f"{cursor} >= {stop.cast(cpp)}", f"{cursor} <= {stop.cast(cpp)}"
        either = f"{step.code} > 0 ? {rises} : {falls}"
        body.jump_if(rises if step.low >= 0 else falls if step.high <= 0 else either, end)
        value = body.integer(cursor, low, high)
        if cpp == "i128":
            moved = f"checked_add({cursor}, {step.cast(cpp)}, {cursor})"
            body.emit(f"if (!{moved}) {cursor} = {stop.cast(cpp)};")
        else:
            body.emit(f"{cursor} += {step.cast(cpp)};")
        return value

    return next_value


def _held(frame: Frame, key: Hashable, container: Value) -> Callable[[], Value]:
    """Keeps the container in a variable, so that a write which ends it is noticed."""
    variables.assign(frame.body, key, container)
    return lambda: variables.read(frame.body, key, "the loop's container")


def _sequence_steps(
    frame: Frame, node: ast.AST, key: Hashable, value: Value, backwards: bool
) -> Step:
    body, held = frame.body, _held(frame, key, value)
    size = containers.length(frame, node, value)
    cursor = body.temporary("u64" if size.high >> 32 else "u32", size.code if backwards else "0")
    if isinstance(value.type, Deque):
        places = objects.below(value.places, ELEMENT)
        body.flow.variables[key, "unchanged"] = Binding(
            None, const=None, is_const=True, places=places
        )

    def next_value(end: Label) -> Value:
        if isinstance(value.type, Deque) and body.flow.variables[key, "unchanged"].problem:
            raise body.error("a deque must not change while a loop goes over it")
        sequence = held()
        now = containers.length(frame, node, sequence).code
        body.jump_if(
            f"{cursor} == 0 || {cursor} > {now}" if backwards else f"{cursor} >= {now}", end
        )
        index = body.integer(
            f"--{cursor}" if backwards else f"{cursor}++", 0, max(size.high - 1, 1)
        )
        if isinstance(sequence.type, conversions.SEQUENCES):
            return containers.element(body, sequence, index.code)
        return containers.get_item(frame, node, sequence, index)

    return next_value


def _entry_steps(frame: Frame, key: Hashable, entries: Entries) -> Step:
    body, held, type_ = frame.body, _held(frame, key, entries.mapping), entries.mapping.type
    assert isinstance(type_, Dict)
    code = objects.code_of(body, entries.mapping)
    size, cursor = (
        body.temporary("const u32", f"{code}.size()"),
        body.temporary("u32", f"{code}.first"),
    )

    def next_value(end: Label) -> Value:
        mapping = held()
        text = "dictionary changed size during iteration"
        body.raise_if(f"{mapping.code}.size() != {size}", RuntimeError, text)
        body.jump_if(f"{cursor} == 0", end)
        number = body.temporary("const u32", cursor)
        body.emit(f"{cursor} = {mapping.code}.link({number}).after;")
        found = objects.new_value(body, (key, "key"), type_.key, f"{mapping.code}.key({number})")
        if entries.part == "keys":
            return found
        value = containers.entry_value(body, mapping, number)
        return value if entries.part == "values" else tuple_value([found, value])

    return next_value


def _steps(frame: Frame, node: ast.AST, key: Hashable, iterable: Value) -> Step:
    body = frame.body
    match iterable.const:
        case range():
            bounds = iterable.const.start, iterable.const.stop, iterable.const.step
            return _range_steps(frame, Range(*map(constant, bounds)))
        case Range():
            return _range_steps(frame, iterable.const)
        case Entries():
            return _entry_steps(frame, key, iterable.const)
        case Zip(parts):
            steps = [_steps(frame, node, (key, i), part) for i, part in enumerate(parts)]
            return lambda end: tuple_value([step(end) for step in steps])
        case Reversed(Value(const=Range(start, stop, Value(const=1)))):
            first, last = (
                arithmetic.binary(body, "-", each, constant(1)) for each in (stop, start)
            )
            return _range_steps(frame, Range(first, last, constant(-1)))
    backwards = isinstance(iterable.const, Reversed)
    value = iterable.const.sequence if backwards else iterable
    if isinstance(value.const, Transient):
        raise body.error(f"{value.description} cannot be used here; make a list of it first")
    is_set = value.display is set or isinstance(value.const, set | frozenset)
    if is_set or isinstance(value.type, Set):
        raise body.error("a set has no order that a loop could keep; use a dict or a list")
    if value.type is None and (value.display or hasattr(value.const, "__len__")):
        if containers.length(frame, node, value).high == 0:
            return body.jump
        value = conversions.as_object(body, (key, "object"), value)
    if isinstance(value.type, Dict) and not backwards:
        return _entry_steps(frame, key, Entries(value, "keys"))
    if isinstance(value.type, conversions.SEQUENCES | BufferType) or containers.is_group(value):
        return _sequence_steps(frame, node, key, value, backwards)
    raise body.error(f"a handler cannot loop over {value.description}")


def for_each(frame: Frame, node: ast.AST, iterable: Value, visit: Callable[[Value], None]) -> None:
    """Writes a loop that visits each value. The code after it runs once none is left."""
    if isinstance(generator := iterable.const, Generator):
        scope: dict[str, Hashable] = {}
        _generate(
            replace(generator.frame, scopes=[*generator.frame.scopes, scope]),
            generator.node,
            0,
            visit,
        )
        return
    with frame.body.block() as end:
        step = _steps(frame, node, frame.key(node, "iterable"), iterable)
        frame.body.loop(frame.key(node, "loop"), lambda: visit(step(end)))


def _generate(
    frame: Frame, node: ast.GeneratorExp | ast.ListComp, level: int, visit: Callable[[Value], None]
) -> None:
    if level == len(node.generators):
        visit(expressions.evaluate(frame, node.elt))
        return
    clause = node.generators[level]
    iterable = expressions.evaluate(frame, clause.iter)
    for name in ast.walk(clause.target):
        if isinstance(name, ast.Name):
            frame.scopes[-1][name.id] = frame.key(node, name.id)

    def turn(value: Value) -> None:
        with frame.body.block() as skip:
            statements.assign(frame, clause.target, value)
            for test in clause.ifs:
                conditions.branch(frame, test, False, skip)
            _generate(frame, node, level + 1, visit)

    for_each(frame, clause, iterable, turn)


def list_of(frame: Frame, node: ast.AST, iterable: Value, kind: type[List | Deque] = List) -> Value:
    """Returns a new list of the values."""
    body, key, facts = frame.body, frame.key(node, "list"), frame.body.facts
    known = facts.element_types.get(key)
    made = objects.fresh(body, key, kind(known or I64))

    def add(value: Value) -> None:
        own = conversions.natural_type(body, value)
        if (needed := conversions.common_type(body, known or own, own)) != known:
            facts.element_types[key], facts.has_grown = needed, True
            raise TranslateAgain
        containers.append(frame, node, made, value)

    for_each(frame, node, iterable, add)
    return made
