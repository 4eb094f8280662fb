"""Each context against a plain loop over the spins before it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gia_dist.checks import CHECKS, memory, sessions
from gia_dist.profiles.coding import CodedBlock
from gia_dist.verdict.runs import contexts_of
from tests.blocks import block_of


@pytest.fixture(scope="module", params=range(2))
def block(request):
    random = np.random.default_rng(request.param)
    lengths = random.integers(1, 400, 20)
    prizes = random.choice([0, 0.5, 2, 10, 60], lengths.sum(), p=[0.7, 0.15, 0.1, 0.04, 0.01])
    return block_of(prizes - 1, lengths)


def by_loop(block, describe):
    """`describe` is given the wins before each spin of a session."""
    wins = np.split(block.net + 1, block.offsets[1:-1])
    return [describe(own[:position]) for own in wins for position in range(len(own))]


def assert_same_partition(block, context, expected):
    """Equal descriptions have one category, others another, and None has 0."""
    found = context.categorize(CodedBlock(block, True)).tolist()
    pairs = set(zip(found, expected, strict=True))
    assert len(pairs) == len(set(found)) == len(set(expected)) > 3
    assert (0, None) in pairs


def run_length(flags):
    return int(np.argmax(np.append(flags[::-1] != flags[-1], True)))


def test_the_previous_result(block):
    assert_same_partition(
        block, memory.PREVIOUS, by_loop(block, lambda w: w[-1] if len(w) else None)
    )


def test_streaks(block):
    def streak(wins):
        if not len(wins):
            return None
        length = run_length(wins > 0)
        return -min(length, 8) if wins[-1] else np.sum(length >= memory.LOSS_STREAKS)

    assert_same_partition(block, memory.HIT_STREAK, by_loop(block, streak))


def test_a_stretch_does_not_know_the_streak_that_it_begins_in():
    stretch = replace(block_of([-1, -1, -1, 1, -1, -1], [6]), starts=np.array([25]))
    assert np.flatnonzero(memory.HIT_STREAK.categorize(CodedBlock(stretch, True))).tolist() == [
        4,
        5,
    ]


def test_the_gap_since_a_big_win(block):
    def gap(wins):
        big = np.flatnonzero(wins >= 10)
        # A session that opens with big wins is not followed until they end.
        if not len(big) or len(big) == len(wins):
            return None
        return np.sum(len(wins) - big[-1] >= memory.GAPS)

    assert_same_partition(block, memory.SINCE_BIG[10], by_loop(block, gap))


def test_recent_hits_and_results(block):
    hits = by_loop(block, lambda w: np.count_nonzero(w[-8:]) if len(w) >= 8 else None)
    assert_same_partition(block, memory.RECENT_HITS[8], hits)

    def octave(wins):
        if len(wins) < 16:
            return None
        net = wins[-16:].sum() - 16
        return 0 if abs(net) < 1 else math.copysign(1 + math.floor(math.log2(abs(net))), net)

    assert_same_partition(block, memory.RECENT_NET[16], by_loop(block, octave))


def test_the_hit_rate_so_far_is_recovered_from_its_category(block):
    categories = sessions.HIT_RATE.context.categorize(CodedBlock(block, True))
    at = block.offsets[:-1][block.lengths > 64] + 64
    doublings, angle = np.divmod(categories[at] - 256, 256)
    rates = [np.mean(block.net[step - 64 : step] > -1) for step in at]
    assert (doublings == 3).all()
    np.testing.assert_allclose(angle, 16 * np.arcsin(np.sqrt(rates)), atol=0.5)


@pytest.mark.parametrize("context", contexts_of(CHECKS)[:-1], ids=lambda context: context.name)
def test_no_context_looks_ahead(block, context):
    """Else players who stop would move it."""
    cut = block.take_steps(np.flatnonzero(block.positions < 150))
    other = replace(cut, net=np.where(cut.positions == 149, 59.0, cut.net))
    whole = context.categorize(CodedBlock(block, True))[block.positions < 150]
    np.testing.assert_array_equal(context.categorize(CodedBlock(other, True)), whole)
