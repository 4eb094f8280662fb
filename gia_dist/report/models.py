"""The sections on the two checks that learn a model: the classifier, and abnormal sessions."""

from gia_dist.report import plots, tables
from gia_dist.report.outline import Charts, Heading, Outline, Part, Section
from gia_dist.report.provenance import describe_settings, notes_section, provenance_section
from gia_dist.report.tables import Row, Table
from gia_dist.report.wording import figure, fixed, p_value, rarity, sentence, whole
from gia_dist.results.classifier import Case, Classification
from gia_dist.results.outliers import Extremes, Outliers
from gia_dist.results.verdict import CheckResult


def classifier_answer(
    found: Classification, check: CheckResult | None, alpha: float
) -> tuple[bool, str]:
    """Whether it tells the runs apart, and the figures that say so."""
    p = check.p_value if check and check.p_value is not None else found.p_value
    auc = f"AUC {fixed(found.auc)} on {found.series:,} series"
    if p >= alpha:
        return False, f"{auc}, which chance can give (p-value {p_value(p)})"
    unless = "" if check is None or check.gates else ", but that does not decide the verdict here"
    return True, f"{auc}, where chance is 0.5 (p-value {p_value(p)}){unless}"


def classifier_section(found: Classification, check: CheckResult | None, alpha: float) -> Section:
    through = f", through {found.features} features," if found.features else ""
    about = (
        f"It learns from balance curves{through} and scores curves that it has not seen. The AUC "
        "is the area under its ROC curve. The Jensen-Shannon divergence (JSD, in nats, at most "
        "0.693) and the Wasserstein distance (W1) compare the two runs' scores."
    )
    parts: list[Part] = [" ".join([about, *map(sentence, found.notes)])]
    if found.tuned:
        parts.append(f"It was tuned to: {describe_settings(found.tuned)}.")
    parts += [
        _cases(found),
        Charts(plots.score_densities(found)),
        Charts(plots.both_cases(found), 3),
    ]
    differs, words = classifier_answer(found, check, alpha)
    # Some features always lead, so they are named only where the runs do differ.
    if found.separating and differs:
        parts += [Heading("The features that best separate the runs"), _separating(found)]
    answer = f"{'Yes' if differs else 'No'}: {words}"
    return Section("Can a classifier tell the runs apart?", answer, parts)


def _cases(found: Classification) -> Table:
    named: dict[str, Case | None] = {"The two runs": found, "Control: no change": found.control}
    rows: list[Row] = [
        [
            *(name, whole(case.series), fixed(case.auc)),
            *map(figure, (case.log_ratio_variance, case.score_jsd, case.score_w1)),
        ]
        for name, case in named.items()
        if case
    ]
    return Table(["Case", "Series", "AUC", "Variance of log ratio", "JSD", "W1"], rows, "tfffff")


def _separating(found: Classification) -> Table:
    aucs = tables.with_bars([own.auc for own in found.separating], fixed, centre=0.5, full=0.25)
    rows: list[Row] = [
        [sentence(own.description or own.name), "higher" if own.auc > 0.5 else "lower", auc]
        for own, auc in zip(found.separating, aucs, strict=True)
    ]
    return Table(["Feature", "In the candidate", "AUC alone"], rows, "ttf")


def sessions_table(extremes: Extremes) -> Table:
    rows: list[Row] = [
        [own.session, whole(own.spins), rarity(own.baseline_rate, own.is_unmatched), own.message]
        for own in extremes.sessions
    ]
    return Table(["Session", "Spins", "As odd in baseline", "Why"], rows, "tfft")


def extremes_section(extremes: Extremes, answer: str, is_open: bool = False) -> Section:
    parts: list[Part] = [
        f"Every run has its oddest sessions. These are the candidate's {len(extremes.sessions)} "
        "oddest, whether or not they are abnormal; --top sets how many are listed.",
        Charts(plots.balances(extremes), 3),
        sessions_table(extremes),
    ]
    if extremes.mass:
        parts += [
            Charts([plots.mass_volume(extremes)]),
            "The model draws a region around each share of the baseline's sessions. The lower "
            "this curve of their volumes runs, the more tightly it has learned what is normal.",
        ]
    return Section("Does the candidate have more abnormal sessions?", answer, parts, is_open)


def outline_outliers(result: Outliers) -> Outline:
    readings = {"Baseline": result.baseline, "Candidate": result.candidate}
    found = result.extremes
    answer = "The runs cannot be compared in this."
    if found.p_value is not None:
        answer = f"The test for an excess of them has a p-value of {p_value(found.p_value)}."
    sections = [
        extremes_section(found, answer, is_open=True),
        notes_section(readings, result.notes),
        provenance_section(result, readings),
    ]
    sources = {name: reading.source for name, reading in readings.items()}
    return Outline("The most abnormal sessions", found.message, sections, sources=sources)
