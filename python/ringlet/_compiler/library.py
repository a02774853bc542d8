"""Built-in functions and methods that are written in the subset, and inlined as a user's are.

Each gives CPython's result. The first three are only names, for which the compiler has code.
"""

import math
import sys
from typing import Any

_COMPENSATES_SUMS = sys.version_info >= (3, 12)
_MISSING = object()


def is_float(value: Any) -> bool:
    return isinstance(value, float)


def swap(values: Any, i: int, j: int) -> None:
    values[i], values[j] = values[j], values[i]


def take(entries: Any, key: Any) -> Any:
    return entries.pop(key)


# Numbers.


def degrees(x: float, /) -> float:
    return x * (180.0 / math.pi)


def radians(x: float, /) -> float:
    return x * (math.pi / 180.0)


def quotient_and_remainder(a: Any, b: Any, /) -> Any:
    return a // b, a % b


def gcd(a: int, b: int, /) -> int:
    a, b = abs(a & -1), abs(b & -1)
    while b != 0:
        a, b = b, a % b
    return a


def isqrt(n: int, /) -> int:
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    if n == 0:
        return 0
    root = 1 << (n.bit_length() + 1) // 2
    while True:
        better = (root + n // root) // 2
        if better >= root:
            return root
        root = better


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    a, b = float(a), float(b)
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    distance = abs(a - b)
    return distance <= abs(rel_tol * a) or distance <= abs(rel_tol * b) or distance <= abs_tol


def modular_power(base: int, exponent: int, modulus: int) -> int:
    if exponent < 0 or modulus == 0:
        raise ValueError("pow() needs an exponent of at least 0, and a modulus other than 0")
    power, base = 1 % modulus, base % modulus
    while exponent > 0:
        if exponent & 1:
            power = power * base % modulus
        exponent >>= 1
        if exponent > 0:
            base = base * base % modulus
    return power


def lesser(a: Any, b: Any) -> Any:
    return b if b < a else a


def greater(a: Any, b: Any) -> Any:
    return b if b > a else a


# Iterables.


def least(values: Any, has_default: bool, default: Any) -> Any:
    is_first = True
    for value in values:
        if is_first or value < best:  # type: ignore[has-type]  # noqa: F821
            best, is_first = value, False
    if not is_first:
        return best
    if has_default:
        return default
    raise ValueError("min() of an empty sequence")


def greatest(values: Any, has_default: bool, default: Any) -> Any:
    is_first = True
    for value in values:
        if is_first or value > best:  # type: ignore[has-type]  # noqa: F821
            best, is_first = value, False
    if not is_first:
        return best
    if has_default:
        return default
    raise ValueError("max() of an empty sequence")


def total(values: Any, /, start: Any = 0) -> Any:
    result, lost = start, 0.0
    for value in values:
        before, result = result, result + value
        if _COMPENSATES_SUMS and is_float(value) and is_float(before):
            if abs(before) >= abs(value):
                lost += (before - result) + value
            else:
                lost += (value - result) + before
    if is_float(result) and lost != 0 and math.isfinite(lost):
        return result + lost
    return result


def product(values: Any, /, *, start: Any = 1) -> Any:
    result = start
    for value in values:
        result = result * value
    return result


def is_any_true(values: Any, /) -> bool:
    for value in values:
        if value:
            return True
    return False


def are_all_true(values: Any, /) -> bool:
    for value in values:
        if not value:
            return False
    return True


def contains(values: Any, wanted: Any) -> bool:
    for value in values:
        if value == wanted:
            return True
    return False


# Lists.


def index(values: Any, wanted: Any, /) -> int:
    for place, value in enumerate(values):
        if value == wanted:
            return place
    raise ValueError("the value is not in the list")


def count(values: Any, wanted: Any, /) -> int:
    return sum(value == wanted for value in values)


def remove(values: Any, wanted: Any, /) -> None:
    values.pop(index(values, wanted))


def extend(values: Any, more: Any, /) -> None:
    # The list comes first, since `more` may be `values` itself, or be computed from it.
    for value in list(more):
        values.append(value)


def insertion_place(place: int, size: int) -> int:
    return max(place + size, 0) if place < 0 else min(place, size)


def reverse(values: Any, /) -> None:
    for place in range(len(values) // 2):
        swap(values, place, len(values) - 1 - place)


def repeat(values: Any, times: int) -> Any:
    return [value for _ in range(times) for value in values]


def concatenate(first: Any, second: Any) -> Any:
    return [
        first[i] if i < len(first) else second[i - len(first)]
        for i in range(len(first) + len(second))
    ]


def lists_are_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(x == y for x, y in zip(a, b))  # noqa: B905


def _comes_before(values: Any, ranks: Any, i: int, j: int, descending: bool) -> bool:
    if values[i] < values[j]:
        return not descending
    return descending if values[j] < values[i] else bool(ranks[i] < ranks[j])


def sort(values: Any, /, *, reverse: bool = False) -> None:
    """A heap sort, which the elements' first places make stable."""
    ranks = list(range(len(values)))
    start, end = len(values) // 2, len(values)
    while end > 1:
        if start > 0:
            start -= 1
        else:
            end -= 1
            swap(values, 0, end)
            swap(ranks, 0, end)
        parent = start
        while 2 * parent + 1 < end:
            child = 2 * parent + 1
            if child + 1 < end and _comes_before(values, ranks, child, child + 1, reverse):
                child += 1
            if not _comes_before(values, ranks, parent, child, reverse):
                break
            swap(values, parent, child)
            swap(ranks, parent, child)
            parent = child


def sorted_list(values: Any, /, *, reverse: bool = False) -> Any:
    copies = list(values)
    sort(copies, reverse=reverse)
    return copies


def _rise(heap: Any, place: int) -> None:
    while place > 0 and heap[place] < heap[(place - 1) // 2]:
        swap(heap, place, (place - 1) // 2)
        place = (place - 1) // 2


def heap_push(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1)


def heap_pop(heap: Any, /) -> Any:
    """The last element sinks to a leaf and rises again, which gives `heapq`'s arrangement."""
    swap(heap, 0, len(heap) - 1)
    top, place = heap.pop(), 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        swap(heap, place, child)
        place = child
    _rise(heap, place)
    return top


# Dicts and sets.


def get(entries: Any, key: Any, default: Any = None, /) -> Any:
    return entries[key] if key in entries else default


def pop_entry(entries: Any, key: Any, default: Any = _MISSING, /) -> Any:
    return take(entries, key) if default is _MISSING or key in entries else default


def set_default(entries: Any, key: Any, default: Any, /) -> Any:
    if key not in entries:
        entries[key] = default
    return entries[key]


def remove_member(members: Any, key: Any, /) -> None:
    take(members, key)


def discard(members: Any, key: Any, /) -> None:
    if key in members:
        take(members, key)
