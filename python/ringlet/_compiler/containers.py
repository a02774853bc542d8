"""Indexing, and the methods of lists, deques, dicts and sets."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._types.base import Type
from .._types.containers import STRING, Deque, Dict, List, Set
from .._types.handles import ActorHandle, BufferType
from .._types.records import Array
from .._types.scalars import I64, TEXT_KEY, U32
from . import arithmetic, calls, conditions, conversions, expressions, iteration, library, objects
from .body import Body
from .frames import Frame
from .values import BUFFER, ELEMENT, NONE, Value, at, constant

_MOST_ELEMENTS = 2**31
_CONSTANTS = (list, tuple, np.ndarray, dict, set, frozenset, str)


def is_group(value: Value) -> bool:
    return isinstance(value.type, ActorHandle) and value.type.template == "Group"


def length(frame: Frame, node: ast.AST, value: Value) -> Value:
    body, type_ = frame.body, value.type
    if value.display in (tuple, list):
        return constant(len(value.items))
    if isinstance(value.const, _CONSTANTS):
        return constant(len(value.const))
    if isinstance(type_, Array):
        return constant(type_.length)
    if value.is_text:
        return body.integer(f"text_length({conversions.view_of(body, value)})", 0, _MOST_ELEMENTS)
    if isinstance(type_, List | Deque | Dict):
        return body.integer(f"{objects.code_of(body, value)}.size()", 0, _MOST_ELEMENTS)
    if isinstance(type_, BufferType) or is_group(value):
        return body.integer(f"{value.code}.size()", 0, U32.high if is_group(value) else 2**40)
    if method := expressions.special_method(value, "len"):
        return calls.inline(frame, node, method, [value], {})
    raise body.error(f"{value.description} has no length")


def _index(body: Body, index: Value, size: Value, text: str = "index out of range") -> Value:
    """Returns an index that counts from the start, and is known to be in range."""
    if not (index := arithmetic.as_number(index)).is_integer:
        raise body.error(f"an index is an integer, and not {index.description}")
    index = arithmetic.limited(body, index, -size.high, size.high - 1, IndexError, text)
    if index.low < 0:
        code = f"{index.cast('i64')} + ({index.code} < 0 ? {size.cast('i64')} : 0)"
        low = min(index.low + size.low, 0) if index.high >= 0 else index.low + size.low
        index = body.integer(
            code, low, size.high - 1 if index.high >= 0 else index.high + size.high
        )
    if index.low < 0 or index.high >= size.low:
        cpp = "u32" if size.high <= U32.high and index.low >= 0 else "u64"
        body.raise_if(f"{index.cast(cpp)} >= {size.cast(cpp)}", IndexError, text)
    return index


def element(body: Body, sequence: Value, index: str) -> Value:
    """Loads an element whose index is known to be in range."""
    assert isinstance(sequence.type, conversions.SEQUENCES)
    code, type_ = f"{objects.code_of(body, sequence)}[{index}]", sequence.type.element
    return objects.load(body, type_, code, objects.below(sequence.places, ELEMENT))


def _in_buffer(frame: Frame, buffer: Value, index: Value) -> tuple[Type, str]:
    """Returns the type and the code of an element."""
    body = frame.body
    assert isinstance(buffer.type, BufferType)
    type_ = buffer.type.element
    # A view that can write costs a fence at each send.
    is_written = (body.name, type_) in body.facts.written_buffers or body.facts.is_shared(type_)
    cpp = f"OpenBuffer<{'' if is_written else 'const '}{body.cpp(type_)}>"
    view = body.temporary(
        "const auto", f"{body.declared((BUFFER, type_), cpp)}.of(context, {buffer.code})"
    )
    index = _index(body, index, body.integer(f"{view}.size()", 0, 2**40))
    return type_, f"{view}[{index.code}]"


def _find(frame: Frame, node: ast.AST, mapping: Value, key: Value) -> str:
    """Returns the number of the key's entry, which is zero if there is none."""
    body = frame.body
    assert isinstance(mapping.type, Dict)
    wanted = _key_code(frame, node, mapping.type, key)
    number = body.temporary("const u32", f"{objects.code_of(body, mapping)}.find({wanted})")
    body.leave_if_full()
    return number


