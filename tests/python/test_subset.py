"""Handlers that use every part of the subset give what CPython gives for the same class."""

import copy
import enum
import heapq
import math
import random
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import ringlet as rl

PRIMES = [2, 3, 5, 7, 11]
GRID = np.arange(6).reshape(2, 3)
PRICES = {"tea": 3, "cake": 5}
MASK = 2**64 - 1


class Side(enum.Enum):
    BUY = "buy"
    SELL = "sell"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 5


@dataclass(frozen=True)
class Vector:
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @property
    def norm(self):
        return math.sqrt(self.x**2 + self.y**2)


@dataclass(order=True)
class Order:
    price: int
    quantity: int = field(default=1, compare=False)


def mix(x: int) -> int:
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x * 0x94D049BB133111EB + 1) % 2**64
    return x ^ x >> 31


def bounds(values):
    return min(values), max(values)


@rl.actor
class Everything:
    LIMIT = 4

    numbers: list[int]
    recent: deque[rl.i32]
    counts: dict[int, int] = {key: key for key in range(20, 0, -1)}  # noqa: RUF012
    nested: dict[tuple[int, bool], list[Order]]
    names: dict[str, rl.u16]
    members: set[rl.i16]
    heap: list[tuple[int, Order]]
    cells: rl.Array[rl.Array[int, 3], 2]
    text: str = "é"
    at: Vector = Vector(0.0, 0.0)
    side: Side = Side.BUY
    seed: rl.u64 = 1
    dice: rl.Random

    def lists(self, a: int, b: int) -> int:
        self.numbers.append(a)
        self.numbers.insert(b, a * b)
        if len(self.numbers) > 8:
            self.numbers.remove(max(self.numbers))
            del self.numbers[b]
            self.numbers += [self.numbers.pop(0) + 1]
            self.numbers.sort(reverse=a > 0)
            self.numbers.pop()
        self.numbers[0], self.numbers[-1] = self.numbers[-1], self.numbers[0]
        low, high = bounds(self.numbers)
        odd = [n * i for i, n in enumerate(reversed(self.numbers), 1) if n % 2]
        return sum(odd) + low - high + self.numbers.count(a) + (b in self.numbers) + self.numbers[a]

    def queues(self, a: int, b: int) -> int:
        (self.recent.append(a) if b % 2 else self.recent.appendleft(b))
        while len(self.recent) > self.LIMIT:
            b += self.recent.popleft() if a else self.recent.pop()
        heapq.heappush(self.heap, (a % 3, Order(b % 2, a)))
        if a > b:
            rank, order = heapq.heappop(self.heap)
            b += rank + order.quantity
        return b + sum(x * y for x, y in zip(self.recent, PRIMES))  # noqa: B905

    def mappings(self, a: int, b: int) -> int:
        self.counts[a] = self.counts.get(a, 0) + b
        total = self.counts.pop(b, -1)
        for place, (key, count) in enumerate(self.counts.items()):
            total += place * key + count
        for key in self.counts:
            self.counts[key] -= 1
        orders = self.nested.setdefault((a % 2, b > 0), [])
        orders.append(Order(a, b))
        for order in orders:
            order.quantity += 1
        self.members.add(a)
        self.members.discard(b)
        if a == -b:
            del self.counts[a + 100]
        return total + len(self.members) + (3 in self.members) + orders[0].quantity

    def texts(self, a: int, b: int) -> rl.Text[20]:
        name = "tea" if a > 0 else "cake"
        self.text += name
        self.names[name + "s"] = PRICES[name] + len(self.text)
        if len(self.text) > 9:
            self.text = ""
        assert name != "cake" or b != 0, "no cake"
        return self.text if self.text < "f" else name

    def records(self, a: int, b: int) -> tuple[float, Side, Level]:
        before = self.at
        self.at += Vector(a / 4, b)
        match a % 4:
            case 0 | 1 if b > 0:
                self.side = Side.SELL
            case 2:
                self.at = replace(before, y=0)
            case _:
                self.side = Side.BUY if self.side is Side.SELL else self.side
        order = Order(a)
        same, other = order, copy.copy(order)
        same.price += b
        row = self.cells[a % 2]
        row[b % 3] += order.price - other.price + GRID[a % 2, -1] + (order < other)
        return self.at.norm - before.norm, self.side, Level(abs(b) if a == 1 else 5)

    def numeric(self, a: int, b: int) -> tuple[rl.u64, float]:
        self.seed = mix(self.seed + a & MASK)
        total = 0
        for i in range(a, b, 2 if a < b else -3):
            if i == 0:
                continue
            if i == 7:
                break
            total += 1 / i
        else:
            total -= sum(x * 0.1 for x in sorted([a, b, 3]))
        quotient, rest = divmod(a * 1000, b)
        whole = math.gcd(a, b) + math.isqrt(self.seed) + pow(a, abs(b), 7) + self.seed.bit_length()
        draws = self.dice.randrange(a, 20) + self.dice.choice(PRIMES) + self.dice.gauss(a, 2)
        return self.seed, total + quotient + rest + whole + round(a / 2) + draws + (a or b and 0.5)


