"""Truth, comparisons, and the operators that evaluate only some of their operands."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Hashable
from dataclasses import replace

from .._types.annotations import is_nullable
from .._types.containers import Container, List
from .._types.handles import RANDOM, ActorHandle, AnswerType, PromiseType
from .._types.records import Array, Record
from .._types.scalars import BOOL, Enum
from . import arithmetic, calls, containers, conversions, expressions, library, objects, variables
from .body import Label
from .flow import Flow
from .frames import Frame
from .values import INT, Value, constant, tuple_value

_SYMBOLS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_METHODS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def truth(frame: Frame, node: ast.AST, value: Value) -> Value:
    body, value = frame.body, arithmetic.as_number(value)
    if value.type is BOOL:
        return value
    if value.is_number:
        return arithmetic.compare(body, "!=", value, constant(0))
    for name in ("bool", "len"):
        if method := expressions.special_method(value, name):
            return truth(frame, node, calls.inline(frame, node, method, [value], {}))
    if value.display:
        return constant(bool(value.items))
    if value.const is None or isinstance(value.const, str | list | tuple | dict | set):
        return constant(bool(value.const))
    if value.is_text or isinstance(value.type, Container):
        return body.boolean(f"{objects.code_of(body, value)}.size() != 0")
    if isinstance(value.type, ActorHandle) and value.type.template == "Group":
        return body.boolean(f"{value.code}.size() != 0")
    if value.type and is_nullable(value.type):
        return body.boolean(f"(bool){value.code}")
    if isinstance(value.type, Record | Array | Enum) or value.type is RANDOM:
        return constant(True)
    advice = "; test its `ok`" if isinstance(value.type, AnswerType) else ""
    raise body.error(f"{value.description} cannot be a condition{advice}")


def negation(frame: Frame, condition: Value) -> Value:
    is_const = condition.is_const
    return constant(not condition.const) if is_const else frame.body.boolean(f"!{condition.code}")


def compare(frame: Frame, node: ast.AST, op: ast.cmpop, a: Value, b: Value) -> Value:
    if isinstance(op, ast.In | ast.NotIn):
        found = containers.contains(frame, node, b, a)
        return found if isinstance(op, ast.In) else negation(frame, found)
    if isinstance(op, ast.Is | ast.IsNot):
        same = _is_same(frame, node, a, b)
        return same if isinstance(op, ast.Is) else negation(frame, same)
    return compare_values(frame, node, _SYMBOLS[type(op)], a, b)


def _is_same(frame: Frame, node: ast.AST, a: Value, b: Value) -> Value:
    for one, other in ((a, b), (b, a)):
        if other.const is None:
            if one.type and is_nullable(one.type):
                return frame.body.boolean(f"!{one.code}")
            return constant(one.const is None)
    if any(each.type is None and each.is_const for each in (a, b)):
        return constant(a.const is b.const)
    if a.type == b.type and (isinstance(a.type, Enum) or a.type is BOOL):
        return compare_values(frame, node, "==", a, b)
    raise frame.body.error("`is` compares with None, a bool or an enumerator in a handler; use ==")


def compare_values(frame: Frame, node: ast.AST, symbol: str, a: Value, b: Value) -> Value:
    body, a, b = frame.body, arithmetic.as_number(a), arithmetic.as_number(b)
    is_equality = symbol in ("==", "!=")
    if a.is_number and b.is_number:
        return arithmetic.compare(body, symbol, a, b)
    if a.is_text and b.is_text:
        views = ", ".join(conversions.view_of(body, each) for each in (a, b))
        return body.boolean(f"compare({views}) {symbol} 0")
    for one, other, name in ((a, b, symbol), (b, a, _MIRRORED[symbol])):
        if method := expressions.special_method(one, _METHODS[name]):
            return truth(frame, node, calls.inline(frame, node, method, [one, other], {}))
    if symbol == "!=":
        return negation(frame, compare_values(frame, node, "==", a, b))
    if is_equality and (a.const is None or b.const is None):
        return _is_same(frame, node, a, b)
    is_handle = a.type is not None and is_nullable(a.type) and not isinstance(a.type, PromiseType)
    if is_equality and a.type == b.type and (is_handle or isinstance(a.type, Enum)):
        return body.boolean(f"{a.code} == {b.code}")
    if a.display is b.display is tuple:
        return _compare_in_order(frame, node, symbol, a, b)
    if (fields := _compared_fields(frame, node, is_equality, a, b)) is not None:
        return _compare_in_order(frame, node, symbol, *fields)
    if is_equality and all(_is_list(each) for each in (a, b)):
        return calls.inline(frame, node, library.lists_are_equal, [a, b], {})
    raise body.error(f"{symbol} does not compare {a.description} with {b.description} in a handler")


def _is_list(value: Value) -> bool:
    return value.display is list or isinstance(value.type, List | Array)


def _compared_fields(
    frame: Frame, node: ast.AST, is_equality: bool, a: Value, b: Value
) -> tuple[Value, Value] | None:
    """Returns the tuples that two instances of a dataclass are compared as."""
    classes = [getattr(each.type, "cls", None) or type(each.const) for each in (a, b)]
    options = getattr(classes[0], "__dataclass_params__", None)
    if (
        classes[0] is not classes[1]
        or not options
        or not (options.eq if is_equality else options.order)
    ):
        return None
    names = [
        name for name, field in vars(classes[0])["__dataclass_fields__"].items() if field.compare
    ]
    left, right = (
        [expressions.attribute(frame, node, each, name) for name in names] for each in (a, b)
    )
    return tuple_value(left), tuple_value(right)


def _compare_in_order(frame: Frame, node: ast.AST, symbol: str, a: Value, b: Value) -> Value:
    """The first items that differ decide."""
    body, result = frame.body, frame.key(node, symbol)
    with body.block() as end:
        for place, (x, y) in enumerate(zip(a.items, b.items, strict=False)):
            inner = replace(frame, path=(result, place))
            with body.block() as next_item:
                jump_on(frame, compare_values(inner, node, "==", x, y), True, next_item)
                outcome = (
                    constant(False) if symbol == "==" else compare_values(inner, node, symbol, x, y)
                )
                variables.assign(body, result, outcome)
                body.jump(end)
        variables.assign(
            body, result, constant(arithmetic.COMPARISONS[symbol](len(a.items), len(b.items)))
        )
    return variables.take(body, result, "the result")


def jump_on(
    frame: Frame, condition: Value, when: bool, label: Label, flow: Flow | None = None
) -> None:
    if not condition.is_const:
        frame.body.jump_if(condition.code if when else f"!{condition.code}", label, flow)
    elif bool(condition.const) == when:
        frame.body.jump(label)


def _narrow(flow: Flow, key: Hashable, symbol: str, other: Value) -> None:
    """Records that `variable symbol other` holds."""
    binding = flow.variables.get(key)
    if binding is None or binding.type is not INT or not other.is_integer:
        return
    low, high = binding.low, binding.high
    if symbol in ("<", "<=", "=="):
        high = min(high, other.high - (symbol == "<"))
    if symbol in (">", ">=", "=="):
        low = max(low, other.low + (symbol == ">"))
    if symbol == "!=" and other.low == other.high:
        low, high = low + (low == other.low), high - (high == other.low)
    if low <= high:
        flow.variables[key] = replace(binding, low=low, high=high)


def _jump_on_comparison(
    frame: Frame,
    condition: Value,
    when: bool,
    label: Label,
    known: list[tuple[ast.expr, str, Value]],
) -> None:
    """`known` has comparisons of operands that hold if the condition does, and else do not."""
    taken = frame.body.flow.copy()
    for operand, symbol, other in known if not condition.is_const else ():
        if isinstance(operand, ast.Name) and (key := frame.variable(operand.id)) is not None:
            _narrow(taken, key, symbol if when else _OPPOSITE[symbol], other)
            _narrow(frame.body.flow, key, _OPPOSITE[symbol] if when else symbol, other)
    jump_on(frame, condition, when, label, taken)


def branch(frame: Frame, node: ast.expr, when: bool, label: Label) -> None:
    """Jumps to the label if the truth of the expression is `when`."""
    body = frame.body
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            branch(frame, operand, not when, label)
        case ast.BoolOp(connective, operands):
            decisive = isinstance(connective, ast.Or)
            with body.block() as end:
                for operand in operands[:-1]:
                    branch(frame, operand, decisive, label if decisive == when else end)
                branch(frame, operands[-1], when, label)
        case ast.Compare(first, ops, others):
            with body.block() as end:
                a = expressions.evaluate(frame, first)
                pairs = itertools.pairwise([first, *others])
                for place, (op, (left, right)) in enumerate(zip(ops, pairs, strict=True)):
                    if expressions.has_call(right):
                        a = objects.snapshot(body, a)
                    b = expressions.evaluate(frame, right)
                    symbol = _SYMBOLS.get(type(op))
                    known = [(left, symbol, b), (right, _MIRRORED[symbol], a)] if symbol else []
                    condition, a = compare(frame, right, op, a, b), b
                    if place == len(ops) - 1:
                        _jump_on_comparison(frame, condition, when, label, known)
                    else:
                        _jump_on_comparison(frame, condition, False, end if when else label, known)
        case _:
            condition = truth(frame, node, expressions.evaluate(frame, node))
            _jump_on_comparison(frame, condition, when, label, [(node, "!=", constant(0))])


def evaluate(frame: Frame, node: ast.expr) -> Value:
    body, result = frame.body, frame.key(node, "result")
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        a, b = expressions.evaluate_all(frame, [node.left, node.comparators[0]])
        return compare(frame, node, node.ops[0], a, b)
    with body.block() as end:
        if isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                with body.block() as next_operand:
                    value = expressions.evaluate(frame, operand)
                    goes_on = isinstance(node.op, ast.And)
                    jump_on(frame, truth(frame, operand, value), goes_on, next_operand)
                    variables.assign(body, result, value)
                    body.jump(end)
            variables.assign(body, result, expressions.evaluate(frame, node.values[-1]))
        else:
            with body.block() as otherwise:
                branch(frame, node.test if isinstance(node, ast.IfExp) else node, False, otherwise)
                value = (
                    expressions.evaluate(frame, node.body)
                    if isinstance(node, ast.IfExp)
                    else constant(True)
                )
                variables.assign(body, result, value)
                body.jump(end)
            value = (
                expressions.evaluate(frame, node.orelse)
                if isinstance(node, ast.IfExp)
                else constant(False)
            )
            variables.assign(body, result, value)
    return variables.take(body, result, "the result")
