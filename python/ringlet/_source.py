"""Finds the source of users' classes and functions, and makes errors that point into it."""

from __future__ import annotations

import ast
import functools
import linecache
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from ._errors import CompileError


@dataclass(frozen=True)
class Location:
    """A line of a user's file, or of a notebook's cell."""

    file: str
    line: int

    @staticmethod
    def of(function: FunctionType) -> Location:
        """Returns the line of the function's `def`, or else of its first decorator."""
        code = function.__code__
        return Location(code.co_filename, code.co_firstlineno)

    def error(self, problem: str) -> CompileError:
        quoted = linecache.getline(self.file, self.line).strip()
        error = CompileError(f"{self.file}:{self.line}: {problem}\n    {quoted}".rstrip())
        error.filename, error.lineno = self.file, self.line
        return error


Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@functools.lru_cache(maxsize=64)
def _definitions_in(text: str) -> dict[tuple[str, int], Definition]:
    """Lists definitions by their names and first lines, with and without their decorators."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return {}
    return {
        (node.name, line): node
        for node in ast.walk(tree)
        if isinstance(node, Definition)
        for line in (node.lineno, *(each.lineno for each in node.decorator_list))
    }


def find_definition(name: str, start: Location, names: dict[str, Any]) -> Definition | None:
    """`names` are the globals of the module, whose loader may have the source."""
    text = "".join(linecache.getlines(start.file, names))
    return _definitions_in(text).get((name, start.line))


def syntax_of(function: FunctionType) -> Definition | None:
    """Returns a function's syntax tree. It is kept, since the file may be edited later."""
    if (tree := vars(function).get("__ringlet_syntax__")) is None:
        name = function.__code__.co_name
        tree = find_definition(name, Location.of(function), function.__globals__)
        vars(function)["__ringlet_syntax__"] = tree
    return tree
