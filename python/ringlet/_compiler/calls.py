"""Calls of users' functions, which are inlined, of dataclasses and of built-in functions."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import random
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NoReturn

from .._source import Location, syntax_of
from .._types import annotations as annotations_
from .._types.base import Type
from .._types.handles import RANDOM
from .._types.records import Record
from .._types.scalars import Enum, Float, Int
from . import (
    arithmetic,
    containers,
    context,
    conversions,
    expressions,
    functions,
    library,
    objects,
    statements,
    variables,
)
from .frames import Frame, Method
from .values import NONE, Transient, Value, constant

Keywords = dict[str, Value]
_RESULT = "return"
_INSTEAD = {
    "random": "a field of the type rl.Random",
    "time": "ctx.now or a timer",
    "logging": "print",
}
"""What to use in place of a module's functions."""


def evaluate(frame: Frame, node: ast.Call, is_discarded: bool = False) -> Value:
    body, called = frame.body, expressions.evaluate(frame, node.func).const
    if isinstance(called, Method) and context.is_refusal(called) and len(node.args) == 1:
        return context.refuse(frame, called.owner, *statements.exception_in(frame, node.args[0]))
    names = [each.arg for each in node.keywords if each.arg]
    if len(names) < len(node.keywords):
        raise body.error("unpacking with ** is outside the subset of Python that a handler may use")
    if isinstance(called, Method) and called.function and any(map(expressions.has_call, node.args)):
        called = dataclasses.replace(called, owner=objects.snapshot(body, called.owner))
    values = expressions.evaluate_all(frame, [*node.args, *(each.value for each in node.keywords)])
    args, kwargs = values[: len(node.args)], dict(zip(names, values[len(node.args) :], strict=True))
    if isinstance(called, Method) and not isinstance(called.owner.const, random.Random):
        return _call_method(frame, node, called, args, kwargs, is_discarded)
    if isinstance(called, type | FunctionType) or inspect.isbuiltin(called):
        if own := functions.BUILT_IN.get(called):
            return call_own(frame, node, called.__name__, own, args, kwargs)
    owner = called.owner.const if isinstance(called, Method) else getattr(called, "__self__", None)
    home = type(owner).__module__, getattr(called, "__module__", "")
    if advice := next((_INSTEAD[each] for each in home if each in _INSTEAD), None):
        raise body.error(f"{ast.unparse(node.func)} cannot be called in a handler; use {advice}")
    if isinstance(called, FunctionType):
        return inline(frame, node, called, args, kwargs)
    if isinstance(called, type) and dataclasses.is_dataclass(called):
        return construct(frame, node, called, args, kwargs)
    if isinstance(called, type) and isinstance(type_ := _type_or_none(frame, called), Enum):
        return call_own(frame, node, type_.name, functions.enumerator_of(type_), args, kwargs)
    if isinstance(type_ := _type_or_none(frame, called), Int | Float) and len(args) == 1:
        number = arithmetic.as_number(args[0])
        if isinstance(type_, Int) and number.is_number:
            number = arithmetic.as_integer(body, number)
        return conversions.converted(body, frame.key(node), number, type_)
    raise body.error(
        f"{ast.unparse(node.func)} cannot be called in a handler, which may call `math`, some "
        "built-in functions, dataclasses, and your own functions"
    )


def _call_method(
    frame: Frame,
    node: ast.AST,
    method: Method,
    args: list[Value],
    kwargs: Keywords,
    is_discarded: bool,
) -> Value:
    owner, name = method.owner, method.name
    own = functions.RANDOM_DRAWS.get(name) if owner.type is RANDOM else None
    if not own and method.function:
        return inline(frame, node, method.function, [owner, *args], kwargs)
    if context.has_methods(owner):
        return context.call(frame, node, method, args, kwargs, is_discarded)
    if owner.display or isinstance(owner.const, dict | list):
        owner = conversions.as_object(frame.body, frame.key(node, "object"), owner)
        if name not in containers.METHODS.get(type(owner.type), {}):
            objects.mutate(frame.body, owner)
    methods = (
        functions.OF_INTEGERS if owner.is_integer else containers.METHODS.get(type(owner.type), {})
    )
    if not (found := own or methods.get(name)):
        raise frame.body.error(f"{owner.description} has no method {name} in a handler")
    return call_own(frame, node, name, found, [owner, *args], kwargs)


def bind(
    frame: Frame, name: str, signature: inspect.Signature, args: Sequence[Any], kwargs: Keywords
) -> inspect.BoundArguments:
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        raise frame.body.error(f"{name}: {error}") from None


def arguments_for(
    frame: Frame, name: str, signature: inspect.Signature, args: Sequence[Value], kwargs: Keywords
) -> Keywords:
    """Returns a value for each parameter."""
    given = bind(frame, name, signature, args, kwargs).arguments
    return {
        each.name: given[each.name] if each.name in given else constant(each.default)
        for each in signature.parameters.values()
    }


def call_own(
    frame: Frame,
    node: ast.AST,
    name: str,
    function: Callable[..., Any],
    args: list[Value],
    kwargs: Keywords,
) -> Value:
    """Inlines a function of the library, or calls one that writes code."""
    subject = f"{name}, in the form that a handler may use"
    if isinstance(function, FunctionType) and function.__module__ == library.__name__:
        bind(frame, subject, inspect.signature(function), args, kwargs)
        return inline(frame, node, function, args, kwargs)
    bind(frame, subject, inspect.signature(function), [frame, node, *args], kwargs)
    result: Value = function(frame, node, *args, **kwargs)
    return result