def _key_code(frame: Frame, node: ast.AST, type_: Dict, key: Value) -> str:
    if type_.key is STRING and key.is_text:
        return conversions.view_of(frame.body, key)
    return conversions.code_as(frame.body, frame.key(node), key, type_.key)


def _find_existing(frame: Frame, node: ast.AST, mapping: Value, key: Value) -> str:
    number = _find(frame, node, mapping, key)
    frame.body.raise_if(f"{number} == 0", KeyError, "the key is not there")
    return number


def entry_value(body: Body, mapping: Value, number: str) -> Value:
    assert isinstance(mapping.type, Dict)
    code = f"{objects.code_of(body, mapping)}.link({number}).value"
    return objects.load(body, mapping.type.value, code, objects.below(mapping.places, ELEMENT))


def get_item(frame: Frame, node: ast.AST, owner: Value, index: Value) -> Value:
    body = frame.body
    if method := expressions.special_method(owner, "getitem"):
        return calls.inline(frame, node, method, [owner, index], {})
    if index.display is tuple and isinstance(owner.const, np.ndarray):
        for each in index.items:
            owner = get_item(frame, node, owner, each)
        return owner
    if index.is_const and (owner.display in (tuple, list) or isinstance(owner.const, _CONSTANTS)):
        try:
            return owner.items[index.const] if owner.display else constant(owner.const[index.const])
        except (IndexError, KeyError) as error:
            body.raise_now(type(error), str(error))
        except TypeError as error:
            raise body.error(str(error)) from None
    if owner.display or isinstance(owner.const, _CONSTANTS):
        owner = conversions.as_object(body, frame.key(node, "object"), owner)
    type_ = owner.type
    if isinstance(type_, conversions.SEQUENCES):
        return element(body, owner, _index(body, index, length(frame, node, owner)).code)
    if isinstance(type_, Dict) and not isinstance(type_, Set):
        return entry_value(body, owner, _find_existing(frame, node, owner, index))
    if isinstance(type_, BufferType):
        return objects.load(body, *_in_buffer(frame, owner, index), at(BUFFER))
    if isinstance(type_, ActorHandle) and is_group(owner):
        code = f"{owner.code}[{_index(body, index, length(frame, node, owner)).cast('u32')}]"
        member = objects.load(body, ActorHandle("Ref", type_.actor), code, frozenset())
        return replace(member, is_present=True)
    if isinstance(type_, ActorHandle) and type_.template == "Keyed" and (key := type_.actor.key):
        code = conversions.code_as(body, frame.key(node), index, key)
        code = f"{owner.code}[{code}]" if key == TEXT_KEY else f"{owner.code}[(u64){code}]"
        return objects.load(body, ActorHandle("KeyRef", type_.actor), code, frozenset())
    raise body.error(f"{owner.description} cannot be indexed in a handler")


def _to_store(frame: Frame, node: ast.AST, value: Value, type_: Type) -> str:
    """Returns a copy, since the value may lie in the container that is about to change."""
    body = frame.body
    copy = body.temporary(
        body.cpp(type_), conversions.stored_as(body, frame.key(node), value, type_)
    )
    if type_.has_containers:
        body.leave_if_full()
    return f"std::move({copy})"


def _change(body: Body, container: Value) -> str:
    """Notes that the elements may move, and returns the container's code."""
    code = objects.mutate(body, container)
    objects.overwrite(body, objects.below(container.places, ELEMENT))
    return code


