"""Loads C++ actors from headers, and makes Python classes of their types."""

from __future__ import annotations

import dataclasses
import enum
import functools
import inspect
import keyword
import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from . import _native
from ._model import ActorModel, Handler
from ._toolkit import load_cuda_wheels
from ._types.base import Environment, Kind, Node, Type
from ._types.containers import STRING, Deque, HashMap, Heap, List
from ._types.handles import RANDOM, ActorHandle, BufferType, PromiseType, RecipientType
from ._types.packed import Packed
from ._types.records import Array, Field, Optional, Record
from ._types.scalars import BOOL, F32, F64, TEXT_KEY, U64, Enum, Int, Opaque, Text

Path = str | os.PathLike[str]
Nodes = Sequence[Node]
_HOST_MEMORY = Environment(contents=None)

_libraries: dict[int, Library] = {}
_lock = threading.Lock()


def _canonical(name: str) -> str:
    return name.replace(" ", "")


def _python_name(name: str) -> str:
    """Drops the namespaces, and turns `Fir<float, 8>` into `Fir_float_8`."""
    plain = re.sub(r"\W+", "_", re.sub(r"\w+::", "", name)).rstrip("_")
    return plain + "_" if keyword.iskeyword(plain) else plain


class LoadedModel(ActorModel):
    """An actor type that is written in C++."""

    def __init__(self, library: Library, described: dict[str, Any]) -> None:
        self.library, self._described = library, described
        self.name = described["state"]["name"]
        self.default_state: bytes = described["state"]["default"]
        self.key = (None, U64, TEXT_KEY)[described["key"]]
        self.has_lifecycle, self.has_timeline = described["lifecycle"], described["timeline"]

    @property
    def cpp(self) -> str:
        return f"{self.name} of {self.library._serial}"

    @property
    def native(self) -> _native.ActorType:
        return self._described["type"]  # type: ignore[no-any-return]

    @functools.cached_property
    def state(self) -> Record:
        state = self.library._type_of(self._described["state"])
        assert isinstance(state, Record) and state.cls is not None
        self.cls = state.cls
        return state

    @functools.cached_property
    def constants(self) -> Type | None:
        if self._described["constants"] is None:
            return None
        nodes, default = self._described["constants"]
        return self.library._type_of({"nodes": nodes, "default": default})

    @functools.cached_property
    def handlers(self) -> dict[str, Handler]:
        handlers: dict[str, Handler] = {}
        for number, (message, reply, defers) in enumerate(self._described["messages"]):
            if message["nodes"][0][0] == Kind.ANSWER:
                continue
            type_ = self.library._type_of(message)
            name = _python_name(message["name"])
            if name in handlers:
                name = _python_name(message["name"].replace("::", "_"))
            handlers[name] = Handler(
                f"{self.name}.{name}",
                type_,
                reply and self.library._type_of(reply),
                _parameters_of(type_),
                number=number,
                defers=defers,
                key=self.key,
                takes_whole=True,
            )
        return handlers


def _parameters_of(message: Type) -> inspect.Signature:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    cls = getattr(message, "cls", None)
    if cls is None or not dataclasses.is_dataclass(cls):
        return inspect.Signature([inspect.Parameter("value", kind)])
    defaults = vars(cls()) if isinstance(cls, type) else {}
    return inspect.Signature(
        [inspect.Parameter(name, kind, default=value) for name, value in defaults.items()]
    )


