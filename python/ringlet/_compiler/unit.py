"""Writes the C++ translation unit of one actor type.

It has the actor's handlers, and only the declarations of the actors that those can reach. So each
type is compiled, cached and reloaded by itself.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from importlib import resources

from .._errors import CompileError
from .._python_model import NAMESPACE, Method, PythonModel, State
from .._types.base import Type
from .._types.containers import Dict
from .._types.handles import RANDOM, ActorHandle, Handle
from .._types.records import Record
from .._types.scalars import TEXT_KEY
from .handlers import translate_handlers
from .objects import member


@functools.cache
def _header(name: str) -> str:
    return resources.files("ringlet").joinpath("include", name).read_text(encoding="utf-8")


def _interface_of(actor: PythonModel) -> Iterator[Type]:
    yield actor.state
    yield from [actor.constants] if actor.constants else ()
    for method in actor.methods:
        yield from (each for each in (method.message, method.reply) if each)


def _reachable(first: Iterable[Type]) -> tuple[list[Type], dict[str, PythonModel]]:
    """Lists types, each after those that it holds, and the actors that they refer to."""
    types: dict[Type, None] = {}
    actors: dict[str, PythonModel] = {}
    pending = list(first)

    def visit(type_: Type) -> None:
        if type_ in types:
            return
        for part in type_.parts():
            visit(part)
        types[type_] = None
        if isinstance(type_, Handle):
            pending.extend(each for each in type_.arguments() if each)
        if isinstance(type_, ActorHandle | State) and type_.actor.cpp not in actors:
            assert isinstance(type_.actor, PythonModel)
            actors[type_.actor.cpp] = type_.actor
            pending.extend(_interface_of(type_.actor))

    while pending:
        visit(pending.pop(0))
    return list(types), actors


def _held_by(type_: Type) -> list[Type]:
    return [type_, *(inner for part in type_.parts() for inner in _held_by(part))]


def reachable_actors(actor: PythonModel) -> list[PythonModel]:
    """Returns the actor type, and those that its fields and messages can refer to."""
    return list(_reachable([actor.state])[1].values())


def _signature(actor: PythonModel, method: Method, scope: str = "") -> str:
    parameters = [f"ringlet::Context<{actor.cpp}>& context"]
    is_hook = method in actor.hooks
    parameters += [f"const {method.message.cpp}& message"] * (not is_hook)
    parameters += [f"{method.promise.cpp} promise"] if method.promise else []
    result = method.reply.cpp if method.reply and not method.promise else "void"
    return f"{result} {scope}{method.name if is_hook else 'on'}({', '.join(parameters)})"


def _actor_members(actor: PythonModel, is_own: bool) -> Iterator[str]:
    key = "none" if actor.key is None else "text" if actor.key == TEXT_KEY else "integer"
    yield (
        f"static constexpr ringlet::Traits traits{{.lifecycle = {actor.has_lifecycle:d}, "
        f".timers = {actor.has_timers:d}, .key = ringlet::KeyKind::{key}, "
        f".constants = {bool(actor.constants):d}, .timeline = {actor.has_timeline:d}}};"
    )
    yield "using RingletFailuresAreExceptions = void;"
    if actor.constants:
        yield f"using Constants = {actor.constants.cpp};"
    for method in [*actor.methods, *actor.hooks]:
        yield f"{'RINGLET_DETAIL_INLINE ' * is_own}{_signature(actor, method)};"


def _key_members(record: Record) -> Iterator[str]:
    names = [member(field) for field in record.fields]
    equal = " && ".join(f"{name} == other.{name}" for name in names) or "true"
    yield f"bool operator==(const {record.cpp}& other) const {{ return {equal}; }}"
    mixes = "".join(
        f"mix = mix * 31 + ringlet::detail::hash_for_map({name}, 1); " for name in names
    )
    yield f"u64 hash() const {{ u64 mix = 0; {mixes}return mix; }}"


def _struct(record: Record, own: PythonModel, is_key: bool) -> str:
    members = [f"{field.type.cpp} {member(field)};" for field in record.fields]
    if isinstance(record, State):
        members += _actor_members(record.actor, record.cpp == own.cpp)
    members += _key_members(record) if is_key else ()
    lines = "".join(f"  {line}\n" for line in members)
    check = f"static_assert(sizeof({record.cpp}) == {record.size});"
    return f"struct {record.cpp} {{\n{lines}}};\n{check}\n"


def _declaration(actor: PythonModel, is_own: bool) -> str:
    listed = ", ".join([actor.cpp, *(method.message.cpp for method in actor.methods)])
    if is_own:
        return f"RINGLET_ACTOR({listed});\n"
    # This is the part of the macro that a sender needs.
    declared = f"ringlet::detail::Declared<{listed}>"
    return f"{declared} ringlet_declaration({declared}::Key);\n"


def translate(actor: PythonModel) -> str:
    """Raises CompileError for anything outside the subset."""
    try:
        bodies = translate_handlers(actor)
    except CompileError as error:
        # The translator's own calls would bury the user's line.
        raise error.with_traceback(None) from None
    types, actors = _reachable([actor.state, *(each for _, body in bodies for each in body.types)])
    keys = {part for each in types if isinstance(each, Dict) for part in _held_by(each.key)}
    records = [each for each in types if isinstance(each, Record)]
    parts = [_header("numbers.hpp"), _header("powers.hpp")]
    parts += [_header("containers.hpp")] * any(each.has_containers for each in types)
    parts += ["#include <ringlet/random.hpp>\n"] * (RANDOM in types)
    parts += [f"namespace {NAMESPACE} {{\n", *(f"struct {record.cpp};\n" for record in records)]
    parts += [_struct(record, actor, record in keys) for record in records]
    parts += [_declaration(each, name == actor.cpp) for name, each in actors.items()]
    for method, body in bodies:
        head = _signature(actor, method, f"{actor.cpp}::")
        parts.append(f"RINGLET_DETAIL_INLINE {head} {{\n{body.text()}}}\n")
    return "".join(parts) + "}\n"
