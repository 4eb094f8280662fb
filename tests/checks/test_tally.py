from dataclasses import replace

import numpy as np
import pytest

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.plan import make_plan
from gia_dist.checks.tally import merge_tallies, tally
from tests.blocks import block_of


@pytest.fixture(scope="module", params=range(3))
def block(request):
    random = np.random.default_rng(request.param)
    lengths = random.integers(1, 400, 30)
    prizes = random.choice([0, 0.3, 2, 50], lengths.sum(), p=[0.8, 0.1, 0.08, 0.02])
    return block_of(prizes - 1, lengths, stake=random.choice([1, 2, 5], lengths.sum()))


@pytest.fixture(scope="module")
def plan(block):
    return make_plan([block], len(block.net), 1, True, seed=3)


def hits_by(block, category_of):
    """The count and hits of each category, given the wins before the spin."""
    found = {}
    for session in np.split(block.net > -1, block.offsets[1:-1]):
        for position, won in enumerate(session):
            category = category_of(session[:position])
            if category is not None:
                found[category] = found.get(category, 0) + np.array([1, won])
    return {category: tuple(sums) for category, sums in found.items()}


def tallied(block, plan, context):
    totals = tally(block, plan).context(plan, context).sum(axis=0)
    return {category: tuple(sums[:2]) for category, sums in enumerate(totals) if sums[0]}


def test_streaks_match_a_plain_loop(block, plan):
    def streak(past):
        if not len(past):
            return None
        length = np.argmax(np.append(past[::-1] != past[-1], True))
        if past[-1]:
            return kernels.WIN_STREAKS - min(length, kernels.WIN_STREAKS)
        return kernels.WIN_STREAKS + np.sum(length >= kernels.LOSS_STREAK_EDGES) - 1

    assert tallied(block, plan, kernels.STREAK) == hits_by(block, streak)


def test_lags_and_periods_match_a_plain_loop(block, plan):
    lag, period = plan.lag.steps, plan.period.steps
    lagged = hits_by(block, lambda past: int(past[-lag]) if len(past) >= lag else None)
    assert tallied(block, plan, kernels.LAGGED) == lagged
    assert tallied(block, plan, kernels.PERIOD) == hits_by(block, lambda past: len(past) % period)


@pytest.mark.parametrize("steps", [8, 128, 0])
def test_windows_match_a_plain_loop(block, plan, steps):
    rate = np.mean(block.net > -1)

    def heat(past):
        if len(past) < max(steps, 8):
            return None
        window = past[-steps:]
        z = (window.sum() - rate * len(window)) / np.sqrt(rate * (1 - rate) * len(window))
        return int(np.clip(np.round(z), -5, 5)) + 5

    context = kernels.FIRST_WINDOW + kernels.WINDOWS.index((0, steps))
    assert tallied(block, plan, context) == hits_by(block, heat)


def test_amounts_are_the_plain_sums(block, plan):
    sums = tally(block, plan)
    assert sums.amount(kernels.STAKED).sum() == block.stake.sum()
    assert sums.amount(kernels.MONEY_NET).sum() == pytest.approx(block.stake @ block.net)
    assert sums.amount(kernels.SQUARE).sum() == pytest.approx(block.net @ block.net)
    assert sorted(sums.class_counts[sums.class_counts > 0]) == sorted(
        np.unique(block.net, return_counts=True)[1]
    )


def test_blocks_do_not_change_the_tally(block, plan):
    order = np.random.default_rng(0).permutation(len(block))
    parts = merge_tallies([tally(block.take(units), plan) for units in np.array_split(order, 4)])
    whole = tally(block, plan)
    for name, value in vars(whole).items():
        if name == "phrases":
            assert sorted(value.T.tolist()) == sorted(parts.phrases.T.tolist())
        else:
            np.testing.assert_allclose(getattr(parts, name), value, atol=1e-9)


def test_division_noise_does_not_split_a_prize(block, plan):
    noisy = replace(block, net=(block.net + 1).astype(np.float32).astype(float) - 1)
    np.testing.assert_array_equal(tally(noisy, plan).class_counts, tally(block, plan).class_counts)
