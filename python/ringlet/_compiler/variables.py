"""Local variables.

A variable has a C++ variable for each type that it ever holds. An assignment also sets those of the
wider types, so that paths which give it different types can meet. The C++ compiler drops the rest.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from .._types.base import Type
from .._types.scalars import F64
from . import arithmetic, conversions, objects
from .body import Body
from .flow import UNSET, Binding, widens_to
from .values import EXACT_FLOATS, INT, Transient, Value, at, constant, cpp_for, tuple_value


def _name(body: Body, key: Hashable, type_: Type, low: int = 0, high: int = 0) -> str:
    if type_ is INT:
        known = body.ranges.get(key, (low, high))
        body.ranges[key] = hull = min(known[0], low), max(known[1], high)
        return body.declared((key, type_), cpp_for(*hull))
    return body.declared((key, type_), body.cpp(type_) + "*" * body.facts.is_shared(type_))


def _rounding_flag(body: Body, key: Hashable) -> str:
    """It is set while the variable's float stands for an integer that it cannot hold."""
    return body.declared((key, "is rounded"), "bool")


def _store(body: Body, key: Hashable, value: Value) -> Binding:
    if value.display is tuple:
        items = (_store(body, (key, place), item) for place, item in enumerate(value.items))
        return Binding(None, items=tuple(items))
    if value.display:
        value = conversions.converted(body, key, value, conversions.natural_type(body, value))
    if isinstance(value.const, Transient):
        raise body.error(
            f"{value.description} cannot be kept in a variable; use it where it is made"
        )
    arithmetic.type_for(body, value.low, value.high)
    types = body.facts.variable_types.setdefault(key, [])
    if value.type and value.type not in types:
        # An earlier assignment may have to set this type's variable too.
        body.facts.has_grown |= bool(types) or widens_to(None, value.type)
        types.append(value.type)
    is_shared = value.type is not None and body.facts.is_shared(value.type)
    for type_ in types if value.type or value.const is None else ():
        if not widens_to(value.type, type_):
            continue
        name = _name(body, key, type_, value.low, value.high)
        if is_shared:
            body.emit(f"{name} = const_cast<{type_.cpp}*>(&{objects.code_of(body, value)});")
        elif type_ is INT:
            body.emit(f"{name} = {value.cast(cpp_for(value.low, value.high))};")
        else:
            body.emit(f"{name} = {conversions.code_as(body, key, value, type_)};")
            if type_.has_containers:
                body.leave_if_full()
    if value.is_number and F64 in types and INT in types:
        is_large = value.type is INT and max(-value.low, value.high) > EXACT_FLOATS
        code = f"magnitude({value.cast('i128')}) > {EXACT_FLOATS}ULL" if is_large else "false"
        body.emit(f"{_rounding_flag(body, key)} = {code};")
    if objects.is_object(value.type) and not is_shared:
        objects.overwrite(body, at((key, "copy")))
    is_lasting = value.is_lasting and (is_shared or objects.never_changes(value))
    places = value.places if is_shared or is_lasting else frozenset()
    code = value.code if is_lasting else ""
    return Binding(
        value.type, value.low, value.high, value.const, value.is_const, None, places, code
    )


def assign(body: Body, key: Hashable, value: Value) -> None:
    body.flow.variables[key] = _store(
        body, key, objects.snapshot(body, value) if value.display else value
    )


def _load(body: Body, key: Hashable, binding: Binding, name: str, is_trusted: bool) -> Value:
    if binding.problem and not (is_trusted and binding.problem == UNSET):
        raise body.error(f"{name} {binding.problem}")
    if binding.items is not None:
        items = enumerate(binding.items)
        return tuple_value([_load(body, (key, i), item, name, is_trusted) for i, item in items])
    if binding.is_const or (type_ := binding.type) is None:
        return constant(binding.const)
    code = _name(body, key, type_, binding.low, binding.high)
    if type_ is INT:
        return body.integer(code, binding.low, binding.high)
    if type_ is F64 and max(-binding.low, binding.high) > EXACT_FLOATS:
        text = f"{name} may be a float, so as an int it has at most 53 bits"
        body.raise_if(_rounding_flag(body, key), OverflowError, text)
    if not objects.is_object(type_):
        return objects.load(body, type_, code, frozenset())
    if binding.code:
        return replace(objects.load(body, type_, binding.code, binding.places), is_lasting=True)
    if body.facts.is_shared(type_):
        return objects.load(body, type_, body.temporary("auto&", f"*{code}"), binding.places)
    return objects.load(body, type_, code, at((key, "copy")))


def read(body: Body, key: Hashable, name: str, is_trusted: bool = False) -> Value:
    """`name` is for errors. Trusted code is known to set a variable before it reads it."""
    if key not in body.flow.variables:
        raise body.error(f"{name} has not been set here")
    return _load(body, key, body.flow.variables[key], name, is_trusted)


def take(body: Body, key: Hashable, name: str) -> Value:
    """Reads a variable that holds the result of some branches, and forgets it."""
    value = read(body, key, name)
    del body.flow.variables[key]
    return value
