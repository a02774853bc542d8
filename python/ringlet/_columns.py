"""Lays columns out as rows of bytes in the host's memory, and makes arrays of such rows."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, as_numpy, is_on_gpu, library_of, shape_of
from ._model import Arguments, field_names
from ._types import records
from ._types.base import VALUE_ERRORS, Data, Environment, Type, within
from ._types.containers import Container
from ._types.records import Field, Record
from ._types.scalars import Bool, Enum, Float, Int, Number, Text


class Part(NamedTuple):
    """The values of one field: one for each row, or a single one for all."""

    field: Field
    value: Any
    rows: int | None


def numbers_in(type_: Type) -> tuple[Number, tuple[int, ...]] | None:
    """Returns the element and the shape of a number, or of arrays of numbers."""
    if isinstance(type_, records.Array) and (inner := numbers_in(type_.element)):
        return inner[0], (type_.length, *inner[1])
    return (type_, ()) if isinstance(type_, Number) else None


def _rows_in(type_: Type, value: Any) -> int | None:
    """Returns None for a single value of the type."""
    if isinstance(type_, records.Array) and isinstance(value, list | tuple) and value:
        return len(value) if _is_sequence_of(type_, value[0]) else None
    if isinstance(type_, Record) and isinstance(value, list | tuple):
        return len(value) if isinstance(value, list) else None
    shape = shape_of(value)
    if hasattr(type(value), "_classes"):
        return shape[0] if shape and getattr(type_, "is_single", False) else None
    if isinstance(type_, Container) or type_.is_packed:
        is_column = isinstance(value, np.ndarray) and (value.dtype.kind in "OU" or value.ndim > 1)
        return len(value) if is_column else None
    return shape[0] if len(shape) > len(type_.dtype.shape) else None


def _is_sequence_of(array: records.Array, value: Any) -> bool:
    return _rows_in(array.element, value) is not None


def parts_of(arguments: Arguments) -> Iterator[Part]:
    """Splits tables into their columns."""
    for field, value in arguments:
        type_ = field.type
        if not isinstance(type_, Record) or not (names := field_names(value)):
            yield Part(field, value, _rows_in(type_, value))
            continue
        if unknown := sorted(names - type_.by_name.keys()):
            raise TypeError(f"{type_.name} has no field named {unknown[0]}; leave that column out")
        # Only an array of whole values, such as one that `states` gave, needs no constructor.
        is_whole = isinstance(value, np.ndarray) and len(names) == len(type_.fields)
        if hasattr(type_.cls, "__post_init__") and not is_whole:
            raise TypeError(f"{type_.name} has a __post_init__, so give instances and not columns")
        defaults = None if len(names) == len(type_.fields) else _defaults_of(type_, names)
        for inner in type_.fields:
            if inner.name not in names:
                column = defaults and defaults[inner.name]
            elif hasattr(value, "field") and hasattr(value, "type"):
                column = value.flatten()[value.type.get_field_index(inner.name)]
            else:
                column = value[inner.name]
            name, offset = f"{field.name}.{inner.name}", field.offset + inner.offset
            yield from parts_of([(inner._replace(name=name, offset=offset), column)])


def _defaults_of(record: Record, given: set[str]) -> dict[str, Any]:
    declared = getattr(record.cls, "__dataclass_fields__", {})
    defaults = {}
    for name in record.by_name.keys() - given:
        field = declared.get(name)
        if field and callable(field.default_factory):
            defaults[name] = field.default_factory()
        elif field and type(field.default).__name__ != "_MISSING_TYPE":
            defaults[name] = field.default
        else:
            raise TypeError(f"there is no column for {record.name}.{name}")
    return defaults


def row_count(parts: Iterable[Part], receivers: int | None = None) -> int | None:
    """Returns None if neither the parts nor the receivers have rows."""
    count = receivers
    for part in parts:
        if count is None:
            count = part.rows
        elif part.rows not in (None, count):
            raise ValueError(f"{part.field.name} has {part.rows} rows, and {count} are needed")
    return count


def check_kind(dtype: np.dtype[Any], number: Number) -> None:
    if dtype.kind not in ("biuf" if isinstance(number, Float) else "biu"):
        raise TypeError(f"expected a column of {number.name}, and got one of {dtype}")


def checked_numbers(column: Array, number: Number) -> Array:
    """Returns the column with the number's type, and copies it only if it has another."""
    if column.size == 0:
        return column.astype(number.dtype)
    check_kind(column.dtype, number)
    if isinstance(number, Enum):
        for value in np.unique(column).tolist():
            number.checked(value)
    elif isinstance(number, Int | Bool) and not np.can_cast(column.dtype, number.dtype):
        number.checked(column.min())
        number.checked(column.max())
    try:
        with np.errstate(over="raise"):
            return column.astype(number.dtype, copy=False)
    except FloatingPointError:
        raise OverflowError(f"a number does not fit in {number.name}") from None


def _as_numbers(part: Part) -> Array | None:
    """Returns the column as an array of the field's type, unless it must be read row by row."""
    found = numbers_in(part.field.type)
    if found is None or part.field.bits:
        return None
    number, shape = found
    is_list = isinstance(part.value, list | tuple)
    column = as_numpy(part.value)
    # NumPy makes floats of a list of integers that no one type holds.
    if column.dtype.kind == "O" or (
        is_list and column.dtype.kind == "f" and number.letter not in "fd"
    ):
        return None
    if column.shape[1:] != shape:
        raise ValueError(f"expected the shape {(part.rows, *shape)}, and got {column.shape}")
    return checked_numbers(column, number)


