"""The tables of a result, as text. The terminal and the page lay out the same ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gia_dist.report import wording
from gia_dist.report.wording import ABSENT, amount, figure, fixed, one_in, percent, sentence, whole
from gia_dist.results.base import Reading
from gia_dist.results.verdict import Bucket, CheckResult, Judged, LevelFigures, Replay, RunFigures


@dataclass(frozen=True)
class Cell:
    text: str
    tone: str = ""  # A verdict, for its colour.
    link: str = ""
    bar: float | None = None  # From -1 to 1: drawn beside the figure.

    def __str__(self) -> str:
        return self.text


Row = list[Cell | str]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]
    kinds: str  # A letter a column: t for text, f for figures, a for an aside to the last figure.
    most_rows: int | None = 100  # That a page shows.


def notes(readings: Mapping[str, Reading], general: list[str]) -> list[str]:
    """Every note once, with the run's name where it is about only one of them."""
    texts = []
    for name, reading in readings.items():
        for note in reading.notes:
            shared = all(note in other.notes for other in readings.values())
            texts.append(note if shared else f"{name}: {note}")
    return list(dict.fromkeys(map(sentence, [*general, *texts])))


def figures(runs: Mapping[str, RunFigures]) -> Table:
    columns = [_figures(run) for run in runs.values()]
    rows: list[Row] = [
        [name, *(text for column in columns for text in column[name])]
        for name in columns[0]
        if any(column[name][0] != ABSENT for column in columns)
    ]
    header = [""]
    for name, column in zip(runs, columns, strict=True):
        has_intervals = any(ends for _, ends in column.values())
        header += [name, "95% interval" if has_intervals else ""]
    return Table(header, rows, "t" + "fa" * len(runs))


def _figures(run: RunFigures) -> dict[str, tuple[str, str]]:
    in_stakes = run.rtp is not None
    unit = "x" if in_stakes and run.largest_win else ""
    return {
        "Spins": ("exact table" if run.spins is None else whole(run.spins), ""),
        "Sessions": (whole(run.sessions), ""),
        "RTP": (percent(run.rtp), interval(run.rtp_interval, percent)),
        "Net a spin": (ABSENT if in_stakes else figure(run.mean_net), ""),
        "Hit rate": (percent(run.hit_rate), interval(run.hit_rate_interval, percent)),
        "Hit frequency": (one_in(run.hit_rate), ""),
        "Deviation": (fixed(run.deviation), ""),
        "Volatility index, 95%": (fixed(run.volatility_index), ""),
        "Largest win": (amount(run.largest_win) + unit, ""),
    }


def interval(ends: tuple[float, float] | None, text: Callable[[float], str]) -> str:
    return " to ".join(map(text, ends)) if ends and ends[0] != ends[1] else ""


def levels(runs: Mapping[str, RunFigures]) -> Table:
    """RTP for each value of `--by`, or each mode of a table."""
    sides = [{level.value: level for level in run.levels} for run in runs.values()]
    rows: list[Row] = [
        [value, *(text for side in sides for text in _level(side.get(value)))]
        for value in dict.fromkeys(value for side in sides for value in side)
    ]
    header = [text for name in runs for text in (f"{name} RTP", "95% interval", "Spins")]
    return Table(["Value", *header], rows, "t" + "faf" * len(runs))


def _level(level: LevelFigures | None) -> list[str]:
    if level is None:
        return [ABSENT, "", "0"]
    return [percent(level.rtp), interval(level.rtp_interval, percent), whole(level.spins)]


def buckets(run: RunFigures) -> Table:
    seen = [bucket for bucket in run.buckets if bucket.rate]
    shares = with_bars([bucket.rtp for bucket in seen], percent)
    rows: list[Row] = [
        [bucket.label, *_frequency(bucket), share]
        for bucket, share in zip(seen, shares, strict=True)
    ]
    return Table(["Win", "Frequency", _count_heading(run), "Part of RTP"], rows, "tfaf")


def bucket_differences(baseline: RunFigures, candidate: RunFigures) -> Table:
    before, after = ({b.label: b for b in run.buckets} for run in (baseline, candidate))
    seen = [bucket for bucket in (*baseline.buckets, *candidate.buckets) if bucket.rate]
    labels = dict.fromkeys(bucket.label for bucket in sorted(seen, key=lambda b: b.low))
    pairs = [(before.get(label), after.get(label)) for label in labels]
    gains = with_bars([_paid(new) - _paid(old) for old, new in pairs], wording.points)
    rows: list[Row] = [
        [label, *_frequency(old), *_frequency(new), percent(_paid(old)), percent(_paid(new)), gain]
        for label, (old, new), gain in zip(labels, pairs, gains, strict=True)
    ]
    rates = ["Baseline", _count_heading(baseline), "Candidate", _count_heading(candidate)]
    return Table(["Win", *rates, "RTP before", "RTP after", "Difference, points"], rows, "tfafafff")


def with_bars(
    values: list[float], text: Callable[[float], str], centre: float = 0, full: float = 0.02
) -> list[Cell]:
    """A full bar stands for at least `full`, so that noise does not look large."""
    lengths = [value - centre if wording.known(value) else 0 for value in values]
    longest = max([full, *map(abs, lengths)])
    return [Cell(text(v), bar=length / longest) for v, length in zip(values, lengths, strict=True)]


def _paid(bucket: Bucket | None) -> float:
    return bucket.rtp if bucket else 0.0


def _frequency(bucket: Bucket | None) -> list[str]:
    if bucket is None:
        return [one_in(0), ""]
    return [one_in(bucket.rate), whole(bucket.count) if bucket.count else ""]


def _count_heading(run: RunFigures) -> str:
    return "" if run.spins is None else "count"


def findings(result: Judged) -> Table:
    """Without those that only follow from another."""
    rows: list[Row] = [
        [finding.check, wording.p_value(finding.p_value), sentence(finding.message)]
        for finding in result.findings
        if finding.follows is None
    ]
    return Table(["Finding", "p-value", ""], rows, "tft")


def checks(result: Judged) -> Table:
    rows: list[Row] = [
        [
            check.name,
            _outcome(check, result.alpha),
            wording.p_value(check.p_value),
            sentence(check.message),
        ]
        for check in result.checks
    ]
    return Table(["Check", "Outcome", "p-value", ""], rows, "ttft")


def _outcome(check: CheckResult, alpha: float) -> Cell:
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
            amount(spin.baseline),
            amount(spin.candidate),
        ]
        for spin in replay.first
    ]
    return Table(["Session", "Round", "Baseline", "Candidate"], rows, "tfff")


def setting_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={item}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