class Library:
    """The types of some C++ headers, which `load` returns.

    Each actor, message, struct and enumeration is an attribute, named without its namespaces. Get
    one whose name is ambiguous or a template's by its full name, as in `types["shop::Order"]`.
    """

    def __init__(
        self,
        headers: _native.Headers,
        actors: list[dict[str, Any]],
        sent: list[list[Any]],
        is_registered: bool,
    ) -> None:
        self._headers, self._is_registered, self._serial = headers, is_registered, len(_libraries)
        self._types: dict[str, Type] = {}
        self._classes: dict[str, type] = {}
        self._unfinished: set[str] = set()
        models = [LoadedModel(self, each) for each in actors]
        self._models = {_canonical(model.name): model for model in models}
        whole: list[dict[str, Any]] = [{"nodes": nodes} for nodes in sent]
        whole += [message for actor in actors for message, _, _ in actor["messages"]]
        whole += [actor["state"] for actor in actors]
        # Of two entries for a type, the later has its default value.
        self._whole = {_canonical(each["nodes"][0][1]): each for each in whole}
        for model in models:
            setattr(model.state.cls, "__ringlet_model__", model)  # noqa: B010
            if model.constants:
                setattr(model.cls, "Constants", getattr(model.constants, "cls", None))  # noqa: B010
        for each in self._whole.values():
            self._type_of(each)

    def __getitem__(self, name: str) -> Any:
        return self._classes[_canonical(name)]

    def __getattr__(self, name: str) -> Any:
        classes = vars(self).get("_classes", {})
        found = [full for full in classes if _python_name(full) == name]
        if name in found or len(found) == 1:
            return classes[name if name in found else found[0]]
        known = ", ".join(found or sorted(classes))
        problem = "more than one type" if found else "no type"
        raise AttributeError(f"the headers have {problem} named {name}; they have {known}")

    def __dir__(self) -> Iterable[str]:
        return map(_python_name, self._classes)

    def _type_of(self, described: dict[str, Any]) -> Type:
        nodes = [Node(*node) for node in described["nodes"]]
        if described.get("packed", any(Kind.PACKED_RECORD <= n.kind <= Kind.MAP for n in nodes)):
            packed = Packed(
                nodes,
                functools.partial(self._fixed, nodes),
                lambda place: self._packed_class(nodes[place]),
            )
            if packed.cls:
                setattr(packed.cls, "__ringlet_type__", packed)  # noqa: B010
            return packed
        type_ = self._fixed(nodes, 0, described.get("default", b""))
        if isinstance(type_, Record):
            type_.alignment = described.get("alignment", type_.alignment)
        return type_

    def _packed_class(self, node: Node) -> type:
        name = _canonical(node.name)
        if name not in self._classes:
            fields = [(field[0], Any, dataclasses.field(default=...)) for field in node.fields]
            self._classes[name] = dataclasses.make_dataclass(_python_name(name), fields)
        return self._classes[name]

    def _fixed(self, nodes: Nodes, place: int, default: bytes = b"") -> Type:
        node = nodes[place]

        def argument(number: int = 0) -> Type:
            return self._fixed(nodes, node.arguments[number])

        match node.kind:
            case Kind.BOOLEAN:
                return BOOL
            case Kind.CHARACTER | Kind.SIGNED | Kind.UNSIGNED if node.size <= 8:
                return Int(8 * node.size, node.kind != Kind.UNSIGNED)
            case Kind.FLOATING if node.size in (4, 8):
                return F32 if node.size == 4 else F64
            case Kind.DURATION | Kind.TIME_POINT:
                return argument()
            case Kind.TEXT:
                return Text(node.length)
            case Kind.ARRAY:
                return Array(argument(), node.length)
            case Kind.OPTIONAL:
                return Optional(argument(), node.size)
            case Kind.ENUMERATION if isinstance(base := argument(), Int):
                return self._enumeration(node, base)
            case Kind.RECORD if node.name == RANDOM.name:
                return RANDOM
            case Kind.RECORD:
                return self._record(nodes, node, default)
            case Kind.CONTAINER:
                return self._container(node, argument())
            case Kind.HANDLE if handle := self._handle(nodes, node):
                return handle
        return Opaque(node.name, node.size)

    def _enumeration(self, node: Node, base: Int) -> Type:
        name = _canonical(node.name)
        if name not in self._types:
            span = base.high - base.low + 1
            members = [
                (each, (value - base.low) % span + base.low) for each, value in node.enumerators
            ]
            cls = cast(Any, enum.IntEnum)(_python_name(name), members)
            self._classes[name], self._types[name] = cls, Enum(cls, base)
            cls.__ringlet_type__ = self._types[name]
        return self._types[name]

    def _record(self, nodes: Nodes, node: Node, default: bytes) -> Type:
        name = _canonical(node.name)
        if name in self._unfinished:
            return Opaque(node.name, node.size)
        # Unnamed structs share a name.
        key = f"{name}{node.size}{[field[::2] for field in node.fields]}"
        if key in self._types:
            return self._types[key]
        self._unfinished.add(name)
        fields: list[Field] = []
        for member, place, bit, width in node.fields:
            member = member or f"unnamed_{bit // 8}"
            while keyword.iskeyword(member) or member in (field.name for field in fields):
                member += "_"
            bits = range(bit % 8, bit % 8 + width)
            fields.append(Field(member, self._fixed(nodes, place), bit // 8, bits))
        self._unfinished.discard(name)
        alignment = max((field.type.alignment for field in fields), default=1)
        record = Record(node.name, fields, node.size, alignment, None)
        default = default or self._whole.get(name, {}).get("default", b"")
        members = [
            (field.name, Any, dataclasses.field(default_factory=_default_of(field, default)))
            for field in fields
        ]
        namespace = {"__ringlet_type__": record, "dtype": record.dtype}
        if "dtype" in record.by_name:
            del namespace["dtype"]
        record.cls = dataclasses.make_dataclass(_python_name(name), members, namespace=namespace)
        self._types[key] = record
        if not name.startswith(("std::", "ringlet::detail::", "ringlet::KeyValue<")):
            self._classes[name] = record.cls
        return record

    @staticmethod
    def _container(node: Node, stored: Type) -> Type:
        template = node.name.removeprefix("ringlet::").partition("<")[0]
        if template == "HashMap":
            assert isinstance(stored, Record)
            return HashMap(Record(stored.name, stored.fields, stored.size, stored.alignment, None))
        makers: dict[str, Any] = {"Vector": List, "Deque": Deque, "PriorityQueue": Heap}
        return makers[template](stored) if template in makers else STRING

    def _handle(self, nodes: Nodes, node: Node) -> Type | None:
        template = node.name.removeprefix("ringlet::").partition("<")[0]
        referred = [nodes[place] for place in node.arguments]
        if template in ("Ref", "KeyRef", "Group", "Pool", "Keyed"):
            model = self._models.get(_canonical(referred[0].name))
            return ActorHandle(template, model) if model else None
        if template == "Buffer":
            return BufferType(self._fixed(nodes, node.arguments[0]))
        if template not in ("Recipient", "Promise"):
            return None
        types: list[Type | None] = []
        for place, each in zip(node.arguments, referred, strict=True):
            if each.kind == Kind.NOTHING:
                types.append(None)
            elif each.kind != Kind.NAMED:
                types.append(self._fixed(nodes, place))
            elif (name := _canonical(each.name)) in self._whole and name not in self._unfinished:
                types.append(self._type_of(self._whole[name]))
            else:
                return None
        if template == "Promise":
            return PromiseType(types[0])
        return RecipientType(types[0], types[1]) if types[0] else None


def _default_of(field: Field, default: bytes) -> Any:
    return (
        functools.partial(field.read, default, 0, _HOST_MEMORY) if default else field.type.default
    )


def registered_libraries() -> set[Library]:
    """Returns the libraries whose code a system that starts now has."""
    return {library for library in list(_libraries.values()) if library._is_registered}


def load(
    *headers: Path,
    include_paths: Iterable[Path] = (),
    defines: Mapping[str, object] | None = None,
) -> Library:
    """Compiles C++ actors, and returns their types as Python classes. It needs a C++ compiler.

    Args:
        headers: Headers with `RINGLET_ACTOR` in them.
        include_paths: The folders of what they include.
        defines: The macros that they need.
    """
    load_cuda_wheels()
    macros = {name: str(value) for name, value in (defines or {}).items()}
    options = _native.Headers(list(headers), list(include_paths), macros)
    serial, actors, sent, is_registered = _native.load(options)
    with _lock:
        if serial not in _libraries:
            _libraries[serial] = Library(options, actors, sent, is_registered)
        return _libraries[serial]
