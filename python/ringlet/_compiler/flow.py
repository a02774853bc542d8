"""What is known of the variables at one point of a handler, and what the passes have learned."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from .._types.annotations import is_nullable
from .._types.base import Type
from .._types.containers import STRING, Container
from .._types.handles import RANDOM
from .._types.scalars import BOOL, F64, Text
from .values import HIGHEST, INT, LOWEST, UNKNOWN, Place

UNSET = "may not have been set here"
_LOWER_BOUNDS = (0, -(2**31), -(2**63), LOWEST)
_UPPER_BOUNDS = (2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, HIGHEST)


@dataclass(frozen=True)
class Binding:
    """What a variable holds. The fields are as in Value."""

    type: Type | None
    low: int = 0
    high: int = 0
    """For a float, the range of the integers that it may have been made from."""
    const: Any = field(default=UNKNOWN, compare=False)
    is_const: bool = False
    items: tuple[Binding, ...] | None = None
    places: frozenset[Place] = frozenset()
    code: str = ""
    """If set, it gives the object anywhere in the handler, in place of the C++ variable."""
    problem: str = ""
    """Why the variable cannot be read."""

    @property
    def description(self) -> str:
        if self.items is not None:
            return f"a tuple of {len(self.items)}"
        return self.type.name if self.type else repr(self.const)


def widens_to(narrow: Type | None, wide: Type) -> bool:
    """Returns whether a variable that may have either type can be read as the second."""
    if narrow is None:
        return is_nullable(wide)
    if isinstance(narrow, Text):
        return wide is STRING or (isinstance(wide, Text) and wide.capacity >= narrow.capacity)
    return (
        narrow == wide
        or (narrow is BOOL and wide is INT)
        or (narrow in (BOOL, INT) and wide is F64)
    )


def _is_same_constant(a: Any, b: Any) -> bool:
    return a is b or (
        type(a) is type(b) and isinstance(a, int | float | str) and repr(a) == repr(b)
    )


def join(a: Binding, b: Binding) -> Binding:
    if a is b:
        return a
    problem = next(
        (p for p in (a.problem, b.problem) if p not in ("", UNSET)), a.problem or b.problem
    )
    if a.items is not None and b.items is not None and len(a.items) == len(b.items):
        return Binding(None, items=tuple(map(join, a.items, b.items)), problem=problem)
    if a.is_const and b.is_const and _is_same_constant(a.const, b.const):
        return replace(a, problem=problem)
    for narrow, wide in ((a, b), (b, a)):
        is_plain = narrow.type is not None or (narrow.is_const and narrow.const is None)
        if wide.type is None or not is_plain or not widens_to(narrow.type, wide.type):
            continue
        low, high = min(a.low, b.low), max(a.high, b.high)
        code = a.code if a.code == b.code else ""
        return Binding(wide.type, low, high, places=a.places | b.places, code=code, problem=problem)
    if problem in ("", UNSET):
        problem = f"may be {a.description} or {b.description} here, and needs one type"
    return replace(a, problem=problem)


def _widened(old: Binding, new: Binding) -> Binding:
    """Takes a range that has grown to the next bound, so that a loop needs few passes."""
    if old.items is not None and new.items is not None:
        return replace(new, items=tuple(map(_widened, old.items, new.items)))
    low = new.low if new.low >= old.low else next(b for b in _LOWER_BOUNDS if b <= new.low)
    high = new.high if new.high <= old.high else next(b for b in _UPPER_BOUNDS if b >= new.high)
    return replace(new, low=low, high=high)


@dataclass
class Flow:
    variables: dict[Hashable, Binding] = field(default_factory=dict)
    stored: dict[Hashable, Type] = field(default_factory=dict)
    """The roots of objects that have been copied into another, which Python would have shared."""

    def copy(self) -> Flow:
        return Flow(dict(self.variables), dict(self.stored))

    def joined(self, other: Flow) -> Flow:
        variables = {}
        for key, any_one in (self.variables | other.variables).items():
            if key in self.variables and key in other.variables:
                variables[key] = join(self.variables[key], other.variables[key])
            else:
                variables[key] = replace(any_one, problem=any_one.problem or UNSET)
        return Flow(variables, self.stored | other.stored)


class TranslateAgain(Exception):
    """This pass has learned that it cannot go on."""


class Facts:
    """What earlier passes over an actor's handlers have learned. It only ever grows."""

    def __init__(self) -> None:
        self.has_grown = False
        self.loops: dict[Hashable, Flow] = {}
        self.variable_types: dict[Hashable, list[Type]] = {}
        self.element_types: dict[Hashable, Type] = {}
        self.mutated: set[Type] = set()
        self.written_buffers: set[Hashable] = set()
        self.unwrappable: set[Hashable] = set()

    def add(self, facts: set[Any], fact: Hashable) -> None:
        self.has_grown |= fact not in facts
        facts.add(fact)

    def add_loop_end(self, loop: Hashable, flow: Flow) -> None:
        if (old := self.loops.get(loop)) is not None:
            flow = old.joined(flow)
            for key in old.variables:
                flow.variables[key] = _widened(old.variables[key], flow.variables[key])
        self.has_grown |= flow != old
        self.loops[loop] = flow.copy()

    def is_shared(self, type_: Type) -> bool:
        """Returns whether a handler could tell a copy of such an object from the object."""
        if type_ is STRING:
            return False
        is_mutable = isinstance(type_, Container) or type_ is RANDOM or type_ in self.mutated
        return is_mutable or any(map(self.is_shared, type_.parts()))