def set_item(frame: Frame, node: ast.AST, owner: Value, index: Value, value: Value) -> None:
    body, type_ = frame.body, owner.type
    if isinstance(type_, conversions.SEQUENCES):
        place = _index(body, index, length(frame, node, owner)).code
        objects.mutate(body, owner)
        stored = _to_store(frame, node, value, type_.element)
        body.emit(f"{objects.code_of(body, owner)}[{place}] = {stored};")
        if objects.is_object(type_.element):
            objects.overwrite(body, objects.below(owner.places, ELEMENT))
    elif isinstance(type_, Dict) and not isinstance(type_, Set):
        _set_entry(frame, node, owner, index, value)
    elif isinstance(type_, BufferType):
        body.facts.add(body.facts.written_buffers, (body.name, type_.element))
        stored = conversions.code_as(body, frame.key(node), value, type_.element)
        body.emit(f"{_in_buffer(frame, owner, index)[1]} = {stored};")
        objects.overwrite(body, at(BUFFER))
    else:
        if owner.is_const:
            objects.mutate(body, owner)
        raise body.error(f"an element of {owner.description} cannot be assigned")


def _set_entry(frame: Frame, node: ast.AST, mapping: Value, key: Value, value: Value) -> Value:
    body, type_ = frame.body, mapping.type
    assert isinstance(type_, Dict)
    wanted = body.temporary(
        "const auto", _key_code(frame, node, type_, objects.snapshot(body, key))
    )
    objects.mutate(body, mapping)
    stored = _to_store(frame, node, value, type_.value)
    code = objects.code_of(body, mapping)
    objects.overwrite(body, objects.below(mapping.places, ELEMENT))
    body.leave_if_full(f"!{code}.set({wanted}, {stored}) || has_faulted()")
    return NONE


def contains(frame: Frame, node: ast.AST, container: Value, wanted: Value) -> Value:
    if isinstance(container.type, Dict):
        return frame.body.boolean(f"{_find(frame, node, container, wanted)} != 0")
    if method := expressions.special_method(container, "contains"):
        return conditions.truth(
            frame, node, calls.inline(frame, node, method, [container, wanted], {})
        )
    if container.display is set or isinstance(container.const, set | frozenset | dict):
        items = container.items or sorted(
            map(constant, container.const), key=lambda each: each.code
        )
        container = Value(None, display=tuple, items=tuple(items))
    return calls.inline(frame, node, library.contains, [container, wanted], {})


# The methods. Each takes the container and then the call's arguments.


def _push(call: str) -> Callable[..., Value]:
    def push(frame: Frame, node: ast.AST, sequence: Value, value: Value) -> Value:
        body = frame.body
        assert isinstance(sequence.type, List | Deque)
        objects.mutate(body, sequence)
        stored, code = (
            _to_store(frame, node, value, sequence.type.element),
            objects.code_of(body, sequence),
        )
        objects.overwrite(body, objects.below(sequence.places, ELEMENT))
        body.leave_if_full(f"!{code}.{call}({stored})")
        return NONE

    return push


append = _push("push_back")


def _pop_end(end: str) -> Callable[..., Value]:
    def pop(frame: Frame, node: ast.AST, sequence: Value) -> Value:
        assert isinstance(sequence.type, List | Deque)
        body, code = frame.body, _change(frame.body, sequence)
        body.raise_if(f"{code}.empty()", IndexError, "pop from an empty container")
        taken = f"std::move({code}.{end}())"
        value = objects.new_value(body, frame.key(node), sequence.type.element, taken)
        body.emit(f"{code}.pop_{end}();")
        return value

    return pop


def _pop_at(frame: Frame, node: ast.AST, sequence: Value, index: Value | None = None) -> Value:
    if index is None:
        return _pop_end("back")(frame, node, sequence)
    assert isinstance(sequence.type, List)
    body, place = frame.body, _index(frame.body, index, length(frame, node, sequence)).code
    code = _change(body, sequence)
    taken = f"std::move({code}[{place}])"
    value = objects.new_value(body, frame.key(node), sequence.type.element, taken)
    body.emit(f"{code}.erase({code}.begin() + {place});")
    return value


def _insert(frame: Frame, node: ast.AST, sequence: Value, index: Value, value: Value) -> Value:
    assert isinstance(sequence.type, List)
    body, size = frame.body, length(frame, node, sequence)
    place = calls.inline(frame, node, library.insertion_place, [index, size], {})
    objects.mutate(body, sequence)
    stored, code = (
        _to_store(frame, node, value, sequence.type.element),
        objects.code_of(body, sequence),
    )
    objects.overwrite(body, objects.below(sequence.places, ELEMENT))
    place_code = conversions.code_as(body, frame.key(node), place, I64)
    body.emit(f"{code}.insert({code}.begin() + {place_code}, {stored});")
    body.leave_if_full()
    return NONE


