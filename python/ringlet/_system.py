"""System, which runs the actors."""

from __future__ import annotations

import atexit
import contextlib
import inspect
import numbers
import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict, TypeVar, Unpack, cast, overload

import numpy as np

from . import _buffers, _callbacks, _errors, _native, _options, _states
from ._addresses import ADDRESS, Actors, Group, Keyed, Pool, Ref, Selection, Whole
from ._arrays import Array, as_numpy
from ._buffers import Buffer
from ._code import InstalledCode
from ._compiler.unit import reachable_actors
from ._future import Future
from ._model import PACKED_BIT, ActorModel, Handler, model_of, size_of
from ._options import CheckpointInfo, Health, Options, Placement, Supervision, seconds
from ._ports import Inbox, Recipient, service_callback
from ._python_model import PythonModel
from ._sending import Call, receivers_and_handler, send
from ._timeline import Timeline, checked_tick
from ._toolkit import load_cuda_wheels
from ._types import annotations as annotations_
from ._types.base import Environment, Type
from ._types.handles import ActorHandle, BufferType, PromiseType
from ._types.scalars import U32, U64

_A = TypeVar("_A")
_M = TypeVar("_M")
Path = str | os.PathLike[str]

_TEMPLATES = ("Group", "Pool", "Keyed")
_CONDITIONS = ("running", "paused", "stuck", "closed", "faulted", "degraded")
_INBOX_POLICIES = ("drop_newest", "drop_oldest", "hold_back")
_MOST_BIRTH_BYTES = 8192
_systems: weakref.WeakSet[System] = weakref.WeakSet()


class _GroupOptions(TypedDict, total=False):
    placement: Placement
    supervision: Supervision | None
    constants: Any


class _PoolOptions(_GroupOptions, total=False):
    capacity: int | None


class _KeyedOptions(_PoolOptions, total=False):
    expire_after: float | None


