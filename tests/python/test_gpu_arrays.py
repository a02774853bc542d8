"""Columns, answers and states in a GPU's memory."""

import numpy as np
import pytest

import ringlet as rl
from conftest import require_gpu
from counters import Account, Counter


@pytest.fixture(autouse=True)
def torch():
    require_gpu()
    return pytest.importorskip("torch")


class OnlyDlpack:
    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, *, stream=None, **options):
        self.streams.append(stream)
        return self.tensor.__dlpack__(stream=stream, **options)


@pytest.mark.parametrize("library", ["torch", "cupy", "other"])
def test_columns_on_a_gpu_give_answers_there(system, torch, library):
    def make(values, dtype):
        tensor = torch.tensor(values, dtype=dtype, device="cuda").repeat_interleave(2)[::2]
        if library == "cupy":
            return pytest.importorskip("cupy").from_dlpack(tensor)
        return OnlyDlpack(tensor) if library == "other" else tensor

    indices, amounts = np.random.default_rng(2).integers(0, 100, (2, 50_000))
    counters, accounts = system.spawn(Counter, 100), system.keyed(Account)
    counters[make(indices - 100, torch.int16)].add(make(amounts, torch.uint8))
    accounts[make(indices, torch.int32)].deposit(make(amounts, torch.int64)).result()
    assert (system.states(counters)["total"] == np.bincount(indices, amounts)).all()
    assert (system.states(accounts)["balance"] == np.bincount(indices, amounts)).all()
    answers = counters[indices].scale(make(amounts, torch.int64), -3).result()
    assert library == "other" or type(answers).__module__.startswith(library)
    assert torch.from_dlpack(answers).is_cuda
    assert torch.from_dlpack(answers).tolist() == (-3 * amounts).tolist()


def test_structs_and_arrays_on_a_gpu(gpu_system, torch):
    counters = gpu_system.spawn(Counter, 4)
    rows = torch.arange(12.0, device="cuda", requires_grad=True).reshape(3, 4).T
    for dtype in (torch.float64, torch.float16, torch.bfloat16):
        assert torch.equal(counters.weigh(rows.to(dtype)).result(), rows.flip(1))
    moved = counters.move({"x": rows[:, 1], "y": np.arange(4)}, rows[:, 0] > 1).result()
    assert (moved["x"].tolist(), moved["y"].tolist()) == ([4, 5, -6, -7], [0, 1, -2, -3])
    states = gpu_system.states(counters, like=rows)
    assert torch.equal(states["weights"], rows)
    assert torch.equal(states["position"]["x"], moved["x"])
    assert counters[1].scale(torch.arange(3, device="cuda")).result().tolist() == [0, 1, 2]


def test_a_column_on_a_gpu_that_does_not_fit_sends_nothing(gpu_system, torch):
    counters = gpu_system.spawn(Counter, 2)

    def on_gpu(*values, dtype=None):
        return torch.tensor(values, device="cuda", dtype=dtype)

    for bad in (256, -1):
        with pytest.raises(OverflowError, match="row 1 does not fit in u8"):
            counters.scale(on_gpu(1, bad))
    with pytest.raises(OverflowError, match="f32"):
        counters.move({"x": on_gpu(1e39, 0, dtype=torch.float64)})
    with pytest.raises(TypeError, match="column of i64"):
        counters.add(on_gpu(1.0, 2.0))
    for bad in (2, -3):
        with pytest.raises(IndexError, match="row 1 is outside"):
            counters[on_gpu(0, bad)].add(1)
    assert gpu_system.instances(counters) == [Counter()] * 2
    with pytest.raises(IndexError):
        counters.weight(on_gpu(0, 3)).result()


def test_a_call_waits_for_the_producer_and_lets_it_overwrite_the_column(gpu_system, torch):
    counters = gpu_system.spawn(Counter, 1 << 16)
    with torch.cuda.stream(torch.cuda.Stream()):
        column = torch.zeros(len(counters), dtype=torch.int64, device="cuda")
        for _ in range(5):
            torch.cuda._sleep(20_000_000)
            column.fill_(1)
            counters.add(wrapped := OnlyDlpack(column))
            column.fill_(1000)
            counters[column - 1000].get()  # A dropped future keeps its memory while it is written.
    assert None not in wrapped.streams
    assert set(gpu_system.states(counters)["total"]) == {5}


def test_states_of_a_keyed_group_come_as_tensors(gpu_system, torch):
    accounts = gpu_system.keyed(Account)
    accounts[[5, 3]].deposit([1, 2]).result()
    keys, states = gpu_system.states_by_key(accounts, like=torch.empty(0, device="cuda"))
    assert (keys.tolist(), states["balance"].tolist()) == ([3, 5], [2, 1])
    with pytest.raises(rl.InvalidArgument):
        gpu_system.adopt(np.ones(4, np.float32))
