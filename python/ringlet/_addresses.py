"""The handles through which the host reaches actors.

A handle has no public attribute of its own, so that a handler may have any name. Each actor type
has subclasses of these classes, whose methods send its messages.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

import numpy as np

from . import _native, _sending
from ._arrays import as_numpy, is_on_gpu, length_of
from ._types.base import Environment

if TYPE_CHECKING:
    from ._model import ActorModel
    from ._system import System

A_co = TypeVar("A_co", covariant=True)
GroupId = tuple[int, int, int]
"""The first address, the number of addresses and, for a keyed group, a seed."""

INDEX_SHIFT = 32
_GROUP_BITS = 0xFFFF << 16
_FIRST_POOLED_GROUP = 0x8000 << 16
INDEX, KEY, ADDRESS = range(3)
"""What the column of a Selection holds, as the extension module numbers it."""


def is_null(address: int) -> bool:
    return address & _GROUP_BITS == 0


def is_in_group(address: int) -> bool:
    """Returns whether the address is that of a Group's actor."""
    return 0 < address & _GROUP_BITS < _FIRST_POOLED_GROUP


class Actors(Generic[A_co]):
    """One or more actors of a type."""

    __slots__ = ("_system",)
    _system: System
    _classes: ClassVar[HandleClasses]

    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)

    def __getattr__(self, name: str) -> Any:
        model = self._classes.model
        known = ", ".join(model.handlers)
        raise AttributeError(f"{model.name} has no handler named {name}; it has {known}")

    def __reduce__(self) -> Any:
        raise TypeError(f"{self!r} belongs to a system in this process, and cannot be pickled")

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __copy__(self) -> Any:
        return self


class Ref(Actors[A_co]):
    """The address of one actor. Calling a handler's name on it sends that message.

    The call returns None if the handler returns nothing, and otherwise a `Future` of the answer.
    Given arrays in place of single values, it sends one message for each row.
    """

    __slots__ = ("_address", "_key")

    def __init__(self, system: System, address: int, key: bytes = b"") -> None:
        self._system, self._address, self._key = system, address, key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ref) and (self._address, self._key) == (other._address, other._key)

    def __hash__(self) -> int:
        return hash(self._address)

    def __repr__(self) -> str:
        model = self._classes.model
        if self._key and model.key:
            return f"<KeyRef[{model.name}] {model.key.decode(self._key, Environment())!r}>"
        return f"<Ref[{model.name}] {self._address >> INDEX_SHIFT}>"


if TYPE_CHECKING:
    KeyRef = Ref
else:

    class KeyRef(Ref):
        """The annotation for an address that `keyed[key]` gives, which is larger than a Ref."""


class Whole(Actors[A_co]):
    """A Group, a Pool or a Keyed. Calling a handler's name on it sends to all its actors."""

    __slots__ = ("_id",)
    _template: ClassVar[str]

    def __init__(self, system: System, id_: GroupId) -> None:
        self._system, self._id = system, id_

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whole) and self._id == other._id

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<{self._template}[{self._classes.model.name}]>"


class Group(Whole[A_co]):
    """Actors that were spawned together, or a range of them.

    Index it as you would an array: with an integer for a `Ref`, a slice for a `Group`, or an array
    of indices or of bools for a `Selection`. A call on the whole group gives each actor the same
    value, or its own row of an array. If the handler answers, the future has an array.
    """

    __slots__ = ()
    _template = "Group"

    def __len__(self) -> int:
        return self._id[1]

    def __iter__(self) -> Iterator[Ref[A_co]]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Ref[A_co]: ...
    @overload
    def __getitem__(self, index: slice) -> Group[A_co]: ...
    @overload
    def __getitem__(self, index: Any) -> Any: ...
    def __getitem__(self, index: Any) -> Any:
        first, count, _ = self._id
        if type(index) is not int:
            if isinstance(index, slice) or length_of(index) is not None:
                return self._select(index)
            index = operator.index(index)
        if not -count <= index < count:
            raise IndexError(f"there is no index {index} in a group of {count}")
        return self._classes.ref(self._system, first + (index % count << INDEX_SHIFT))

    def _select(self, index: Any) -> Any:
        if isinstance(index, slice):
            chosen = range(len(self))[index]
            if chosen.step == 1:
                first = self._id[0] + (chosen.start << INDEX_SHIFT)
                return type(self)(self._system, (first, len(chosen), 0))
            index = np.arange(chosen.start, chosen.stop, chosen.step)
        return self._classes.selection(self._system, self._id, INDEX, index)

    def __repr__(self) -> str:
        return f"<Group[{self._classes.model.name}] of {len(self)}>"


