"""Converts a value to the type of the field, the element or the parameter that it goes into."""

from __future__ import annotations

import collections
import dataclasses
import struct
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from .._random import Random
from .._types.annotations import is_nullable, type_of
from .._types.base import VALUE_ERRORS, Environment, Type
from .._types.containers import STRING, Deque, Dict, List, Set
from .._types.handles import RANDOM, RecipientType
from .._types.records import Array, Record, tuple_of
from .._types.scalars import BOOL, F32, F64, I64, NUMBERS, U64, Float, Int, Text
from . import arithmetic, objects
from .body import Body
from .flow import widens_to
from .values import CONSTANT, ELEMENT, INT, Value, at, constant, tuple_value, view_literal

SEQUENCES = Array | List | Deque
_DISPLAYS: dict[type, type] = {
    list: list,
    tuple: tuple,
    np.ndarray: list,
    collections.deque: list,
    set: set,
    frozenset: set,
}


def view_of(body: Body, text: Value) -> str:
    return view_literal(text.const) if text.is_const else f"{objects.code_of(body, text)}.view()"


def as_display(value: Value) -> Value:
    """Returns a constant list, dict or the like as a display, and any other value as it is."""
    if type(value.const) is dict:
        return Value(None, display=dict, items=tuple(map(constant, value.const.items())))
    if display := _DISPLAYS.get(type(value.const)):
        return Value(None, display=display, items=tuple(map(constant, value.const)))
    return value


def common_type(body: Body, a: Type, b: Type) -> Type:
    for narrow, wide in ((a, b), (b, a)):
        if widens_to(INT if isinstance(narrow, Int) else narrow, wide) or narrow == wide:
            return wide
        if narrow in (BOOL, I64) and isinstance(wide, Int):
            return wide
    if isinstance(a, List) and isinstance(b, List):
        return List(common_type(body, a.element, b.element))
    if isinstance(a, Record) and isinstance(b, Record) and a.cls is b.cls is None:
        if len(a.fields) == len(b.fields):
            pairs = zip(a.parts(), b.parts(), strict=True)
            return tuple_of([common_type(body, *pair) for pair in pairs])
    raise body.error(f"the elements must have one type, and here are {a.name} and {b.name}")


def element_type(body: Body, items: Sequence[Value]) -> Type:
    if not items:
        raise body.error("an empty container needs a type, as in `found: list[int] = []`")
    type_ = natural_type(body, items[0])
    for item in items[1:]:
        type_ = common_type(body, type_, natural_type(body, item))
    return type_


def natural_type(body: Body, value: Value) -> Type:
    """Returns the type that a value gets where no annotation gives one."""
    value = as_display(value)
    if value.type is INT:
        return U64 if value.low >= 0 and I64.high < value.high <= U64.high else I64
    if value.type:
        return STRING if value.is_const and value.is_text else value.type
    if value.display is tuple:
        return tuple_of([natural_type(body, item) for item in value.items])
    if value.display is dict:
        keys, values = ([pair.items[side] for pair in value.items] for side in (0, 1))
        return Dict(element_type(body, keys), element_type(body, values))
    if value.display:
        return (List if value.display is list else Set)(element_type(body, value.items))
    try:
        return type_of(type(value.const))
    except TypeError:
        raise body.error(f"a handler cannot use this {value.description} as a value") from None


def as_object(body: Body, key: Hashable, value: Value) -> Value:
    """Turns a display or a constant into an object that can be indexed at run time."""
    if value.type:
        return value
    if isinstance(value.const, list | tuple | np.ndarray) and (table := _table(body, value.const)):
        return table
    value = as_display(value)
    if value.display in (tuple, list) and value.items:
        type_: Type = Array(element_type(body, value.items), len(value.items))
    else:
        type_ = natural_type(body, value)
    # It exists only for this use, so its elements are not kept anywhere twice.
    made = objects.fresh(body, key, type_, code_as(body, key, value, type_))
    if any(item.type and body.facts.is_shared(item.type) for item in value.items):
        raise body.error("put these objects in a list or an Array in the state, and index that")
    return replace(made, places=at(CONSTANT), is_fresh=False)


def _table(body: Body, numbers: Sequence[object] | np.ndarray) -> Value | None:
    """Returns a constant array of numbers, which takes no time to make."""
    try:
        array = np.asarray(numbers)
    except ValueError:
        return None
    kinds = {type(each) for each in np.asarray(numbers, object).flat} if array.size else set()
    if array.dtype not in NUMBERS or not array.ndim or not kinds:
        return None
    if array.dtype.kind == "f" and not isinstance(numbers, np.ndarray) and kinds <= {int, bool}:
        return None
    number = NUMBERS[array.dtype]
    type_ = type_of(np.dtype((array.dtype, array.shape)))
    codes = ", ".join(f"({number.cpp}){constant(each).code}" for each in array.flat)
    name = body.declared(("table", codes, type_), f"static constexpr {body.cpp(type_)}", codes)
    return Value(type_, name, places=at(CONSTANT), is_lasting=True)


def converted(body: Body, key: Hashable, value: Value, type_: Type) -> Value:
    """Returns the value as a variable with that annotation holds it."""
    if isinstance(type_, Int):
        return _fitted(body, value, type_)
    if value.type == type_:
        return value
    code = stored_as(body, key, value, type_)
    return objects.new_value(body, key, type_, code)


