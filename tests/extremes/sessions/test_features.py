from itertools import groupby

import numpy as np
import pytest
from scipy import stats

from gia_dist.extremes.sessions.chance import AnomalyFeature, Chance, MeanLaw
from gia_dist.extremes.sessions.features import Features, Yardstick
from tests.blocks import block_of


def longest(steps, key, counts):
    return max((len(list(run)) for k, run in groupby(steps, key) if counts(k)), default=0)


def slow_features(net, shows_spins, cap, hit_rate):
    def hit(step):
        return step > -1 if shows_spins else step >= 0

    hot_rate = 9 * hit_rate / (9 * hit_rate + 1 - hit_rate)
    ratios = np.log(np.where(hit(net), hot_rate / hit_rate, (1 - hot_rate) / (1 - hit_rate)))
    spans = [(i, j) for j in range(len(net) + 1) for i in range(j + 1)]
    return Features(
        steps=len(net),
        capped_net=np.minimum(net, cap).sum(),
        hits=hit(net).sum(),
        best_step=net.max(),
        third_step=np.sort(net)[-3] if len(net) > 2 else -np.inf,
        worst_step=net.min(),
        drawdown=max(-net[i:j].sum() for i, j in spans),
        dry_streak=longest(net, hit, lambda is_hit: not is_hit),
        hit_streak=longest(net, hit, bool),
        repeat_streak=longest(net, float, lambda step: hit(step) or not shows_spins),
        heat=max(ratios[i:j].sum() for i, j in spans),
    )


@pytest.mark.parametrize("shows_spins", [True, False])
def test_features_match_their_definitions(shows_spins):
    random = np.random.default_rng(0)
    lengths = random.integers(1, 25, 60)
    block = block_of(random.choice([-2, -1, -1, -1, -0.5, 0, 4, 50], lengths.sum()), lengths)
    first_steps = random.integers(1, lengths + 1)
    yardstick = Yardstick.of(block.net, 10.0, shows_spins)
    measured = yardstick.measure_twice(block.net, block.offsets, first_steps)
    for features, steps in zip(measured, (first_steps, lengths), strict=True):
        expected = [
            slow_features(block.net[start : start + count], shows_spins, 10, yardstick.hit_rate)
            for start, count in zip(block.offsets, steps, strict=False)
        ]
        np.testing.assert_allclose(np.transpose(features), expected, atol=1e-12)


@pytest.mark.parametrize(("hits", "steps"), [(20, 30), (200, 500), (800, 1000), (100, 1000)])
def test_a_means_surprise_is_near_the_binomial_tail(hits, steps):
    law = MeanLaw.of(np.array([0.0, 1.0]), np.array([7.0, 3.0]))
    high, low = law.surprises(np.array([hits]), np.array([steps]))
    binomial = stats.binom(steps, 0.3)
    exact = -min(binomial.logsf(hits - 1), binomial.logcdf(hits))
    assert max(high[0], low[0]) == pytest.approx(exact, abs=1, rel=0.01)
    assert min(high[0], low[0]) == 0


@pytest.mark.parametrize("length", [20, 200, 2000])
def test_a_surprise_means_much_the_same_at_every_length(length):
    random = np.random.default_rng(0)
    size = 2000 * length
    net = (random.random(size) < 0.3) * random.lognormal(0.5, 1, size) - 1
    chance = Chance.of(net, shows_spins=True)
    surprises = chance.surprises(chance.yardstick.measure(block_of(net, [length] * 2000)))
    varying = [
        o
        for o in AnomalyFeature
        if o not in (AnomalyFeature.LARGEST_LOSS, AnomalyFeature.REPEAT_STREAK)
    ]
    one_in_100 = np.quantile(surprises[:, varying], 0.99, axis=0)
    np.testing.assert_allclose(one_in_100, np.log(100), atol=2.5)
