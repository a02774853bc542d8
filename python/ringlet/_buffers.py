"""Arrays that actors share."""

from __future__ import annotations

import math
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from ._arrays import Array, as_numpy, is_on_gpu, shape_of
from ._columns import array_of, make_rows, parts_of
from ._device import Transfer
from ._types.base import Environment, Type
from ._types.records import Field

if TYPE_CHECKING:
    from ._system import System

T = TypeVar("T")
_OFFSET_SHIFT = 24
"""Where the first word of a buffer's id has the offset in bytes."""


class Buffer(Generic[T]):
    """An array that the actors share, and that a handler indexes as it would a list.

    On the host it is a handle: slice it, `read` it or `write` it. Nothing orders two actors that
    use the same elements, except a message from one to the other.
    """

    if TYPE_CHECKING:

        def __setitem__(self, index: int, value: T) -> None: ...
    else:
        __class_getitem__ = classmethod(GenericAlias)

    def __init__(self, system: System, id_: tuple[int, int], element: Type) -> None:
        self._system, self._id, self._element = system, id_, element

    def __len__(self) -> int:
        return self._id[1] // self._element.size

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice) or (chosen := range(len(self))[index]).step != 1:
            raise TypeError("on the host, a Buffer takes only a slice with no step; use read()")
        size = self._element.size
        place = self._id[0] + (chosen.start * size << _OFFSET_SHIFT)
        return Buffer(self._system, (place, len(chosen) * size), self._element)

    def read(self) -> Array:
        """Returns a copy of the elements, once the actors have handled this thread's sends."""
        data = np.empty(self._id[1], np.uint8)
        self._system._native.read_buffer(self._id, data)
        return array_of(self._element, data.data, len(self), Environment(self._system))

    def write(self, values: Any) -> None:
        """Replaces all the elements, once the actors have handled this thread's sends."""
        data, count = flat_bytes(self._element, values, self._system)
        if count != len(self):
            raise ValueError(f"{count} elements were given for a buffer of {len(self)}")
        self._system._native.write_buffer(self._id, data)

    def release(self) -> None:
        """Ends the whole buffer, once the actors have handled this thread's sends."""
        self._system._native.release_buffer(self._id)
        self._system._adopted.pop(number_of(self._id), None)

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __repr__(self) -> str:
        return f"<Buffer[{self._element.name}] of {len(self)}>"


def number_of(id_: tuple[int, int]) -> int:
    return id_[0] & (1 << _OFFSET_SHIFT) - 1


def flat_bytes(element: Type, values: Any, system: System) -> tuple[Array, int]:
    """Returns the bytes and the number of the elements. An array of numbers may have any shape."""
    if is_on_gpu(values):
        raise TypeError("an array in a GPU's memory needs no copy; use System.adopt")
    if element.dtype.names is None and len(shape_of(values)) > 1 + len(element.dtype.shape):
        values = as_numpy(values).reshape(-1, *element.dtype.shape)
    parts = list(parts_of([(Field("the elements", element), values)]))
    count = next((part.rows for part in parts if part.rows is not None), None)
    if count is None or any(part.rows not in (None, count) for part in parts):
        raise TypeError(f"expected an array of {element.name}")
    rows = make_rows(element.size, parts, count, Environment(system))
    return np.ascontiguousarray(rows).reshape(-1), count


def adoptable(array: Any, system: System) -> tuple[Any, int, np.dtype[Any], tuple[int, ...]]:
    """Returns what keeps an array's memory alive, its address, its dtype and its shape."""
    if not is_on_gpu(array):
        view = as_numpy(array)
        if not (view.flags.c_contiguous and view.flags.writeable and view.dtype.isnative):
            raise ValueError("only an array that is contiguous and writable can be adopted")
        if view.size and not np.shares_memory(view, as_numpy(array)):
            raise ValueError("this array cannot be used without a copy; use System.upload")
        return view, view.ctypes.data, view.dtype, view.shape
    if system.backend != "cuda":
        raise ValueError("the array is in a GPU's memory, and the actors run on the CPU")
    with Transfer(array) as transfer:
        found = transfer.view(array)
        owner = transfer.owners()
    if found.is_bfloat:
        raise TypeError("an actor cannot hold numbers of the type bfloat16")
    for axis, (extent, stride) in enumerate(zip(found.shape, found.strides, strict=True)):
        if extent > 1 and stride != found.dtype.itemsize * math.prod(found.shape[axis + 1 :]):
            raise ValueError("only an array that is contiguous and writable can be adopted")
    return owner, found.address, found.dtype, found.shape
