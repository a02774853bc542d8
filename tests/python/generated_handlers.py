"""Writes random handlers in the subset, for comparing CPython's results with the compiled ones."""

import random

INTEGER_TYPES = {"a": "i64", "b": "i32", "c": "u64", "d": "i8"}
EDGES = [
    0,
    1,
    2,
    3,
    7,
    63,
    64,
    255,
    2**31 - 1,
    2**31,
    2**32,
    2**53 + 1,
    2**63 - 1,
    2**63,
    2**64 - 1,
]
FLOATS = [0.0, -0.0, 0.5, -1.5, 2.5, 0.1, 3.0, -7.25, 1e-300, 2.0**53, 2.0**63, 1e30, 1e308]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *makers):
        return self.random.choice(makers)()

    def integer(self, depth):
        choice = self.random.choice
        if depth == 0:
            return choice(
                [*"aabbccddmn", "self.total", str(choice(EDGES)), str(choice(range(-9, 10)))]
            )

        def inner():
            return self.integer(self.random.randrange(depth))

        return self.pick(
            lambda: f"({inner()} {choice(['+', '-', '*'])} {inner()})",
            lambda: f"({inner()} {choice(['//', '%'])} {inner()})",
            lambda: f"({inner()} {choice('&|^')} {inner()})",
            lambda: f"({inner()} {choice(['>>', '<<'])} {choice(['d', '3', '(b & 63)', '33'])})",
            lambda: (
                f"(({inner()} * {inner()} - {inner()}) "
                f"{choice(['& 255', '% 2**64', '& 2**64 - 1'])})"
            ),
            lambda: f"({choice('-~+')}{inner()})",
            lambda: f"(({inner()}) ** {choice(['2', '(d & 7)'])})",
            lambda: f"{choice(['min', 'max'])}({inner()}, {inner()})",
            lambda: f"abs({inner()})",
            lambda: (
                f"{choice(['int', 'round', 'math.floor', 'math.ceil'])}({self.real(depth - 1)})"
            ),
            lambda: f"self.cells[{choice([inner(), 'd % 9 - 4'])}]",
            lambda: f"({inner()} if {self.test(depth - 1)} else {inner()})",
            lambda: f"({inner()} {choice(['and', 'or'])} {inner()})",
            lambda: f"(({self.test(depth - 1)}) + {inner()})",
            lambda: f"self._bump({inner()})",
        )

    def real(self, depth):
        choice = self.random.choice
        if depth == 0:
            return choice(["x", "x", "z", repr(choice(FLOATS))])

        def either():
            return self.pick(lambda: self.real(depth - 1), lambda: self.integer(depth - 1))

        return self.pick(
            lambda: (
                f"({self.real(depth - 1)} {choice(['+', '-', '*', '/', '//', '%'])} {either()})"
            ),
            lambda: f"({either()} {choice(['-', '/', '//', '%'])} {self.real(depth - 1)})",
            lambda: f"({self.integer(depth - 1)} / {self.integer(depth - 1)})",
            lambda: f"{choice(['float', 'math.sqrt', 'math.fabs'])}({either()})",
            lambda: (
                f"{choice(['min', 'max', 'math.fmod'])}({self.real(depth - 1)}, {self.real(0)})"
            ),
        )

    def test(self, depth):
        def side():
            return self.pick(
                lambda: self.integer(depth), lambda: self.integer(0), lambda: self.real(depth)
            )

        def symbol():
            return self.random.choice(["<", "<=", "==", "!=", ">", ">="])

        return self.pick(
            lambda: f"{side()} {symbol()} {side()}",
            lambda: f"{self.random.choice('abcdmn')} {symbol()} {self.integer(0)}",
            lambda: f"{side()} {symbol()} {side()} {symbol()} {side()}",
            lambda: (
                f"(not {side()} {self.random.choice(['and', 'or'])} {side()} {symbol()} {side()})"
            ),
        )

    def block(self, depth, is_in_loop=False):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth, is_in_loop)
        return [f"    {line}" for line in lines]

    def statement(self, depth, is_in_loop):
        choice, turn = self.random.choice, f"turn{depth}"
        simple = [
            lambda: [f"{choice('mn')} {choice(['=', '+=', '-=', '^=', '//='])} {self.integer(2)}"],
            lambda: [f"m, n = {self.integer(1)}, m"],
            lambda: [f"z = {self.real(2)}"],
            lambda: [f"self.cells[{self.integer(1)} % 8 - 4] = {self.integer(2)} % 1000"],
            lambda: [
                f"if {self.test(0)}:",
                f"    {choice(['break', 'continue']) if is_in_loop else 'n += 1'}",
            ],
        ]
        nested = [
            lambda: [
                f"if {self.test(1)}:",
                *self.block(depth - 1, is_in_loop),
                "else:",
                *self.block(depth - 1, is_in_loop),
            ],
            lambda: [
                f"for m in range(d % 5, b % 7, {choice(['1', '-1', '2', 'd'])}):",
                *self.block(depth - 1, True),
            ],
            lambda: [
                f"{turn} = 0",
                f"while {turn} < 3 and {self.test(0)}:",
                f"    {turn} += 1",
                *self.block(depth - 1, True),
            ],
        ]
        return self.pick(*simple, *nested * (depth > 0))

    def handler(self, name):
        parameters = ", ".join(f"{each}: rl.{type_}" for each, type_ in INTEGER_TYPES.items())
        lines = [
            f"def {name}(self, {parameters}, x: float) -> tuple[rl.u64, rl.i64, rl.u64, float]:",
            "    m, n, z = d, 1, 0.5",
            *self.block(2),
            f"    m, z = {self.integer(3)}, {self.real(2)}",
            "    return m % 2**64, (m >> 64) % 2**63, n % 2**64, z",
        ]
        return "".join(f"    {line}\n" for line in lines)

    def module(self, handlers):
        start = """import math
import ringlet as rl

@rl.actor
class Generated:
    total: rl.i64
    cells: rl.Array[rl.i32, 4]

    def _bump(self, by):
        self.total = (self.total + by) % 1001 - 500
        return self.total

"""
        return start + "\n".join(self.handler(f"handler{number}") for number in range(handlers))

    def arguments(self):
        def whole(type_):
            bits, is_signed = int(type_[1:]), type_[0] == "i"
            number = self.pick(
                lambda: self.random.choice(EDGES) * self.random.choice([1, -1]),
                lambda: self.random.randint(-9, 9),
                lambda: self.random.randint(-9, 9),
                lambda: self.random.getrandbits(self.random.randint(1, 64)),
            )
            low = -(2 ** (bits - 1)) * is_signed
            return (number - low) % 2**bits + low

        special = self.random.choice([*FLOATS, float("inf"), float("nan")])
        real = self.random.choice([special, -special, self.random.uniform(-100, 100)])
        return [*map(whole, INTEGER_TYPES.values()), real]
