"""Copies states to and from a system."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._addresses import Group, Whole
from ._arrays import Array, is_on_gpu
from ._columns import array_of, in_library_of, make_rows, parts_of, row_count
from ._device import Transfer
from ._load import LoadedModel
from ._model import ActorModel
from ._types.base import Environment
from ._types.records import Field

if TYPE_CHECKING:
    from ._system import System


class Initial(NamedTuple):
    """One state for all actors, or one for each, with the elements of their containers."""

    states: Array
    contents: bytes
    actor_count: int | None


def one_state(model: ActorModel, actor: Any, system: System) -> Initial:
    """Takes the actor's class for its default state, or an instance."""
    if isinstance(actor, type) and isinstance(model, LoadedModel):
        if not model.default_state:
            raise TypeError(f"{model.name} has no default constructor, so give it a state")
        return Initial(np.frombuffer(model.default_state, np.uint8), b"", None)
    environment, data = Environment(system), bytearray(model.state.size)
    state = Field(model.name, model.state)
    state.write(actor() if isinstance(actor, type) else actor, data, 0, environment)
    return Initial(np.frombuffer(data, np.uint8), bytes(environment.contents or b""), None)


def many_states(model: ActorModel, actor: Any, states: Any, system: System) -> Initial:
    """Takes a list of instances, or a table. Fields that a table lacks come from `actor`."""
    if isinstance(states, dict) and not isinstance(actor, type):
        states = vars(actor) | states
    parts = list(parts_of([(Field(model.name, model.state), states)]))
    if any(is_on_gpu(part.value) for part in parts):
        raise TypeError("states come from the host's memory; spawn the actors, and send to them")
    if (count := row_count(parts)) is None:
        raise TypeError("expected a number of actors, a list of states, or a table of them")
    environment = Environment(system)
    rows = np.ascontiguousarray(make_rows(model.state.size, parts, count, environment))
    return Initial(rows.reshape(-1), bytes(environment.contents or b""), count)


class Snapshot:
    """The states of a group in order, or those of a keyed group in the order of their keys."""

    def __init__(self, actors: Whole[Any]) -> None:
        system, model = actors._system, actors._classes.model
        self.type, self.keys = model.state, None
        if isinstance(actors, Group) and not self.type.has_containers:
            self.count, contents = len(actors), b""
            rows = np.empty((self.count, self.type.size), np.uint8)
            system._native.read_states(actors._id, rows.ctypes.data, rows.size)
        else:
            states, contents, keys = system._native.read_flat_states(actors._id)
            self.count = len(states) // self.type.size
            rows = np.frombuffer(states, np.uint8).reshape(self.count, self.type.size)
            if model.key:
                unsorted = array_of(model.key, keys, self.count, Environment())
                order = np.argsort(unsorted, kind="stable")
                self.keys, rows = unsorted[order], rows[order]
        self.rows, self.environment = rows, Environment(system, contents)

    def array(self) -> Array:
        return array_of(self.type, self.rows.reshape(-1).data, self.count, self.environment)

    def objects(self) -> list[Any]:
        data, size = self.rows.reshape(-1).data, self.type.size
        return [self.type.read(data, i * size, self.environment) for i in range(self.count)]

    def like(self, model: Any) -> Any:
        if not is_on_gpu(model):
            return in_library_of(model, self.array())
        with Transfer(model) as transfer:
            return transfer.columns(self.type, transfer.upload(self.rows), self.count)


def read(actors: Whole[Any], like: Any) -> Any:
    """Returns the states as an array, or as columns in the library and on the device of `like`."""
    system, type_ = actors._system, actors._classes.model.state
    is_direct = isinstance(actors, Group) and not type_.has_containers and system.node_count == 1
    if not (is_direct and system.backend == "cuda" and is_on_gpu(like)):
        return Snapshot(actors).like(like)
    count = actors._id[1]
    with Transfer(like) as transfer:
        address = transfer.scratch(count * type_.size)
        # The allocator may have handed out memory that earlier work still uses.
        transfer.stream.finish()
        system._native.read_states(actors._id, address, count * type_.size)
        return transfer.columns(type_, address, count)
