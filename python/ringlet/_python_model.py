"""Reads an actor type's state and handlers from its Python class."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import inspect
import typing
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any

from . import _native
from ._context import Answer, Context
from ._model import MOST_MESSAGE_BYTES, ActorModel, Handler
from ._source import Location
from ._types import annotations as annotations_
from ._types.base import Type, describe
from ._types.handles import AnswerType, PromiseType
from ._types.records import Record, identifier
from ._types.scalars import TEXT_KEY

if TYPE_CHECKING:
    from ._actor import Definition

HOOKS = ("on_start", "on_stop")
MOST_TIMER_BYTES = 32
_MOST_HANDLERS = 255
NAMESPACE = "ringlet_python"

_natives: dict[str, _native.ActorType] = {}


@dataclass
class Method:
    """A method that the engine calls: a handler or a hook."""

    name: str
    function: FunctionType
    takes_context: bool
    arguments: Record
    """The parameters that the message carries. For an answer's handler, they are the tag."""
    parameters: inspect.Signature
    reply: Type | None
    promise: PromiseType | None
    answer: AnswerType | None

    @property
    def message(self) -> Type:
        return self.answer or self.arguments


class State(Record):
    """An actor's state, which has the actor's name in C++."""

    def __init__(self, actor: PythonModel, laid_out: Record) -> None:
        super().__init__(actor.name, laid_out.fields, laid_out.size, laid_out.alignment, actor.cls)
        self.actor = actor

    def signature(self, actors: list[Any]) -> str:
        return self.actor.signature(actors)

    @property
    def cpp(self) -> str:
        return self.actor.cpp


