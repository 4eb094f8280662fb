import weakref
from functools import partial

import dask

from gia_dist.engine.reductions import Reduction, reduced
from gia_dist.engine.tasks import fuse_reads, join_tasks

ALIVE = weakref.WeakSet()


class Counted:
    def __init__(self, number):
        self.number = number
        ALIVE.add(self)


def scaled(block, factor):
    return block.number * factor


def alive(block, _):
    return len(ALIVE)


def test_a_second_pass_holds_few_blocks_at_once(engine):
    blocks = [dask.delayed(partial(Counted, number))() for number in range(200)]

    def one_pass(factor):
        shared = dask.delayed(factor, traverse=False)
        reductions = [Reduction(scaled, sum, shared), Reduction(alive, max, shared)]
        return engine.start(reduced(blocks, reductions))

    # While the first pass's results live, the scheduler remembers the blocks' tasks.
    first = one_pass(1)
    assert engine.gather(first)[0] == sum(range(200))
    total, most_alive = engine.gather(one_pass(3))
    assert total == 3 * sum(range(200))
    assert most_alive < 40


def test_a_block_is_read_inside_the_task_that_alone_needs_it():
    shared = dask.delayed(2, traverse=False)
    blocks = [dask.delayed(partial(Counted, number))() for number in range(8)]
    [total] = reduced(blocks, [Reduction(scaled, sum, shared)])
    # One block is also wanted for itself, and two others by a second task.
    graphs = [total, blocks[0], dask.delayed(scaled)(blocks[1], 5)]
    keys, tasks = [graph.key for graph in graphs], join_tasks(graphs)
    tasks["a tuple"] = (scaled, blocks[2].key, 1)
    fewer = fuse_reads(tasks, keys)
    assert tasks.keys() - fewer.keys() == {block.key for block in blocks[3:]}
    found = dask.core.get(fewer, keys)
    assert (found[0], found[1].number, found[2]) == (2 * sum(range(8)), 0, 5)
