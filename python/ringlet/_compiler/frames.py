"""The functions that are being inlined, and how their names are found."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from .._source import Location
from .._types.annotations import closure_of
from .._types.base import Type
from .body import Body, Label
from .values import Transient, Value

if TYPE_CHECKING:
    from .._python_model import PythonModel


@dataclass
class Frame:
    """One call of a function."""

    body: Body
    actor: PythonModel
    function: FunctionType
    path: Hashable
    """Tells this call from every other in the actor, and is the same in each pass."""
    caller: Frame | None
    end: Label
    reply: Callable[[Value], NoReturn] | None
    """For the handler itself, how it returns."""
    annotated: dict[str, Type] = field(default_factory=dict)
    transients: dict[str, Value] = field(default_factory=dict)
    loops: list[tuple[Label, Label]] = field(default_factory=list)
    """Where `break` and `continue` go."""
    scopes: list[dict[str, Hashable]] = field(default_factory=list)
    """The variables of the comprehensions that are being translated."""

    @property
    def is_ours(self) -> bool:
        """Whether the function is Ringlet's own, so that its errors are its caller's."""
        return self.function.__module__.startswith("ringlet.")

    def key(self, node: ast.AST, purpose: str = "") -> Hashable:
        return self.path, id(node), purpose

    def variable(self, name: str) -> Hashable | None:
        """Returns the key of a local variable."""
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        code = self.function.__code__
        return (self.path, name) if name in code.co_varnames + code.co_cellvars else None

    def outer(self, name: str) -> Any:
        """Returns the value of a name that is not local."""
        for names in (closure_of(self.function), self.function.__globals__, vars(builtins)):
            if name in names:
                return names[name]
        raise self.body.error(f"the name {name} is not defined")

    def locate(self, node: ast.stmt | ast.expr) -> None:
        if not self.is_ours:
            self.body.location = Location(self.function.__code__.co_filename, node.lineno)


@dataclass(frozen=True)
class Method(Transient):
    """A method that has been looked up on a value, and not yet called."""

    owner: Value
    name: str
    function: FunctionType | None = None
    description = "a method"