class PythonModel(ActorModel):
    """Its properties raise CompileError for a class that is outside the subset."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.cls = definition, definition.cls
        self.name, self.key = self.cls.__name__, definition.key
        self.has_timers, self.has_timeline = definition.timers, definition.timeline
        has_hook = any(hasattr(self.cls, hook) for hook in HOOKS)
        self.has_lifecycle = definition.lifecycle or has_hook or self.key is not None
        self._is_reading_state = False

    @functools.cached_property
    def state(self) -> Record:
        if self._is_reading_state:
            raise TypeError(f"{self.name} holds itself; use rl.Ref[{self.name}]")
        self._is_reading_state = True
        try:
            members = [(each.name, self._field_type(each)) for each in dataclasses.fields(self.cls)]
        finally:
            self._is_reading_state = False
        return State(self, Record.of(self.name, members))

    def _field_type(self, field: dataclasses.Field[Any]) -> Type:
        try:
            if isinstance(field.default, FunctionType):
                raise TypeError(f"a field and a method are both named {field.name}")
            type_ = annotations_.field_type(self.cls, field)
            if isinstance(type_, State):
                raise TypeError(f"an actor cannot hold another; use rl.Ref[{type_.name}]")
            return type_
        except TypeError as error:
            raise self.definition.location_of_field(field.name).error(str(error)) from None

    @functools.cached_property
    def constants(self) -> Type | None:
        if (cls := getattr(self.cls, "Constants", None)) is None:
            return None
        try:
            if not dataclasses.is_dataclass(cls):
                raise TypeError(f"{self.name}.Constants must be a dataclass")
            return annotations_.sendable(annotations_.type_of(cls, self.definition.names()))
        except TypeError as error:
            raise self.definition.location.error(str(error)) from None

    @functools.cached_property
    def _methods(self) -> list[Method]:
        members: dict[str, Any] = {}
        for base in reversed(self.cls.__mro__):
            members.update(vars(base))
        methods = []
        for name, member in members.items():
            if isinstance(member, FunctionType) and not name.startswith("__"):
                try:
                    if not name.startswith("_") or self._takes_answer(member):
                        methods.append(self._read_method(name, member))
                except TypeError as error:
                    raise Location.of(member).error(f"{self.name}.{name}: {error}") from None
        if len(methods) > _MOST_HANDLERS:
            raise self.definition.location.error(f"an actor has at most {_MOST_HANDLERS} handlers")
        return methods

    @property
    def methods(self) -> list[Method]:
        """The handlers, in the order of their messages' numbers."""
        return [method for method in self._methods if method.name not in HOOKS]

    @property
    def hooks(self) -> list[Method]:
        return [method for method in self._methods if method.name in HOOKS]

    def names_for(self, function: FunctionType) -> annotations_.Names:
        return annotations_.names_for(function, annotations_.names_for(self.cls))

    def _takes_answer(self, function: FunctionType) -> bool:
        return any(
            typing.get_origin(annotations_.evaluated(each, self.names_for(function))) is Answer
            for each in inspect.get_annotations(function).values()
        )

    def _read_method(self, name: str, function: FunctionType) -> Method:
        names, signature = self.names_for(function), inspect.signature(function)
        given = []
        for parameter in list(signature.parameters.values())[1:]:
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise TypeError("a handler cannot take *args or **kwargs")
            if parameter.annotation is parameter.empty and parameter.name in ("ctx", "context"):
                raise TypeError(f"write the parameter as `{parameter.name}: rl.Context`")
            if parameter.annotation is parameter.empty:
                raise TypeError(
                    f"the parameter {parameter.name} needs a type. A method that is no handler "
                    "needs none, and has a name that starts with an underscore"
                )
            annotation = annotations_.evaluated(parameter.annotation, names)
            given.append(parameter.replace(annotation=annotation))
        if takes_context := bool(given) and given[0].annotation is Context:
            del given[0]
        if any(each.annotation is Context for each in given):
            raise TypeError("the rl.Context must be the first parameter after self")
        answered = None
        if given and typing.get_origin(given[0].annotation) is Answer:
            answered = given.pop(0).annotation
        members = [
            (each.name, annotations_.sendable(annotations_.type_of(each.annotation, names)))
            for each in given
        ]
        returned = signature.return_annotation
        reply = None if returned is signature.empty else annotations_.type_or_none(returned, names)
        promise = None
        if members and isinstance(last := members[-1][1], PromiseType) and not answered:
            if reply:
                raise TypeError("a handler that takes a Promise answers through it")
            promise, reply = last, last.reply
            del members[-1], given[-1]
        arguments = Record.of(f"{self.name}.{name}", members)
        if name in HOOKS and (members or reply or promise or answered):
            raise TypeError("a hook takes only the context, and returns nothing")
        for type_ in (arguments, reply):
            if type_ and annotations_.sendable(type_).size > MOST_MESSAGE_BYTES - TEXT_KEY.size:
                raise TypeError(f"{type_.name} has {type_.size:,} bytes, and the limit is 64 KiB")
        answer = None
        if answered:
            if len(members) > 1 or arguments.size > MOST_TIMER_BYTES or reply:
                raise TypeError(
                    "after its Answer, a handler takes at most a tag of up to 32 bytes, and it "
                    "returns nothing"
                )
            value = annotations_.type_or_none(typing.get_args(answered)[0], names)
            answer = AnswerType(value, arguments)
        parameters = inspect.Signature(given)
        return Method(name, function, takes_context, arguments, parameters, reply, promise, answer)

    @functools.cached_property
    def handlers(self) -> dict[str, Handler]:
        return {
            method.name: Handler(
                method.arguments.name,
                method.arguments,
                method.reply,
                method.parameters,
                number=number,
                defers=method.promise is not None,
                key=self.key,
            )
            for number, method in enumerate(self.methods)
            if not method.answer
        }

    def signature(self, actors: list[Any]) -> str:
        if self.cls in actors:
            return f"actor {actors.index(self.cls)}"
        actors.append(self.cls)

        def spelled(type_: Type | None) -> str:
            return type_.signature(actors) if type_ else ""

        parts = [
            self.definition.path,
            [self.has_lifecycle, self.has_timers, self.has_timeline, spelled(self.key)],
            [hook.name for hook in self.hooks],
            [(field.name, spelled(field.type)) for field in self.state.fields],
            spelled(self.constants),
            [
                (spelled(each.message), spelled(each.reply), not each.promise)
                for each in self.methods
            ],
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    @functools.cached_property
    def cpp(self) -> str:
        return f"{identifier(self.name)[:40]}_{self.signature([])}"

    @property
    def native(self) -> _native.ActorType:
        if self.cpp not in _natives:
            handled = [
                (each.message.layout, each.reply.layout if each.reply else None, bool(each.promise))
                for each in self.methods
            ]
            made = _native.describe_actor(
                describe(self.state, f"{NAMESPACE}::{self.cpp}"),
                handled,
                self.constants.layout if self.constants else None,
                self.has_lifecycle,
                self.has_timers,
                self.has_timeline,
                0 if self.key is None else 2 if self.key == TEXT_KEY else 1,
                hasattr(self.cls, "on_start"),
            )
            _natives.setdefault(self.cpp, made)
        return _natives[self.cpp]
