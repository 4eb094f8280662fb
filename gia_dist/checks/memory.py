"""Memory: whether earlier spins bear on the next one."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from gia_dist.checks import context_kernels as kernels
from gia_dist.checks.context_kernels import LONGEST_STREAK
from gia_dist.checks.contrasts import (
    Contrast,
    big_wins,
    contrast_family,
    each_category,
    normal_scores,
    spins,
)
from gia_dist.checks.evidence import Family
from gia_dist.checks.pair import Pair
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Confounder
from gia_dist.checks.scoring import BIG, BIG_SHARE, Scoring
from gia_dist.checks.screening import pick_lag, won_steps
from gia_dist.checks.sessions import BALANCE, HIT_RATE, SoFar
from gia_dist.jit import read_only
from gia_dist.profiles import grid
from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.kernels import Codes
from gia_dist.wording import amount

WIN_STREAKS = 8
# The first length in each band: exact at first, as a pity timer fires at one length.
LOSS_STREAKS = np.union1d(np.arange(1, 32), np.geomspace(32, LONGEST_STREAK, 19).round())
GAPS = np.unique(np.geomspace(1, LONGEST_STREAK, 23).round())
_LENGTHS = np.arange(-LONGEST_STREAK, LONGEST_STREAK + 1)
# The streak of each category from 1 up. Wins are negative.
_STREAKS = np.append(np.arange(-WIN_STREAKS, 0), LOSS_STREAKS)
_STREAK_BANDS = np.searchsorted(_STREAKS, _LENGTHS.clip(-WIN_STREAKS), "right") * (_LENGTHS != 0)
_GAP_BANDS = np.searchsorted(GAPS, _LENGTHS.clip(0) + 1, "right") * (_LENGTHS != 0)
BIG_WINS = (3, 10, 50)


def _look_back(coded: CodedBlock, codes: Codes, keys: np.ndarray, lag: int) -> Codes:
    categories = coded.new_codes()
    kernels.look_back(coded.offsets, codes, keys.astype(np.uint16), lag, categories)
    return categories


def _previous_class(coded: CodedBlock) -> Codes:
    classes = coded.classes
    return _look_back(coded, classes.expand(len(coded.block.net)), classes.keys, 1)


def _find_streaks(
    coded: CodedBlock, known: np.ndarray, flags: np.ndarray, bands: np.ndarray
) -> Codes:
    categories = coded.new_codes()
    kernels.find_streaks(coded.offsets, known, flags, bands.astype(np.uint16), categories)
    return categories


def _streak_of(by_hit: bool, coded: CodedBlock) -> Codes:
    flags = coded.hits if by_hit else coded.above(0.0)
    return _find_streaks(coded, coded.block.starts == 0, flags, _STREAK_BANDS)


def _at_least(win: float) -> float:
    """The net result that the prizes of this size or more lie above."""
    return win * (1 - 1e-4) - 1


def _gap_since(win: float, coded: CodedBlock) -> Codes:
    # The steps before a unit's first such win are no gap after one.
    known = np.zeros(len(coded.block), bool)
    return _find_streaks(coded, known, coded.above(_at_least(win)), _GAP_BANDS)


def _hit_bands(steps: int) -> Codes:
    """Each about a deviation wide, at any hit rate."""
    angles = np.arcsin(np.sqrt(np.arange(steps + 1) / steps))
    return (1 + np.rint(2 * math.sqrt(2 * steps) * angles)).astype(np.uint16)


def _recent_hits(steps: int, coded: CodedBlock) -> Codes:
    categories = coded.new_codes()
    kernels.count_recent(coded.offsets, coded.hits, steps, _hit_bands(steps), categories)
    return categories


def _grain(single_spins: bool) -> float:
    return 1.0 if single_spins else 2.0**-20


def _recent_net(steps: int, coded: CodedBlock) -> Codes:
    categories, net = coded.new_codes(), read_only(coded.block.net)
    kernels.sum_recent(coded.offsets, net, steps, _grain(coded.single_spins), categories)
    return categories


PREVIOUS = Context("previous result", _previous_class)
HIT_STREAK = Context("streak of hits", partial(_streak_of, True))
GAIN_STREAK = Context("streak of gains", partial(_streak_of, False), needs_single_spins=True)
SINCE_BIG = {win: Context(f"since {win}x", partial(_gap_since, win), True) for win in BIG_WINS}
RECENT_HITS = {n: Context(f"hits in {n}", partial(_recent_hits, n)) for n in (8, 32, 128)}
RECENT_NET = {n: Context(f"net in {n}", partial(_recent_net, n)) for n in (16, 128)}


def _win_and_loss(scoring: Scoring, by_hit: bool) -> tuple[str, str]:
    if by_hit:
        return "win", "losing spin"
    step = "ten-spin result" if scoring.step_spins > 1 else "result"
    return f"good {step}", f"poor {step}"


def _previous(pair: Pair, weight: float) -> Family | None:
    scoring = pair.scoring
    classes = grid.class_of(scoring.prizes, scoring.single_spins)
    first_won = classes[
        min(int(np.searchsorted(scoring.prizes, scoring.won_above, "right")), len(classes) - 1)
    ]

    def tier(keys: np.ndarray) -> np.ndarray:
        return (keys >= first_won) * (1 + (scoring.of_classes(keys)[:, 1 + BIG] > 0.5))

    sums = pair.by_context(PREVIOUS, tier)
    win, loss = _win_and_loss(scoring, scoring.by_hit)
    contrasts = [
        Contrast(f"straight after a {win}", sums.keys > 0, 2),
        Contrast(f"straight after {big_wins(scoring)}", sums.keys > 1),
    ]
    labels = [(loss.split()[0], win.split()[0], "big")[key] for key in sums.keys]
    return contrast_family(pair, sums, "previous result", labels, contrasts, weight=weight)


def _test_lag(pair: Pair, weight: float) -> Family | None:
    scoring = pair.scoring
    if "lag" not in pair.memo:
        pair.memo["lag"] = pick_lag([won_steps(sample, scoring) for sample in pair.samples])
    lag, (win, loss) = pair.memo["lag"], _win_and_loss(scoring, scoring.by_hit)

    def categorize(sample: CodedBlock) -> Codes:
        return _look_back(
            sample, won_steps(sample, scoring).astype(np.uint16), np.array([1, 2]), lag.steps
        )

    sums = pair.by_context(Context("picked lag", categorize))
    contrasts = [Contrast(f"{spins(pair, lag.steps)} spins after a {win}", sums.keys > 1)]
    axis = f"result {spins(pair, lag.steps)} spins earlier"
    labels = [(loss, win)[key - 1].split()[0] for key in sums.keys]
    return contrast_family(pair, sums, axis, labels, contrasts, weight=weight, share=lag.share)


def _spans(edges: np.ndarray) -> np.ndarray:
    inner = [
        f"{low:.0f}" if high == low + 1 else f"{low:.0f} to {high - 1:.0f}"
        for low, high in pairwise(edges)
    ]
    return np.array([*inner, f"{edges[-1]:.0f} or more"])


def _streak(pair: Pair, weight: float) -> Family | None:
    scoring = pair.scoring
    by_gain = scoring.single_spins and not scoring.by_hit
    sums = pair.by_context(GAIN_STREAK if by_gain else HIT_STREAK)
    win, loss = ("win", "losing spin") if scoring.by_hit else ("gain", "non-gaining step")
    lengths = _STREAKS[sums.keys - 1]
    labels = np.append([f"{n} won" for n in range(WIN_STREAKS, 0, -1)], _spans(LOSS_STREAKS))
    labels = labels[sums.keys - 1].tolist()
    contrasts = [
        Contrast(f"after {-length:.0f} or more {win}s in a row", lengths <= length, 3)
        if length < 0
        else Contrast(f"after {length:.0f} or more {loss}s in a row", lengths >= length)
        for length in lengths[np.abs(lengths) > 1]
    ]
    exactly = each_category([f"after {label} {loss}s in a row" for label in labels])
    contrasts += [contrast for contrast, length in zip(exactly, lengths, strict=True) if length > 1]
    longer = np.maximum(lengths, 0)
    contrasts.append(Contrast(f"after longer runs of {loss}s", longer, len(contrasts) / 6 + 1))
    return contrast_family(pair, sums, "losing streak", labels, contrasts, weight=weight)


def _since_big(pair: Pair, weight: float) -> Family | None:
    scoring = pair.scoring
    if not scoring.single_spins:
        return None
    shares = [scoring.shares[scoring.prizes > _at_least(win)].sum() for win in BIG_WINS]
    win = BIG_WINS[np.argmin(np.abs(np.log(np.maximum(shares, 1e-300) / BIG_SHARE)))]
    sums, big = pair.by_context(SINCE_BIG[win]), f"a win of {win}x or more"
    gaps = GAPS[sums.keys - 1]
    contrasts = [
        Contrast(f"within {gap - 1:.0f} spins after {big}", gaps < gap)
        if gap < 50
        else Contrast(f"after {gap - 1:,.0f} spins without {big}", gaps >= gap)
        for gap in gaps[gaps > 2]
    ]
    labels = _spans(GAPS)[sums.keys - 1].tolist()
    return contrast_family(pair, sums, f"spins since {big}", labels, contrasts, weight=weight)


def _hits_window(steps: int, pair: Pair, weight: float) -> Family | None:
    sums, bands = pair.by_context(RECENT_HITS[steps]), _hit_bands(steps)
    ends = [np.flatnonzero(bands == key)[[0, -1]] for key in sums.keys]
    labels = [f"{low}" if low == high else f"{low} to {high}" for low, high in ends]
    axis = (
        f"{'wins' if pair.scoring.single_spins else 'gains'} in the last {spins(pair, steps)} spins"
    )
    contrasts = [Contrast(f"after many {axis}", normal_scores(sums))]
    return contrast_family(pair, sums, axis, labels, contrasts, weight=weight)


def _net_window(steps: int, pair: Pair, weight: float) -> Family | None:
    sums = pair.by_context(RECENT_NET[steps], lambda keys: keys // 2 * (1 - 2 * (keys % 2)))
    octaves, grain = sums.keys, _grain(pair.scoring.single_spins)
    labels = [amount(np.sign(n) * grain * 2.0 ** (abs(n) - 1), 3) for n in octaves]
    axis = f"net result of the last {spins(pair, steps)} spins"
    contrasts = [Contrast(f"after a high {axis}", normal_scores(sums))]
    return contrast_family(pair, sums, axis, labels, contrasts, weight=weight)


def _so_far(measure: SoFar, pair: Pair, weight: float) -> Family | None:
    sums, name = measure.by_z_score(pair), measure.name(pair.scoring)
    contrasts = [Contrast(f"in sessions whose {name} was above average so far", sums.keys)]
    return measure.family(pair, sums, contrasts, weight)


# Each family's weight, the contexts that profiles count for it, and how it is made. Any other
# context that it asks for is counted in the samples.
FAMILIES: list[tuple[float, list[Context], Callable[[Pair, float], Family | None]]] = [
    (4, [PREVIOUS], _previous),
    (2, [], _test_lag),
    (5, [HIT_STREAK], _streak),
    (2, [SINCE_BIG[10]], _since_big),
    *((1, [own], partial(_hits_window, steps)) for steps, own in RECENT_HITS.items()),
    *((1, [own], partial(_net_window, steps)) for steps, own in RECENT_NET.items()),
    *((1, [measure.context], partial(_so_far, measure)) for measure in (HIT_RATE, BALANCE)),
]


class MemoryCheck(Check):
    name = "memory"
    share = 0.14
    subject = "how earlier spins bear on later ones"
    contexts = tuple(context for _, own, _ in FAMILIES for context in own)
    confounders = (*USUAL_CONFOUNDERS, Confounder.PLAY_WITH_MEMORY)
    not_run = "no session has two spins that could differ"

    def families(self, pair: Pair) -> list[Family | None]:
        return [make(pair, weight) for weight, _, make in FAMILIES]
