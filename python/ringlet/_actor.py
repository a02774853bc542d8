"""The decorator `actor`, which records a class and its redefinitions."""

from __future__ import annotations

import ast
import collections
import copy
import dataclasses
import functools
import inspect
import sys
import typing
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, TypeVar, dataclass_transform, overload

from . import _code
from ._python_model import PythonModel
from ._source import Location, find_definition, syntax_of
from ._types import annotations as annotations_
from ._types.base import Type
from ._types.scalars import I64, TEXT_KEY, U64

_C = TypeVar("_C")


class Definition:
    """One run of a class statement with `@actor`."""

    _count = 0
    _latest: dict[str, Definition] = {}
    _local_counts: collections.Counter[str] = collections.Counter()

    def __init__(
        self,
        cls: type,
        frame: FrameType,
        key: Type | None,
        lifecycle: bool,
        timers: bool,
        timeline: bool,
    ) -> None:
        self.cls, self.key = cls, key
        self.lifecycle, self.timers, self.timeline = lifecycle, timers, timeline
        self.location = Location(frame.f_code.co_filename, frame.f_lineno)
        self._globals = frame.f_globals
        self._syntax = find_definition(cls.__name__, self.location, frame.f_globals)
        self._model: tuple[int, PythonModel] | None = None
        # multiprocessing imports the main module under another name.
        self.path = f"{cls.__module__.replace('__mp_main__', '__main__')}.{cls.__qualname__}"
        # Each call of a function makes a class of its own, which replaces no other.
        self._frame = frame if "<locals>" in cls.__qualname__ else None
        if self._frame:
            self._local_counts[self.path] += 1
            self.path += f"#{self._local_counts[self.path]}"

    def register(self) -> bool:
        """Returns whether it replaces an earlier definition."""
        Definition._count += 1
        replaces = self.path in self._latest
        if not self._frame:
            self._latest[self.path] = self
        return replaces

    def latest(self) -> Definition:
        return self._latest.get(self.path, self)

    def names(self) -> annotations_.Names:
        local = dict(self._frame.f_locals) if self._frame else {}
        return collections.ChainMap(local, self._globals)

    def model(self) -> PythonModel:
        # A name in quotes may stand for another class after any definition.
        if self._model is None or self._model[0] != Definition._count:
            self._model = Definition._count, PythonModel(self)
        return self._model[1]

    def location_of_field(self, name: str) -> Location:
        for node in self._syntax.body if self._syntax else ():
            if isinstance(node, ast.AnnAssign) and getattr(node.target, "id", None) == name:
                return Location(self.location.file, node.lineno)
        return self.location


def _zero_of(cls: type, name: str) -> Any:
    return vars(cls)["__ringlet_actor__"].model().state.by_name[name].type.default()


def _give_defaults(cls: type) -> None:
    """Lets every field go without a default, or have one that is mutable."""
    for name, annotation in inspect.get_annotations(cls).items():
        if "ClassVar" in str(annotation) or annotation is typing.ClassVar:
            continue
        default = vars(cls).get(name, dataclasses.MISSING)
        if default is dataclasses.MISSING:
            factory = functools.partial(_zero_of, cls, name)
        elif type(default).__hash__ is None:
            factory = functools.partial(copy.deepcopy, default)
        else:
            continue
        setattr(cls, name, dataclasses.field(default_factory=factory))


def _key_type(key: Any) -> Type | None:
    if key is None:
        return None
    type_ = TEXT_KEY if key is str else annotations_.type_of(key)
    if type_ not in (I64, U64, TEXT_KEY):
        raise TypeError(f"a key is int, rl.u64 or str, and not {type_.name}")
    return type_


@overload
def actor(cls: type[_C], /) -> type[_C]: ...
@overload
def actor(
    *, key: Any = None, lifecycle: bool = False, timers: bool = False, timeline: bool = False
) -> Callable[[type[_C]], type[_C]]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def actor(
    cls: type | None = None,
    /,
    *,
    key: Any = None,
    lifecycle: bool = False,
    timers: bool = False,
    timeline: bool = False,
) -> Any:
    """Makes a class an actor type, and a dataclass.

    Its annotated fields are the state, and its public methods are the handlers. They are compiled
    when the type is first spawned. Defining the class again gives running actors the new handlers.

    Args:
        key: `int`, `u64` or `str`, for actors that `System.keyed` addresses by key.
        lifecycle: Whether the actors may live in a pool, stop and restart. A key or a method
            `on_start` or `on_stop` implies it.
        timers: Whether they may read the clock, set timers and send requests.
        timeline: Whether they handle and schedule events in virtual time.
    """
    if timers and timeline:
        raise ValueError("an actor on a timeline has no timers; schedule events instead")
    key_type = _key_type(key)

    def define(cls: type, depth: int = 1) -> type:
        if not isinstance(cls, type):
            raise TypeError(f"@rl.actor takes a class, and not {cls!r}")
        if "__dataclass_fields__" not in vars(cls):
            _give_defaults(cls)
            dataclasses.dataclass(cls)
        for member in vars(cls).values():
            if isinstance(member, FunctionType):
                syntax_of(member)
        definition = Definition(cls, sys._getframe(depth), key_type, lifecycle, timers, timeline)
        cls.__ringlet_actor__ = definition  # type: ignore[attr-defined]
        if definition.register():
            _code.reload_redefined()
        return cls

    return define if cls is None else define(cls, 2)
