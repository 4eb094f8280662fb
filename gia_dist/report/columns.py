"""Sections on a run's logged columns, and on what was declared for it."""

from collections import Counter
from collections.abc import Callable, Mapping

from gia_dist.report import tables
from gia_dist.report.outline import Heading, Part, Section
from gia_dist.report.tables import Cell, Row, Table
from gia_dist.report.wording import ABSENT, amount, figure, one_in, p_value, percent, whole
from gia_dist.results.columns import ColumnReplay, DeclaredFigure, PrizeCount, SpinRows
from gia_dist.results.verdict import Judged, RunFigures, Summary, Verification
from gia_dist.wording import join_and, pluralize

KINDS = {
    "outcome": "taken as outcomes",
    "part": "taken as parts of the win",
    "other": "not known to be outcomes",
    "left out": "left out",
}
MOST_NAMES, MOST_SPINS = 8, 3


def describe_columns(result: Judged) -> str:
    """How many were taken in each way, with their names where they are few."""
    clauses = []
    for kind, use in KINDS.items():
        names = [own.name for own in result.columns if own.kind == kind]
        if names:
            named = (
                ", ".join(names) if len(names) <= MOST_NAMES else pluralize(len(names), "column")
            )
            clauses.append(f"{use}: {named}")
    return "; ".join(clauses)


def columns_section(result: Judged) -> Section | None:
    if not result.columns:
        return None
    counts = Counter[str](own.kind for own in result.columns)
    answer = join_and([f"{counts[kind]:,} {use}" for kind, use in KINDS.items() if counts[kind]])
    rows: list[Row] = [
        [own.name, f"{own.kind}, meant to change" if own.expected else own.kind, own.reason]
        for own in result.columns
    ]
    table = Table(["Column", "Taken as", "Why"], rows, "ttt")
    answer = f"Of {pluralize(len(result.columns), 'further column')}: {answer}."
    is_open = any(own.kind == "other" for own in result.columns) and bool(result.reason)
    return Section("How was each column taken?", answer, [table], is_open)


def parts_table(runs: Mapping[str, RunFigures]) -> Table:
    sides = [{part.name: part for part in run.parts} for run in runs.values()]
    rows: list[Row] = []
    for name in dict.fromkeys(name for side in sides for name in side):
        rows.append([name])
        for part in (side.get(name) for side in sides):
            rtp = [percent(part.rtp), tables.interval(part.rtp_interval, percent)] if part else []
            rows[-1] += [*rtp, one_in(part.hit_rate)] if part else [ABSENT, "", ABSENT]
    header = [text for name in runs for text in (f"{name} RTP", "95% interval", "Pays")]
    return Table(["Part", *header], rows, "t" + "faf" * len(runs))


def parts_section(runs: Mapping[str, RunFigures]) -> Section | None:
    table = parts_table(runs)
    if not table.rows:
        return None
    answer = f"The win is the sum of {pluralize(len(table.rows), 'column')}."
    return Section("What did each part of the win pay?", answer, [table], is_open=len(runs) == 1)


def side_by_side(replay: ColumnReplay) -> list[Part]:
    """How many spins differ in each column, and a few of them."""
    counts: list[Row] = [[name, whole(count)] for name, count in replay.by_column.items()]
    header = ["Column", f"Spins that differ, of {replay.compared:,}"]
    spins = replay.rows[:MOST_SPINS]
    names = dict.fromkeys(name for spin in spins for name in spin.baseline | spin.candidate)
    rows: list[Row] = [[name, *(_compare(spin, name) for spin in spins)] for name in names]
    rows.sort(key=lambda row: row[0] not in replay.by_column)
    numbers = [f"Spin {number}" for number in range(1, len(spins) + 1)]
    places = [
        f"{name} is round {spin.round}" + (f" of session {spin.session}." if spin.session else ".")
        for name, spin in zip(numbers, spins, strict=True)
    ]
    table = Table(["Column", *numbers], rows, "t" * (1 + len(spins)))
    heading = Heading("A few of them, from baseline to candidate")
    return [Table(header, counts, "tf"), heading, " ".join(places), table]


def _compare(spin: SpinRows, name: str) -> str:
    before, after = spin.baseline.get(name, ABSENT), spin.candidate.get(name, ABSENT)
    return before if before == after else f"{before} \N{RIGHTWARDS ARROW} {after}"


def declared_table(result: Summary) -> Table:
    rows = [_declared_row(own, result.alpha) for own in result.declared]
    header = ["Figure", "Declared", "Observed", "95% interval", "p-value", ""]
    return Table(header, rows, "ttfaft")


def _declared_row(own: DeclaredFigure, alpha: float) -> Row:
    write: Callable[[float], str] = one_in if own.declared.startswith("1 in") else percent
    if own.name == "largest win":
        write = _in_stakes
    ends = own.interval and (own.interval[::-1] if write is one_in else own.interval)
    outcome = Cell("differs", tone="changed") if own.p_value < alpha else Cell("agrees")
    observed = ["" if own.observed is None else write(own.observed), tables.interval(ends, write)]
    return [own.name, own.declared, *observed, p_value(own.p_value), outcome]


def _in_stakes(win: float) -> str:
    return f"{amount(win)}x"


def declared_section(result: Summary) -> Section | None:
    if not result.declared:
        return None
    differing = [own.name for own in result.declared if own.p_value < result.alpha]
    answer = f"None of the {pluralize(len(result.declared), 'figure')} here differs beyond chance."
    if differing:
        answer = f"No, not in {join_and(differing)}."
    about = "Each declared figure stands for whatever rounds to it."
    question = "Does the run agree with the PAR sheet?"
    return Section(question, answer, [declared_table(result), about], is_open=True)


def prizes_table(result: Verification) -> Table:
    rows: list[Row] = [
        [
            _name_prize(own),
            one_in(own.chance),
            figure(own.expected),
            whole(own.observed),
            p_value(own.p_value),
        ]
        for own in result.prizes
    ]
    return Table(["Win", "Chance", "Expected", "Observed", "p-value"], rows, "tffff", 500)


def prizes_section(result: Verification) -> Section | None:
    if not result.prizes:
        return None
    answer = "The table has the expected count of each prize beside the observed one."
    about = (
        f"Each p-value is of its row alone, so among {len(result.prizes):,} rows some are small by "
        "chance. Only a finding allows for that."
    )
    return Section("How often did each prize fall?", answer, [prizes_table(result), about])


def _name_prize(prize: PrizeCount) -> str:
    return " to ".join(map(_in_stakes, dict.fromkeys([prize.win, prize.up_to])))


def spins_needed_section(result: Summary) -> Section | None:
    needed = result.spins_needed
    return Section("How many spins will a comparison need?", needed.message) if needed else None
