"""Statements."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from .._types.containers import STRING, Deque, List
from .._types.records import Field, Record
from . import (
    calls,
    conditions,
    containers,
    conversions,
    expressions,
    iteration,
    library,
    objects,
    variables,
)
from .body import Body
from .frames import Frame, Method
from .values import NONE, Value, constant


def run(frame: Frame, statements: Sequence[ast.stmt]) -> None:
    for statement in statements:
        frame.locate(statement)
        with frame.body.block():
            _run(frame, statement)


def _run(frame: Frame, node: ast.stmt) -> None:
    body = frame.body
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            pass
        case ast.Expr(ast.Call() as call):
            calls.evaluate(frame, call, is_discarded=True)
        case ast.Expr(expression):
            if isinstance(expressions.evaluate(frame, expression).const, Method):
                raise body.error("this method is not called; add the parentheses")
        case ast.Assign(targets, expression):
            value = expressions.evaluate(frame, expression)
            if len(targets) > 1 and (value.display or value.is_fresh):
                # Each target must get the same object.
                variables.assign(body, frame.key(node), value)
                value = variables.take(body, frame.key(node), "the value")
            for target in targets:
                assign(frame, target, objects.snapshot(body, value) if len(targets) > 1 else value)
        case ast.AnnAssign(target, annotation, given):
            if isinstance(target, ast.Name):
                calls.annotate(frame, target.id, ast.unparse(annotation))
            if given:
                assign(frame, target, expressions.evaluate(frame, given))
        case ast.AugAssign():
            _update(frame, node)
        case ast.Delete(targets):
            for target in targets:
                if not isinstance(target, ast.Subscript):
                    raise body.error("a handler can delete only an element of a list or a dict")
                owner, index = expressions.evaluate_all(frame, [target.value, target.slice])
                containers.delete_item(frame, target, owner, index)
        case ast.If(test, then, otherwise):
            with body.block() as end:
                with body.block() as other:
                    conditions.branch(frame, test, False, other)
                    run(frame, then)
                    body.jump(end)
                run(frame, otherwise)
        case ast.While() | ast.For():
            _loop(frame, node)
        case ast.Break() | ast.Continue():
            body.jump(frame.loops[-1][isinstance(node, ast.Continue)])
        case ast.Match():
            _match(frame, node)
        case ast.Return(given):
            calls.leave(frame, node, expressions.evaluate(frame, given) if given else NONE)
        case ast.Raise(given, None) if given:
            body.raise_now(*exception_in(frame, given))
        case ast.Assert(test, message):
            with body.block() as passed:
                conditions.branch(frame, test, True, passed)
                body.raise_now(AssertionError, _text_of(frame, message) if message else "")
        case _:
            raise expressions.unsupported(frame, node)


def _text_of(frame: Frame, node: ast.expr) -> str:
    """Returns an exception's text. A part that is known only at run time is shown as its source."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text_of(frame, part) for part in node.values)
    inner = node.value if isinstance(node, ast.FormattedValue) else node
    value = expressions.evaluate(frame, inner)
    return str(value.const) if value.is_const else f"{{{ast.unparse(inner)}}}"


def exception_in(frame: Frame, node: ast.expr) -> tuple[type[BaseException], str]:
    kind = expressions.evaluate(frame, node.func if isinstance(node, ast.Call) else node).const
    if not isinstance(kind, type) or not issubclass(kind, Exception):
        raise frame.body.error('expected an exception, such as ValueError("the reason")')
    texts = node.args if isinstance(node, ast.Call) else []
    return kind, ", ".join(_text_of(frame, each) for each in texts)


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    body = frame.body
    match target:
        case ast.Name(name):
            key = frame.variable(name)
            if not any(name in scope for scope in frame.scopes):
                value = calls.as_annotated(frame, target, name, value)
            variables.assign(body, key, value)
        case ast.Tuple(targets) | ast.List(targets):
            for each, item in zip(
                targets, _unpacked(frame, target, value, len(targets)), strict=True
            ):
                assign(frame, each, item)
        case ast.Attribute(owner, name):
            value = objects.snapshot(body, value) if expressions.has_call(owner) else value
            _set_field(frame, target, expressions.evaluate(frame, owner), name, value)
        case ast.Subscript(owner, index):
            value = objects.snapshot(body, value) if expressions.has_call(target) else value
            parts = expressions.evaluate(frame, owner), expressions.evaluate(frame, index)
            containers.set_item(frame, target, *parts, value)
        case _:
            raise expressions.unsupported(frame, target)


def _unpacked(frame: Frame, node: ast.AST, value: Value, count: int) -> Sequence[Value]:
    body, value = frame.body, conversions.as_display(value)
    if isinstance(value.type, conversions.SEQUENCES):
        size = containers.length(frame, node, value)
        body.raise_if(f"{size.code} != {count}", ValueError, f"expected {count} values to unpack")
        items = [containers.element(body, value, str(place)) for place in range(count)]
    elif value.display in (tuple, list) and len(value.items) == count:
        items = list(value.items)
    else:
        raise body.error(f"{value.description} cannot be unpacked into {count} values")
    return [objects.snapshot(body, item) for item in items]


