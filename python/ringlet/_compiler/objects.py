"""Loads values, and keeps C++'s copies from behaving unlike Python's shared objects.

A variable refers to a mutable object where that lies. C++ may move or overwrite the object, whereas
Python would keep it, so such a write makes the variable unreadable. C++ also copies an object that
is stored in another, so that is allowed only where no later change could show the difference.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from .._types.base import Type
from .._types.containers import Container
from .._types.handles import RANDOM, AnswerType
from .._types.records import Array, Field, Record, identifier
from .._types.scalars import BOOL, Bool, Float, Int, Text
from .body import Body
from .flow import Binding
from .values import CONSTANT, MESSAGE, Place, Value, at, tuple_value

_COPY_IT = "use copy.deepcopy, or a frozen dataclass"


class Root:
    """The key of an object that the handler itself has made."""

    def __init__(self, key: Hashable) -> None:
        self.key = key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Root) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def member(field: Field) -> str:
    """Returns a field's name in C++, which is no keyword and no macro."""
    return f"m_{identifier(field.name)}"


def is_object(type_: Type | None) -> bool:
    """Returns whether a Value of that type refers to it, and does not hold a copy."""
    return isinstance(type_, Record | Array | Container | Text | AnswerType) or type_ is RANDOM


def below(places: Iterable[Place], step: str) -> frozenset[Place]:
    return frozenset((*place, step) for place in places)


def load(body: Body, type_: Type, code: str, places: frozenset[Place]) -> Value:
    if isinstance(type_, Int):
        return body.integer(code, type_.low, type_.high)
    if isinstance(type_, Float):
        return body.real(code)
    if isinstance(type_, Bool):
        return Value(BOOL, body.temporary("const bool", code), 0, 1)
    if isinstance(type_, Record) and type_.cls is None:
        whole = Value(type_, code, places=places, seen_writes=len(body.overwritten))
        return tuple_value([load_field(body, whole, field) for field in type_.fields])
    if is_object(type_):
        return Value(type_, code, places=places, seen_writes=len(body.overwritten))
    return Value(type_, body.temporary(f"const {body.cpp(type_)}", code))


def load_field(body: Body, record: Value, field: Field) -> Value:
    code = f"{code_of(body, record)}.{member(field)}"
    value = load(body, field.type, code, below(record.places, field.name))
    return replace(value, is_lasting=record.is_lasting and bool(value.places))


def _lies_in(places: Iterable[Place], outer: Iterable[Place]) -> bool:
    return any(place[: len(start)] == start for place in places for start in outer)


def code_of(body: Body, value: Value) -> str:
    """Returns the code of an object that must still be where it was found."""
    for places, location in body.overwritten[value.seen_writes :] if value.places else ():
        if _lies_in(value.places, places):
            raise body.error(
                f"line {location.line} replaces or moves a {value.description} that this statement "
                f"still uses; split the statement, or {_COPY_IT}"
            )
    return value.code


def _spoil(body: Body, places: frozenset[Place], problem: str) -> None:
    def spoiled(binding: Binding) -> Binding:
        if binding.items is not None:
            return replace(binding, items=tuple(map(spoiled, binding.items)))
        return replace(binding, problem=problem) if _lies_in(binding.places, places) else binding

    variables = body.flow.variables
    variables.update({key: spoiled(binding) for key, binding in variables.items()})


def overwrite(body: Body, places: frozenset[Place]) -> None:
    """Notes that the objects in and below those places are replaced or moved."""
    body.overwritten.append((places, body.location))
    _spoil(
        body,
        places,
        f"refers to an object that line {body.location.line} may have replaced or moved; look it "
        f"up again, or {_COPY_IT}",
    )


def _holds(outer: Type, inner: Type) -> bool:
    return outer == inner or any(_holds(part, inner) for part in outer.parts())


def mutate(body: Body, value: Value) -> str:
    """Notes that an object is changed in place, and returns its code."""
    if value.type is None or _lies_in(value.places, at(CONSTANT)):
        raise body.error("a handler cannot change a constant or a global; keep it in the state")
    body.facts.add(body.facts.mutated, value.type)
    for root, type_ in body.flow.stored.items():
        if _lies_in(value.places, at(root)):
            raise body.error(
                f"this {value.description} has been stored elsewhere, where it is a copy; change "
                "it before you store it, or change it there"
            )
        if _holds(type_, value.type):
            problem = f"was stored, and line {body.location.line} may have changed it there"
            _spoil(body, at(root), problem + "; look it up again")
    return code_of(body, value)


def check_storable(body: Body, value: Value) -> None:
    """Call it for an object that is about to be copied into another."""
    for item in value.items:
        check_storable(body, item)
    if value.type is None or value.is_fresh or not body.facts.is_shared(value.type):
        return
    for root, *steps in value.places:
        if root != CONSTANT and (steps or not isinstance(root, Root) or root in body.flow.stored):
            raise body.error(
                f"this would keep one {value.description} in two places, so that a change to one "
                f"shows in the other; {_COPY_IT}"
            )
    for root, *_ in value.places:
        if isinstance(root, Root):
            body.flow.stored[root] = value.type


def fresh(body: Body, key: Hashable, type_: Type, code: str = "") -> Value:
    """Makes a new object from C++ code, or else a zeroed one. Only `key` makes it again."""
    cpp, root = body.cpp(type_), Root((key, type_))
    if not body.facts.is_shared(type_):
        made = Value(type_, body.temporary(cpp, code or "{}"), is_fresh=True)
    else:
        name, places = body.declared(root, cpp), at(root)
        body.emit(f"{name} = {code or cpp + '{}'};")
        overwrite(body, places)
        body.flow.stored.pop(root, None)
        made = Value(type_, name, places=places, seen_writes=len(body.overwritten), is_fresh=True)
    if type_.has_containers and code:
        body.leave_if_full()
    return made


def new_value(body: Body, key: Hashable, type_: Type, code: str) -> Value:
    """Does what `fresh` does, for a type of any kind."""
    if not is_object(type_):
        return load(body, type_, code, frozenset())
    made = fresh(body, key, type_, code)
    if not isinstance(type_, Record) or type_.cls is not None:
        return made
    parts = ((field, f"std::move({made.code}.{member(field)})") for field in type_.fields)
    return tuple_value([new_value(body, (key, each.name), each.type, code) for each, code in parts])


def snapshot(body: Body, value: Value) -> Value:
    """Returns a value that later writes cannot affect, unless they would in Python too."""
    if value.display:
        return replace(value, items=tuple(snapshot(body, item) for item in value.items))
    type_ = value.type
    if type_ is None or not value.places or body.facts.is_shared(type_) or never_changes(value):
        return value
    return fresh(body, None, type_, code_of(body, value))


def never_changes(value: Value) -> bool:
    return bool(value.places) and all(place[0] in (CONSTANT, MESSAGE) for place in value.places)
