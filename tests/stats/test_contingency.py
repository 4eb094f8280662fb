"""Tests of tables, against SciPy and against their own level."""

import numpy as np
import pytest
from scipy import stats

from gia_dist.stats.contingency import Contingency, measure_association


def p_value(counts, **kind):
    """`counts` are run x group x stratum x category."""
    counts = counts.astype(float)
    return Contingency(counts.sum(axis=1), **kind).test(lambda strata: [counts[:, :, strata]])


def test_residuals_add_up_to_pearsons_statistic():
    counts = np.random.default_rng(0).poisson([[50.0], [200.0]], (2, 12)).astype(float)
    squares = (Contingency(counts[:, None]).residuals ** 2).sum()
    assert squares == pytest.approx(stats.chi2_contingency(counts).statistic)


def test_association_is_pearsons_test():
    counts = np.random.default_rng(0).poisson(60, (5, 7)).astype(float)
    found, _ = measure_association(counts[None])
    assert found == pytest.approx(stats.chi2_contingency(counts).pvalue)


@pytest.mark.parametrize("likeness", [1e6, 2], ids=["independent rows", "sessions unalike"])
def test_the_level_holds(likeness):
    random = np.random.default_rng(0)
    shares = random.dirichlet(likeness * 0.6 ** np.arange(8), (200, 2, 40, 3))
    p_values = [
        p_value(random.multinomial(30, own), is_ordered=True, has_tails=True) for own in shares
    ]
    assert np.mean(np.array(p_values) < 0.02) <= 0.03


def test_one_cell_and_a_bias_over_many_are_both_found():
    random, fair = np.random.default_rng(0), np.full(200, 1 / 200)
    one, many = fair * (np.arange(200) != 7), fair * (1 + 0.08 * (-1) ** np.arange(200))
    for shares in (one, many):
        runs = [random.multinomial(600, own / own.sum(), (128, 1)) for own in (fair, shares)]
        assert p_value(np.array(runs)) < 1e-6
