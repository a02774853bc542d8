import numpy as np
import pytest

import ringlet as rl
from counters import Account, Counter, Point


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def arrow(values):
    return pytest.importorskip("pyarrow").array(values)


COLUMNS = {
    "list": lambda values: values.tolist(),
    "strided": lambda values: np.repeat(values, 3)[::3],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "narrow": lambda values: values.astype(np.int8),
    "unsigned": lambda values: values.astype(np.uint64),
    "big-endian": lambda values: values.astype(">i4"),
    "unaligned": lambda values: np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1),
    "dlpack": OnlyDlpack,
    "arrow": arrow,
    "sliced arrow": lambda values: arrow(np.concatenate([values, values]))[len(values) :],
    "chunked arrow": lambda values: pytest.importorskip("pyarrow").chunked_array(
        [values[:3], values[3:]]
    ),
    "torch": lambda values: pytest.importorskip("torch").tensor(values).repeat_interleave(2)[::2],
}


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_every_kind_of_column_gives_the_same_result(system, make):
    random = np.random.default_rng(1)
    indices, amounts = random.integers(0, 100, (2, 5000))
    counters, accounts = system.spawn(Counter, 100), system.keyed(Account)
    counters[make(indices)].add(make(amounts))
    accounts[make(indices)].deposit(make(amounts)).result()
    expected = np.bincount(indices, amounts)
    assert (system.states(counters)["total"] == expected).all()
    assert (system.states(accounts)["balance"] == expected).all()
    answers = counters[make(indices)].scale(make(amounts), make(indices)).result()
    assert (np.asarray(answers) == amounts * indices).all()


@pytest.mark.parametrize(
    ("column", "error", "text"),
    [
        (lambda: np.array([1, 256]), OverflowError, "amount: 256 does not fit in u8"),
        (lambda: np.array([-1, 1], np.int8), OverflowError, "-1 does not fit"),
        (lambda: [1, 2**70], OverflowError, "row 1"),
        (lambda: np.array([1.0, 2.0]), TypeError, "column of u8, and got one of float64"),
        (lambda: np.array(["1", "2"]), TypeError, "column of u8"),
        (lambda: np.array([1, 2, 3]), ValueError, "3 rows, and 2 are needed"),
        (lambda: np.ones((2, 2), int), ValueError, "shape"),
        (lambda: np.ma.array([1, 2], mask=[0, 1]), ValueError, "missing values"),
        (lambda: arrow([1, None]), ValueError, "missing values"),
    ],
)
def test_a_column_that_does_not_fit_sends_nothing(system, column, error, text):
    counters = system.spawn(Counter, 2)
    with pytest.raises(error, match=text):
        counters.scale(column())
    assert not system.states(counters)["small"].any()


def test_structs_and_arrays_are_columns_too(system):
    counters, xs = system.spawn(Counter, 3), np.arange(3.0)
    structured = np.zeros(3, [("y", "f8"), ("x", "i2")])
    structured["x"] = xs
    tables = [{"x": xs}, structured, [Point(x) for x in xs]]
    tables.append(pytest.importorskip("pyarrow").table({"x": xs, "y": xs * 0}))
    for count, table in enumerate(tables, 1):
        assert counters.move(table).result().tolist() == [(x * count, 0) for x in xs]
    rows = np.arange(9.0).reshape(3, 3)
    assert (counters.weigh(rows.T).result() == rows.T[:, ::-1]).all()
    assert counters.weigh([4, 5, 6]).result().tolist() == [[6, 5, 4]] * 3
    with pytest.raises(OverflowError, match="does not fit in f32"):
        counters.move({"x": np.array([0, 1e39, 0])})
    with pytest.raises(TypeError, match="no field named z"):
        counters.move({"z": xs})
    assert system.states(counters).dtype == rl.dtype(Counter)


def test_buffers(system):
    counters, table = system.spawn(Counter, 3), system.upload(np.arange(5.0), rl.f32)
    assert counters.double(table).result().tolist() == [4, 4, 4]
    assert table.read().tolist() == [0, 2, 4, 3, 4]
    table[3:].write([7, 8])
    assert counters[0].double(table[2:4]).result() == 7
    assert table.read().tolist() == [0, 2, 8, 7, 8]
    with pytest.raises(IndexError):
        counters[2].double(system.allocate(rl.f32, 2)).result()
    with pytest.raises(TypeError, match="expected Buffer\\[f32\\]"):
        counters[0].double(system.upload(np.arange(5.0)))
    table.release()
    with pytest.raises(rl.InvalidArgument):
        table.read()


def test_a_buffer_adopts_an_array_and_keeps_it_alive(system):
    if system.backend == "cuda":
        array = pytest.importorskip("torch").ones(2, 2, device="cuda")
    else:
        array = np.ones((2, 2), np.float32)
    counters = system.spawn(Counter, 3)
    counters.double(system.adopt(array)).result()
    assert array.tolist() == [[2, 2], [2, 1]]
    assert counters[0].double(system.adopt(array * 3)).result() == 3
    with pytest.raises(ValueError, match="contiguous"):
        system.adopt(array.T)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "float64[pyarrow]"])
def test_a_missing_value_of_pandas_is_an_error(system, dtype):
    pytest.importorskip("pyarrow")
    series, counters = pytest.importorskip("pandas").Series, system.spawn(Counter, 2)
    with pytest.raises(ValueError, match="missing values"):
        counters.move({"x": series([1, None], dtype=dtype)})
    assert counters.move({"x": series([1, 2], dtype=dtype)}).result()["x"].tolist() == [1, 2]


@rl.actor
class Doubled:
    once: int = 0
    twice: int = 0

    def __post_init__(self):
        self.twice = 2 * self.once

    def get(self) -> int:
        return self.twice


def test_columns_never_skip_a_post_init(system):
    with pytest.raises(TypeError, match="__post_init__"):
        system.spawn(Doubled, {"once": [1, 2]})
    states = system.states(system.spawn(Doubled, [Doubled(1), Doubled(2)]))
    assert system.spawn(Doubled, states).get().result().tolist() == [2, 4]
