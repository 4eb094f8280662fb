from collections import Counter

import numpy as np
import pandas as pd
import pytest

from gia_dist.extremes import AngularMVSet, Damex, RankStandardiser

GROUPS = [(0, 1), (2, 3, 4), (5,), (6, 7)]


def grouped(size, seed=0):
    """Heavy tails that are large together within each group, and independent between groups."""
    random = np.random.default_rng(seed)
    shocks = random.pareto(1, (size, len(GROUPS))) + 1
    return shocks.repeat([len(group) for group in GROUPS], 1) * random.uniform(1, 2, (size, 8))


def lumpy(size, seed=0):
    """Extremes in two bundles of directions."""
    random = np.random.default_rng(seed)
    directions = np.array([[1, 0.1, 1], [0.3, 1, 0.3]])[random.integers(2, size=size)]
    return (random.pareto(1, (size, 1)) + 1) * directions * random.lognormal(0, 0.1, (size, 3))


def test_the_score_is_the_cells_mass_over_the_squared_radius():
    rows = grouped(2500)[:, :3]
    ranks = RankStandardiser().fit_transform(rows)
    extreme = ranks.max(axis=1) >= 50
    radii = ranks[extreme].max(axis=1)
    cells = [(v.argmax(), *np.minimum(v / v.max() * 3, 2).astype(int)) for v in ranks[extreme]]
    counts = Counter(cells)
    expected = np.array([counts[cell] for cell in cells]) / 50 / radii**2
    fitted = AngularMVSet(0.8, divisions=3).fit(rows)
    np.testing.assert_allclose(fitted.score_samples(rows[extreme]), expected)
    held = np.cumsum(sorted(counts.values(), reverse=True))
    assert fitted.volume_ == (np.argmax(held >= 0.8 * len(cells)) + 1) / (3 * 3**2)


@pytest.mark.parametrize("spread", [0.3, 1])
@pytest.mark.parametrize("columns", [6, 10, 30])
def test_the_mass_holds_where_most_cells_are_empty(columns, spread):
    # The level rests on the top few rows of each column, so one fit's share is noisy.
    shares = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        sizes = random.pareto(2, (2, 10_000, 1))
        train, new = sizes * random.lognormal(0, spread, (2, 10_000, columns))
        angular, damex = AngularMVSet().fit(train), Damex().fit(train)
        extremes = new[angular.radius(new) >= angular.threshold_]
        inside = angular.contains(extremes), *(d.predict(extremes) == 1 for d in (angular, damex))
        shares.append(np.mean(inside, axis=1))
    assert np.all(np.mean(shares, axis=0) > 0.9)


@pytest.mark.parametrize(
    "detector",
    [AngularMVSet(0.9, k=2000, divisions=8), AngularMVSet(0.9, k=2000, divisions="auto")],
)
def test_the_set_holds_its_share_of_new_extremes(detector):
    new = lumpy(100_000, seed=1)
    detector.fit(lumpy(100_000))
    extremes = new[detector.radius(new) >= detector.threshold_]
    # Cells are joined whole, so the last one may overshoot.
    last_cell = detector.paving_.members.counts.min() / detector.n_extremes_
    assert 0.87 < detector.contains(extremes).mean() < 0.93 + last_cell
    assert np.mean(detector.predict(extremes) == 1) == pytest.approx(0.9, abs=0.03)
    assert detector.volume_ < 0.5


@pytest.mark.parametrize("detector", [AngularMVSet(), Damex()], ids=repr)
def test_an_odd_direction_is_more_abnormal_than_a_larger_usual_extreme(detector):
    detector.fit(grouped(40_000)[:, :3])
    ordinary, usual, odd = detector.score_samples([[3, 3, 3], [3000, 3000, 3], [1000, 3, 1000]])
    assert ordinary > usual > odd


@pytest.mark.parametrize("detector", [AngularMVSet(), Damex()], ids=repr)
def test_the_radius_orders_the_rows_of_an_empty_cell(detector):
    detector.fit(grouped(40_000)[:, :2])
    near, far = detector.score_samples([[1000, 3], [10_000, 3]])
    assert near > far > 0


@pytest.mark.parametrize("kind", [AngularMVSet, Damex])
def test_lower_tails_count_only_when_asked_for(kind):
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    flags = [kind(tails=t).fit(rows).predict([[-9, 0], [9, 0]]) for t in ("upper", "lower", "both")]
    assert np.array(flags).tolist() == [[1, -1], [-1, 1], [-1, -1]]


def test_the_penalised_paving_grows_finer_with_more_extremes():
    rows = lumpy(100_000)
    few, many = (AngularMVSet(k=k, divisions="auto").fit(rows).divisions_ for k in (20, 10_000))
    assert few < many < 32


def test_the_tolerance_shrinks_the_set():
    rows = grouped(10_000)[:, :2]
    exact, loose, bound = (AngularMVSet(divisions=8, tolerance=t).fit(rows) for t in (0, 0.4, "vc"))
    assert exact.volume_ > loose.volume_ > bound.volume_ == 1 / 16
    psi = np.sqrt(2 / 100) * (2 * np.sqrt(16 * np.log(201)) + 3 * np.sqrt(np.log(20)))
    assert bound.tolerance_ == pytest.approx(psi)


@pytest.mark.parametrize("size", [2_000, 200_000])
def test_damex_recovers_planted_groups(size):
    groups = Damex().fit(grouped(size)).groups_
    assert set(list(groups)[: len(GROUPS)]) == set(GROUPS)
    assert sum(groups[group] for group in GROUPS) > 0.55 * sum(groups.values())


def test_damex_drops_light_faces_and_names_the_rest():
    frame = pd.DataFrame(grouped(100_000), columns=list("abcdefgh"))
    fitted = Damex(epsilon=0.3, min_share=1).fit(frame)
    assert sorted(map("".join, fitted.group_names_)) == ["ab", "cde", "f", "gh"]
    # A column is extreme in k rows, so a group of one has a mass of 1, less what strays.
    assert fitted.groups_[(5,)] == pytest.approx(1, abs=0.1)


def test_angular_sets_within_groups_see_an_odd_ratio():
    rows = grouped(100_000)[:, :3]
    probes = [[3000, 3000, 3], [3000, 200, 3]]
    faces, angles = Damex().fit(rows), Damex(divisions=4).fit(rows)
    assert faces.contains(probes).tolist() == [True, True]
    assert angles.contains(probes).tolist() == [True, False]
    usual, odd = angles.score_samples(probes)
    assert odd < usual / 100
