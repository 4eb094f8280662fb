"""What every engine promises."""

import operator
import threading
import time

import dask
import numpy as np
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.errors import ClusterError, InputError


@pytest.fixture(params=["cluster", "inline"])
def any_engine(request, engine):
    return engine if request.param == "cluster" else InlineEngine()


def refuse(item):
    raise InputError(f"Line {item} is short.")


def test_futures_arrive_as_values_in_tasks_and_in_graphs(any_engine):
    three = any_engine.submit(operator.add, 1, 2)
    nested = any_engine.submit(repr, [three, (three, {"a": three})])
    graphs = any_engine.start([dask.delayed(abs)(three), dask.delayed(sum)([three, three])])
    assert any_engine.gather([nested, *graphs]) == ["[3, (3, {'a': 3})]", 3, 6]


def test_a_value_that_looks_like_a_task_stays_a_value(any_engine):
    value = any_engine.submit(tuple, [len, "ab"])
    assert any_engine.gather(any_engine.start([dask.delayed(len)(value)])) == [2]


def test_graphs_started_together_run_a_shared_task_once(any_engine):
    shared = dask.delayed(time.perf_counter_ns)()
    first, second = any_engine.gather(
        any_engine.start([dask.delayed(int)(shared), dask.delayed(int)(shared)])
    )
    assert first == second


def test_nothing_to_do(any_engine):
    assert any_engine.gather(any_engine.start([])) == any_engine.fan_out(abs, []) == []


def test_fan_out_keeps_the_order_and_shares_a_future(any_engine):
    shared = any_engine.submit(np.arange, 1000)
    results = any_engine.fan_out(np.multiply, iter(range(12)), shared)
    assert [result[1] for result in results] == list(range(12))


def test_a_task_s_error_arrives_unchanged(any_engine):
    with pytest.raises(InputError, match=r"^Line 7 is short\.$"):
        any_engine.gather([any_engine.submit(refuse, 7)])
    with pytest.raises(InputError, match=r"^Line 7 is short\.$"):
        any_engine.fan_out(refuse, [7])


def test_branches_give_their_results_in_order(any_engine):
    def branch(number):
        return lambda: any_engine.fan_out(operator.mul, range(5), number)

    assert any_engine.together(*map(branch, range(6))) == [
        [number * item for item in range(5)] for number in range(6)
    ]


def test_the_first_error_of_a_branch_does_not_wait_for_the_others(engine):
    release = threading.Event()
    with pytest.raises(InputError):
        engine.together(release.wait, lambda: refuse(1))
    release.set()


def test_a_stage_entered_side_by_side_is_timed_once(engine):
    both_inside = threading.Barrier(2)

    def branch():
        with engine.stage("reading"):
            both_inside.wait()
            time.sleep(0.05)

    start = time.perf_counter()
    engine.together(branch, branch)
    assert 0.05 <= engine.timings["reading"] <= time.perf_counter() - start


def test_a_fork_has_its_share_and_ends_with_its_parent(engine):
    with engine.fork(0.25) as fork:
        assert fork.memory == engine.memory // 4
        engine.close()
        with pytest.raises(ClusterError, match="stopped"):
            fork.submit(int)
