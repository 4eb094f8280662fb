"""The classes that a step's outcome is counted in, and the scores that stand for it."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers

# The win buckets that game mathematicians use, in stakes.
BUCKETS = np.array([0, 0.1, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 5e3, 1e4, 5e4, 1e5, 1e6])

COMMON_PRIZES = 96
SUSPECT_PRIZES = 32
FEWEST_TO_TEST = 8  # Fewer wins of one prize cannot reject, even all in one run.
BIG_SHARE = 0.02
CLIPPED_SHARE = 0.001

Histogram = tuple[Floats, Floats]


def just_above(values: Floats) -> Floats:
    """Amounts that agree to six digits are one prize: win / stake is rarely exact."""
    return values + 6e-6 * np.maximum(np.abs(values), 0.01)


def just_below(values: Floats) -> Floats:
    return -just_above(-values)


def histogram(net: Floats, weights: Floats | None = None) -> Histogram:
    values, counts = np.unique(net, return_counts=True) if weights is None else (net, weights)
    unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 0.01))) - 5)
    values, index = np.unique(np.round(np.round(values / unit) * unit, 8), return_inverse=True)
    return values + 0.0, np.bincount(index, counts).astype(float)


def aligned(histograms: list[Histogram]) -> tuple[Floats, Floats]:
    """All the values, and a row of weights on them for each histogram."""
    values = np.unique(np.concatenate([own for own, _ in histograms]))
    rows = [np.bincount(np.searchsorted(values, own), n, len(values)) for own, n in histograms]
    return values, np.array(rows)


def merge_histograms(parts: list[Histogram]) -> Histogram:
    values, counts = aligned(parts)
    return values, counts.sum(axis=0)


@dataclass(frozen=True)
class Outcomes:
    """Class i holds the net results above edges[i - 1] and up to edges[i]."""

    edges: Floats
    prizes: Floats  # The single results that have a test of their own.
    prize_weights: Floats  # Each one's part of their budget.
    thresholds: Floats  # The share of results above each of these is tested.
    by_hit: bool  # The first score is a win's indicator; else it is the result's rank.
    won_above: float
    big_above: float
    clip: tuple[float, float]
    level: Floats  # The first score of each class.
    surprise: Floats  # Each class's information, in bits.
    centre: Floats  # The mean and deviation of the first two scores.
    spread: Floats

    def class_above(self, values: Floats) -> Integers:
        """The first class that lies wholly above each value."""
        return np.searchsorted(self.edges, just_above(values)) + 1

    def class_from(self, values: Floats) -> Integers:
        return np.searchsorted(self.edges, just_below(values)) + 1


def choose_outcomes(nets: list[Floats], single_spins: bool) -> Outcomes:
    """`single_spins`: each result is one spin, in stakes."""
    values, counts = aligned([histogram(net) for net in nets])
    share = counts.sum(axis=0) / counts.sum()
    below = np.cumsum(share)

    def quantile(levels: Floats) -> Floats:
        return values[np.minimum(np.searchsorted(below, levels), len(values) - 1)]

    def cut(top_share: float) -> float:
        """The result that has nearest this share above it, by ratio."""
        above = np.maximum(1 - below, 1e-300)
        return float(values[np.argmin(np.abs(np.log(above / top_share)))])

    tails = 0.5 ** np.arange(4, np.log2(counts.sum() / FEWEST_TO_TEST))
    levels = np.concatenate([tails, np.arange(2, 15) / 16, 1 - tails])
    thresholds = np.unique(np.concatenate([quantile(levels), [cut(0.5), cut(BIG_SHARE)]]))
    if single_spins:
        thresholds = np.union1d(thresholds, BUCKETS - 1)
    lost = just_above(np.array(-1.0))
    by_hit = single_spins and (0 < share[values > lost].sum() < 0.9 or cut(0.5) == -1)
    # The hit rate has its own test, which these would only repeat.
    repeats = int(by_hit and values[0] == -1)
    prizes, weights = _prizes_to_test(values[repeats:], counts[:, repeats:])
    single = np.append(prizes, 0.0)
    edges = np.union1d(just_above(np.union1d(thresholds, single)), just_below(single))

    classes = np.searchsorted(edges, values)
    mass = np.bincount(classes, share, len(edges) + 1)
    level = (np.append(edges, np.inf) > lost) * 1.0 if by_hit else np.cumsum(mass) - mass / 2
    # A game whose every win is rare keeps them all.
    ceiling = max(quantile(np.array(1 - CLIPPED_SHARE)), values[min(1, len(values) - 1)])
    clip = (float(quantile(np.array(CLIPPED_SHARE))), float(ceiling))
    scores = np.array([level[classes], np.clip(values, *clip)])
    centre = scores @ share
    return Outcomes(
        edges=edges,
        prizes=prizes,
        prize_weights=weights,
        thresholds=thresholds[thresholds != -1] if by_hit else thresholds,
        by_hit=bool(by_hit),
        won_above=-1.0 if by_hit else cut(0.5),
        big_above=cut(BIG_SHARE),
        clip=clip,
        level=level.astype(float),
        surprise=-np.log2(np.maximum(mass, 1 / counts.sum())),
        centre=centre,
        spread=np.sqrt(np.maximum((scores - centre[:, None]) ** 2 @ share, 1e-300)),
    )


def _prizes_to_test(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The commonest prizes, and the rarer ones that differ most.

    The second kind is picked by looking at the labels, so each pays for all that were looked at.
    """
    total = counts.sum(axis=0)
    eligible = np.flatnonzero(total >= FEWEST_TO_TEST)
    eligible = eligible[np.argsort(-total[eligible], kind="stable")]
    common, rare = eligible[:COMMON_PRIZES], eligible[COMMON_PRIZES:]
    expected = total[rare] * counts[0].sum() / total.sum()
    gap = np.abs(counts[0, rare] - expected) / np.sqrt(total[rare])
    suspects = rare[np.argsort(-gap, kind="stable")[:SUSPECT_PRIZES]]
    weights = [0.7 / len(common) for _ in common] + [0.3 / len(rare) for _ in suspects]
    return values[np.concatenate([common, suspects])], np.array(weights)
