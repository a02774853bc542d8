"""The callables that the library's threads call, which it knows only by their numbers."""

import itertools
from collections.abc import Callable

Callback = Callable[[bytes, int], None]
"""Takes a message and its asker's promise."""

_callbacks: dict[int, Callback] = {}
_numbers = itertools.count(1)


def add(callback: Callback) -> int:
    number = next(_numbers)
    _callbacks[number] = callback
    return number


def remove(number: int) -> None:
    _callbacks.pop(number, None)


def dispatch(number: int, message: bytes, promise: int) -> None:
    if callback := _callbacks.get(number):
        callback(message, promise)
