"""Training and scoring the folds on the workers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.ratio import significance
from gia_dist.ratio.calibration import Calibrator, Labels, fit_calibrator, uncalibrated
from gia_dist.ratio.estimators import FORESTS, Scorer, train
from gia_dist.ratio.folds import ABSENT, POSITIVE, Fit, Roster, chain, cross_validation
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Future

    from gia_dist.engine import Engine


@dataclass(frozen=True)
class Dataset:
    """The estimator's inputs, one row a series, as the workers hold them."""

    roster: Roster
    remote_roster: "Future"
    trainable: "Future"
    spare: list[tuple[range, "Delayed"]]  # The other rows, in blocks of one run and fold.


@dataclass(frozen=True)
class Learnt:
    cases: dict[int, tuple[Floats, Labels]]  # Each series's probability of class 1, and its class.
    p_value: float


@dataclass(frozen=True)
class _Scored:
    rows: Integers
    scores: Floats
    calibrators: dict[int, Calibrator]  # By the fold that each was fitted on.


def learn(engine: "Engine", data: Dataset, cases: Sequence[int], settings: Settings) -> Learnt:
    """Cross-validate each case, and test the positive one."""
    roster = data.roster
    links = chain(roster.folds, pruned=settings.estimator in FORESTS)
    plans = {
        case: cross_validation(case, roster.folds, settings.calibration_folds) for case in cases
    }
    fits = {*links, *(fit for plan in plans.values() for fit in plan.values())}
    # The longest first, so that the workers end together.
    ordered = sorted(fits, key=lambda fit: (fit.pruned, fit.case, -len(fit.trains), fit))
    if data.spare:
        results = _score_beyond_training(engine, data, ordered, settings)
    else:
        shared = data.trainable, data.remote_roster, settings
        results = engine.fan_out(_train_and_score, ordered, *shared)
    scored = dict(zip(ordered, results, strict=True))
    return Learnt(
        {case: _calibrated(roster, case, plan, scored) for case, plan in plans.items()},
        significance.p_value([_link(roster, fit, scored[fit]) for fit in links]),
    )


def _rows(roster: Roster, case: int, folds: tuple[int, ...]) -> tuple[Integers, Labels]:
    """The trainable series of a case in these folds, and their classes."""
    labels = roster.labels(case)[: roster.trainable]
    rows = np.flatnonzero((labels != ABSENT) & np.isin(roster.fold[: roster.trainable], folds))
    return rows, labels[rows] == 1


def _train(fit: Fit, inputs: NDArray[Any], roster: Roster, settings: Settings) -> Scorer:
    rows, labels = _rows(roster, fit.case, fit.trains)
    if fit.pruned:
        # Half the variance of a fully grown forest's scores is its own noise. Stopping here is
        # quicker, and was measured to find a faint change with about 60% of the data.
        settings = replace(settings, min_split=max(settings.min_split, 2 * math.isqrt(len(rows))))
    return train(inputs, rows, labels, settings, fit.seed(settings.seed))


def _score(
    scorer: Scorer, fit: Fit, inputs: NDArray[Any], roster: Roster, settings: Settings
) -> _Scored:
    rows, labels = _rows(roster, fit.case, fit.scores)
    scores = scorer.predict(inputs[rows]) if len(rows) else np.empty(0)

    def calibrator(fold: int) -> Calibrator:
        if settings.calibration == "none":
            return uncalibrated(_rows(roster, fit.case, fit.trains)[1])
        held = roster.fold[rows] == fold
        return fit_calibrator(settings.calibration, scores[held], labels[held])

    return _Scored(rows, scores, {fold: calibrator(fold) for fold in fit.scores})


def _train_and_score(fit: Fit, *shared: Any) -> _Scored:
    return _score(_train(fit, *shared), fit, *shared)


def _score_beyond_training(
    engine: "Engine", data: Dataset, fits: list[Fit], settings: Settings
) -> list[_Scored]:
    """With series to spare, the models stay on the workers and the spare blocks go to them."""
    from gia_dist.ratio.spare import predictions

    shared = data.trainable, data.remote_roster, settings
    scorers = [engine.submit(_train, fit, *shared) for fit in fits]
    scored = [
        engine.submit(_score, scorer, fit, *shared)
        for scorer, fit in zip(scorers, fits, strict=True)
    ]
    labels = {case: data.roster.labels(case) for case in {fit.case for fit in fits}}
    blocks = [
        [
            (rows, inputs)
            for rows, inputs in data.spare
            if data.roster.fold[rows[0]] in fit.scores and labels[fit.case][rows[0]] != ABSENT
        ]
        for fit in fits
    ]
    spare = engine.gather(engine.start(list(map(predictions, scorers, blocks))))
    return [
        _Scored(
            np.concatenate([part.rows, *(np.arange(rows.start, rows.stop) for rows, _ in chosen)]),
            np.concatenate([part.scores, scores]),
            part.calibrators,
        )
        for part, chosen, scores in zip(engine.gather(scored), blocks, spare, strict=True)
    ]


def _calibrated(
    roster: Roster, case: int, plan: Mapping[tuple[int, int], Fit], scored: Mapping[Fit, _Scored]
) -> tuple[Floats, Labels]:
    totals, counts = np.zeros((2, len(roster)))
    for (fold, partner), fit in plan.items():
        part = scored[fit]
        here = roster.fold[part.rows] == fold
        totals[part.rows[here]] += part.calibrators[partner](part.scores[here])
        counts[part.rows[here]] += 1
    rows = np.flatnonzero(counts)
    return totals[rows] / counts[rows], roster.labels(case)[rows] == 1


def _link(roster: Roster, fit: Fit, part: _Scored) -> significance.Link:
    order = np.argsort(roster.source[part.rows])
    rows = part.rows[order]
    earlier_folds = roster.fold[rows] * (roster.last.max() + 1)
    return significance.Link(
        scores=part.scores[order],
        labels=roster.labels(POSITIVE)[rows] == 1,
        first=earlier_folds + roster.first[rows],
        last=earlier_folds + roster.last[rows],
        trained=len(fit.trains),
    )
