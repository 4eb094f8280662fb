"""Which series each model trains on, and which it scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.settings import Settings

BASELINE, CANDIDATE, CONTROL = range(3)
# The two comparisons: the baseline against the candidate, and against an unchanged game.
POSITIVE, NEGATIVE = range(2)
ABSENT = -1

FEWEST_SERIES = 15  # A run. With fewer, no figure would mean anything.
FEWEST_FOLDS = 4
FOLD_SERIES = 10  # Small runs get fewer folds, so that each has about this many series a run.
TUNING_FOLDS = 3
CHAIN_BLOCKS = 5


def count_folds(settings: Settings, series: int) -> int:
    """The folds for runs of at least this many series. The thesis has more for longer series."""
    if settings.folds:
        return settings.folds
    usual = 10 if settings.length < 1000 else 15 if settings.length < 2000 else 20
    affordable = min(series, settings.train_series // 2) // FOLD_SERIES
    return max(min(usual, affordable), FEWEST_FOLDS)


@dataclass(frozen=True)
class FoldAssignment:
    """Every series, with those that models may train on first."""

    source: Integers  # Its row in the series as they were made.
    run: Integers
    fold: Integers  # Folds from `folds` up are kept for tuning.
    first: Integers  # The first and last session in it, numbered within its run and fold.
    last: Integers
    trainable: int
    folds: int

    @classmethod
    def from_series(
        cls, run: Integers, fold: Integers, first: Integers, last: Integers, folds: int, cap: int
    ) -> "FoldAssignment":
        """For series that lie by run and then by fold. No model trains on more than `cap`."""
        sizes = np.bincount(run, minlength=3)
        capped = sizes[BASELINE] + max(sizes[CANDIDATE], sizes[CONTROL]) > cap
        # Two runs and all folds but one share the cap equally.
        beyond = capped & (_locate_in_groups(run, fold)[0] >= max(cap // (2 * (folds - 1)), 1))
        order = np.argsort(beyond, kind="stable")
        trainable = int(np.sum(~beyond))
        return cls(order, run[order], fold[order], first[order], last[order], trainable, folds)

    def __len__(self) -> int:
        return len(self.run)

    @property
    def has_control(self) -> bool:
        return bool((self.run == CONTROL).any())

    def has_enough(self, case: int) -> bool:
        labels = self.get_labels(case)
        return bool(min(np.sum(labels == 0), np.sum(labels == 1)) >= FEWEST_SERIES)

    def find_scoring_bounds(self) -> list[int]:
        """Where the series beyond the trainable ones change run or fold."""
        place, _ = _locate_in_groups(self.run[self.trainable :], self.fold[self.trainable :])
        return [*(self.trainable + np.flatnonzero(place == 0)).tolist(), len(self)]

    def get_labels(self, case: int) -> Integers:
        """Each series's class in this comparison: 0, 1 or `ABSENT`."""
        if case == POSITIVE or self.has_control:
            other = CANDIDATE if case == POSITIVE else CONTROL
            labels = np.where(self.run == BASELINE, 0, np.where(self.run == other, 1, ABSENT))
        else:
            # Each fold's earlier sessions against its later ones, in their random order. Folds take
            # turns with an odd one out.
            place, size = _locate_in_groups(
                self.run, self.fold, np.arange(len(self)) < self.trainable
            )
            labels = np.where(self.run == BASELINE, 2 * place + self.fold % 2 >= size, ABSENT)
        return np.where(self.fold < self.folds, labels, ABSENT)


def _locate_in_groups(*keys: NDArray) -> tuple[Integers, Integers]:
    """Each row's place among its neighbours with the same keys, and how many those are."""
    rows = len(keys[0])
    changes = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], axis=0)) + 1
    bounds = np.concatenate([[0], changes, [rows]])
    sizes = np.diff(bounds)
    return np.arange(rows) - np.repeat(bounds[:-1], sizes), np.repeat(sizes, sizes)


@dataclass(frozen=True, order=True)
class FoldSplit:
    """The folds that one model trains on, and those that it scores."""

    case: int
    trains: tuple[int, ...]
    scores: tuple[int, ...]
    pruned: bool = False

    def derive_seed(self, seed: int) -> int:
        """Keyed by the piece of work, never by the worker."""
        key = [seed, self.case, len(self.trains), *self.trains]
        return int(np.random.SeedSequence(key).generate_state(1)[0] >> 1)


def plan_cross_validation(case: int, folds: int, rounds: int) -> dict[tuple[int, int], FoldSplit]:
    """The model for each (scored fold, calibration fold), with `rounds` of them a scored fold.

    A model that leaves out two folds scores each, calibrated on the other. So folds go in pairs,
    and ten folds take five models a round.
    """
    # Folds whose numbers have the same sum, modulo `folds`, are partners. Odd sums come first,
    # as with an even number of folds they leave none alone.
    sums = [*range(1, folds, 2), *range(0, folds, 2)]
    plan = {}
    for fold in range(folds):
        partners = [(total - fold) % folds for total in sums]
        for partner in [other for other in partners if other != fold][:rounds]:
            others = tuple(other for other in range(folds) if other not in (fold, partner))
            plan[fold, partner] = FoldSplit(case, others, (min(fold, partner), max(fold, partner)))
    return plan


def plan_forward_chain(folds: int, pruned: bool) -> list[FoldSplit]:
    """Forward-chaining splits, for the p-value: no two of their models train on each other."""
    # The chain runs down to folds 0 and 1, whose model, unless pruned, cross-validation has too.
    blocks = [
        block.tolist() for block in np.array_split(np.arange(folds), min(folds, CHAIN_BLOCKS))
    ]
    return [
        FoldSplit(POSITIVE, tuple(range(block[-1] + 1, folds)), tuple(block), pruned)
        for block in blocks[:-1]
    ]