def _names(frame: Frame) -> annotations_.Names:
    return frame.actor.names_for(frame.function)


def _type_or_none(frame: Frame, annotation: Any) -> Type | None:
    try:
        return annotations_.type_of(annotation, _names(frame))
    except TypeError:
        return None


def annotate(frame: Frame, name: str, annotation: Any) -> None:
    """As in Python, `int`, `float` and annotations that Ringlet does not know have no effect."""
    is_plain = annotation in (int, float, bool, "int", "float", "bool", inspect.Parameter.empty)
    if not is_plain and not frame.is_ours and (type_ := _type_or_none(frame, annotation)):
        frame.annotated[name] = type_


def as_annotated(frame: Frame, node: ast.AST, name: str, value: Value) -> Value:
    """An annotation converts a number, and gives a new container the type of its elements."""
    type_ = frame.annotated.get(name)
    is_new = value.display is not None or (
        value.is_fresh and isinstance(value.type, conversions.SEQUENCES)
    )
    is_null = value.const is None and type_ is not None and annotations_.is_nullable(type_)
    if type_ and (isinstance(type_, Int | Float) or is_new or is_null):
        return conversions.converted(frame.body, frame.key(node, name), value, type_)
    return value


def _syntax(frame: Frame, function: FunctionType) -> ast.FunctionDef:
    syntax, name = syntax_of(function), function.__qualname__
    if syntax is None:
        raise frame.body.error(
            f"the source of {name} cannot be found; define it with `def`, in a file or a notebook"
        )
    if not isinstance(syntax, ast.FunctionDef) or inspect.isgeneratorfunction(function):
        raise Location.of(function).error("a handler cannot be async, await or yield")
    if syntax.args.vararg or syntax.args.kwarg:
        raise frame.body.error(f"{name} takes *args or **kwargs, which a handler cannot call")
    caller: Frame | None = frame
    while caller and caller.caller:
        if caller.function is function and not caller.is_ours:
            raise frame.body.error(f"{name} calls itself, and a handler cannot recurse; use a loop")
        caller = caller.caller
    return syntax


def inline(
    caller: Frame,
    node: ast.AST,
    function: FunctionType | Callable[..., Any],
    args: Sequence[Value],
    kwargs: Keywords,
    reply: Callable[[Value], NoReturn] | None = None,
) -> Value:
    """Writes a function's body in place of a call. A handler returns through `reply`."""
    assert isinstance(function, FunctionType)
    body, syntax = caller.body, _syntax(caller, function)
    signature = inspect.signature(function, follow_wrapped=False)
    path, called_at = (caller.key(node), id(syntax)), body.location
    given = arguments_for(caller, function.__qualname__, signature, args, kwargs)
    try:
        with body.block() as end:
            frame = Frame(body, caller.actor, function, path, caller, end, reply)
            annotate(frame, _RESULT, signature.return_annotation)
            for name, value in given.items():
                annotate(frame, name, signature.parameters[name].annotation)
                if frame.is_ours and (isinstance(value.const, Transient) or value.display):
                    frame.transients[name] = objects.snapshot(body, value)
                else:
                    variables.assign(body, (path, name), as_annotated(frame, syntax, name, value))
            statements.run(frame, syntax.body)
            frame.locate(syntax)
            leave(frame, syntax, NONE)
    finally:
        body.location = called_at
    result = variables.take(body, (path, _RESULT), f"the result of {function.__name__}")
    for name in function.__code__.co_varnames:
        body.flow.variables.pop((path, name), None)
    return result


def leave(frame: Frame, node: ast.AST, value: Value) -> NoReturn:
    if frame.reply:
        frame.reply(value)
    variables.assign(frame.body, (frame.path, _RESULT), as_annotated(frame, node, _RESULT, value))
    frame.body.jump(frame.end)


def _default_of(frame: Frame, field: dataclasses.Field[Any]) -> Value:
    if field.default_factory is dataclasses.MISSING:
        if field.default is dataclasses.MISSING:
            raise frame.body.error(f"the field {field.name} gets no value")
        return constant(field.default)
    if (made := field.default_factory()) != field.default_factory():
        raise frame.body.error(
            f"the default of {field.name} changes from call to call; give a value"
        )
    return constant(made)


def construct(frame: Frame, node: ast.AST, cls: type, args: list[Value], kwargs: Keywords) -> Value:
    body = frame.body
    try:
        record = annotations_.type_of(cls, _names(frame))
    except TypeError as error:
        raise body.error(str(error)) from None
    assert isinstance(record, Record)
    if expressions.special_method(Value(record), "init"):
        raise body.error(f"a handler cannot call the __init__ of {record.name}; use __post_init__")
    given = bind(frame, record.name, inspect.signature(cls), args, kwargs).arguments
    fields = dataclasses.fields(cls)
    values = [
        given[each.name] if each.name in given else _default_of(frame, each) for each in fields
    ]
    for value in values:
        objects.check_storable(body, value)
    code = conversions.record_of(body, frame.key(node), record, values)
    made = objects.fresh(body, frame.key(node), record, f"std::move({code})")
    if finish := expressions.special_method(made, "post_init"):
        inline(frame, node, finish, [made], {})
    return made
