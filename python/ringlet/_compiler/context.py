"""What a handler does through its Context, and through addresses, promises and answers."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from .._python_model import MOST_TIMER_BYTES
from .._types.base import Type
from .._types.handles import ActorHandle, AnswerType, PromiseType, RecipientType
from .._types.scalars import BOOL, F64, I64, SCHEDULED, TIMER, U32, U64, Float, Int
from . import arithmetic, calls, conversions, objects
from .body import Body
from .frames import Frame, Method
from .values import CONSTANT, MESSAGE, NONE, SELF, Value, at, constant, cpp_for, string_literal

CONTEXT = type("Context", (), {})()
_MOST_EVENT_BYTES = 1024
_MOST_INLINE_BYTES = 8192
_ASK_TIMEOUT = constant(30.0)
_CHECKED_SUM = "ringlet::detail::ReduceTag<ringlet::detail::ReduceOperation::checked_sum>{}"


class Message(NamedTuple):
    """A message that has been put together, and its receiver."""

    to: str
    code: str
    type: Type
    reply: Type | None
    receiver: ActorHandle | None
    """None for a Recipient."""
    is_to_self: bool = False
    defers: bool = False


def _require(frame: Frame, is_met: object, use: str, option: str) -> None:
    if not is_met and option == "timers=True" and frame.actor.has_timeline:
        raise frame.body.error(
            f"an actor on a timeline cannot use {use}; use ctx.schedule and ctx.tick"
        )
    if not is_met:
        raise frame.body.error(f"{use} needs @rl.actor({option})")


def _handle(frame: Frame, template: str, code: str) -> Value:
    return objects.load(frame.body, ActorHandle(template, frame.actor), code, frozenset())


def attribute(frame: Frame, name: str) -> Value:
    body, actor = frame.body, frame.actor
    match name:
        case "ref":
            return _handle(frame, "Ref", "context.self()")
        case "index":
            return body.integer("context.index()", 0, U32.high - 1)
        case "group":
            if actor.key:
                raise body.error("a keyed actor has no group; use ctx.keyed")
            return _handle(frame, "Group", "context.group()")
        case "pool":
            _require(frame, actor.has_lifecycle and not actor.key, "ctx.pool", "lifecycle=True")
            return _handle(frame, "Pool", "context.pool()")
        case "key" | "keyed":
            _require(frame, actor.key, f"ctx.{name}", "key=int")
            assert actor.key is not None
            if name == "keyed":
                return _handle(frame, "Keyed", "context.keyed()")
            return objects.load(body, actor.key, "context.key()", at(CONSTANT))
        case "constants":
            if actor.constants is None:
                raise body.error(f"{actor.name} has no nested dataclass named Constants")
            return Value(
                actor.constants, "context.constants()", places=at(CONSTANT), is_lasting=True
            )
        case "now":
            _require(frame, actor.has_timers, "ctx.now", "timers=True")
            return body.real("context.now().time_since_epoch().count() / 1e9")
        case "tick":
            _require(frame, actor.has_timeline, "ctx.tick", "timeline=True")
            return body.integer("context.tick()", 0, U64.high)
    if name not in _CALLS:
        raise body.error(f"the context has no attribute {name}")
    return constant(Method(constant(CONTEXT), name))


def answer_attribute(body: Body, answer: Value, name: str) -> Value:
    assert isinstance(answer.type, AnswerType)
    if name == "ok":
        return body.boolean(f"(bool){answer.code}")
    if name == "timed_out":
        return body.boolean(f"{answer.code}.outcome == ringlet::Outcome::timed_out")
    if name != "value":
        raise body.error(f"an Answer has ok, timed_out and value, and no {name}")
    body.raise_if(f"!{answer.code}", RuntimeError, "the request was not answered")
    if (type_ := answer.type.value) is None:
        return NONE
    if body.facts.is_shared(type_):
        raise body.error(f"a handler changes {type_.name} in place, so it cannot be in an Answer")
    return objects.load(body, type_, f"{answer.code}.value", at(MESSAGE))


def _message(
    frame: Frame, node: ast.AST, target: Value, args: list[Value], kwargs: calls.Keywords
) -> Message:
    """`target` is a method of `self`, of an address or of a Recipient."""
    body, method = frame.body, target.const
    if not isinstance(method, Method):
        raise body.error("expected a method that is not called, such as self.ring or other.add")
    to, type_ = method.owner.code, method.owner.type
    is_one = isinstance(type_, RecipientType) or (
        isinstance(type_, ActorHandle) and type_.is_single
    )
    if is_one and not method.owner.is_present:
        body.raise_if(f"!{to}", AttributeError, "the address is None")
    if isinstance(type_, RecipientType) and method.name in ("tell", "ask"):
        if len(args) != 1 or kwargs:
            raise body.error("a Recipient takes one message")
        code = conversions.code_as(body, frame.key(node), args[0], type_.message)
        return Message(to, f"{type_.message.cpp}({code})", type_.message, type_.reply, None)
    if is_to_self := method.owner.places == at(SELF):
        to, type_ = "context.self()", ActorHandle("Ref", frame.actor)
    if not isinstance(type_, ActorHandle):
        raise body.error(f"{method.owner.description} takes no messages")
    if (handler := type_.actor.handlers.get(method.name)) is None:
        raise body.error(
            f"{method.name} cannot be sent a message or a timer. Only a method whose name starts "
            "with no underscore, and that takes no Answer, can"
        )
    values = calls.arguments_for(frame, handler.name, handler.parameters, args, kwargs)
    code = conversions.record_of(body, frame.key(node), handler.message, list(values.values()))  # type: ignore[arg-type]
    body.cpp(type_)
    return Message(to, code, handler.message, handler.reply, type_, is_to_self, handler.defers)


def _is_many(message: Message) -> bool:
    return message.receiver is not None and not message.receiver.is_single


def _tell(frame: Frame, node: ast.AST, method: Value, /, *args: Value, **kwargs: Value) -> Value:
    message = _message(frame, node, method, list(args), kwargs)
    receiver = message.receiver
    if receiver and frame.actor.has_timeline and receiver.actor.has_timeline:
        _check_event(frame, message)
    frame.body.emit(
        f"context.{'broadcast' if _is_many(message) else 'tell'}({message.to}, {message.code});"
    )
    return NONE


def _duration(frame: Frame, seconds: Value) -> str:
    code = conversions.code_as(frame.body, None, seconds, F64)
    frame.body.raise_if(f"std::isnan({code})", ValueError, "the time is not a number")
    return f"ringlet::Duration({code} * 1e9)"


def _continuation(frame: Frame, then: Value, result: Type | None, tag: Value | None) -> str:
    """Returns the tag that takes an answer to the method `then`."""
    body, method = frame.body, then.const
    is_own = isinstance(method, Method) and method.owner.places == at(SELF)
    found = [each for each in frame.actor.methods if is_own and each.name == method.name]
    wanted = f"rl.Answer[{result.name if result else None}]"
    if not found or found[0].answer is None or found[0].answer.value != result:
        raise body.error(f"`then` must be a method of self that takes an {wanted}")
    values = calls.arguments_for(frame, "the tag", found[0].parameters, [tag] if tag else [], {})
    return conversions.record_of(body, None, found[0].arguments, list(values.values()))


def _ask(
    frame: Frame, node: ast.AST, method: Value, /, *args: Value, then: Value,
    timeout: Value = _ASK_TIMEOUT, tag: Value | None = None,
) -> Value:  # fmt: skip
    _require(frame, frame.actor.has_timers, "ctx.ask", "timers=True")
    message = _message(frame, node, method, list(args), {})
    if _is_many(message):
        raise frame.body.error("ctx.ask goes to one actor; use ctx.reduce, or ask each")
    rest = f"{_duration(frame, timeout)}, {_continuation(frame, then, message.reply, tag)}"
    frame.body.emit(f"context.ask({message.to}, {message.code}, {rest});")
    return NONE


def _reduce(
    frame: Frame, node: ast.AST, operation: Value, method: Value, /, *args: Value, then: Value,
    timeout: Value = _ASK_TIMEOUT, tag: Value | None = None,
) -> Value:  # fmt: skip
    _require(frame, frame.actor.has_timers, "ctx.reduce", "timers=True")
    body, message = frame.body, _message(frame, node, method, list(args), {})
    how = {"sum": "sum", "min": "minimum", "max": "maximum"}.get(
        operation.const if operation.is_text else ""
    )
    result = message.reply
    if not how or not _is_many(message) or message.defers or message.type.size > _MOST_INLINE_BYTES:
        raise body.error('ctx.reduce takes "sum", "min" or "max", and a method of a whole group')
    if not isinstance(result, Int | Float) and result is not BOOL:
        raise body.error("a reduction needs a handler that answers with a number")
    if how == "sum":
        result = F64 if isinstance(result, Float) else I64 if result.dtype.kind == "i" else U64
    rest = f"{_duration(frame, timeout)}, {_continuation(frame, then, result, tag)}"
    tag_code = _CHECKED_SUM if how == "sum" and result is not F64 else f"ringlet::Reduce::{how}"
    body.emit(f"context.reduce({message.to}, {message.code}, {tag_code}, {rest});")
    return NONE


def _timer(name: str) -> Callable[..., Value]:
    def call(
        frame: Frame, node: ast.AST, seconds: Value, method: Value, /, *args: Value, **kwargs: Value
    ) -> Value:
        _require(frame, frame.actor.has_timers, f"ctx.{name}", "timers=True")
        message = _message(frame, node, method, list(args), kwargs)
        if not message.is_to_self or message.type.size > MOST_TIMER_BYTES:
            raise frame.body.error(
                "a timer takes a method of self, with at most 32 bytes of arguments"
            )
        code = f"context.{name}({_duration(frame, seconds)}, {message.code})"
        return objects.load(frame.body, TIMER, code, frozenset())

    return call


def _check_event(frame: Frame, message: Message) -> None:
    receiver = message.receiver
    if receiver is None or not receiver.actor.has_timeline:
        raise frame.body.error("an event goes to an actor whose class has timeline=True")
    if _is_many(message) and receiver.template != "Group":
        raise frame.body.error(
            "an event goes to one actor or to a Group, and not to a Pool or a Keyed"
        )
    if message.type.size > _MOST_EVENT_BYTES:
        raise frame.body.error("the arguments of an event have at most 1 KiB")


def _schedule(
    frame: Frame, node: ast.AST, tick: Value, method: Value, /, *args: Value, **kwargs: Value
) -> Value:
    _require(frame, frame.actor.has_timeline, "ctx.schedule", "timeline=True")
    body, message = frame.body, _message(frame, node, method, list(args), kwargs)
    _check_event(frame, message)
    rest = f"{message.code}, {conversions.code_as(body, None, tick, U64)}"
    if _is_many(message):
        body.emit(f"context.schedule_all({message.to}, {rest});")
        return NONE
    code = (
        f"context.schedule({rest})"
        if message.is_to_self
        else f"context.schedule({message.to}, {rest})"
    )
    return objects.load(body, SCHEDULED, code, frozenset())


def _cancel(frame: Frame, node: ast.AST, handle: Value, /) -> Value:
    if handle.const is None:
        return NONE
    if handle.type not in (TIMER, SCHEDULED):
        raise frame.body.error(
            f"ctx.cancel takes a Timer or a Scheduled, and not {handle.description}"
        )
    if handle.type is TIMER:
        _require(frame, frame.actor.has_timers, "a Timer", "timers=True")
    else:
        _require(frame, frame.actor.has_timeline, "a Scheduled", "timeline=True")
    frame.body.emit(f"context.cancel({handle.code});")
    return NONE


def _spawn(frame: Frame, node: ast.AST, pool: Value, state: Value | None = None, /) -> Value:
    body, type_ = frame.body, pool.type
    if not isinstance(type_, ActorHandle) or type_.template != "Pool":
        raise body.error(f"ctx.spawn takes a Pool, and not {pool.description}")
    if type_.actor.has_timeline:
        _require(frame, frame.actor.has_timeline, "spawning onto a timeline", "timeline=True")
    arguments = [pool.code]
    if state and state.const is not None:
        if type_.actor.state.size > _MOST_INLINE_BYTES:
            raise body.error("a state that is given to ctx.spawn has at most 8 KiB")
        arguments.append(conversions.code_as(body, frame.key(node), state, type_.actor.state))
    code = f"context.spawn({', '.join(arguments)})"
    born = objects.load(body, ActorHandle("Ref", type_.actor), code, frozenset())
    if type_.actor.state.has_containers:
        body.leave_if_full()
    return born


def _stop(frame: Frame, node: ast.AST, actor: Value | None = None, /) -> Value:
    type_ = actor.type if actor else ActorHandle("Ref", frame.actor)
    if not isinstance(type_, ActorHandle) or not type_.is_single:
        raise frame.body.error("ctx.stop takes the address of one actor, or nothing")
    _require(frame, type_.actor.has_lifecycle, f"stopping a {type_.actor.name}", "lifecycle=True")
    if actor and frame.actor.has_timeline and type_.actor.has_timeline:
        raise frame.body.error("actors on a timeline cannot stop each other; schedule an event")
    frame.body.emit(f"context.stop({actor.code if actor else ''});")
    return NONE


def log(frame: Frame, node: ast.AST, *values: Value) -> Value:
    body, codes = frame.body, []
    if len(values) > 6:
        raise body.error("a handler logs at most six values at a time")
    for value in map(arithmetic.as_number, values):
        if value.is_text:
            codes.append(conversions.view_of(body, value))
        elif value.type is BOOL:
            codes.append(f'std::string_view({value.code} ? "True" : "False")')
        elif value.is_integer and cpp_for(value.low, value.high) == "i128":
            codes.append(conversions.code_as(body, None, value, I64))
        elif value.is_number:
            codes.append(value.code)
        else:
            raise body.error(f"a handler logs numbers and texts, and not {value.description}")
    pattern = string_literal(" ".join(["{}"] * len(codes)))
    body.emit(f"context.log({', '.join([pattern, *codes])});")
    return NONE


_CALLS: dict[str, Callable[..., Value]] = {
    "tell": _tell,
    "ask": _ask,
    "reduce": _reduce,
    "after": _timer("after"),
    "every": _timer("every"),
    "schedule": _schedule,
    "cancel": _cancel,
    "spawn": _spawn,
    "stop": _stop,
    "log": log,
}


def _answer(frame: Frame, node: ast.AST, promise: Value, value: Value = NONE, /) -> Value:
    assert isinstance(promise.type, PromiseType)
    if (reply := promise.type.reply) is None and value.const is not None:
        raise frame.body.error("this promise takes no value")
    given = f", {conversions.code_as(frame.body, frame.key(node), value, reply)}" if reply else ""
    frame.body.emit(f"context.answer({promise.code}{given});")
    return NONE


def is_refusal(method: Method) -> bool:
    return isinstance(method.owner.type, PromiseType) and method.name == "refuse"


def refuse(frame: Frame, promise: Value, kind: type[BaseException], text: str) -> Value:
    code, summary = frame.body.failure(kind, text)
    frame.body.emit(f"context.refuse({promise.code}, {code}, {summary});")
    return NONE


def has_methods(value: Value) -> bool:
    return value.const is CONTEXT or isinstance(
        value.type, ActorHandle | RecipientType | PromiseType
    )


def call(
    frame: Frame,
    node: ast.AST,
    method: Method,
    args: list[Value],
    kwargs: calls.Keywords,
    is_discarded: bool,
) -> Value:
    owner, name = method.owner, method.name
    if owner.const is CONTEXT:
        return calls.call_own(frame, node, f"ctx.{name}", _CALLS[name], args, kwargs)
    if isinstance(owner.type, PromiseType):
        if name != "answer":
            raise frame.body.error("a Promise has answer(value) and refuse(exception)")
        return calls.call_own(frame, node, name, _answer, [owner, *args], kwargs)
    if isinstance(owner.type, ActorHandle):
        has_answer = owner.type.actor.handlers[name].reply is not None
    else:
        has_answer, is_discarded = name == "ask", False
    if has_answer and not is_discarded:
        raise frame.body.error(
            "a handler cannot wait for an answer; use ctx.ask(other.method, then=self.on_answer)"
        )
    return _tell(frame, node, constant(method), *args, **kwargs)
