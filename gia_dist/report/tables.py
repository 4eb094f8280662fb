"""The tables of a result, as text. The terminal and the page lay out the same ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gia_dist.report import wording
from gia_dist.report.wording import ABSENT, figure, fixed, one_in, percent, whole
from gia_dist.results.base import Reading
from gia_dist.results.classifier import Case, Classification
from gia_dist.results.outliers import Extremes
from gia_dist.results.verdict import Bucket, Check, Judged, Replay, RunFigures

Runs = Mapping[str, RunFigures]


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # A lesser figure beside it, such as an interval.
    tone: str = ""  # A verdict, for its colour.
    link: str = ""
    bar: float | None = None  # From -1 to 1: drawn beside the figure.

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


Row = list[Cell | str]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]
    prose: set[int] = field(default_factory=lambda: {0})  # Other columns hold figures.


def headline(result: Judged) -> dict[str, Cell]:
    """By how much, and how sure."""
    tiles = {}
    if found := result.sensitivity:
        text = wording.points if found.in_stakes else figure
        name = "RTP difference, points" if found.in_stakes else "Difference in net a spin"
        low, high = found.interval or (0, 0)
        interval = f"{text(low)} to {text(high)}, at 95%" if low < high else ""
        tiles[name] = Cell(text(found.difference), interval)
    if getattr(result, "exact", False):
        tiles["Evidence"] = Cell("exact", "no sampling error")
    elif result.p_value is not None:
        tiles["p-value"] = Cell(wording.p_value(result.p_value), f"against alpha {result.alpha:g}")
    return tiles


def notes(readings: Mapping[str, Reading], general: list[str]) -> list[str]:
    """Every note once, with the run's name where it is about only one of them."""
    texts = []
    for name, reading in readings.items():
        for note in reading.notes:
            shared = all(note in other.notes for other in readings.values())
            texts.append(note if shared else f"{name}: {note}")
    return list(dict.fromkeys([*general, *texts]))


def figures(runs: Runs) -> Table:
    in_stakes = all(run.rtp is not None for run in runs.values())
    unit = "x" if in_stakes else ""
    lines: dict[str, Callable[[RunFigures], Cell | str]] = {
        "Spins": lambda run: "exact table" if run.spins is None else whole(run.spins),
        "Sessions": lambda run: whole(run.sessions),
        "RTP": lambda run: _estimate(run.rtp, run.rtp_interval),
        "Net a spin": lambda run: ABSENT if in_stakes else figure(run.mean_net),
        "Hit rate": lambda run: _estimate(run.hit_rate, run.hit_rate_interval),
        "Hit frequency": lambda run: one_in(run.hit_rate),
        "Deviation": lambda run: figure(run.deviation, 4),
        "Volatility index, 95%": lambda run: figure(run.volatility_index, 4),
        "Largest win": lambda run: figure(run.largest_win, 4) + unit * bool(run.largest_win),
    }
    rows: list[Row] = [[name, *map(cell, runs.values())] for name, cell in lines.items()]
    shown = [row for row in rows if any(str(cell) != ABSENT for cell in row[1:])]
    return Table(["", *runs], shown)


def _estimate(value: float | None, interval: tuple[float, float] | None) -> Cell:
    if interval is None or interval[0] == interval[1]:
        return Cell(percent(value))
    return Cell(percent(value), " to ".join(map(percent, interval)))


def buckets(run: RunFigures) -> Table:
    rows: list[Row] = []
    largest = max((abs(bucket.rtp) for bucket in run.buckets), default=0) or 1
    for bucket in run.buckets:
        if bucket.rate:
            share = Cell(percent(bucket.rtp), bar=bucket.rtp / largest)
            rows.append([bucket.label, _frequency(bucket), share])
    return Table(["Win", "Frequency (count)", "Part of RTP"], rows)


