from pathlib import Path

import numpy as np
import pytest

import ringlet as rl
from counters import Counter

HEADER = Path(__file__).with_name("shop.hpp")


@pytest.fixture(scope="module")
def shop():
    return rl.load(HEADER, defines={"FEE": 10})


def test_structs_are_dataclasses_with_the_defaults_of_cpp(shop):
    assert shop.Order() == shop.Order(1, shop.Size.small, [0.5, 0.25], 0)
    assert (shop.Till().total, shop.Till().labels, shop.Till.Constants().fee) == (
        100,
        {1: "one"},
        10,
    )
    assert shop.Receipt.dtype == np.dtype([("till", "u4"), ("total", "i8")], align=True)
    assert shop["shop::Order"] is shop.Order is rl.load(HEADER, defines={"FEE": 10}).Order
    with pytest.raises(AttributeError, match="no type named Refund"):
        _ = shop.Refund


def test_messages_are_sent_by_name_or_as_objects(system, shop):
    counters = system.spawn(Counter)
    tills = system.spawn(shop.Till, 3)
    order = shop.Order(5, shop.Size.large, urgency=-4)
    system.tell(tills[0], order)
    tills[0].Order(order)
    tills[1].Order(amount=2)
    tills[[2, 2]].Order(np.array([3, 4]), urgency=[1, 2])
    assert system.ask(tills[0], shop.Total()).result() == 130
    assert tills.Total().result().tolist() == [130, 112, 127]
    assert system.reduce("sum", tills.Total).result() == 369
    first, _, last = system.instances(tills)
    assert (first.orders, [each.urgency for each in last.orders]) == ([order] * 2, [1, 2])
    assert system.states(tills)["labels"].tolist() == [{1: "one"}] * 3
    with pytest.raises(OverflowError, match="4 does not fit in 3 bits"):
        tills[0].Order(urgency=4)
    assert counters[0].get().result() == 0


def test_inboxes_constants_and_packed_messages(system, shop):
    till = system.spawn(shop.Till(total=0), constants=shop.Till.Constants(fee=0))[0]
    receipts = system.inbox(shop.Receipt)
    till.Order(2)
    assert till.Note("größe", [10, 20]).result() == "größe"
    assert till.Note(shop.Note("x" * 20_000, extra=None)).result() == "x" * 20_000
    till.Report(receipts)
    assert receipts.receive(10) == shop.Receipt(0, 39)
    with pytest.raises(OverflowError, match="numbers: 2147483648 does not fit"):
        till.Note("", [2**31])


def test_a_header_that_does_not_compile_names_its_line(tmp_path):
    (header := tmp_path / "broken.hpp").write_text("#pragma once\n\n#error no actors yet\n")
    with pytest.raises(rl.CompileError) as raised:
        rl.load(header)
    assert (raised.value.filename, raised.value.lineno) == (str(header), 3)
    with pytest.raises(ValueError, match="is no file"):
        rl.load(tmp_path / "missing.hpp")