class System:
    """Runs actors on a GPU, or on the CPU if there is none. Any thread may use it.

    Use it in a `with` statement, or `close` it. Otherwise it closes when Python exits.

    Args:
        backend: "cpu" or "cuda". By default it is the one that RINGLET_BACKEND names, or else the
            first GPU, or else the CPU.
        nodes: Several nodes to run on in place of one backend, such as `["cuda:0", "cuda:1"]`.
        options: The sizes and timeouts of `Options`.
    """

    def __init__(
        self,
        backend: Literal["automatic", "cpu", "cuda"] = "automatic",
        nodes: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> None:
        settings = _options.native_options(backend, nodes, options)
        if backend != "cpu":
            load_cuda_wheels()
        self._code = InstalledCode()
        self._native = _native.System(*settings)
        self.backend: str = self._native.backend()
        """The backend of the first node: "cpu" or "cuda"."""
        self.node_count: int = self._native.node_count()
        """The number of nodes."""
        self._process = os.getpid()
        self._services: list[int] = []
        self._adopted: dict[int, Any] = {}
        self._living: dict[int, ActorModel] = {}
        """The type of each group, by its first address."""
        self._code.open(self._native, self.backend == "cuda" or self.node_count > 1)
        _systems.add(self)

    @property
    def device_name(self) -> str:
        """Each node's GPU, or its number of CPU threads."""
        return self._native.device_name()

    def __enter__(self) -> System:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            self.shutdown(cancel=issubclass(kind, KeyboardInterrupt))

    def __reduce__(self) -> Any:
        raise TypeError("a System cannot be pickled; make one in each process")

    def close(self) -> None:
        """Shuts the system down, and raises any loss of work that no call has raised yet."""
        self.shutdown()
        if self._process == os.getpid():
            self._native.throw_losses()

    def shutdown(self, *, cancel: bool = False, timeout: float | None = None) -> bool:
        """Handles the messages in flight, or with `cancel` drops them, and stops for good.

        States, buffers and inboxes can still be read. Returns whether nothing was ever lost.
        """
        limit = None if timeout is None else seconds(timeout)
        try:
            is_whole = self._native.shutdown(not cancel, limit)
        except _errors.Error:
            raise
        except BaseException:
            # A signal handler has raised. What is left becomes dead letters.
            self._native.shutdown(False, 0)
            self._forget_services()
            raise
        self._forget_services()
        return is_whole

    def _forget_services(self) -> None:
        self._code.close()
        while self._services:
            _callbacks.remove(self._services.pop())

    def __del__(self) -> None:
        # The actors may use adopted memory until the system has ended.
        if getattr(self, "_adopted", None) and self._process == os.getpid():
            self.shutdown()

    # Groups.

    def _own(self, actors: Any, kind: type | Any = Whole) -> Any:
        is_right: bool = isinstance(actors, kind)
        if not is_right:
            names = "Group, a Pool or a Keyed" if kind is Whole else kind.__name__
            raise TypeError(f"expected a {names}, and got {actors!r:.200}")
        if actors._system is not self:
            raise _errors.InvalidArgument(f"{actors!r} belongs to another system")
        return actors

    def _constants(self, model: ActorModel, constants: Any) -> bytes:
        if (type_ := model.constants) is None:
            if constants is not None:
                raise TypeError(f"{model.name} has no nested class Constants")
            return b""
        data = bytearray(type_.size)
        type_.write(type_.default() if constants is None else constants, data, 0, Environment(self))
        return bytes(data)

    def _make(
        self,
        template: str,
        actor: Any,
        count: Any,
        placement: Placement,
        supervision: Supervision | None,
        constants: Any,
        expire_after: float | None = None,
    ) -> Any:
        model = model_of(actor)
        if (template == "Keyed") != (model.key is not None):
            advice = "make its actors with `keyed`" if model.key else "use @rl.actor(key=int)"
            raise TypeError(f"{model.name} has {'a' if model.key else 'no'} key; {advice}")
        if (template == "Pool" or supervision) and not model.has_lifecycle:
            raise TypeError(f"{model.name} has no lifecycle; use @rl.actor(lifecycle=True)")
        model.state  # noqa: B018 - a mistake in a field is reported before any in a value
        if template == "Group" and not isinstance(count, numbers.Integral):
            states, contents, count = _states.many_states(model, actor, count, self)
        else:
            states, contents, _ = _states.one_state(model, actor, self)
            if count is not None and count < 0:
                raise ValueError(f"the number of actors is {count}")
            count = None if count is None else U64.checked(count)
        arguments = (
            (supervision or Supervision())._native(),
            seconds(expire_after),
            self._constants(model, constants),
            _options.native_placement(placement, count if template == "Group" else None),
        )
        self._code.provide([model])
        kind = _TEMPLATES.index(template)
        made = self._native.make_group(kind, model.native, count, states, contents, *arguments)
        self._living[made[0]] = model
        return model.classes.wholes[template](self, made)

    @overload
    def spawn(
        self, actor: type[_A], count: Any = 1, /, **options: Unpack[_GroupOptions]
    ) -> Group[_A]: ...
    @overload
    def spawn(
        self, actor: _A, count: Any = 1, /, **options: Unpack[_GroupOptions]
    ) -> Group[_A]: ...
    def spawn(
        self,
        actor: Any,
        count: Any = 1,
        /,
        *,
        placement: Placement = "blocks",
        supervision: Supervision | None = None,
        constants: Any = None,
    ) -> Any:
        """Spawns a group of actors. The first spawn of a type compiles it, through a disk cache.

        Args:
            actor: The actor's class, or an instance that each actor starts as a copy of.
            count: The number of actors, or a state for each: a list of instances, a structured
                array, or a dict of columns. Fields without a column come from `actor`.
            placement: The nodes that they live on.
            supervision: What becomes of one whose handler raises.
            constants: An instance of the class's nested dataclass `Constants`.
        """
        return self._make("Group", actor, count, placement, supervision, constants)

    @overload
    def keyed(self, actor: type[_A], /, **options: Unpack[_KeyedOptions]) -> Keyed[_A]: ...
    @overload
    def keyed(self, actor: _A, /, **options: Unpack[_KeyedOptions]) -> Keyed[_A]: ...
    def keyed(
        self,
        actor: Any,
        /,
        *,
        capacity: int | None = None,
        expire_after: float | None = None,
        placement: Placement = "blocks",
        supervision: Supervision | None = None,
        constants: Any = None,
    ) -> Any:
        """Makes a keyed group, in which the first message to a key makes that key's actor.

        It grows unless it has a `capacity`. An actor ends after `expire_after` seconds without a
        message. The other arguments are those of `spawn`.
        """
        return self._make("Keyed", actor, capacity, placement, supervision, constants, expire_after)

    @overload
    def pool(self, actor: type[_A], /, **options: Unpack[_PoolOptions]) -> Pool[_A]: ...
    @overload
    def pool(self, actor: _A, /, **options: Unpack[_PoolOptions]) -> Pool[_A]: ...
    def pool(
        self,
        actor: Any,
        /,
        *,
        capacity: int | None = None,
        placement: Placement = "blocks",
        supervision: Supervision | None = None,
        constants: Any = None,
    ) -> Any:
        """Makes an empty pool, for `Context.spawn` and `spawn_into`.

        It grows unless it has a `capacity`. The other arguments are those of `spawn`.
        """
        return self._make("Pool", actor, capacity, placement, supervision, constants)

    def spawn_into(self, pool: Pool[_A], count: Any = 1, /) -> Selection[_A]:
        """Spawns a number of actors into a pool, or one for each of some states, as `spawn` does.

        An actor that a full pool has no room for is None in the result, and is a loss.
        """
        model = self._own(pool, Pool)._classes.model
        if model.has_timeline:
            raise TypeError("only the handler of an event can spawn an actor on a timeline")
        # Each birth starts with the address of its parent, which is null.
        if has_states := not isinstance(count, numbers.Integral):
            states, contents, count = _states.many_states(model, model.cls, count, self)
            if contents or model.state.size > _MOST_BIRTH_BYTES:
                raise ValueError(
                    "a state that is spawned into a pool has at most 8 KiB, "
                    "and no elements in its containers"
                )
            start = max(U64.size, model.state.alignment)
            births = np.zeros((count, -(-(start + model.state.size) // start) * start), np.uint8)
            births[:, start : start + model.state.size] = states.reshape(count, model.state.size)
        else:
            births = np.broadcast_to(np.zeros(U64.size, np.uint8), (U32.checked(count), U64.size))
        addresses = np.empty(count, np.uint64)
        has_states = has_states and bool(model.state.fields)
        births = births if has_states else births[:, : U64.size]
        self._native.spawn_many(pool._id, has_states, births, addresses.view(np.uint8))
        return pool._classes.selection(self, (0, 0, 0), ADDRESS, addresses)

    def existing(self, keyed: Keyed[_A], key: int | str) -> Ref[_A]:
        """Returns an address for the key that never makes an actor, unlike `keyed[key]`."""
        self._own(keyed, Keyed)
        return keyed._ref(key, True)

    def set_constants(self, actors: Whole[Any], constants: Any) -> None:
        """Replaces a group's constants, once it has handled this thread's sends."""
        model = self._own(actors)._classes.model
        if model.constants is None:
            raise TypeError(f"{model.name} has no nested class Constants")
        self._native.set_constants(actors._id, model.native, self._constants(model, constants))

    def stop(self, target: Actors[Any] | Timeline) -> None:
        """Ends an actor, a group, or a timeline with its groups, after this thread's sends."""
        if isinstance(target, Timeline):
            self._native.stop_timeline(self._own(target, Timeline)._native)
        elif isinstance(target, Ref):
            if not (model := self._own(target, Ref)._classes.model).has_lifecycle:
                raise TypeError(f"{model.name} has no lifecycle; use @rl.actor(lifecycle=True)")
            self._native.stop_actor(target._address, target._key)
        else:
            self._native.stop_group(self._own(target)._id)

    @overload
    def states(self, actors: Whole[Any]) -> Array: ...
    @overload
    def states(self, actors: Whole[Any], *, like: Any) -> Any: ...
    def states(self, actors: Whole[Any], *, like: Any = None) -> Any:
        """Returns a copy of the states as a structured array, after this thread's sends.

        It does not wait for what the actors send on; `wait_idle` does. A keyed group's states are
        in the order of their keys. With a tensor as `like`, the result is a dict with a tensor for
        each field of numbers, on that tensor's device.
        """
        return _states.read(self._own(actors), like)

    def states_by_key(self, keyed: Keyed[Any], *, like: Any = None) -> tuple[Array, Any]:
        """Returns the sorted keys of the living actors, and their states as `states` does."""
        snapshot = _states.Snapshot(self._own(keyed, Keyed))
        assert snapshot.keys is not None
        return snapshot.keys, snapshot.like(like)

    def instances(self, actors: Whole[_A]) -> list[_A]:
        """Returns what `states` does as instances of the actor's class, which is slower."""
        return _states.Snapshot(self._own(actors)).objects()

    # Sending.

    def _target(self, method: Any, args: Sequence[Any]) -> tuple[Any, Handler]:
        to, handler = receivers_and_handler(method, args)
        return self._own(to, Actors), handler

    def tell(self, method: Any, /, *args: Any, **kwargs: Any) -> None:
        """Sends as a call of the method would, but discards any answer.

        For a C++ actor it also takes an address and a message: `system.tell(counter, Add(5))`.
        """
        send(*self._target(method, args), args, kwargs, False)

    def ask(
        self, method: Any, /, *args: Any, timeout: float | None = None, **kwargs: Any
    ) -> Future[Any]:
        """Sends as `tell` does, and returns a future even if the handler returns nothing.

        The future fails after `timeout` seconds, or else after the system's `ask_timeout`.
        """
        limit = None if timeout is None else seconds(timeout)
        return cast("Future[Any]", send(*self._target(method, args), args, kwargs, True, limit))

    def reduce(
        self,
        operation: Literal["sum", "min", "max"],
        method: Any,
        /,
        *args: Any,
        timeout: float | None = None,
        **kwargs: Any,
    ) -> Future[Any]:
        """Asks every actor, and has its node combine the answers: `reduce("sum", counters.get)`."""
        limit = None if timeout is None else seconds(timeout)
        return Call(*self._target(method, args), args, kwargs).reduce(operation, limit)

    def wait_idle(self, timeout: float | None = None) -> bool:
        """Waits until no message is queued or being handled, and raises any loss of work.

        Returns False if `timeout` seconds pass first. It does not wait for timers.
        """
        return self._native.wait_idle(seconds(timeout))

    # Receivers on the host.

    def inbox(
        self,
        message: type[_M],
        /,
        *,
        name: str = "",
        capacity: int | None = None,
        policy: Literal["hold_back", "drop_newest", "drop_oldest"] = "hold_back",
    ) -> Inbox[_M]:
        """Opens an inbox for a dataclass or another type that can be sent.

        Args:
            name: With one, the inbox keeps its address and its unread messages in checkpoints.
            capacity: How many unread messages make it full. By default, as many as fit in 1 GiB.
            policy: What a full inbox does. By default it keeps all, and the host's sends wait.
        """
        type_ = annotations_.sendable(annotations_.type_of(message))
        settings = U64.checked(capacity or 0), _options.choice("policy", policy, _INBOX_POLICIES)
        native = self._native.open_inbox(type_.layout, size_of(type_), *settings, name)
        return Inbox(self, native, type_, native.address() | PACKED_BIT * type_.is_packed)

    def serve(self, function: Callable[..., Any], /, *, name: str = "") -> Recipient[Any, Any]:
        """Starts a thread that calls a function for each message to the returned address.

        The function's annotations give the types: it takes one message, and returns the answer or
        takes a `Promise` too. What it raises goes to the asker, or else to the logger "ringlet".
        With a `name`, the service keeps its address and its backlog in checkpoints.
        """
        if inspect.iscoroutinefunction(function):
            raise TypeError("a service is a plain function; take a Promise to answer later")
        signature = inspect.signature(function)
        plain = getattr(function, "__func__", function)
        names = annotations_.names_for(plain) if inspect.isfunction(plain) else {}
        given = [each.annotation for each in signature.parameters.values()]
        if not 1 <= len(given) <= 2 or signature.empty in given:
            raise TypeError("a service takes one message, whose annotation gives its type")
        message, *rest = (
            annotations_.sendable(annotations_.type_of(each, names)) for each in given
        )
        reply: Type | None = None
        if rest:
            if not isinstance(rest[0], PromiseType):
                raise TypeError("the second parameter of a service is a Promise")
            reply = rest[0].reply
        elif signature.return_annotation is not signature.empty:
            reply = annotations_.type_or_none(signature.return_annotation, names)
        layout = annotations_.sendable(reply).layout if reply else None
        number = _callbacks.add(service_callback(self, function, message, reply, bool(rest)))
        self._services.append(number)
        packs = message.is_packed or bool(reply and reply.is_packed)
        address = self._native.serve(message.layout, size_of(message), layout, packs, name, number)
        return Recipient(self, address | PACKED_BIT * message.is_packed, message, reply)

    # Buffers.

    def allocate(self, element: type[_M], count: int, *, node: int | None = None) -> Buffer[_M]:
        """Makes a buffer of zeros, near that node."""
        type_ = annotations_.sendable(annotations_.type_of(element))
        empty = np.empty(0, np.uint8)
        return Buffer(
            self, self._native.allocate(U64.checked(count), type_.size, empty, node), type_
        )

    def upload(
        self, values: Any, element: Any = None, *, node: int | None = None, replicate: bool = False
    ) -> Buffer[Any]:
        """Makes a buffer with a copy of an array, whose elements get the type `element` if given.

        With `replicate`, each node has its own copy, which is faster but must only be read.
        """
        type_ = annotations_.type_of(as_numpy(values).dtype if element is None else element)
        data, count = _buffers.flat_bytes(annotations_.sendable(type_), values, self)
        if replicate:
            return Buffer(self, self._native.replicate(count, type_.size, data), type_)
        return Buffer(self, self._native.allocate(count, type_.size, data, node), type_)

    def adopt(self, array: Any, element: Any = None) -> Buffer[Any]:
        """Makes a buffer of a contiguous array or tensor, with no copy, and keeps that alive.

        The array must be on the actors' GPU or pinned, or in the host's memory for the CPU backend.
        Its elements are its numbers in row-major order, or its rows if `element` is an `Array`.
        """
        owner, address, dtype, shape = _buffers.adoptable(array, self)
        type_ = annotations_.type_of(dtype if element is None else element)
        inner = type_.dtype.shape
        if type_.dtype.base != dtype or shape[len(shape) - len(inner) :] != inner:
            raise TypeError(f"an array of {dtype} with the shape {shape} holds no {type_.name}")
        count = int(np.prod(shape[: len(shape) - len(inner)]))
        adopted = self._native.adopt(address, count, type_.size, type_.alignment)
        self._adopted[_buffers.number_of(adopted)] = owner
        return Buffer(self, adopted, type_)

    # Timelines.

    def timeline(self, *groups: Whole[Any], lookahead: int = 1) -> Timeline:
        """Puts groups on a new timeline, which starts at tick 0.

        An event for another actor must lie at least `lookahead` ticks ahead. All events within one
        lookahead run at once, so give the largest that the model allows.
        """
        if not 1 <= len(groups) <= 1024:
            raise ValueError("a timeline has 1 to 1,024 groups")
        for group in groups:
            if not (model := self._own(group)._classes.model).has_timeline:
                raise TypeError(f"{model.name} has no timeline; use @rl.actor(timeline=True)")
        ids = [group._id for group in groups]
        return Timeline(self, self._native.make_timeline(checked_tick(lookahead), ids))

    def timeline_of(self, actors: Whole[Any]) -> Timeline:
        """Returns the timeline that a group is on, as after a restore."""
        return Timeline(self, self._native.find_timeline(self._own(actors)._id))

    # Checkpoints and code.

    def checkpoint(self, path: Path) -> CheckpointInfo:
        """Writes the running system to a file: its states, messages, timers and buffers."""
        versions: dict[str, str] = {}
        for first, model in list(self._living.items()):
            if not self._native.is_alive(first):
                del self._living[first]
            elif versions.setdefault(model.name, model.cpp) != model.cpp:
                raise _errors.CheckpointError(
                    f"the system has groups of two classes named {model.name}, which a restore "
                    "could not tell apart; stop the groups of one"
                )
        return CheckpointInfo(*self._native.checkpoint(path))

    def restore(self, path: Path, *actors: type) -> CheckpointInfo:
        """Loads a checkpoint into a new system, given the classes of its actors.

        Open its named inboxes and services first. `recall` then gives its handles.
        """
        models = [model_of(actor) for actor in actors]
        self._code.provide(models)
        named = (reachable_actors(each) for each in models if isinstance(each, PythonModel))
        known = [*(each for some in named for each in some), *models]
        return CheckpointInfo(*self._native.restore(path, [model.native for model in known]))

    def remember(self, name: str, value: Any, annotation: Any = None) -> None:
        """Stores a handle, a number or a dataclass under a name, as part of later checkpoints."""
        if annotation is not None:
            type_ = annotations_.type_of(annotation)
        elif isinstance(value, Whole):
            type_ = ActorHandle(value._template, value._classes.model)
        elif isinstance(value, Ref):
            type_ = ActorHandle("KeyRef" if value._key else "Ref", value._classes.model)
        elif isinstance(value, Buffer):
            type_ = BufferType(value._element)
        else:
            type_ = annotations_.type_of(type(value))
        data = annotations_.sendable(type_).encode(value, Environment(self))
        self._native.remember(name, type_.layout, data)

    def recall(self, name: str, annotation: type[_M]) -> _M:
        """Returns what `remember` stored, as in `recall("counters", rl.Group[Counter])`."""
        type_ = annotations_.sendable(annotations_.type_of(annotation))
        value = type_.decode(self._native.recall(name, type_.layout), Environment(self))
        if isinstance(value, Whole):
            self._living.setdefault(value._id[0], value._classes.model)
        return value  # type: ignore[no-any-return]

    def reload(self, *actors: type) -> None:
        """Compiles the Python actors again if a helper function or a constant has changed.

        A notebook does so after each cell. Give C++ actors from a new `load` to swap in their code.
        """
        self._code.provide(map(model_of, actors))
        self._code.reload()

    # Nodes.

    def node_of(self, actor: Ref[Any]) -> int:
        """Returns the node that an actor lives on."""
        return self._native.node_of(self._own(actor, Ref)._address)

    def move(self, actors: Whole[Any], placement: Placement) -> float:
        """Moves actors to other nodes while they run. Returns how many seconds they stood still."""
        count = len(actors) if isinstance(actors, Group) else None
        return self._native.move(self._own(actors)._id, _options.native_placement(placement, count))

    def drain(self, node: int) -> float:
        """Moves all of a node's actors to the others, and places no more on it until `reopen`."""
        return self._native.drain(U32.checked(node))

    def reopen(self, node: int) -> None:
        """Lets a drained node have actors again."""
        self._native.reopen(U32.checked(node))

    # Control and observation.

    def pause(self) -> None:
        """Frees the GPU by stopping all handlers and timers until `resume`. Sends are queued."""
        self._native.pause()

    def resume(self) -> None:
        """Lets the handlers run again."""
        self._native.resume()

    def health(self) -> Health:
        """Returns the system's condition, and raises nothing."""
        condition, problem, lost = self._native.health()
        return Health(_CONDITIONS[condition], problem, lost)

    def metrics(self) -> _native.Metrics:
        """Returns the metrics of every node. The counts are exact after `wait_idle`."""
        return self._native.metrics()

    def dead_letters(self) -> _native.DeadLetters:
        """Returns how many messages were not handled, by reason."""
        return self._native.dead_letters()

    def start_trace(self, *, max_messages: int = 1 << 18, sample_every: int = 1) -> None:
        """Starts to record the messages that are handled."""
        self._native.start_trace(U64.checked(max_messages), U32.checked(sample_every))

    def stop_trace(self, path: Path) -> int:
        """Writes the trace as a file for Perfetto, and returns the number of its messages."""
        return self._native.stop_trace(path)


@atexit.register
def _end_systems() -> None:
    """Services and callbacks need the interpreter, so they must end before it does."""
    with contextlib.ExitStack() as endings:
        for system in list(_systems):
            if system._process == os.getpid():
                endings.callback(system._native.end)
                endings.callback(system.shutdown)