def outcome(call):
    try:
        return call()
    except Exception as error:
        return next(
            kind
            for kind in type(error).__mro__
            if kind.__module__ == "builtins" and kind.__name__ == type(error).__name__
        )


@pytest.mark.parametrize("name", ["lists", "queues", "mappings", "texts", "records", "numeric"])
def test_a_handler_does_what_cpython_does(system, name):
    group, choose = system.spawn(Everything), random.Random(name)
    (twin,) = system.instances(group)
    answered = 0
    for _ in range(300):
        a, b = choose.randint(-9, 9), choose.randint(-9, 9)
        expected = outcome(lambda: getattr(twin, name)(a, b))  # noqa: B023
        assert outcome(getattr(group[0], name)(a, b).result) == expected, (a, b)
        answered += not isinstance(expected, type)
    (state,) = system.instances(group)
    assert state == twin
    assert list(state.counts) == list(twin.counts)
    assert 100 < answered


@rl.actor
class Powers:
    def power(self, x: float, y: float) -> float:
        return x**y

    def hypot(self, x: float, y: float) -> float:
        return math.hypot(x, y)

    def log10(self, x: float, y: float) -> float:
        return math.log10(x)

    def log2(self, x: float, y: float) -> float:
        return math.log2(x)


def test_exact_powers_and_logarithms_are_exact(system):
    powers, bases = system.spawn(Powers)[0], [*range(-30, 0), *range(1, 31), 0.5, 1.5, -2.25]
    cases = {
        "power": [(x, y) for x in bases for y in range(10)]
        + [(2, y) for y in range(-1000, 1000)]
        + [(10, y) for y in range(-22, 23)]
        + [(x * x, 0.5) for x in range(100)],
        "hypot": [(m * m - n * n, 2 * m * n) for m in range(40) for n in range(40)],
        "log10": [(10.0**y, 0) for y in range(-22, 23)],
        "log2": [(2.0**y, 0) for y in range(-1000, 1000)],
    }
    for name, pairs in cases.items():
        expected = [getattr(Powers(), name)(float(x), float(y)) for x, y in pairs]
        assert getattr(powers, name)(*np.array(pairs, float).T).result().tolist() == expected, name


def test_states_with_containers_go_in_and_come_out_as_arrays(system):
    given = [Everything(numbers=[n] * n, nested={(n, True): [Order(n)]}) for n in range(3)]
    states = system.states(system.spawn(Everything, given))
    assert states["numbers"].tolist() == [[], [1], [2, 2]]
    assert states["nested"][2] == {(2, True): [Order(2)]}
    assert states["text"].tolist() == ["é"] * 3
    assert system.states(system.spawn(Everything, states))["nested"][1] == given[1].nested


def test_each_actor_draws_its_own_numbers(system):
    twins = system.instances(system.spawn(Everything(dice=rl.Random(5)), 50))
    assert len({twin.dice.random() for twin in twins}) == 50