def bucket_differences(baseline: RunFigures, candidate: RunFigures) -> Table:
    before, after = ({b.label: b for b in run.buckets} for run in (baseline, candidate))
    seen = [bucket for bucket in (*baseline.buckets, *candidate.buckets) if bucket.rate]
    labels = dict.fromkeys(bucket.label for bucket in sorted(seen, key=lambda b: b.low))
    pairs = {label: (before.get(label), after.get(label)) for label in labels}
    gains = {label: _paid(new) - _paid(old) for label, (old, new) in pairs.items()}
    largest = max(map(abs, gains.values()), default=0) or 1
    rows: list[Row] = [
        [
            label,
            *map(_frequency, pair),
            *(percent(_paid(bucket)) for bucket in pair),
            Cell(wording.points(gains[label]), bar=gains[label] / largest),
        ]
        for label, pair in pairs.items()
    ]
    header = ["Win", "Baseline (count)", "Candidate (count)", "Baseline RTP", "Candidate RTP"]
    return Table([*header, "Difference, points"], rows)


def _paid(bucket: Bucket | None) -> float:
    return bucket.rtp if bucket else 0.0


def _frequency(bucket: Bucket | None) -> Cell:
    if bucket is None:
        return Cell(one_in(0))
    return Cell(one_in(bucket.rate), whole(bucket.count) if bucket.count else "")


def findings(result: Judged) -> Table:
    rows: list[Row] = [
        [finding.check, wording.p_value(finding.p_value), finding.message]
        for finding in result.findings
    ]
    return Table(["Finding", "p-value", ""], rows, prose={0, 2})


def checks(result: Judged) -> Table:
    rows: list[Row] = [
        [check.name, _outcome(check, result.alpha), wording.p_value(check.p_value), check.message]
        for check in result.checks
    ]
    return Table(["Check", "Outcome", "p-value", ""], rows, prose={0, 1, 3})


def _outcome(check: Check, alpha: float) -> Cell:
    if check.p_value is None:
        return Cell("not run")
    if not check.gates:
        return Cell("information")
    return Cell("differs", tone="changed") if check.p_value < alpha else Cell("passes")


def differing_spins(replay: Replay) -> Table:
    rows: list[Row] = [
        [
            spin.session or ABSENT,
            str(spin.round),
            figure(spin.baseline, 6),
            figure(spin.candidate, 6),
        ]
        for spin in replay.first
    ]
    return Table(["Session", "Round", "Baseline", "Candidate"], rows)


def cases(classifier: Classification) -> Table:
    named: dict[str, Case | None] = {
        "Baseline against candidate": classifier,
        "Control: no change": classifier.control,
    }
    rows: list[Row] = [
        [name, whole(case.series), *case_figures(case)] for name, case in named.items() if case
    ]
    return Table(["Case", "Series", "AUC", "Variance of log ratio", "JSD", "W1"], rows)


def case_figures(case: Case | None) -> Row:
    if case is None:
        return [ABSENT] * 4
    return [fixed(case.auc), *map(figure, (case.log_ratio_variance, case.score_jsd, case.score_w1))]


def separating(classifier: Classification) -> Table:
    largest = max((abs(feature.auc - 0.5) for feature in classifier.separating), default=0) or 1
    rows: list[Row] = [
        [
            feature.name,
            "higher" if feature.auc > 0.5 else "lower",
            Cell(fixed(feature.auc), bar=(feature.auc - 0.5) / largest),
        ]
        for feature in classifier.separating
    ]
    return Table(["Feature", "In the candidate", "AUC alone"], rows, prose={0, 1})


def sessions(extremes: Extremes) -> Table:
    rows: list[Row] = [
        [session.session, whole(session.spins), one_in(session.baseline_rate), session.message]
        for session in extremes.sessions
    ]
    return Table(["Session", "Spins", "As odd in baseline", "Why"], rows, prose={0, 3})


def settings(values: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, under their options' names."""
    return {
        name.replace("_", "-"): setting_text(value)
        for name, value in values.items()
        if value is not None
    }


def setting_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={item}" for name, item in value.items())
    return str(value).lower() if isinstance(value, bool) else str(value)
