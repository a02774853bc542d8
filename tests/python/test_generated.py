"""The property test. RINGLET_TEST_SEEDS sets how many modules of random handlers it tries."""

import copy
import os
import runpy

import pytest

import ringlet as rl
from generated_handlers import Writer

HANDLERS, CALLS = 20, 150


def outcome(call, *arguments):
    try:
        return repr(call(*arguments))
    except (ArithmeticError, ValueError, IndexError) as error:
        return type(error).__name__, str(error)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RINGLET_TEST_SEEDS", "1"))))
def test_compiled_handlers_give_the_results_of_cpython(system, tmp_path, seed):
    writer, path = Writer(seed), tmp_path / f"generated{seed}.py"
    path.write_text(writer.module(HANDLERS))
    cls = runpy.run_path(str(path), run_name=path.stem)["Generated"]
    group, answered, too_large = system.spawn(cls), 0, 0
    for number in range(HANDLERS):
        for _ in range(CALLS):
            name, arguments = f"handler{number}", writer.arguments()
            (twin,) = system.instances(group)
            before = copy.deepcopy(twin)
            got = outcome(getattr(group[0], name)(*arguments).result)
            # The one difference: an integer has at most 128 bits, and more is an error.
            if got[0] == "OverflowError" and ("128 bits" in got[1] or "too large for an" in got[1]):
                too_large += 1
                continue
            expected = outcome(getattr(twin, name), *arguments)
            is_answer = isinstance(expected, str)
            assert got == expected if is_answer else got[0] == expected[0], (
                name,
                arguments,
                before,
            )
            assert system.instances(group) == [twin], (name, arguments, before)
            answered += is_answer
    assert answered > HANDLERS * CALLS // 5
    assert too_large < answered


@rl.actor
class Wide:
    def multiply(self, a: rl.u64, b: rl.u64) -> float:
        return a * b

    def cube(self, a: rl.i64) -> float:
        return -a * a * a / 3


def test_integers_are_exact_up_to_128_bits_and_raise_beyond(system):
    wide = system.spawn(Wide)[0]
    assert wide.multiply(2**63, 2**64 - 1).result() == float(2**63 * (2**64 - 1))
    assert wide.cube(2**42 + 1).result() == -((2**42 + 1) ** 3) / 3
    for future in (wide.multiply(2**63 + 1, 2**64 - 1), wide.cube(2**43)):
        with pytest.raises(OverflowError, match="more than 128 bits"):
            future.result()
