"""Expressions, but for calls and conditions."""

from __future__ import annotations

import ast
import dataclasses
import inspect
from dataclasses import replace
from types import FunctionType, MethodType

from .._random import Random
from .._types.containers import STRING, List
from .._types.handles import RANDOM, ActorHandle, AnswerType
from .._types.records import Array, Record
from .._types.scalars import Enum
from . import (
    arithmetic,
    calls,
    conditions,
    containers,
    context,
    conversions,
    iteration,
    library,
    objects,
    variables,
)
from .flow import TranslateAgain
from .frames import Frame, Method
from .values import Value, constant, tuple_value

SYMBOLS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.Div: ("/", "truediv"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.MatMult: ("@", "matmul"),
}
_KEEP_LOW_BITS = (ast.Add, ast.Sub, ast.Mult, ast.LShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_MOST_REPEATED = 64
_NAMES = {
    ast.JoinedStr: "an f-string",
    ast.Lambda: "a lambda",
    ast.Slice: "a slice",
    ast.Starred: "unpacking with *",
    ast.NamedExpr: "the operator :=",
    ast.DictComp: "a dict comprehension",
    ast.SetComp: "a set comprehension",
    ast.Try: "a try statement",
    ast.With: "a with statement",
    ast.Global: "a global variable that changes",
    ast.Nonlocal: "a nonlocal variable that changes",
    ast.FunctionDef: "a nested function",
    ast.ClassDef: "a nested class",
    ast.Import: "an import inside a function",
    ast.ImportFrom: "an import inside a function",
}


def unsupported(frame: Frame, node: ast.AST) -> Exception:
    name = _NAMES.get(type(node), type(node).__name__.lower())
    return frame.body.error(f"{name} is outside the subset of Python that a handler may use")


def evaluate(frame: Frame, node: ast.expr, may_wrap: bool = False) -> Value:
    """With `may_wrap`, only the low 64 bits of an integer are wanted."""
    outer = frame.body.location
    frame.locate(node)
    value = _evaluate(frame, node, may_wrap)
    frame.body.location = outer
    return value


def has_call(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


def evaluate_all(frame: Frame, nodes: list[ast.expr]) -> list[Value]:
    last_call = max((place for place, node in enumerate(nodes) if has_call(node)), default=0)
    values = []
    for place, node in enumerate(nodes):
        value = evaluate(frame, node)
        values.append(objects.snapshot(frame.body, value) if place < last_call else value)
    return values


def _evaluate(frame: Frame, node: ast.expr, may_wrap: bool) -> Value:
    body = frame.body
    match node:
        case ast.Constant(value):
            return constant(value)
        case ast.Name(name):
            if name in frame.transients:
                return frame.transients[name]
            if (key := frame.variable(name)) is not None:
                return variables.read(body, key, name, frame.is_ours)
            return constant(frame.outer(name))
        case ast.Attribute(owner, name):
            return attribute(frame, node, evaluate(frame, owner), name)
        case ast.Subscript(owner, index):
            return containers.get_item(frame, node, evaluate(frame, owner), evaluate(frame, index))
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            display = {ast.Tuple: tuple, ast.List: list, ast.Set: set}[type(node)]
            return Value(None, display=display, items=tuple(evaluate_all(frame, items)))
        case ast.Dict(keys, values) if None not in keys:
            parts = [part for pair in zip(keys, values, strict=True) for part in pair if part]
            flat = evaluate_all(frame, parts)
            pairs = (tuple_value(flat[place : place + 2]) for place in range(0, len(flat), 2))
            return Value(None, display=dict, items=tuple(pairs))
        case ast.BinOp():
            return _binary(frame, node, may_wrap)
        case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Invert()):
            return _unary(frame, node, may_wrap)
        case ast.UnaryOp() | ast.Compare() | ast.BoolOp() | ast.IfExp():
            return conditions.evaluate(frame, node)
        case ast.Call():
            return calls.evaluate(frame, node)
        case ast.GeneratorExp():
            return constant(iteration.Generator(frame, node))
        case ast.ListComp():
            return iteration.list_of(frame, node, constant(iteration.Generator(frame, node)))
    raise unsupported(frame, node)


def special_method(value: Value, name: str) -> FunctionType | None:
    """Returns a method of a dataclass's own, such as `__add__`, unless it was generated."""
    cls = value.type.cls if isinstance(value.type, Record) else type(value.const)
    if not dataclasses.is_dataclass(cls):
        return None
    found = inspect.unwrap(getattr(cls, f"__{name}__", None))  # type: ignore[arg-type]
    is_written = isinstance(found, FunctionType) and found.__code__.co_filename != "<string>"
    return found if is_written else None


def attribute(frame: Frame, node: ast.AST, owner: Value, name: str) -> Value:
    body, type_ = frame.body, owner.type
    if isinstance(type_, Record) and name in type_.by_name:
        return objects.load_field(body, owner, type_.by_name[name])
    if owner.const is context.CONTEXT:
        return context.attribute(frame, name)
    if isinstance(type_, AnswerType):
        return context.answer_attribute(body, owner, name)
    if isinstance(type_, Enum) and name == "value" and (type_.has_values or owner.is_const):
        return arithmetic.enumerator_value(owner)
    is_constant_object = (
        type_ is None and owner.is_const and not isinstance(owner.const, dict | list)
    )
    cls = Random if type_ is RANDOM else getattr(type_, "cls", None)
    if not is_constant_object and cls is None:
        if isinstance(type_, ActorHandle) and name not in type_.actor.handlers:
            raise body.error(f"{type_.actor.name} has no handler named {name}")
        return constant(Method(owner, name))
    try:
        holder = owner.const if is_constant_object else cls
        member = inspect.getattr_static(holder, name, None)
        if isinstance(member, property) and isinstance(member.fget, FunctionType):
            if not is_constant_object:
                return calls.inline(frame, node, member.fget, [owner], {})
        if isinstance(member, FunctionType) and not is_constant_object:
            return constant(Method(owner, name, member))
        found = getattr(holder, name)
    except AttributeError:
        raise body.error(f"{owner.description} has no attribute {name}") from None
    if isinstance(found, MethodType) and isinstance(found.__func__, FunctionType):
        return constant(Method(constant(found.__self__), name, found.__func__))
    return constant(found)


def _constant_of(frame: Frame, node: ast.expr) -> Value | None:
    """Returns the value of an expression that has only constants, and so writes no code."""
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and (key := frame.variable(each.id)) is not None:
            if not getattr(frame.body.flow.variables.get(key), "is_const", False):
                return None
        elif isinstance(each, ast.expr) and not isinstance(
            each, ast.Constant | ast.Name | ast.BinOp
        ):
            return None
    return evaluate(frame, node)


def _masks(frame: Frame, node: ast.BinOp) -> bool:
    """Returns whether the operator keeps only the low 64 bits of its left operand."""
    is_tried = frame.key(node) not in frame.body.facts.unwrappable
    if not is_tried or not isinstance(node.op, ast.BitAnd | ast.Mod):
        return False
    if (mask := _constant_of(frame, node.right)) is None or not mask.is_integer:
        return False
    if isinstance(node.op, ast.Mod):
        return arithmetic.is_power_of_two(mask) and mask.low <= 2**64
    return 0 <= mask.low <= mask.high < 2**64


def _binary(frame: Frame, node: ast.BinOp, may_wrap: bool) -> Value:
    masks, facts = _masks(frame, node), frame.body.facts
    may_wrap = may_wrap and not masks and isinstance(node.op, _KEEP_LOW_BITS)
    try:
        left = evaluate(frame, node.left, may_wrap or masks)
    except arithmetic.WrappedFloat:
        if not masks:
            raise
        facts.add(facts.unwrappable, frame.key(node))
        raise TranslateAgain from None
    if has_call(node.right):
        left = objects.snapshot(frame.body, left)
    right = evaluate(frame, node.right, may_wrap and not isinstance(node.op, ast.LShift))
    return operate(frame, node, node.op, left, right, may_wrap)


def operate(
    frame: Frame, node: ast.AST, op: ast.operator, a: Value, b: Value, may_wrap: bool = False
) -> Value:
    body, (symbol, name) = frame.body, SYMBOLS[type(op)]
    a, b = arithmetic.as_number(a), arithmetic.as_number(b)
    if a.is_number and b.is_number and symbol != "@":
        return arithmetic.binary(body, symbol, a, b, may_wrap)
    if a.is_wrapped or b.is_wrapped:
        raise arithmetic.WrappedFloat
    if method := special_method(a, name):
        return calls.inline(frame, node, method, [a, b], {})
    if method := special_method(b, "r" + name):
        return calls.inline(frame, node, method, [b, a], {})
    if symbol == "+" and a.is_text and b.is_text:
        if a.is_const and b.is_const:
            return constant(a.const + b.const)
        code = f"{STRING.cpp}({conversions.view_of(body, a)}) + {conversions.view_of(body, b)}"
        return objects.fresh(body, frame.key(node), STRING, code)
    if symbol == "+" and a.display is b.display is not None and a.display in (list, tuple):
        return replace(a, items=a.items + b.items)
    if symbol == "*" and a.display is list and b.is_integer:
        if any(
            item.display or body.facts.is_shared(conversions.natural_type(body, item))
            for item in a.items
        ):
            raise body.error("this would repeat one mutable object; use a list comprehension")
        if b.is_const and b.low <= _MOST_REPEATED:
            return replace(a, items=a.items * b.low)
        return calls.inline(frame, node, library.repeat, [a, b], {})
    if symbol == "+" and all(
        each.display is list or isinstance(each.type, List | Array) for each in (a, b)
    ):
        return calls.inline(frame, node, library.concatenate, [a, b], {})
    raise body.error(f"{symbol} does not take {a.description} and {b.description} in a handler")


def _unary(frame: Frame, node: ast.UnaryOp, may_wrap: bool) -> Value:
    body, value = frame.body, arithmetic.as_number(evaluate(frame, node.operand, may_wrap))
    name = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}[type(node.op)]
    if method := special_method(value, name):
        return calls.inline(frame, node, method, [value], {})
    if not (value.is_integer if name == "invert" else value.is_number):
        raise body.error(f"this operator does not take {value.description}")
    if name == "invert":
        return arithmetic.binary(body, "-", constant(-1), value, may_wrap)
    if name == "neg":
        return arithmetic.negated(body, value, may_wrap)
    return arithmetic.binary(body, "+", constant(0), value, may_wrap) if value.is_integer else value
