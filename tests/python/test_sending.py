import asyncio
import queue
import threading

import numpy as np
import pytest

import ringlet as rl
from counters import Account, Alert, Counter, Point


def test_the_example_of_the_manual(system):
    counters = system.spawn(Counter, 1_000_000)
    assert counters[42].add(5) is None
    assert counters[42].get().result() == 5
    counters[np.array([1, 2])].add(np.array([10, 20]))
    totals = system.states(counters)["total"]
    assert (totals[[1, 2, 42]].tolist(), totals.sum()) == ([10, 20, 5], 35)
    system.stop(counters)


def test_arguments_are_bound_as_python_binds_them(system):
    counter = system.spawn(Counter)[0]
    assert counter.scale(7).result() == 7
    assert counter.scale(7, factor=-2).result() == -14
    assert counter.scale(factor=-2, amount=8).result() == -16
    assert system.ask(counter.scale, factor=3, amount=9).result() == 27
    assert counter.move(Point(1, 2)).result() == Point(1, 2)
    assert counter.move(is_back=True, step={"x": 1, "y": 1}).result() == Point(0, 1)
    assert counter.weigh([1, 2, 3]).result() == [3, 2, 1]
    with pytest.raises(TypeError, match="Counter.scale: missing"):
        counter.scale()
    with pytest.raises(TypeError, match="multiple values for argument 'amount'"):
        counter.scale(1, amount=2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'times'"):
        counter.scale(1, times=2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'times'"):
        counter.scale(1, 2, times=2)
    with pytest.raises(AttributeError, match="no handler named subtract; it has add, get"):
        counter.subtract(1)


@pytest.mark.parametrize(
    ("send", "error", "text"),
    [
        (lambda to: to.scale(256, 1), OverflowError, "amount: 256 does not fit in u8"),
        (lambda to: to.scale(-1, 1), OverflowError, "-1 does not fit in u8"),
        (lambda to: to.scale(1, factor=2**31), OverflowError, "factor: 2147483648 does not fit"),
        (lambda to: to.add(2**63), OverflowError, "does not fit in i64"),
        (lambda to: to.add(1.0), TypeError, "expected i64, and got float"),
        (lambda to: to.add("1"), TypeError, "expected i64, and got str"),
        (lambda to: to.add(None), TypeError, "got NoneType"),
        (lambda to: to.move(Point(1e39, 0)), OverflowError, "step: x: 1e\\+39 does not fit in f32"),
        (lambda to: to.move(Point(), 2), OverflowError, "2 does not fit in bool"),
        (lambda to: to.weigh([1, 2]), ValueError, "2 elements"),
        (lambda to: to.report(None, "äääää"), OverflowError, "10 bytes does not fit in Text"),
        (lambda to: to.link(5), TypeError, "expected Ref\\[Counter\\]"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(system, send, error, text):
    counters = system.spawn(Counter, 2)
    for to in (counters[0], counters, counters[[0, 1]]):
        with pytest.raises(error, match=text):
            send(to)
    assert system.instances(counters) == [Counter()] * 2


def test_a_group_is_indexed_as_an_array_is(system):
    counters = system.spawn(Counter, {"total": np.arange(10)})
    assert counters[-1].get().result() == 9
    assert counters[2:5].get().result().tolist() == [2, 3, 4]
    assert counters[::-4].get().result().tolist() == [9, 5, 1]
    assert counters[[-1, 0, 0]].get().result().tolist() == [9, 0, 0]
    assert counters[np.arange(10) > 7].get().result().tolist() == [8, 9]
    assert counters[5:5].get().result().tolist() == []
    assert list(counters[[3, 1]]) == [counters[3], counters[1]]
    for outside in (10, -11):
        with pytest.raises(IndexError, match=f"no index {outside} in a group of 10"):
            counters[outside]
        with pytest.raises(IndexError, match=f"no index {outside} in a group of 10"):
            counters[np.array([0, outside], np.int32)].add(1)
    assert system.reduce("sum", counters.get).result() == 45


def test_broadcasts_and_reductions(system):
    counters = system.spawn(Counter(total=1), 1000)
    counters.add(2)
    counters[:10].add(np.arange(10))
    assert system.reduce("sum", counters.get).result() == 3045
    assert system.reduce("max", counters.get).result() == 12
    assert system.reduce("min", counters.scale, 3, -1).result() == -3
    with pytest.raises(TypeError, match="needs numbers"):
        system.reduce("sum", counters.move, Point())


def test_tell_and_ask_choose_whether_there_is_an_answer(system):
    counters = system.spawn(Counter, 3)
    assert system.ask(counters[0].add, 4).result() is None
    assert system.ask(counters.add, 1).result() is None
    assert system.tell(counters[0].scale, 9) is None
    assert system.states(counters)[["total", "small"]].tolist() == [(5, 9), (1, 0), (1, 0)]


def test_addresses_travel_in_messages_states_and_answers(system):
    counters = system.spawn(Counter, 4)
    assert counters[0].pass_on(1).result() is None
    counters.link(counters[[1, 2, 3, 0]])
    assert counters[3].pass_on(7).result() == counters[0]
    system.wait_idle()
    assert [each.total for each in system.instances(counters)] == [7, 0, 0, 0]
    copies = system.spawn(Counter, system.states(counters))
    assert system.instances(copies)[1].peer == counters[2]


def test_keys(system):
    accounts = system.keyed(Account)
    assert accounts[-5].deposit(3).result() == 3
    assert accounts[-(2**63)].own_key().result() == -(2**63)
    assert accounts[np.array([9, -5, 9])].deposit([1, 2, 4]).result().tolist() == [1, 5, 5]
    assert accounts[9].deposit(np.array([1, 1])).result().tolist() == [6, 7]
    system.stop(accounts[-(2**63)])
    keys, states = system.states_by_key(accounts)
    assert (keys.tolist(), states["balance"].tolist()) == ([-5, 9], [5, 7])
    with pytest.raises(rl.Undeliverable):
        system.existing(accounts, 10).own_key().result()
    with pytest.raises(OverflowError):
        accounts[2**63]
    with pytest.raises(TypeError, match="make its actors with `keyed`"):
        system.spawn(Account, 1)


def test_a_handler_that_raises_fails_its_ask_and_goes_on(system):
    counter = system.spawn(Counter(total=2**63 - 1))[0]
    with pytest.raises(IndexError, match=r"index out of range \(.*counters.py:\d+\)") as raised:
        counter.weight(3).result()
    assert isinstance(raised.value, rl.ActorFailed)
    assert isinstance(system.ask(counter.add, 1).exception(), OverflowError)
    assert counter.get().result() == 2**63 - 1


def test_futures_wait_time_out_and_call_back(system):
    counter = system.spawn(Counter(total=3))[0]
    future, seen = counter.wait(), queue.Queue()
    with pytest.raises(TimeoutError):
        future.result(0.01)
    assert not future.done()
    future.add_done_callback(lambda ended: seen.put(ended.result()))
    waiter = threading.Thread(target=lambda: seen.put(future.result()))
    waiter.start()
    counter.release(True)
    assert [seen.get(timeout=10), seen.get(timeout=10), future.result()] == [3, 3, 3]
    refused = counter.wait()
    counter.release(False)
    with pytest.raises(LookupError, match="not today"):
        refused.result()
    with pytest.raises(rl.Timeout):
        system.ask(counter.wait, timeout=0.01).result()


def test_a_future_can_be_awaited_while_other_tasks_run(system):
    counters = system.spawn(Counter(total=8), 2)

    async def release_later():
        await asyncio.sleep(0.01)
        counters[0].release(True)

    async def main():
        return await asyncio.gather(counters[0].wait(), release_later(), counters[1].get())

    assert asyncio.run(main()) == [8, None, 8]


def test_threads_keep_their_own_order(system):
    counters, results = system.spawn(Counter, 4), {}

    def count(index):
        for _ in range(2000):
            counters[index].add(1)
        results[index] = counters[index].get().result()

    threads = [threading.Thread(target=count, args=[index]) for index in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == dict.fromkeys(range(4), 2000)


def test_an_inbox_gives_messages_one_by_one_and_as_arrays(system):
    counters, alerts = system.spawn(Counter(total=6), 100), system.inbox(Alert)
    counters[7].report(alerts.recipient, "größe")
    assert next(iter(alerts)) == Alert(7, 6, "größe")
    with pytest.raises(TimeoutError):
        alerts.receive(0.01)
    counters.report(alerts, "all")
    system.wait_idle()
    first, rest = alerts.receive_many(10), alerts.receive_many()
    assert sorted([*first["index"], *rest["index"]]) == list(range(100))
    assert (len(first), set(rest["label"]), len(alerts.receive_many())) == (10, {"all"}, 0)


def test_a_service_answers_raises_and_defers(system):
    seen, promises = [], queue.Queue()

    def halve(number: int) -> float:
        return 1 / number

    def later(number: int, promise: rl.Promise[int]) -> None:
        promises.put(promise)

    def note(alert: Alert) -> None:
        seen.append(alert)

    service = system.serve(halve)
    assert service.ask(4).result() == 0.25
    with pytest.raises(ZeroDivisionError) as raised:
        service.ask(0).result()
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    answer = system.serve(later).ask(1)
    promises.get(timeout=10).answer(11)
    assert answer.result() == 11
    system.spawn(Counter)[0].report(system.serve(note), "hi")
    system.wait_idle()
    assert seen == [Alert(0, 0, "hi")]


def test_a_system_ends_its_inboxes_and_refuses_what_comes_later(backend, system):
    foreign = system.spawn(Counter)
    with rl.System(backend) as own:
        counters, alerts = own.spawn(Counter, 3), own.inbox(Alert)
        counters.report(alerts, "bye")
        with pytest.raises(ValueError, match="belongs to another system"):
            counters[0].link(foreign[0])
    assert len(list(alerts)) == len(own.states(counters)) == 3
    assert own.health().condition == "closed"
    with pytest.raises(rl.Closed):
        counters[0].add(1)


def test_leaving_the_with_statement_raises_a_loss(backend):
    with pytest.raises(rl.OutOfMemory), rl.System(backend) as own:
        own.keyed(Account, capacity=4)[np.arange(100)].deposit(1)


def test_a_service_keeps_its_thread_s_values(system):
    local = threading.local()

    def count(_: int) -> int:
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    service = system.serve(count)
    assert [service.ask(0).result() for _ in range(3)] == [1, 2, 3]


def test_a_future_whose_answer_cannot_be_made_ends_with_that_error(system):
    def refuse(*_):
        raise BufferError

    future, ended = system.spawn(Counter)[0].get(), threading.Event()
    future._decode = refuse
    future.add_done_callback(lambda _: ended.set())
    assert ended.wait(30)
    assert isinstance(future.exception(), BufferError)


def test_a_sum_of_integers_never_wraps(system):
    for totals in ([2**62] * 2, [-(2**62)] * 3, [2**53] * 5000):
        with pytest.raises(OverflowError, match="sum"):
            system.reduce("sum", system.spawn(Counter, {"total": totals}).get).result()
    for totals in ([2**63 - 1] * 3000 + [1 - 2**63] * 3000 + [-5], [-(2**62)] * 2, [2**63 - 1]):
        counters = system.spawn(Counter, {"total": totals})
        assert system.reduce("sum", counters.get).result() == sum(totals)
    assert system.reduce("sum", counters[:0].get).result() == 0


def test_asyncio_wait_takes_futures(system):
    counters = system.spawn(Counter(total=4), 2)

    async def main():
        early, late = futures = counters[0].wait(), counters[1].wait()
        asyncio.get_running_loop().call_later(0.01, counters[0].release, True)
        waiting = asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
        assert await asyncio.wait_for(waiting, 30) == ({early}, {late})
        counters[1].release(True)
        return await late

    assert asyncio.run(main()) == 4


def test_sending_to_none_raises(system):
    assert isinstance(
        system.ask(system.spawn(Counter)[0].report, None, "").exception(), AttributeError
    )
    system.spawn(Counter)[0].report(None, "")
    with pytest.raises(AttributeError, match="is None"):
        system.wait_idle()


def test_a_tuple_or_a_mask_is_no_column_of_keys(system):
    accounts = system.keyed(Account)
    with pytest.raises(TypeError, match="give a list"):
        accounts[1, 2]
    with pytest.raises(TypeError, match="mask"):
        accounts[np.array([True, False])]


@rl.actor
class Forwarder:
    def forward(self, counters: rl.Group[Counter], forgets: bool) -> None:
        counter = counters[0]
        if forgets:
            counter = None
        counter.add(1)


def test_a_variable_that_held_a_group_s_actor_may_become_none(system):
    forwarder, counters = system.spawn(Forwarder)[0], system.spawn(Counter)
    assert isinstance(system.ask(forwarder.forward, counters, True).exception(), AttributeError)
    forwarder.forward(counters, False)
    system.wait_idle()
    assert counters[0].get().result() == 1
