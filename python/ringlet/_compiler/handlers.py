"""Translates the handlers of one actor, in as many passes as it takes."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
from dataclasses import replace
from typing import NoReturn

from .._python_model import Method, PythonModel
from .._source import Location
from .._types.annotations import is_nullable
from . import calls, context, conversions, objects
from .body import Body, Label, Unreachable
from .flow import Facts, TranslateAgain
from .frames import Frame
from .values import MESSAGE, SELF, Value, at, constant

_MOST_PASSES = 500
_CALL = ast.Pass()
"""Stands for the engine's call of a handler."""


def _reply(body: Body, method: Method, value: Value) -> NoReturn:
    reply = None if method.promise else method.reply
    if (reply is None) != (value.const is None) and not (reply and is_nullable(reply)):
        if reply:
            raise body.error(f"{method.name} must return {reply.name} on every path")
        raise body.error(f"{method.name} returns a value, so it needs a return annotation")
    body.emit(f"return {conversions.code_as(body, None, value, reply) if reply else ''};")
    raise Unreachable


def _parameters(body: Body, method: Method) -> dict[str, Value]:
    code = "message.tag" if method.answer else "message"
    message = Value(method.arguments, code, places=at(MESSAGE), is_lasting=True)

    def own(key: tuple[object, ...], value: Value) -> Value:
        """The handler may change its arguments, so it gets copies of those that it could."""
        if value.display:
            items = (own((*key, place), item) for place, item in enumerate(value.items))
            return replace(value, items=tuple(items))
        if value.type and body.facts.is_shared(value.type):
            return objects.fresh(body, key, value.type, value.code)
        return value

    fields = method.arguments.fields
    return {f.name: own((MESSAGE, f.name), objects.load_field(body, message, f)) for f in fields}


def _translate(actor: PythonModel, method: Method, facts: Facts) -> Body:
    leave = "return {};" if method.reply and not method.promise else "return;"
    body = Body(method.name, facts, Location.of(method.function), leave)
    given = [Value(actor.state, "(*this)", places=at(SELF), is_lasting=True)]
    given += [constant(context.CONTEXT)] * method.takes_context
    if method.answer:
        given.append(Value(method.answer, "message", places=at(MESSAGE), is_lasting=True))
    values, kinds = _parameters(body, method), inspect.signature(method.function).parameters
    if method.promise:
        values[list(kinds)[-1]] = Value(method.promise, "promise")
    named = {
        name: values.pop(name)
        for name in list(values)
        if kinds[name].kind == kinds[name].KEYWORD_ONLY
    }
    engine = Frame(body, actor, method.function, method.name, None, Label(""), None)
    with contextlib.suppress(Unreachable):
        reply = functools.partial(_reply, body, method)
        calls.inline(engine, _CALL, method.function, [*given, *values.values()], named, reply)
    return body


def translate_handlers(actor: PythonModel) -> list[tuple[Method, Body]]:
    facts, methods = Facts(), [*actor.methods, *actor.hooks]
    facts.mutated.add(actor.state)
    bodies: dict[str, tuple[int, Body]] = {}
    # Only what is learned of mutated types concerns the other handlers.
    while pending := [m for m in methods if bodies.get(m.name, (0,))[0] != len(facts.mutated)]:
        method = pending[0]
        for _ in range(_MOST_PASSES):
            facts.has_grown = False
            with contextlib.suppress(TranslateAgain):
                bodies[method.name] = len(facts.mutated), _translate(actor, method, facts)
            if not facts.has_grown:
                break
        else:
            raise Location.of(method.function).error("the types in this handler do not settle")
    return [(method, bodies[method.name][1]) for method in methods]
