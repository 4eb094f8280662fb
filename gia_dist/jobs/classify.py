"""The thesis's procedure: series, features, folds, ratios and the figures from them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import dask
import numpy as np

from gia_dist.density import jensen_shannon, wasserstein
from gia_dist.errors import SettingError
from gia_dist.jobs.describe import Described, describe, for_workers
from gia_dist.ratio import metrics, tuning
from gia_dist.ratio.calibration import log_ratio
from gia_dist.ratio.estimators import require_estimator
from gia_dist.ratio.folds import NEGATIVE, POSITIVE, Roster
from gia_dist.ratio.learning import Dataset, learn
from gia_dist.ratio.quantise import encode, rank_edges
from gia_dist.ratio.separation import separating_features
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
        described = describe(engine, samples, step_spins, settings)
    if described is None:
        return None
    with engine.stage("classifier"):
        return compare(engine, described, settings)


def check_settings(settings: Settings) -> None:
    """Refuse what cannot work. A job may call this before it reads anything."""
    require_estimator(settings)
    tuning.require_grid(settings)
    if settings.folds and settings.folds > MOST_FOLDS:
        raise SettingError(f"--folds must be at most {MOST_FOLDS}; got {settings.folds}.")


def compare(engine: "Engine", described: Described, settings: Settings) -> Classification:
    roster, settings = described.roster, for_workers(settings)
    data = Dataset(roster, described.remote_roster, described.matrix, described.spare)
    separating = []
    if described.names:
        edges = engine.submit(rank_edges, described.matrix)
        codes = engine.submit(encode, described.matrix, edges)
        separating = [
            engine.submit(separating_features, codes, data.remote_roster, described.names)
        ]
        if settings.estimator == "extra-trees":
            spare = [(rows, dask.delayed(encode)(block, edges)) for rows, block in data.spare]
            data = replace(data, trainable=codes, spare=spare)

    tuned = tuning.tune(engine, data, settings) if settings.tune else {}
    has_negative = roster.has_enough(NEGATIVE)
    cases = [POSITIVE, NEGATIVE] if has_negative else [POSITIVE]
    learnt = learn(engine, data, cases, replace(settings, **tuned))

    figures = {case: metrics.case_figures(*learnt.cases[case]) for case in cases}
    ratios = [log_ratio(learnt.cases[case][0]) for case in cases]
    return Classification(
        **vars(figures[POSITIVE]),
        p_value=learnt.p_value,
        features=len(described.names),
        folds=roster.folds,
        ratio_jsd=jensen_shannon(*ratios) if has_negative else None,
        ratio_w1=wasserstein(*ratios) if has_negative else None,
        control=figures.get(NEGATIVE),
        control_is_halves=not roster.has_control,
        separating=[feature for found in engine.gather(separating) for feature in found],
        tuned=tuned,
        notes=_notes(roster, has_negative, settings, tuned),
    )


def _notes(roster: Roster, has_negative: bool, settings: Settings, tuned: dict) -> list[str]:
    notes = []
    if roster.trainable < len(roster):
        notes.append(
            f"Training was capped by --train-series: models drew on {roster.trainable:,} of the "
            f"{len(roster):,} series, and scored them all."
        )
    if settings.calibration_folds >= roster.folds:
        notes.append(
            f"With {roster.folds} folds, each is calibrated on the other {roster.folds - 1}."
        )
    if not has_negative:
        notes.append("There were too few series for a control.")
    elif not roster.has_control:
        notes.append(
            "The control is the baseline's two halves. It has half the data, so its log ratio is "
            "wider than a second run's would be."
        )
    if settings.tune:
        chosen = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in tuned.items())
        outcome = f"it chose {chosen}" if tuned else "they were too few to choose by"
        aside = np.sum(roster.fold >= roster.folds)
        notes.append(f"Tuning set aside {aside:,} series, which no figure uses; {outcome}.")
    return notes
