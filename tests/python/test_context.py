import time

import numpy as np
import pytest

import ringlet as rl
from workers import ODD_TEXT, Größe, Station, Task


def test_text_keys_constants_and_names_that_are_no_cpp(system):
    sizes = system.keyed(Größe, constants=Größe.Constants(step=5))
    assert sizes["ß"].delete().result() == "ß"
    system.set_constants(sizes, Größe.Constants(step=100))
    assert sizes[np.array(["b", "ß", ""])].delete().result().tolist() == ["b", "ß", ""]
    assert sizes[["b"]].odd().result().tolist() == [ODD_TEXT]
    keys, states = system.states_by_key(sizes)
    assert (keys.tolist(), states["int"].tolist()) == (["", "b", "ß"], [100, 100, 105])
    with pytest.raises(OverflowError, match="64 bytes"):
        sizes["x" * 64]


def test_timers_fire_and_are_cancelled(system):
    sizes, done, before = system.keyed(Größe), system.inbox(rl.f64), time.monotonic()
    sizes["a"].start(done)
    assert before + 0.002 < done.receive(10) < time.monotonic() + 0.001
    (state,) = system.instances(sizes)
    assert (state.beats, state.int) == (3, 0)


def test_requests_come_back_with_their_tags(system):
    def twice(number: int) -> int:
        return 2 * number

    sizes, tasks = system.keyed(Größe), system.pool(Task)
    sizes["a"].inquire(tasks, system.serve(twice))
    system.wait_idle()
    asker, other = system.instances(sizes)
    assert sorted(asker.outcomes) == [(1, 3), (2, -1), (3, 42), (4, 7)]
    assert (asker.task.divide(1).result(), other.int) == (7, 1)


def test_pools_grow_from_the_host_and_from_handlers(system):
    tasks, leaves = system.pool(Task(depth=3)), system.inbox(rl.u32)
    given = system.spawn_into(tasks, {"depth": [4, 6]})
    assert given.divide(np.array([1, 2])).result().tolist() == [4, 3]
    given.split(leaves)
    system.spawn_into(tasks, 2)[1].split(leaves)
    system.wait_idle()
    assert leaves.receive_many().sum() == 16 + 64 + 8
    assert system.instances(tasks) == [Task(3, 1)]


def test_supervision_restarts_an_actor_that_raises(system):
    task = (group := system.spawn(Task(5), 1, supervision=rl.Supervision("restart")))[0]
    task.divide(1)
    assert isinstance(task.divide(0).exception(), ZeroDivisionError)
    assert system.instances(group) == [Task(5, 1)]
    system.wait_idle()
    assert system.metrics().of("Task").restarts == 1
    assert 'actor="Task"' in system.metrics().to_prometheus()


def test_an_exception_that_no_asker_gets_is_raised_by_the_next_wait(system):
    tasks = system.spawn(Task(5), 3)
    system.tell(tasks.divide, 0)
    with pytest.raises(ZeroDivisionError, match=r"3 handlers in .*Task.* first was .*workers\.py"):
        system.wait_idle()
    system.tell(tasks[0].divide, 0)
    with pytest.raises(rl.ActorFailed, match="1 handler in"):
        system.states(tasks)
    assert isinstance(tasks[0].divide(0).exception(), ZeroDivisionError)
    for supervision in (rl.Supervision("restart"), rl.Supervision(log_failures=False)):
        system.tell(system.spawn(Task(5), 3, supervision=supervision).divide, 0)
    assert system.wait_idle()


def visits(system, stations):
    return system.states(stations)["visits"].tolist()


def start_walks(system):
    stations = system.spawn(Station(rl.Random(3)), 50)
    timeline = system.timeline(stations, lookahead=10)
    timeline.schedule(0, stations.arrive, 5)
    timeline.schedule(np.array([7, 3]), stations[[1, 2]].arrive, hops=[1, 2])
    timeline.schedule(1, stations[0].wake_all, 1)
    return stations, timeline


def test_a_timeline_gives_the_same_on_any_nodes_and_across_a_checkpoint(backend, tmp_path):
    with rl.System("cpu") as system:
        stations, timeline = start_walks(system)
        timeline.run()
        expected = visits(system, stations)
    arrivals = [visit for each in expected for visit in each if visit[1] >= 0]
    assert len(arrivals) == 50 * 6 + 2 + 3
    assert all(each == sorted(each, key=lambda visit: visit[0]) for each in expected)
    assert all((101, -1) in each and each[-1][0] >= 1000 for each in expected)

    with rl.System(nodes=[backend, "cpu"]) as system:
        stations, timeline = start_walks(system)
        assert [system.node_of(stations[index]) for index in (0, -1)] == [0, 1]
        assert timeline.step() and timeline.now == 1
        timeline.run(until=40)
        system.remember("stations", stations)
        assert system.checkpoint(tmp_path / "walks").number == 1
    with rl.System(backend) as system:
        system.restore(tmp_path / "walks", Station)
        stations = system.recall("stations", rl.Group[Station])
        system.timeline_of(stations).run()
        assert visits(system, stations) == expected


def test_a_source_feeds_a_run_and_an_exception_fails_it(system):
    stations = system.spawn(Station, 2)
    timeline = system.timeline(stations, lookahead=10)
    with timeline.source("input", drop_late=True) as source:
        run = timeline.start(until=500)
        with source.feed(1):
            source.schedule([30, 20], stations[0].arrive, 0)
            source.advance(25)
        source.schedule([24, 40], stations.arrive, 0)
        assert (source.late_events, source.offset) == (1, 1)
    run.result()
    assert visits(system, stations) == [[(20, 0), (30, 0)], [(40, 0)]]
    with pytest.raises(TypeError, match="round it first"):
        timeline.schedule(600.5, stations[0].ring)
    timeline.schedule(600, stations[0].wake_all, 0)
    with pytest.raises(ZeroDivisionError, match="workers.py"):
        timeline.run()
    system.stop(timeline)


def test_actors_move_between_nodes(backend):
    with rl.System(nodes=[backend, backend]) as system:
        tasks = system.spawn(Task, {"depth": [1, 2, 3]}, placement=[1, 0, 1])
        assert [system.node_of(task) for task in tasks] == [1, 0, 1]
        system.drain(1)
        system.reopen(1)
        system.move(tasks[:1], 1)
        assert [system.node_of(task) for task in tasks] == [1, 0, 0]
        assert tasks.divide(1).result().tolist() == [1, 2, 3]
        assert len(system.metrics().nodes) == system.node_count == 2


def test_a_checkpoint_of_a_class_that_has_changed_is_refused(tmp_path):
    def make(kind):
        @rl.actor
        class Cell:
            value: kind

        return Cell

    first, second = make(int), make(float)
    with rl.System("cpu") as system:
        system.spawn(first)
        system.checkpoint(tmp_path / "cells")
        others = system.spawn(second)
        with pytest.raises(rl.CheckpointError, match="two classes named Cell"):
            system.checkpoint(tmp_path / "both")
        system.stop(others)
        system.checkpoint(tmp_path / "both")
    with rl.System("cpu") as system, pytest.raises(rl.CheckpointError, match="value was int64"):
        system.restore(tmp_path / "cells", second)
