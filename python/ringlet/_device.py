"""Bulk calls whose columns lie in a GPU's memory.

Each call borrows a stream, and gives it to every producer's `__dlpack__`, so it waits for the work
that writes the columns. A kernel checks the columns and lays them out as rows. The call returns
once that is done, so the producer may overwrite or free a column at once. Results are complete when
they are handed over, so any stream may use them.
"""

from __future__ import annotations

import collections
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, detached, device_of, gpu_of, is_on_gpu, library_of
from ._columns import Part, check_kind, make_rows, numbers_in
from ._future import Future
from ._types.base import VALUE_ERRORS, Environment, Type, within
from ._types.records import Field, Record
from ._types.scalars import U8, Enum, Number

if TYPE_CHECKING:
    from ._addresses import GroupId
    from ._model import Handler
    from ._system import System

_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
"""DLPack's codes for NumPy's kinds of number."""
_BFLOAT = 4
_AXES = 4
_idle_streams: dict[int, list[_native.Stream]] = collections.defaultdict(list)
_abandoned: collections.deque[Transfer] = collections.deque()
"""Those that nobody waits for, whose streams may still use their arrays."""


class View(NamedTuple):
    """Numbers in a GPU's memory. The strides are in bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    code: int
    bits: int

    @staticmethod
    def of(number: Number, address: int, shape: tuple[int, ...], stride: int) -> View:
        """Makes a view of rows that lie `stride` bytes apart."""
        inner = np.empty(shape[1:], number.dtype).strides
        return View(address, shape, (stride, *inner), _CODES[number.dtype.kind], 8 * number.size)

    @property
    def dtype(self) -> np.dtype[Any]:
        kinds = {code: kind for kind, code in _CODES.items()} | {_BFLOAT: "f"}
        if self.code not in kinds or self.bits > 64 or (self.bits < 16 and kinds[self.code] == "f"):
            raise TypeError("the column's numbers are of no type that an actor has")
        return np.dtype(f"{kinds[self.code]}{self.bits // 8}")

    @property
    def is_bfloat(self) -> bool:
        return self.code == _BFLOAT

    def native(self) -> tuple[int, tuple[int, ...], int, int]:
        return self.address, (*self.strides, 0, 0, 0)[:_AXES], self.code, self.bits


Copies = list[tuple[View, View]]


class Transfer:
    """The stream of one call, and the arrays that must live until that is idle.

    New arrays come from the library of `model`, and are on its GPU.
    """

    def __init__(self, model: Any) -> None:
        ordinal = gpu_of(model)
        assert ordinal is not None
        self.ordinal, self._model = ordinal, model
        self._kept: list[Any] = []
        _close_abandoned()
        try:
            self.stream = _idle_streams[ordinal].pop()
        except IndexError:
            self.stream = _native.Stream(ordinal)

    def __enter__(self) -> Transfer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close() if kind is None else _abandoned.append(self)

    def close(self) -> None:
        try:
            self.stream.finish()
        except BaseException:
            _abandoned.append(self)
            raise
        self._kept.clear()
        _idle_streams[self.ordinal].append(self.stream)

    def owners(self) -> list[Any]:
        """Returns what keeps the memory of the viewed arrays alive."""
        return list(self._kept)

    def view(self, array: Any) -> View:
        if gpu_of(array) != self.ordinal:
            raise ValueError("the columns of one call must be on one GPU")
        with device_of(array):
            capsule = detached(array).__dlpack__(stream=self.stream.handle())
        owner, address, shape, strides, code, bits = _native.describe_array(capsule)
        self._kept.append(owner)
        return View(address, tuple(shape), tuple(each * bits // 8 for each in strides), code, bits)

    def empty(self, number: Number, shape: tuple[int, ...]) -> tuple[Any, View]:
        library, dtype = library_of(self._model), number.dtype
        if library == "torch":
            torch = sys.modules[library]
            array = torch.empty(shape, dtype=getattr(torch, dtype.name), device=self._model.device)
        elif library == "cupy":
            with self._model.device:
                array = sys.modules[library].empty(shape, dtype)
        else:
            array = _native.allocate_array(self.ordinal, shape, _CODES[dtype.kind], 8 * number.size)
        return array, self.view(array)

    def scratch(self, size: int) -> int:
        """Returns the address of that many bytes."""
        return self.empty(U8, (max(size, 1),))[1].address

    def upload(self, rows: Array) -> int:
        count, size = rows.shape
        address = self.scratch(rows.size)
        if count > 1 and rows.strides[0] == 0:
            one = View.of(U8, self.upload(rows[:1]), rows.shape, 0)
            self.convert(one, View.of(U8, address, rows.shape, size))
        elif rows.size:
            self._kept.append(flat := np.ascontiguousarray(rows).reshape(-1))
            self.stream.upload(address, flat)
        return address

    def convert(self, source: View, target: View, limit: int = -1) -> None:
        if len(source.shape) > _AXES:
            raise ValueError(f"a column on a GPU has at most {_AXES} dimensions")
        self.stream.convert(
            source.native(), target.native(), (*source.shape, 1, 1, 1)[:_AXES], limit
        )

    def store(self, part: Part, address: int, stride: int, limit: int = -1) -> None:
        """Stores a column in its field of each row. With a `limit`, it holds indices."""
        field = part.field
        try:
            found = numbers_in(field.type)
            if found is None or field.bits or part.rows is None:
                raise TypeError("only columns of numbers can be sent from a GPU's memory")
            number, shape = found[0], (part.rows, *found[1])
            source = self.view(part.value)
            if limit >= 0 and source.dtype.kind == "b":
                raise TypeError("a mask on a GPU cannot select actors; give its nonzero indices")
            check_kind(source.dtype, number)
            if source.shape != shape:
                raise ValueError(f"expected the shape {shape}, and got {source.shape}")
            target = View.of(number, address + field.offset, shape, stride)
            if isinstance(number, Enum) and not number.is_open:
                raise TypeError(f"a column on a GPU cannot be checked against {number.name}")
            self.convert(source, target, limit)
        except VALUE_ERRORS as error:
            raise within(field.name, error) from None
        if limit < 0 and np.can_cast(source.dtype, number.dtype):
            return
        if (row := self.stream.finish()) is None:
            return
        if limit >= 0:
            raise IndexError(f"the index in row {row} is outside the group of {limit}")
        raise OverflowError(f"{field.name}: a number in row {row} does not fit in {number.name}")

    def rows(self, size: int, parts: list[Part], count: int, system: System) -> int:
        """Returns the address of the rows."""
        on_gpu = [part for part in parts if part.rows is not None and is_on_gpu(part.value)]
        others = [part for part in parts if not any(part is each for each in on_gpu)]
        if others or sum(part.field.type.size for part in on_gpu) < size:
            address = self.upload(make_rows(size, others, count, Environment(system)))
        else:
            address = self.scratch(size * count)
        for part in on_gpu:
            self.store(part, address, size)
        return address

    def columns(self, type_: Type, address: int, count: int) -> Any:
        """Starts to copy rows into a new array, or into a dict of arrays for a struct."""
        result, copies = self.empty_columns(type_, address, count)
        for source, target in copies:
            self.convert(source, target)
        return result

    def empty_columns(self, type_: Type, address: int, count: int) -> tuple[Any, Copies]:
        """Makes the arrays of `columns`, and returns them with the copies that will fill them."""
        copies: Copies = []

        def column(field: Field) -> Any:
            if isinstance(field.type, Record):
                inner = (
                    each._replace(offset=field.offset + each.offset) for each in field.type.fields
                )
                return {each.name: column(each) for each in inner if _has_numbers(each)}
            found = numbers_in(field.type)
            if found is None:
                raise TypeError(f"{field.type.name} cannot be the element of an array on a GPU")
            shape = (count, *found[1])
            array, target = self.empty(found[0], shape)
            copies.append((View.of(found[0], address + field.offset, shape, type_.size), target))
            return array

        return column(Field("", type_)), copies


def _close_abandoned() -> None:
    for _ in range(len(_abandoned)):
        try:
            earlier = _abandoned.popleft()
        except IndexError:  # Another thread has taken the rest.
            return
        earlier.close() if earlier.stream.is_idle() else _abandoned.append(earlier)


def _has_numbers(field: Field) -> bool:
    return not field.bits and (isinstance(field.type, Record) or bool(numbers_in(field.type)))


def _leaves(type_: Type) -> Iterator[Field]:
    for field in type_.fields if isinstance(type_, Record) else [Field(type_.name, type_)]:
        yield from _leaves(field.type) if isinstance(field.type, Record) else [field]


def shape_on_gpu(array: Any) -> tuple[int, ...]:
    with Transfer(array) as transfer:
        return transfer.view(array).shape


def send(
    system: System,
    handler: Handler,
    to: GroupId,
    keys: Callable[[Transfer], int],
    is_keyed: bool,
    parts: list[Part],
    count: int,
    model: Any,
    asks: bool,
    timeout: float | None,
) -> Future[Any] | None:
    """`keys` lays out the indices or keys as 64-bit numbers, and returns their address."""
    size, reply = handler.message.wire_size, handler.reply if asks else None
    for field in _leaves(reply) if reply else ():
        if not _has_numbers(field):
            raise TypeError(f"{handler.name} answers with a {field.type.name}, which is no number")
    transfer = Transfer(model)
    try:
        if system.backend == "cuda" and transfer.ordinal != system._native.device():
            raise ValueError("the columns must be on the GPU of the system's first node")
        layout = (handler.keyed_offset, handler.keyed_size) if is_keyed else (0, size)
        columns = (keys(transfer), transfer.rows(size, parts, count, system), count, size, *layout)
        if asks:
            answers = transfer.scratch(count * handler.reply_size)
            result, copies = transfer.empty_columns(reply, answers, count) if reply else (None, [])
            transfer.stream.finish()
            ask = system._native.ask_columns(
                transfer.stream, to, columns, answers, handler.reply_size, timeout
            )
            return Future(ask, 0, _PendingAnswers(transfer, result, copies).take, system)
        system._native.tell_columns(transfer.stream, to, columns)
    except BaseException:
        _abandoned.append(transfer)
        raise
    transfer.close()
    return None


class _PendingAnswers:
    """Keeps a call's memory until the stream has written to it, even if the future is dropped."""

    def __init__(self, transfer: Transfer, result: Any, copies: Copies) -> None:
        self._transfer: Transfer | None = transfer
        self._result, self._copies = result, copies

    def take(self, *_: object) -> Any:
        transfer = self._transfer
        assert transfer is not None
        while self._copies:
            transfer.convert(*self._copies[-1])
            self._copies.pop()
        transfer.stream.finish()
        self._transfer = None
        transfer.close()
        return self._result

    def __del__(self) -> None:
        if self._transfer:
            _abandoned.append(self._transfer)
