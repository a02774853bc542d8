"""Writes the statements of one C++ function, and tracks the flow through them."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from .._errors import CompileError, code_of_site
from .._source import Location
from .._types.base import Type
from .._types.scalars import BOOL, F64
from .flow import Facts, Flow
from .values import INT, Place, Value, constant, cpp_for, string_literal, view_literal

_MOST_LINES = 200_000


class Unreachable(Exception):
    """The statements that follow cannot run, so nothing more is written before the next label."""


@dataclass
class Label:
    name: str
    arrivals: list[Flow] = field(default_factory=list)


class Body:
    """Every jump leaves a block, so none passes over a declaration. Whatever must outlast a block
    is declared at the top of the function."""

    def __init__(self, name: str, facts: Facts, location: Location, leave: str) -> None:
        """`leave` is the statement that returns nothing of use."""
        self.name, self.facts, self.location = name, facts, location
        self.flow = Flow()
        self.types: dict[Type, None] = {}
        """The types that the code names, in order."""
        self.overwritten: list[tuple[frozenset[Place], Location]] = []
        """Each write so far that has ended the objects in or below some places."""
        self.ranges: dict[Hashable, tuple[int, int]] = {}
        """The range of all the integers that each variable has held."""
        self._leave = leave
        self._lines: list[str] = []
        self._written_at: Location | None = None
        self._declared: dict[Hashable, tuple[str, str]] = {}
        self._numbers = itertools.count()
        self._may_fail = False

    def error(self, problem: str) -> CompileError:
        return self.location.error(problem)

    def emit(self, line: str) -> None:
        if len(self._lines) > _MOST_LINES:
            raise self.error("the handler is too long once its helper functions are inlined")
        # Further lines of one statement follow on the same line, so that its number holds.
        if self._written_at == self.location:
            self._lines.append(" " + line)
        else:
            file = string_literal(os.path.basename(self.location.file))
            self._lines.append(f"\n#line {self.location.line} {file}\n{line}")
            self._written_at = self.location

    def cpp(self, type_: Type) -> str:
        self.types[type_] = None
        return type_.cpp

    def new_name(self, prefix: str = "t") -> str:
        return f"{prefix}{next(self._numbers)}"

    def temporary(self, cpp: str, code: str) -> str:
        self.emit(f"{cpp} {(name := self.new_name())} = {code};")
        return name

    def declared(self, key: Hashable, cpp: str, initial: str = "") -> str:
        """Returns the name of a variable at the top of the function, which gets that type."""
        name = self._declared[key][0] if key in self._declared else self.new_name("v")
        self._declared[key] = name, f"{cpp} {name}{{{initial}}}; "
        return name

    def integer(self, code: str, low: int, high: int) -> Value:
        if low == high:
            return constant(low)
        cpp = cpp_for(low, high)
        return Value(INT, self.temporary(f"const {cpp}", f"({cpp})({code})"), low, high)

    def real(self, code: str) -> Value:
        return Value(F64, self.temporary("const double", code))

    def boolean(self, code: str) -> Value:
        return Value(BOOL, self.temporary("const bool", code), 0, 1)

    # Control flow.

    @contextlib.contextmanager
    def block(self) -> Iterator[Label]:
        """Gives the label of the block's end."""
        end = Label(self.new_name("end"))
        self.emit("{")
        falls_through = False
        with contextlib.suppress(Unreachable):
            yield end
            falls_through = True
        self.emit(f"}} {end.name}:;" if end.arrivals else "}")
        flows = [self.flow, *end.arrivals] if falls_through else end.arrivals
        if not flows:
            raise Unreachable
        self.flow = functools.reduce(Flow.joined, flows)

    def jump(self, label: Label) -> NoReturn:
        self.emit(f"goto {label.name};")
        label.arrivals.append(self.flow.copy())
        raise Unreachable

    def jump_if(self, condition: str, label: Label, flow: Flow | None = None) -> None:
        """`flow` is what is known if the jump is taken."""
        self.emit(f"if ({condition}) goto {label.name};")
        label.arrivals.append(flow or self.flow.copy())

    def loop(self, key: Hashable, write_turn: Callable[[], None]) -> NoReturn:
        """Repeats until something jumps out."""
        if (at_end := self.facts.loops.get(key)) is not None:
            self.flow = self.flow.joined(at_end)
        self.emit("for (;;) {")
        with contextlib.suppress(Unreachable):
            write_turn()
            self.facts.add_loop_end(key, self.flow)
        self.emit("}")
        raise Unreachable

    # Exceptions.

    def failure(self, kind: type[BaseException], text: str) -> tuple[int, str]:
        """Returns the code of an exception that is raised here, and the C++ of its text."""
        file, line, detail = self.location.file, self.location.line, text and f": {text}"
        summary = f"{kind.__name__} at {os.path.basename(file)}:{line}{detail}"
        code = code_of_site(kind, summary, f"{kind.__name__}{detail} ({file}:{line})")
        return code, view_literal(summary[:59])

    def raise_if(self, condition: str, kind: type[BaseException], text: str) -> None:
        code, summary = self.failure(kind, text)
        self._may_fail = True
        self.emit(
            f"if ({condition}) [[unlikely]] {{ code = {code}; text = {summary}; goto failed; }}"
        )

    def raise_now(self, kind: type[BaseException], text: str) -> NoReturn:
        self.raise_if("true", kind, text)
        raise Unreachable

    def leave_if_full(self, condition: str = "has_faulted()") -> None:
        """A container that finds no memory has failed the handler already."""
        self.emit(f"if ({condition}) [[unlikely]] {self._leave}")

    def text(self) -> str:
        declared = "".join(text for _, text in self._declared.values())
        statements = f"{{{''.join(self._lines)}\n}} {self._leave}"
        if not self._may_fail:
            return f"{declared}{statements}\n"
        failing = f"failed: context.fail(code, text); {self._leave}"
        return f"{declared}i32 code = 0; std::string_view text; {statements}\n{failing}\n"