class Pool(Whole[A_co]):
    """Room for actors that handlers or the host spawn, and that may stop."""

    __slots__ = ()
    _template = "Pool"


class Keyed(Whole[A_co]):
    """Actors that are addressed by key. The first message to a key makes its actor.

    Index it with a key for that actor's address, or with an array of keys for a `Selection`.
    """

    __slots__ = ()
    _template = "Keyed"
    __iter__ = None

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            raise TypeError("a key is one integer or one string; for several keys, give a list")
        if length_of(key) is not None:
            if "bool" in str(getattr(key, "dtype", "")):
                raise TypeError("a keyed group has no order, so a mask cannot select its actors")
            return self._classes.selection(self._system, self._id, KEY, key)
        return self._ref(key, False)

    def _ref(self, key: Any, must_exist: bool) -> Ref[A_co]:
        key_type = self._classes.model.key
        assert key_type is not None
        encoded = key_type.encode(key, Environment())
        return self._classes.ref(
            self._system, _native.bucket(self._id, encoded, must_exist), encoded
        )


class Selection(Actors[A_co]):
    """A sequence of actors, in which one may occur many times.

    A call on it sends one message for each, in order. It refers to the array that it was made from.
    """

    __slots__ = ("_id", "_kind", "_column")

    def __init__(self, system: System, id_: GroupId, kind: int, column: Any) -> None:
        if kind == INDEX and not is_on_gpu(column) and as_numpy(column).dtype == np.bool_:
            if as_numpy(column).shape != (id_[1],):
                raise IndexError(f"a mask needs one bool for each of the {id_[1]} actors")
            column = np.flatnonzero(as_numpy(column))
        self._system, self._id, self._kind, self._column = system, id_, kind, column

    def __len__(self) -> int:
        return length_of(self._column) or 0

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice) or length_of(place) is not None:
            return type(self)(self._system, self._id, self._kind, self._column[place])
        chosen = self._column[place]
        if self._kind == ADDRESS:
            return None if is_null(int(chosen)) else self._classes.ref(self._system, int(chosen))
        whole: Any = self._classes.wholes["Keyed" if self._kind == KEY else "Group"]
        return whole(self._system, self._id)[getattr(chosen, "as_py", lambda: chosen)()]

    def __iter__(self) -> Iterator[Ref[A_co]]:
        return (self[place] for place in range(len(self)))

    def __repr__(self) -> str:
        return f"<Selection[{self._classes.model.name}] of {len(self)}>"


class HandleClasses:
    """The classes of one actor type's handles. Definitions that replace each other share them."""

    _by_name: ClassVar[dict[str, HandleClasses]] = {}

    def __init__(self, model: ActorModel) -> None:
        def subclass(base: type) -> Any:
            return type(base.__name__, (base,), {"__slots__": (), "_classes": self})

        self.ref: type[Ref[Any]] = subclass(Ref)
        self.selection: type[Selection[Any]] = subclass(Selection)
        self.wholes: dict[str, type[Whole[Any]]] = {
            base._template: subclass(base) for base in (Group, Pool, Keyed)
        }
        self.follow(model)

    @classmethod
    def of(cls, model: ActorModel) -> HandleClasses:
        return cls._by_name.get(model.cpp) or cls._by_name.setdefault(model.cpp, cls(model))

    def follow(self, model: ActorModel) -> None:
        """Takes the parameters' defaults and the answers' classes from that definition."""
        self.model = model
        for name, handler in model.handlers.items():
            for handle in (self.ref, self.selection, *self.wholes.values()):
                setattr(handle, name, _sending.method_for(handler))