def _fitted(body: Body, value: Value, type_: Int) -> Value:
    number = arithmetic.as_number(value)
    if not number.is_integer:
        advice = "; convert it with int() or round()" if number.type is F64 else ""
        raise body.error(f"expected {type_.name}, and got {value.description}{advice}")
    text = f"the number does not fit in {type_.name}"
    return arithmetic.limited(body, number, type_.low, type_.high, OverflowError, text)


def stored_as(body: Body, key: Hashable, value: Value, type_: Type) -> str:
    """Does what `code_as` does, for a value that is put into another object."""
    objects.check_storable(body, value)
    return code_as(body, key, value, type_)


def code_as(body: Body, key: Hashable, value: Value, type_: Type) -> str:
    """Returns the code of a copy with that type. The handler raises if the value does not fit."""
    cpp = body.cpp(type_)
    if isinstance(type_, Int):
        return _fitted(body, value, type_).cast(cpp)
    if isinstance(type_, Float) and arithmetic.as_number(value).is_number:
        code = arithmetic.as_float(body, arithmetic.as_number(value)).code
        if type_ == F32:
            code, wide = body.temporary("const float", f"(float){code}"), code
            overflows = f"std::isinf({code}) && !std::isinf({wide})"
            body.raise_if(overflows, OverflowError, "the number does not fit in f32")
        return code
    if type_ is BOOL and value.is_integer:
        text = "the number does not fit in bool"
        return arithmetic.limited(body, value, 0, 1, OverflowError, text).cast("bool")
    if value.type == type_:
        code = objects.code_of(body, value)
        return f"std::move({code})" if value.is_fresh else code
    if value.is_text and (type_ is STRING or isinstance(type_, Text)):
        view = view_of(body, value)
        if isinstance(type_, Text) and not widens_to(value.type, type_):
            text = f"the text does not fit in {type_.name}"
            body.raise_if(f"{view}.size() > {type_.capacity}", OverflowError, text)
        return f"{cpp}({view})"
    if value.const is None and is_nullable(type_):
        return f"{cpp}{{}}"
    if isinstance(value.type, RecipientType) and type_ == RecipientType(value.type.message, None):
        return f"{cpp}({value.code})"
    if type_ is RANDOM and isinstance(value.const, Random):
        words = struct.unpack("=QQQ", value.const._generator.state())
        return f"std::bit_cast<{cpp}>(Array<u64, 3>{{{', '.join(f'{w}ULL' for w in words)}}})"
    if made := _built(body, key, value, type_):
        return f"std::move({made})"
    raise body.error(f"expected {type_.name}, and got {value.description}")


def _built(body: Body, key: Hashable, value: Value, type_: Type) -> str | None:
    """Returns a temporary that is filled with the converted parts of the value."""
    if isinstance(type_, Record) and dataclasses.is_dataclass(value.const):
        if not type_.is_instance(value.const):
            return None
        return record_of(body, key, type_, [constant(v) for v in type_.values_in(value.const)])
    if value.is_const and not value.type and objects.is_object(type_):
        try:
            type_.encode(value.const, Environment())
        except VALUE_ERRORS as error:
            raise body.error(str(error)) from None
    value = as_display(value)
    if isinstance(type_, Record):
        fits = (
            type_.cls is None and value.display is tuple and len(value.items) == len(type_.fields)
        )
        return record_of(body, key, type_, value.items) if fits else None
    if isinstance(type_, SEQUENCES) and isinstance(value.type, SEQUENCES):
        return _copied_elements(body, key, value, type_)
    expected = (
        (set,) if isinstance(type_, Set) else (dict,) if isinstance(type_, Dict) else (list, tuple)
    )
    if not isinstance(type_, SEQUENCES | Dict) or value.display not in expected:
        return None
    if isinstance(type_, Array) and len(value.items) != type_.length:
        raise body.error(f"{len(value.items)} elements are given for {type_.name}")
    made = body.temporary(type_.cpp, "{}")
    for place, item in enumerate(value.items):
        if isinstance(type_, Dict):
            pair = item if value.display is dict else tuple_value([item, constant(False)])
            codes = [
                code_as(body, key, *each) for each in zip(pair.items, type_.parts(), strict=True)
            ]
            body.leave_if_full(f"!{made}.set({', '.join(codes)})")
        else:
            _put(body, made, type_, str(place), code_as(body, key, item, type_.element))
    return made


def record_of(body: Body, key: Hashable, record: Record, values: Sequence[Value]) -> str:
    """Returns a temporary with those values in its fields."""
    codes = [code_as(body, key, *each) for each in zip(values, record.parts(), strict=True)]
    made = body.temporary(body.cpp(record), f"{{{', '.join(codes)}}}")
    if record.has_containers:
        body.leave_if_full()
    return made


def _put(body: Body, made: str, type_: Type, place: str, code: str) -> None:
    if isinstance(type_, Array):
        body.emit(f"{made}[{place}] = {code};")
    else:
        body.leave_if_full(f"!{made}.push_back({code})")


def _copied_elements(body: Body, key: Hashable, value: Value, type_: Array | List | Deque) -> str:
    assert isinstance(value.type, SEQUENCES)
    source, index = objects.code_of(body, value), body.new_name()
    if isinstance(type_, Array):
        text = f"the list does not have the length of {type_.name}"
        body.raise_if(f"{source}.size() != {type_.length}", ValueError, text)
    made = body.temporary(type_.cpp, "{}")
    body.emit(f"for (u32 {index} = 0; {index} < {source}.size(); ++{index}) {{")
    places = objects.below(value.places, ELEMENT)
    element = objects.load(body, value.type.element, f"{source}[{index}]", places)
    _put(body, made, type_, index, code_as(body, key, element, type_.element))
    body.emit("}")
    return made
