"""What is outside the subset is an error at the user's line, which is marked with `# here`."""

import runpy
import textwrap

import pytest

import ringlet as rl

START = """\
import copy, math, random
from collections import deque
from dataclasses import dataclass
import ringlet as rl

LIMITS = [1, 2]

@dataclass
class Box:
    n: int = 0

def countdown(n):
    return countdown(n - 1) if n else 0  # recursion

@rl.actor
class Actor:
    n: int
    box: Box
    spare: Box
    boxes: list[Box]
    line: deque[int]
    members: set[int]
    peer: rl.Ref["Actor"]

    def grow(self) -> int:
        self.box.n += 1
        return self.n

    def handle(self, ctx: rl.Context, a: int, x: float) -> None:
"""

BODIES = {
    "a try statement": "try:  # here\n    pass\nfinally:\n    pass",
    "a lambda": "f = lambda: 1  # here",
    "a slice": "b = self.boxes[1:]  # here",
    "an f-string": "print(f'{a}')  # here",
    "a global variable": "global LIMITS  # here",
    "cannot change a constant": "LIMITS[a] = 1  # here",
    "cannot change a constant or": "LIMITS.append(a)  # here",
    "random.random cannot be called": "x = random.random()  # here",
    "open cannot be called": "open('file')  # here",
    "the name missing is not defined": "a = missing  # here",
    "convert it with int()": "self.n = x  # here",
    "an index is an integer": "a = self.line[x]  # here",
    "has no field m": "self.m = a  # here",
    "may not have been set": "if a:\n    b = 1\nself.n = b  # here",
    "needs one type": "b = None\nif a:\n    b = a\nself.n = b  # here",
    "needs a return annotation": "return a  # here",
    "needs a type": "found = []  # here",
    "`is` compares": "a = self.box is self.spare  # here",
    "cannot wait for an answer": "a = self.peer.grow()  # here",
    "no handler named shrink": "self.peer.shrink()  # here",
    "missing a required argument": "self.peer.handle(1)  # here",
    "is not called": "self.grow  # here",
    "needs @rl.actor(timers=True)": "ctx.after(1, self.grow)  # here",
    "needs @rl.actor(timeline=True)": "a = ctx.tick  # here",
    "a set has no order": "for a in self.members:  # here\n    pass",
    "a deque must not change": "for a in self.line:  # here\n    self.line.append(a)",
    # Python would share these objects, and C++ would copy them.
    "one Box in two places": "self.spare = self.box  # here",
    "keep one Box in": "b = Box()\nself.box = b\nself.spare = b  # here",
    "this would keep one": "b = Box()\nfor _ in range(a):\n    self.boxes.append(b)  # here",
    "has been stored elsewhere": "b = Box()\nself.box = b\nb.n = 1  # here",
    "may have changed it there": "b = Box()\nself.box = b\nself.grow()\nself.n = b.n  # here",
    "may have replaced or moved": "b = self.box\nself.box = Box()\nself.n = b.n  # here",
    "replaced or moved;": "b = self.boxes[0]\nself.boxes.append(Box())\nb.n = 1  # here",
    "line 32 may have": "b = self.box\nwhile a:\n    self.box = Box(b.n)  # here",
    "this statement still uses": "self.boxes[0].n += self.boxes.pop().n  # here",
    "repeat one mutable object": "self.boxes = [Box()] * 3  # here",
    "a shallow copy": "b = self.boxes.copy()  # here",
}
CLASSES = {
    "Other.when: complex is not a type": "when: complex  # here",
    "list needs to say what it holds": "n: int\nitems: list  # here",
    "only an address or another handle may be None": "n: int | None  # here",
    "f64 cannot be a key": "table: dict[float, int]  # here",
    "Nobody": "peer: rl.Ref['Nobody']  # here",
    "holds itself": "inner: 'Other'  # here",
    "the parameter n needs a type": "def add(self, n) -> None:  # here\n    pass",
    "use rl.Array in place of a list": "def add(self, n: list[int]) -> None:  # here\n    pass",
    "must return i64 on every path": (
        "def get(self, n: int) -> int:  # here\n    if n:\n        return 1"
    ),
    "first parameter": "def add(self, n: int, ctx: rl.Context) -> None:  # here\n    pass",
    "`ctx: rl.Context`": "def add(self, ctx) -> None:  # here\n    pass",
    "cannot be async": "async def get(self) -> None:  # here\n    pass",
}


def check_refused(tmp_path, source, name, text, mark="# here"):
    path = tmp_path / "program.py"
    path.write_text(source)
    cls = runpy.run_path(str(path), run_name=tmp_path.name)[name]
    with pytest.raises(rl.CompileError) as raised:
        rl.cpp_source(cls)
    line = next(number for number, each in enumerate(source.splitlines(), 1) if mark in each)
    assert text in str(raised.value)
    assert (raised.value.filename, raised.value.lineno) == (str(path), line)
    assert mark in str(raised.value)


@pytest.mark.parametrize("text", BODIES)
def test_a_statement_outside_the_subset(tmp_path, text):
    check_refused(tmp_path, START + textwrap.indent(BODIES[text], " " * 8), "Actor", text)


@pytest.mark.parametrize("text", CLASSES)
def test_a_class_outside_the_subset(tmp_path, text):
    source = "import ringlet as rl\n@rl.actor\nclass Other:\n" + textwrap.indent(
        CLASSES[text], "  "
    )
    check_refused(tmp_path, source, "Other", text)


def test_an_error_in_a_helper_is_at_the_line_of_the_helper(tmp_path):
    check_refused(tmp_path, START + "        countdown(a)", "Actor", "calls itself", "# recursion")


def test_a_class_without_source_is_refused():
    names = {"rl": rl, "__name__": "typed_in"}
    exec("@rl.actor\nclass Typed:\n    def get(self) -> int:\n        return 1", names)
    with pytest.raises(rl.CompileError, match="source of Typed.get cannot be found"):
        rl.cpp_source(names["Typed"])


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"backend": "gpu"}, ValueError, "one of automatic, cpu, cuda"),
        ({"nodes": ["tpu"]}, ValueError, "a node is cpu"),
        ({"threads": 2}, TypeError, "no option named threads"),
        ({"cpu_threads": -1}, ValueError, "cpu_threads"),
        ({"lease": 5}, rl.InvalidArgument, "lease"),
    ],
)
def test_a_wrong_option_is_named(options, error, text):
    with pytest.raises(error, match=text):
        rl.System(**options)
