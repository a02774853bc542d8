"""The random generator for an actor's state."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, TypeVar

from . import _native
from ._types.scalars import U64

_T = TypeVar("_T")
_NO_STREAM = 2**64 - 1


class Random:
    """A generator with the calls of Python's `random` module, for a field of an actor.

    Each actor that starts from `Random(seed)` gets a stream of its own, so no two draw the same
    numbers. The draws are the same on every backend, and are not those of `random.Random(seed)`.
    """

    # The compiler has its own code for `random`, `split` and the private draws, and translates the
    # other methods as it does a user's.

    def __init__(self, seed: int = 0) -> None:
        self._generator = _native.Generator(struct.pack("=QQQ", U64.checked(seed), 0, _NO_STREAM))

    def random(self) -> float:
        """Returns a number from 0 up to but not including 1."""
        return self._generator.uniform()

    def uniform(self, a: float, b: float) -> float:
        """Returns a number between `a` and `b`."""
        return a + (b - a) * self.random()

    def randrange(self, start: int, stop: int | None = None) -> int:
        """Returns a member of `range(start)`, or of `range(start, stop)`."""
        if stop is None:
            return self.randint(0, start - 1)
        return self.randint(start, stop - 1)

    def randint(self, a: int, b: int) -> int:
        """Returns a whole number from `a` to `b`, both included."""
        if b < a:
            raise ValueError("the range is empty")
        return a + self._below(b - a + 1)

    def choice(self, values: Sequence[_T]) -> _T:
        """Returns one of the values. In a handler, they may also be a Group."""
        if len(values) == 0:
            raise IndexError("cannot choose from an empty sequence")
        return values[self._below(len(values))]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Draws from a normal distribution."""
        return self._normal(mu, sigma)

    def expovariate(self, lambd: float = 1.0) -> float:
        """Draws from an exponential distribution, whose mean is `1 / lambd`."""
        return self._exponential() / lambd

    def poisson(self, mean: float) -> int:
        """Draws from a Poisson distribution."""
        if not mean >= 0:
            raise ValueError("the mean is negative")
        return self._poisson(mean)

    def split(self) -> Random:
        """Returns a new, independent generator, such as a spawned actor needs."""
        return Random._from_state(self._generator.split().state())

    def _below(self, bound: int) -> int:
        return self._generator.below(U64.checked(bound))

    def _normal(self, mu: float, sigma: float) -> float:
        return self._generator.normal(mu, sigma)

    def _exponential(self) -> float:
        return self._generator.exponential(1.0)

    def _poisson(self, mean: float) -> int:
        return self._generator.poisson(mean)

    @staticmethod
    def _from_state(state: bytes) -> Random:
        made = Random()
        made._generator = _native.Generator(state)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Random._from_state, (self._generator.state(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Random) and self._generator.state() == other._generator.state()

    def __repr__(self) -> str:
        return "<ringlet.Random>"
