"""Training and scoring the folds on the workers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import dask
import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.ratio import significance
from gia_dist.ratio.calibration import Calibrator, Labels, fit_calibrator, fit_prior_correction
from gia_dist.ratio.estimators import FORESTS, Scorer, train
from gia_dist.ratio.folds import (
    ABSENT,
    POSITIVE,
    FoldAssignment,
    FoldSplit,
    plan_cross_validation,
    plan_forward_chain,
)
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Future

    from gia_dist.engine import Engine

# A fully grown tree's time grows faster than its rows, and past so many the forest's AUC does not.
MAX_TREE_SERIES = 16_000


@dataclass(frozen=True)
class ModelInputs:
    """The estimator's inputs, one row a series, as the workers hold them."""

    assignment: FoldAssignment
    remote_assignment: "Future"
    trainable: "Future"
    scoring_only: list[tuple[range, "Delayed"]]  # The other rows, in blocks of one run and fold.


@dataclass(frozen=True)
class CrossValidation:
    cases: dict[int, tuple[Floats, Labels]]  # Each series's probability of class 1, and its class.
    p_value: float


@dataclass(frozen=True)
class _FoldScores:
    rows: Integers
    scores: Floats
    calibrators: dict[int, Calibrator]  # By the fold that each was fitted on.


def cross_validate(
    engine: "Engine", data: ModelInputs, cases: Sequence[int], settings: Settings
) -> CrossValidation:
    """Cross-validate each case, and test the positive one."""
    assignment = data.assignment
    chain = plan_forward_chain(assignment.folds, pruned=settings.estimator in FORESTS)
    plans = {
        case: plan_cross_validation(case, assignment.folds, settings.calibration_folds)
        for case in cases
    }
    splits = {*chain, *(split for plan in plans.values() for split in plan.values())}
    # The longest first, so that the workers end together.
    ordered = sorted(
        splits, key=lambda split: (split.pruned, split.case, -len(split.trains), split)
    )
    if data.scoring_only:
        results = _score_beyond_training(engine, data, ordered, settings)
    else:
        shared = data.trainable, data.remote_assignment, settings
        results = engine.fan_out(_train_and_score, ordered, *shared)
    scored = dict(zip(ordered, results, strict=True))
    return CrossValidation(
        {case: _calibrate(assignment, case, plan, scored) for case, plan in plans.items()},
        significance.compute_p_value(
            [_order_block(assignment, split, scored[split]) for split in chain]
        ),
    )


def _select_rows(
    assignment: FoldAssignment, case: int, folds: tuple[int, ...]
) -> tuple[Integers, Labels]:
    """The trainable series of a case in these folds, and their classes."""
    labels = assignment.get_labels(case)[: assignment.trainable]
    rows = np.flatnonzero(
        (labels != ABSENT) & np.isin(assignment.fold[: assignment.trainable], folds)
    )
    return rows, labels[rows] == 1


def _train(
    split: FoldSplit, inputs: NDArray[Any], assignment: FoldAssignment, settings: Settings
) -> Scorer:
    rows, labels = _select_rows(assignment, split.case, split.trains)
    if split.pruned:
        # Half the variance of a fully grown forest's scores is its own noise. Stopping here is
        # quicker, and was measured to find a faint change with about 60% of the data.
        settings = replace(settings, min_split=max(settings.min_split, 2 * math.isqrt(len(rows))))
    max_samples = None if split.pruned else MAX_TREE_SERIES
    return train(inputs, rows, labels, settings, split.derive_seed(settings.seed), max_samples)


def _score(
    scorer: Scorer,
    split: FoldSplit,
    inputs: NDArray[Any],
    assignment: FoldAssignment,
    settings: Settings,
) -> _FoldScores:
    rows, labels = _select_rows(assignment, split.case, split.scores)
    scores = scorer.predict(inputs[rows]) if len(rows) else np.empty(0)

    def calibrate(fold: int) -> Calibrator:
        if settings.calibration == "none":
            return fit_prior_correction(_select_rows(assignment, split.case, split.trains)[1])
        held = assignment.fold[rows] == fold
        return fit_calibrator(settings.calibration, scores[held], labels[held])

    return _FoldScores(rows, scores, {fold: calibrate(fold) for fold in split.scores})


