"""The thesis's procedure: series, features, folds, ratios and the figures from them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import dask
import numpy as np

from gia_dist.density import jensen_shannon, wasserstein
from gia_dist.errors import SettingError
from gia_dist.features.descriptions import describe_feature
from gia_dist.jobs.featurize import FeatureSet, drop_control, featurize
from gia_dist.ratio import metrics, tuning
from gia_dist.ratio.calibration import log_ratio
from gia_dist.ratio.cross_validation import ModelInputs, cross_validate
from gia_dist.ratio.estimators import require_estimator
from gia_dist.ratio.folds import NEGATIVE, POSITIVE, FoldAssignment
from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.results.classifier import Classification
from gia_dist.runs.block import GROUPS
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from distributed import Future

    from gia_dist.engine import Engine

# Folds are made of whole groups, and would be very unequal with fewer of them each.
MOST_FOLDS = GROUPS // 4


def classify(
    engine: "Engine",
    baseline: "Future",
    candidate: "Future",
    control: "Future | None",
    step_spins: int,
    settings: Settings,
) -> Classification | None:
    """Compare samples of the runs, each a future of one block. None if they make too few series."""
    check_settings(settings)
    samples = [baseline, candidate] if control is None else [baseline, candidate, control]
    with engine.stage("features"):
        featurized = featurize(engine, samples, step_spins, settings)
    if featurized is None:
        return None
    with engine.stage("classifier"):
        return compare(engine, featurized, settings)


def check_settings(settings: Settings) -> None:
    """Refuse what cannot work. A job may call this before it reads anything."""
    require_estimator(settings)
    tuning.require_grid(settings)
    if settings.folds and settings.folds > MOST_FOLDS:
        raise SettingError(f"--folds must be at most {MOST_FOLDS}; got {settings.folds}.")


def compare(engine: "Engine", featurized: FeatureSet, settings: Settings) -> Classification:
    assignment, settings = featurized.assignment, drop_control(settings)
    data = ModelInputs(
        assignment, featurized.remote_assignment, featurized.matrix, featurized.scoring_only
    )
    separating = []
    if featurized.names:
        edges = engine.submit(fit_bin_edges, featurized.matrix)
        codes = engine.submit(apply_bins, featurized.matrix, edges)
        descriptions = [describe_feature(name) for name in featurized.names]
        separating = [
            engine.submit(
                metrics.find_separating_features,
                codes,
                data.remote_assignment,
                featurized.names,
                descriptions,
            )
        ]
        if settings.estimator == "extra-trees":
            binned = [
                (rows, dask.delayed(apply_bins)(block, edges)) for rows, block in data.scoring_only
            ]
            data = replace(data, trainable=codes, scoring_only=binned)

    tuned = tuning.tune(engine, data, settings) if settings.tune else {}
    has_negative = assignment.has_enough(NEGATIVE)
    cases = [POSITIVE, NEGATIVE] if has_negative else [POSITIVE]
    validated = cross_validate(engine, data, cases, replace(settings, **tuned))

    figures = {case: metrics.compute_case_figures(*validated.cases[case]) for case in cases}
    ratios = [log_ratio(validated.cases[case][0]) for case in cases]
    return Classification(
        **vars(figures[POSITIVE]),
        p_value=validated.p_value,
        features=len(featurized.names),
        folds=assignment.folds,
        ratio_jsd=jensen_shannon(*ratios) if has_negative else None,
        ratio_w1=wasserstein(*ratios) if has_negative else None,
        control=figures.get(NEGATIVE),
        control_is_halves=not assignment.has_control,
        separating=[feature for found in engine.gather(separating) for feature in found],
        tuned=tuned,
        notes=_write_notes(assignment, has_negative, settings, tuned),
    )


def _write_notes(
    assignment: FoldAssignment, has_negative: bool, settings: Settings, tuned: dict
) -> list[str]:
    notes = []
    if assignment.trainable < len(assignment):
        notes.append(
            f"Training was capped by --train-series: models drew on {assignment.trainable:,} "
            f"of the {len(assignment):,} series, and scored them all."
        )
    if settings.calibration_folds >= assignment.folds:
        notes.append(
            f"With {assignment.folds} folds, each is calibrated on the other "
            f"{assignment.folds - 1}."
        )
    if not has_negative:
        notes.append("There were too few series for a control.")
    elif not assignment.has_control:
        notes.append(
            "The control is the baseline's two halves. It has half the data, so its log ratio is "
            "wider than a second run's would be."
        )
    if settings.tune:
        chosen = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in tuned.items())
        outcome = f"it chose {chosen}" if tuned else "they were too few to choose by"
        aside = np.sum(assignment.fold >= assignment.folds)
        notes.append(f"Tuning set aside {aside:,} series, which no figure uses; {outcome}.")
    return notes
