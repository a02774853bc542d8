"""Turns annotations into types."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
import inspect
import sys
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np

from .. import _addresses, _annotations, _buffers, _context, _model, _ports
from .._random import Random
from .base import Type
from .containers import STRING, Deque, Dict, List, Set
from .handles import RANDOM, ActorHandle, BufferType, PromiseType, RecipientType
from .records import Array, Record, tuple_of
from .scalars import BOOL, F64, I64, NUMBERS, SCHEDULED, TIMER, Enum, Float, Text

Names = Mapping[str, Any]
"""The names that an annotation in quotes may use."""
_NO_NAMES: Names = types.MappingProxyType({})

_SIMPLE: dict[Any, Type] = {
    int: I64,
    float: F64,
    bool: BOOL,
    str: STRING,
    Random: RANDOM,
    _context.Timer: TIMER,
    _context.Scheduled: SCHEDULED,
    **{dtype.type: number for dtype, number in NUMBERS.items()},
}
_ACTOR_HANDLES = (
    _addresses.Ref,
    _addresses.KeyRef,
    _addresses.Group,
    _addresses.Pool,
    _addresses.Keyed,
)


def evaluated(annotation: Any, names: Names) -> Any:
    """Returns what an annotation in quotes stands for, and any other as it is."""
    while isinstance(annotation, str | typing.ForwardRef):
        text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        try:
            annotation = eval(text, {}, names)
        except (NameError, AttributeError, SyntaxError) as error:
            raise TypeError(f"the annotation {text} cannot be read: {error}") from None
    return annotation


def names_for(owner: type | types.FunctionType, outer: Names = _NO_NAMES) -> Names:
    """Returns the names that are visible where a class or a function was defined."""
    if isinstance(owner, types.FunctionType):
        own: Any = collections.ChainMap(closure_of(owner), owner.__globals__)
    elif definition := vars(owner).get("__ringlet_actor__"):
        own = collections.ChainMap({**vars(owner), owner.__name__: owner}, definition.names())
    else:
        own = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    return collections.ChainMap(own, typing.cast("Any", outer))


def closure_of(function: types.FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            pass  # The enclosing function has not set it yet.
    return found


def type_or_none(annotation: Any, names: Names) -> Type | None:
    annotation = evaluated(annotation, names)
    return None if annotation in (None, types.NoneType) else type_of(annotation, names)


def type_of(annotation: Any, names: Names = _NO_NAMES) -> Type:
    """Raises TypeError for an annotation that Ringlet does not support."""
    annotation = evaluated(annotation, names)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(annotation, Type):
        return annotation
    if origin is Annotated:
        own = [each for each in arguments[1:] if isinstance(each, Type)]
        return own[0] if own else type_of(arguments[0], names)
    if origin in (typing.Union, types.UnionType):
        return _nullable(arguments, names)
    if origin is not None:
        return _generic(origin, arguments, names)
    if isinstance(annotation, np.dtype):
        return type_of_dtype(annotation)
    if isinstance(annotation, type):
        if found := _SIMPLE.get(annotation) or vars(annotation).get("__ringlet_type__"):
            return found
        if issubclass(annotation, enum.Enum) and not issubclass(annotation, enum.Flag):
            return Enum(annotation)
        if "__ringlet_actor__" in vars(annotation):
            return _model.model_of(annotation).state
        if dataclasses.is_dataclass(annotation):
            return record_of(annotation, names)
    name = getattr(annotation, "__name__", repr(annotation))
    if annotation in (list, dict, set, tuple, collections.deque, *_ACTOR_HANDLES):
        raise TypeError(f"{name} needs to say what it holds, as in {name}[...]")
    raise TypeError(f"{name} is not a type that an actor can hold or send")


def type_of_dtype(dtype: np.dtype[Any]) -> Type:
    if dtype.subdtype:
        return functools.reduce(Array, reversed(dtype.shape), type_of_dtype(dtype.base))
    if dtype.names:
        members = [(name, type_of_dtype(dtype[name])) for name in dtype.names]
        return Record.of("record", members)
    if dtype.newbyteorder("=") not in NUMBERS:
        raise TypeError(f"an actor cannot hold numbers of the type {dtype}")
    return NUMBERS[dtype.newbyteorder("=")]


_unfinished: list[type] = []


def record_of(cls: type, outer: Names = _NO_NAMES) -> Record:
    if cls in _unfinished:
        raise TypeError(f"{cls.__name__} holds itself; use an index or a Ref")
    _unfinished.append(cls)
    try:
        members = [(each.name, field_type(cls, each, outer)) for each in dataclasses.fields(cls)]
        return Record.of(cls.__name__, members, cls)
    finally:
        _unfinished.remove(cls)


def field_type(cls: type, field: dataclasses.Field[Any], outer: Names = _NO_NAMES) -> Type:
    owner = next(base for base in cls.__mro__ if field.name in inspect.get_annotations(base))
    try:
        return type_of(field.type, names_for(owner, outer))
    except TypeError as error:
        raise TypeError(f"{cls.__name__}.{field.name}: {error}") from None


def _nullable(choices: tuple[Any, ...], names: Names) -> Type:
    given = [each for choice in choices if (each := type_or_none(choice, names))]
    if len(given) == 1 and is_nullable(given[0]):
        return given[0]
    raise TypeError("a value has one type, and only an address or another handle may be None")


def is_nullable(type_: Type) -> bool:
    handles = ActorHandle | RecipientType | PromiseType | BufferType
    return isinstance(type_, handles) or type_ in (TIMER, SCHEDULED)


def _length(argument: Any, names: Names, most: int) -> int:
    length = evaluated(argument, names)
    if typing.get_origin(length) is Literal:
        length = typing.get_args(length)[0]
    if not isinstance(length, int) or not 1 <= length <= most:
        raise TypeError(f"a length is a whole number from 1 to {most:,}, and not {length!r}")
    return length


def _key(type_: Type) -> Type:
    is_frozen = isinstance(type_, Record) and (
        type_.cls is None or vars(type_.cls)["__dataclass_params__"].frozen
    )
    if is_frozen and not type_.has_containers:
        for part in type_.parts():
            _key(part)
    elif isinstance(type_, Float | Record | Array | List | Deque | Dict) or type_ == RANDOM:
        raise TypeError(
            f"{type_.name} cannot be a key; use integers, texts, enumerations, addresses, "
            "or tuples or frozen dataclasses of those"
        )
    return type_


def sendable(type_: Type) -> Type:
    if type_.has_containers:
        raise TypeError(
            f"{type_.name} has no fixed size, so it cannot be sent or shared; use rl.Array in "
            "place of a list, and rl.Text in place of a str"
        )
    return type_


def _generic(origin: Any, arguments: tuple[Any, ...], names: Names) -> Type:
    def argument(place: int) -> Type:
        return type_of(arguments[place], names)

    def reply(place: int) -> Type | None:
        type_ = type_or_none(arguments[place], names) if place < len(arguments) else None
        return type_ and sendable(type_)

    match len(arguments):
        case 1 if origin is list:
            return List(argument(0))
        case 1 if origin is collections.deque:
            return Deque(argument(0))
        case 1 if origin is set:
            return Set(_key(argument(0)))
        case 2 if origin is dict:
            return Dict(_key(argument(0)), argument(1))
        case count if origin is tuple and count > 0 and ... not in arguments:
            return tuple_of([argument(place) for place in range(count)])
        case 2 if origin is _annotations.Array:
            return Array(argument(0), _length(arguments[1], names, 1 << 24))
        case 1 if origin is _annotations.Text:
            return Text(_length(arguments[0], names, 255))
        case 1 if origin in _ACTOR_HANDLES:
            return _actor_handle(origin.__name__, evaluated(arguments[0], names))
        case 1 | 2 if origin is _ports.Recipient:
            return RecipientType(sendable(argument(0)), reply(1))
        case 1 if origin is _ports.Promise:
            return PromiseType(reply(0))
        case 1 if origin is _buffers.Buffer:
            return BufferType(sendable(argument(0)))
    name = getattr(origin, "__name__", origin)
    if isinstance(origin, type) and issubclass(origin, dict) and origin is not dict:
        raise TypeError(f"an actor cannot hold a {name}; use a dict, with `get` or `setdefault`")
    raise TypeError(f"{name}[...] with these arguments is not a type that an actor can hold")


def _actor_handle(template: str, cls: Any) -> Type:
    if "__ringlet_actor__" not in getattr(cls, "__dict__", ()):
        raise TypeError(f"{template}[...] takes a class with @rl.actor, and not {cls!r}")
    actor = _model.model_of(cls)
    if template != "Ref" and (template in ("KeyRef", "Keyed")) != (actor.key is not None):
        right = "KeyRef or Keyed" if actor.key else "Ref, Group or Pool"
        raise TypeError(f"{actor.name} has {'a' if actor.key else 'no'} key, so use {right}")
    return ActorHandle(template, actor)