def _train_and_score(split: FoldSplit, *shared: Any) -> _FoldScores:
    return _score(_train(split, *shared), split, *shared)


def _score_beyond_training(
    engine: "Engine", data: ModelInputs, splits: list[FoldSplit], settings: Settings
) -> list[_FoldScores]:
    """The models stay on the workers, and the blocks that none trains on go to them."""
    shared = data.trainable, data.remote_assignment, settings
    scorers = [engine.submit(_train, split, *shared) for split in splits]
    scored = [
        engine.submit(_score, scorer, split, *shared)
        for scorer, split in zip(scorers, splits, strict=True)
    ]
    labels = {case: data.assignment.get_labels(case) for case in {split.case for split in splits}}
    blocks = [
        [
            (rows, inputs)
            for rows, inputs in data.scoring_only
            if data.assignment.fold[rows[0]] in split.scores
            and labels[split.case][rows[0]] != ABSENT
        ]
        for split in splits
    ]
    further = engine.gather(engine.start(list(map(_predict_blocks, scorers, blocks))))
    return [
        _FoldScores(
            np.concatenate([part.rows, *(np.arange(rows.start, rows.stop) for rows, _ in chosen)]),
            np.concatenate([part.scores, scores]),
            part.calibrators,
        )
        for part, chosen, scores in zip(engine.gather(scored), blocks, further, strict=True)
    ]


def _predict_blocks(scorer: "Future", blocks: Sequence[tuple[range, "Delayed"]]) -> "Delayed":
    """The scores of the blocks' rows, end to end."""
    # These take seconds to import, and only very large runs come here.
    import dask.array as da
    from dask_ml.wrappers import ParallelPostFit

    if not blocks:
        return dask.delayed(np.empty, pure=False)(0)
    inputs = da.concatenate(
        [da.from_delayed(block, (len(rows), np.nan), np.float32) for rows, block in blocks],
        allow_unknown_chunksizes=True,
    )
    # Given a Delayed for its estimator, the wrapper never brings the model to the client.
    wrapper = ParallelPostFit(dask.delayed(_pass_on, pure=False)(scorer), predict_meta=np.empty(0))
    scores = wrapper.predict(inputs).to_delayed(optimize_graph=False)
    return dask.delayed(np.concatenate, pure=False)(list(scores))


def _pass_on(scorer: object) -> object:
    return scorer


def _calibrate(
    assignment: FoldAssignment,
    case: int,
    plan: Mapping[tuple[int, int], FoldSplit],
    scored: Mapping[FoldSplit, _FoldScores],
) -> tuple[Floats, Labels]:
    totals, counts = np.zeros((2, len(assignment)))
    for (fold, partner), split in plan.items():
        part = scored[split]
        here = assignment.fold[part.rows] == fold
        totals[part.rows[here]] += part.calibrators[partner](part.scores[here])
        counts[part.rows[here]] += 1
    rows = np.flatnonzero(counts)
    return totals[rows] / counts[rows], assignment.get_labels(case)[rows] == 1


def _order_block(
    assignment: FoldAssignment, split: FoldSplit, part: _FoldScores
) -> significance.ScoredBlock:
    order = np.argsort(assignment.source[part.rows])
    rows = part.rows[order]
    earlier_folds = assignment.fold[rows] * (assignment.last.max() + 1)
    return significance.ScoredBlock(
        scores=part.scores[order],
        labels=assignment.get_labels(POSITIVE)[rows] == 1,
        first=earlier_folds + assignment.first[rows],
        last=earlier_folds + assignment.last[rows],
        trained=len(split.trains),
    )