def _field_to_set(body: Body, owner: Value, name: str) -> Field:
    record = owner.type
    if not isinstance(record, Record) or name not in record.by_name:
        if owner.is_const:
            objects.mutate(body, owner)
        raise body.error(
            f"{owner.description} has no field {name}; declare it with an annotation, "
            "in the class or in a base class that is a dataclass"
        )
    if getattr(record.cls, "__dataclass_params__").frozen:  # noqa: B009
        raise body.error(f"{record.name} is frozen; use dataclasses.replace")
    objects.mutate(body, owner)
    return record.by_name[name]


def _write_field(body: Body, owner: Value, field: Field, operation: str) -> None:
    body.emit(f"{objects.code_of(body, owner)}.{objects.member(field)} {operation};")
    if field.type.has_containers:
        body.leave_if_full()
    if objects.is_object(field.type):
        objects.overwrite(body, objects.below(owner.places, field.name))


def _set_field(frame: Frame, node: ast.AST, owner: Value, name: str, value: Value) -> None:
    field = _field_to_set(frame.body, owner, name)
    stored = conversions.stored_as(frame.body, frame.key(node), value, field.type)
    _write_field(frame.body, owner, field, f"= {stored}")


def _update(frame: Frame, node: ast.AugAssign) -> None:
    body, target = frame.body, node.target
    owner = index = NONE
    if isinstance(target, ast.Name):
        old = expressions.evaluate(frame, target)
    elif isinstance(target, ast.Attribute):
        owner = expressions.evaluate(frame, target.value)
        old = expressions.attribute(frame, target, owner, target.attr)
    else:
        owner, index = (
            expressions.evaluate(frame, target.value),
            expressions.evaluate(frame, target.slice),
        )
        index = objects.snapshot(body, index)
        old = containers.get_item(frame, target, owner, index)
    if expressions.has_call(node.value):
        old = objects.snapshot(body, old)
    right = expressions.evaluate(frame, node.value)
    if isinstance(node.op, ast.Add) and isinstance(old.type, List | Deque):
        calls.inline(frame, node, library.extend, [old, right], {})
        return
    appends = isinstance(node.op, ast.Add) and old.type is STRING and right.is_text
    if appends and isinstance(target, ast.Attribute) and not old.is_fresh:
        # Making a new text each time would take quadratic time.
        field = _field_to_set(body, owner, target.attr)
        _write_field(body, owner, field, f"+= {conversions.view_of(body, right)}")
        return
    if expressions.special_method(old, "i" + expressions.SYMBOLS[type(node.op)][1]):
        raise body.error("an operator that works in place is outside the subset; call a method")
    if isinstance(old.type, conversions.SEQUENCES):
        raise body.error(f"this operator cannot change {old.description} in place")
    new = expressions.operate(frame, node, node.op, old, right)
    if isinstance(target, ast.Name):
        assign(frame, target, new)
    elif isinstance(target, ast.Attribute):
        _set_field(frame, target, owner, target.attr, new)
    else:
        containers.set_item(frame, target, owner, index, new)


def _loop(frame: Frame, node: ast.While | ast.For) -> None:
    body = frame.body

    def turn(value: Value = NONE) -> None:
        with body.block() as again:
            if isinstance(node, ast.For):
                assign(frame, node.target, value)
            frame.loops.append((end, again))
            try:
                run(frame, node.body)
            finally:
                frame.loops.pop()
                frame.locate(node)

    with body.block() as end:
        if isinstance(node, ast.For):
            iteration.for_each(frame, node, expressions.evaluate(frame, node.iter), turn)
        else:
            with body.block() as finished:

                def tested_turn() -> None:
                    conditions.branch(frame, node.test, False, finished)
                    turn()

                body.loop(frame.key(node), tested_turn)
        run(frame, node.orelse)


def _match(frame: Frame, node: ast.Match) -> None:
    body = frame.body
    subject = objects.snapshot(body, expressions.evaluate(frame, node.subject))
    with body.block() as end:
        for case in node.cases:
            with body.block() as next_case:
                with body.block() as matched:
                    pattern = case.pattern
                    for each in pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]:
                        conditions.jump_on(frame, _matches(frame, each, subject), True, matched)
                    body.jump(next_case)
                if case.guard:
                    conditions.branch(frame, case.guard, False, next_case)
                run(frame, case.body)
                body.jump(end)


def _matches(frame: Frame, pattern: ast.pattern, subject: Value) -> Value:
    match pattern:
        case ast.MatchValue(expected):
            wanted = expressions.evaluate(frame, expected)
            return conditions.compare(frame, pattern, ast.Eq(), subject, wanted)
        case ast.MatchSingleton(singleton):
            return conditions.compare(frame, pattern, ast.Is(), subject, constant(singleton))
        case ast.MatchAs(None, name):
            if name:
                variables.assign(frame.body, frame.variable(name), subject)
            return constant(True)
    raise frame.body.error("a case in a handler matches values, `_` or a name, and no structure")