def _clear(frame: Frame, node: ast.AST, container: Value) -> Value:
    frame.body.emit(f"{_change(frame.body, container)}.clear();")
    return NONE


def take_entry(frame: Frame, node: ast.AST, mapping: Value, key: Value) -> Value:
    assert isinstance(mapping.type, Dict)
    body, number = frame.body, _find_existing(frame, node, mapping, key)
    code = _change(body, mapping)
    taken = f"std::move({code}.link({number}).value)"
    value = objects.new_value(body, frame.key(node), mapping.type.value, taken)
    body.emit(f"{code}.erase({number});")
    return value


def swap(frame: Frame, node: ast.AST, sequence: Value, first: Value, second: Value) -> Value:
    body, size = frame.body, length(frame, node, sequence)
    places = [_index(body, index, size).code for index in (first, second)]
    code = _change(body, sequence)
    a, b = (f"{code}[{place}]" for place in places)
    held = body.temporary("auto", f"std::move({a})")
    body.emit(f"{a} = std::move({b}); {b} = std::move({held});")
    return NONE


def delete_item(frame: Frame, node: ast.AST, owner: Value, index: Value) -> None:
    if isinstance(owner.type, List):
        _pop_at(frame, node, owner, index)
    elif isinstance(owner.type, Dict) and not isinstance(owner.type, Set):
        take_entry(frame, node, owner, index)
    else:
        raise frame.body.error(f"an element of {owner.description} cannot be deleted")


def copy_of(frame: Frame, node: ast.AST, value: Value, is_deep: bool = False) -> Value:
    body, type_ = frame.body, value.type
    if value.display is tuple:
        items = enumerate(value.items)
        frames = ((replace(frame, path=(frame.path, place)), item) for place, item in items)
        return replace(
            value,
            items=tuple(copy_of(f, node, each, is_deep) if is_deep else each for f, each in frames),
        )
    if type_ is None or not objects.is_object(type_):
        return conversions.as_display(value)
    if not is_deep and any(map(body.facts.is_shared, type_.parts())):
        raise body.error(f"a shallow copy of {type_.name} would share its parts; use copy.deepcopy")
    return objects.fresh(body, frame.key(node), type_, objects.code_of(body, value))


def _entries(part: str) -> Callable[..., Value]:
    return lambda frame, node, mapping: constant(iteration.Entries(mapping, part))


_Methods = dict[str, Callable[..., Any]]
_SEARCHES: _Methods = {"index": library.index, "count": library.count, "copy": copy_of}
_GROWING: _Methods = {"append": append, "extend": library.extend, "clear": _clear, **_SEARCHES}
_IN_PLACE: _Methods = {"reverse": library.reverse, "sort": library.sort}
_LIST: _Methods = {"pop": _pop_at, "insert": _insert, "remove": library.remove}
_DEQUE: _Methods = {
    "appendleft": _push("push_front"),
    "pop": _pop_end("back"),
    "popleft": _pop_end("front"),
}
_DICT: _Methods = {
    "get": library.get,
    "pop": library.pop_entry,
    "setdefault": library.set_default,
    "keys": _entries("keys"),
    "values": _entries("values"),
    "items": _entries("items"),
    "clear": _clear,
    "copy": copy_of,
}
_SET: _Methods = {
    "add": lambda frame, node, members, key: _set_entry(frame, node, members, key, constant(False)),
    "remove": library.remove_member,
    "discard": library.discard,
    "clear": _clear,
    "copy": copy_of,
}
METHODS: dict[type, _Methods] = {
    Array: _SEARCHES | _IN_PLACE,
    List: _GROWING | _IN_PLACE | _LIST,
    Deque: _GROWING | _DEQUE,
    Dict: _DICT,
    Set: _SET,
}
"""Functions of the library are inlined, and the others are called."""
