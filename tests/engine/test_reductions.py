import weakref
from functools import partial

import dask

from gia_dist.engine.reductions import Reduction, reduced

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
