"""What the density-ratio classifier found."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Curves:
    """The points of the thesis's plots for one case, a few hundred at most."""

    score_grid: list[float]
    baseline_density: list[float]
    candidate_density: list[float]
    log_ratio_at_score: list[float]  # On `score_grid`.
    log_ratio_grid: list[float]
    log_ratio_density: list[float]
    false_positive_rate: list[float]
    true_positive_rate: list[float]


@dataclass(frozen=True, kw_only=True)
class Case:
    """One run against another. Jensen-Shannon divergences are in nats."""

    auc: float
    log_ratio_variance: float
    score_jsd: float
    score_w1: float
    series: int
    curves: Curves


@dataclass(frozen=True)
class SeparatingFeature:
    name: str
    auc: float  # Of this feature alone; above 0.5 where the candidate's is larger.
    description: str = ""  # In plain English, as a noun phrase. Results of 0.1.1 lack it.


@dataclass(frozen=True, kw_only=True)
class Classification(Case):
    p_value: float  # Before its share of alpha is allowed for.
    features: int
    ratio_jsd: float | None
    ratio_w1: float | None
    control: Case | None
    control_is_halves: bool
    separating: list[SeparatingFeature]
    notes: list[str]
    folds: int | None = None
    tuned: dict[str, Any] = field(default_factory=dict)  # The settings that `tune` chose.