def bytes_of(column: Array) -> Array:
    """Returns a view with a row of bytes for each element of the first axis."""
    if len(column) and not column[:1].flags.c_contiguous:
        column = np.ascontiguousarray(column)
    width = int(np.prod(column.shape[1:]))
    return column.reshape(len(column), width).view(np.uint8)


def _fill(rows: Array, data: bytearray, part: Part, environment: Environment) -> None:
    field = part.field
    span = rows[:, field.offset : field.offset + field.type.size]
    if part.rows is None and not field.type.has_containers:
        one = bytearray(rows.shape[1])
        field.write(part.value, one, 0, environment)
        span |= np.frombuffer(one, np.uint8)[field.offset : field.offset + field.type.size]
        return
    try:
        if (numbers := None if part.rows is None else _as_numbers(part)) is not None:
            span.view(numbers.dtype)[...] = numbers.reshape(len(rows), -1)
            return
        if (raw := _as_raw(part, environment)) is not None:
            span[...] = raw
            return
        values = [part.value] * len(rows) if part.rows is None else _listed(part.value)
    except VALUE_ERRORS as error:
        raise within(field.name, error) from None
    for row, value in enumerate(values):
        try:
            field.write(value, data, row * rows.shape[1], environment)
        except VALUE_ERRORS as error:
            raise within(f"row {row}", error) from None


def _as_raw(part: Part, environment: Environment) -> Array | None:
    """Returns the bytes of a column of texts or handles, if they need no loop in Python."""
    from ._sending import addresses_in

    type_, value = part.field.type, part.value
    if part.rows is None:
        return None
    if hasattr(type(value), "_classes") and type_.size == 8:
        type_.encode(value[0], environment)
        return bytes_of(addresses_in(value))
    if isinstance(type_, Text) and isinstance(value, np.ndarray) and value.dtype.kind == "U":
        texts = np.char.encode(value, "utf-8")
        if texts.itemsize <= type_.capacity:
            raw = bytes_of(texts.astype(f"S{type_.size}"))
            raw[:, -1] = np.char.str_len(texts)
            return raw
    is_raw = isinstance(value, np.ndarray) and value.dtype == type_.dtype == f"V{type_.size}"
    return bytes_of(value) if is_raw else None


def _listed(column: Any) -> Iterable[Any]:
    if is_on_gpu(column):
        raise TypeError("only numbers can be sent from a GPU's memory")
    if library_of(column) == "pyarrow":
        as_numpy(column[:0] if not column.null_count else column)
        return list(column.to_pylist())
    is_array = hasattr(column, "__array__") or hasattr(column, "__dlpack__")
    return as_numpy(column) if is_array else column


def make_rows(size: int, parts: list[Part], count: int, environment: Environment) -> Array:
    """Returns `count` rows of `size` bytes. They may be a view of a column, or all in one place."""
    if len(parts) == 1 and parts[0].rows is not None and parts[0].field.type.size == size:
        try:
            if (numbers := _as_numbers(parts[0])) is not None:
                return bytes_of(numbers)
        except VALUE_ERRORS as error:
            raise within(parts[0].field.name, error) from None
    is_one = all(part.rows is None and not part.field.type.has_containers for part in parts)
    data = bytearray(size * (1 if is_one else count))
    rows = np.ndarray((1 if is_one else count, size), np.uint8, data)
    for part in parts if len(rows) else ():
        _fill(rows, data, part, environment)
    return np.broadcast_to(rows, (count, size)) if is_one else rows


def shown_dtype(type_: Type) -> np.dtype[Any]:
    if type_.is_plain:
        return type_.dtype
    if isinstance(type_, Record):
        return np.dtype([(field.name, shown_dtype(field.type)) for field in type_.fields])
    if isinstance(type_, records.Array):
        inner = shown_dtype(type_.element)
        return np.dtype((inner.base, (type_.length, *inner.shape)))
    return np.dtype(f"U{type_.capacity}" if isinstance(type_, Text) else object)


def _show(field: Field, data: Data, stride: int, into: Array, environment: Environment) -> None:
    type_, offset = field.type, field.offset
    if type_.is_plain and not field.bits:
        into[...] = np.ndarray(len(into), type_.dtype, data, offset, (stride,))
    elif isinstance(type_, Record):
        for inner in type_.fields:
            moved = inner._replace(offset=offset + inner.offset)
            _show(moved, data, stride, into[inner.name], environment)
    elif isinstance(type_, records.Array):
        for i in range(type_.length):
            element = Field("", type_.element, offset + i * type_.element.size)
            _show(element, data, stride, into[:, i], environment)
    else:
        for row in range(len(into)):
            into[row] = field.read(data, row * stride, environment)


def array_of(type_: Type, data: Data, count: int, environment: Environment) -> Array:
    """Returns `count` values that lie one after another. If it can, it makes no copy."""
    if type_.is_plain and count and type_.wire_size:
        return np.frombuffer(data, type_.dtype, count)
    shown = np.zeros(count, shown_dtype(type_))
    if count and type_.wire_size:
        _show(Field("", type_), data, type_.size, shown, environment)
    return shown


def in_library_of(model: Any, array: Array) -> Any:
    """Returns PyTorch's view of an array if `model` is a tensor, with a dict for a struct."""
    if library_of(model) != "torch":
        return array
    if array.dtype.names is not None:
        return {name: in_library_of(model, array[name]) for name in array.dtype.names}
    if array.dtype.kind not in "biuf":
        return array
    is_aligned = all(stride % array.itemsize == 0 for stride in array.strides)
    return sys.modules["torch"].from_numpy(array if is_aligned else array.copy())
