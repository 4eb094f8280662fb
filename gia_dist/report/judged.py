"""The pages of `verify` and `summary`: what to do, what could have been missed, and why."""

import math
from collections.abc import Mapping, Sequence

from gia_dist.report import columns, plots, tables
from gia_dist.report.looks import looks_section
from gia_dist.report.models import classifier_section, extremes_section
from gia_dist.report.outline import Charts, Heading, Item, Items, Outline, Part, Section
from gia_dist.report.provenance import notes_section, provenance_section
from gia_dist.report.wording import figure, known, p_value, percent, points, sentence
from gia_dist.results.verdict import Finding, Judged, Replay, RunFigures, Summary, Verification
from gia_dist.wording import amount, join_and, pluralize

Runs = Mapping[str, RunFigures]


def runs_of(result: Verification | Summary) -> dict[str, RunFigures]:
    if isinstance(result, Summary):
        return {"Run": result.run}
    return {"Baseline": result.baseline, "Candidate": result.candidate}


def advise(result: Verification | Summary) -> str:
    """What to do, in a few words."""
    if result.verdict == "changed":
        return "hold the release"
    if result.verdict == "unchanged":
        unchecked = sum(own.unchecked for own in getattr(result, "information", []))
        return (
            f"review {pluralize(unchecked, 'difference')}, then go ahead"
            if unchecked
            else "go ahead"
        )
    needed = result.sensitivity.spins_needed if result.sensitivity else None
    runs = runs_of(result)
    if result.settings.get("expect_rtp"):
        del runs["Baseline"]
    lacking = {
        name.lower(): amount(needed - run.spins, 2)
        for name, run in runs.items()
        if needed and run.spins is not None and run.spins < needed
    }
    if not lacking:
        return "hold the release"
    if len(set(lacking.values())) > 1:
        return f"bring both runs to about {needed:,} spins"
    whose = {"run": "", "baseline": " of the baseline", "candidate": " of the candidate"}
    name, more = next(iter(lacking.items()))
    return f"run about {more} more spins{' a side' if len(lacking) > 1 else whose[name]}"


def outline_judged(result: Verification | Summary) -> Outline:
    runs = runs_of(result)
    readings = {name: run.reading for name, run in runs.items()}
    information = getattr(result, "information", [])
    sections = [
        _blind_spots(result),
        _findings(result),
        _information(result, information),
        _other_plots(result, information),
        columns.declared_section(result) if isinstance(result, Summary) else None,
        _return(result, runs),
        looks_section(result),
        _figures(result, runs),
        columns.parts_section(runs),
        _levels(runs),
        *(_comparisons(result) if isinstance(result, Verification) else []),
        columns.spins_needed_section(result) if isinstance(result, Summary) else None,
        columns.columns_section(result),
        _checks(result),
        notes_section(readings, result.notes),
        provenance_section(result, readings, {name: run.digest for name, run in runs.items()}),
    ]
    sources = {name: reading.source for name, reading in readings.items()}
    if result.verdict is None:
        return Outline("Summary", result.message, sections, sources=sources)
    heading = f"{result.verdict.capitalize()}: {advise(result)}"
    remark = f"The reason's code is {result.reason}." if result.reason else ""
    return Outline(heading, result.message, sections, result.verdict, remark, sources)


def _is_identical(result: Judged) -> bool:
    """The question was then only whether these spins are the same."""
    return result.verdict == "unchanged" and bool(result.settings.get("expect_identical"))


def _blind_spots(result: Judged) -> Section | None:
    skipped = [check.name for check in result.checks if check.p_value is None]
    texts = [sentence(result.sensitivity.message)] if result.sensitivity else []
    if skipped:
        checks = "checks" if len(skipped) > 1 else "check"
        texts.append(f"The {join_and(skipped)} {checks} did not run.")
    return Section("What could have been missed?", " ".join(texts)) if texts else None


def _strength(result: Judged, finding: Finding) -> str:
    if getattr(result, "exact", False) and not finding.p_value:
        return "no sampling error"
    return f"a p-value of {p_value(finding.p_value)}".replace("of <", "below ")


def _list_findings(
    result: Judged, findings: Sequence[Finding], first_number: int, skipped: int = 0
) -> list[Part]:
    """Those that only follow from another come last in `findings`, and are folded away."""
    items = []
    for own in findings[skipped:]:
        remark = f"From the {own.check} check, with {_strength(result, own)}."
        if own.follows is not None:
            remark += f" See finding {first_number + own.follows}."
        if own.cause:
            remark += f" It does not gate: {own.cause.rstrip('.')}."
        items.append(Item(own.message, remark))
    causes = sum(own.follows is None for own in findings[skipped:])
    parts: list[Part] = [Items(items[:causes], first_number + skipped)] if causes else []
    if effects := items[causes:]:
        summary = f"{pluralize(len(effects), 'difference')} that may follow from the above"
        parts.append(Items(effects, first_number + skipped + causes, summary))
    return parts


def _find_main_plot(result: Judged) -> int:
    """An entry of a pay table has no plot, but the wins that follow from it have."""
    own = (
        at for at, found in enumerate(result.findings) if found.plot and 0 in (at, found.follows)
    )
    return next(own, 0)


def _findings(result: Judged) -> Section | None:
    if not result.findings:
        return None
    main, *rest = result.findings
    answer = f"The {main.check} check found this, with {_strength(result, main)}."
    if not result.message.startswith(main.message):
        answer = f"{sentence(main.message)} {answer}"
    at = _find_main_plot(result)
    plot = result.findings[at].plot
    chart = plots.categorical(plot) if plot and not at else plots.findings(result.findings).get(at)
    parts: list[Part] = [Charts([chart], 1)]
    if causes := sum(own.follows is None for own in rest):
        parts.append(Heading(pluralize(causes, "more finding")))
    parts += _list_findings(result, result.findings, 1, skipped=1)
    return Section("What is the evidence?", answer, parts, is_open=True)


def _other_plots(result: Judged, information: Sequence[Finding]) -> Section | None:
    charts = plots.findings([*result.findings, *information])
    shown = _find_main_plot(result) if result.findings else None
    others = [chart for index, chart in charts.items() if index != shown]
    if not others:
        return None
    answer = "Each plot here has the number of its finding."
    return Section("What do the other findings look like?", answer, [Charts(others)])


def _information(result: Judged, findings: Sequence[Finding]) -> Section | None:
    if not findings:
        return None
    unchecked = sum(own.unchecked for own in findings)
    answers = []
    if unchecked:
        answers.append(f"{pluralize(unchecked, 'difference')} that a person should review")
    if rest := len(findings) - unchecked:
        answers.append(f"{pluralize(rest, 'difference')} that may not be a fault of the game")
    is_open = bool(unchecked) or result.verdict == "inconclusive"
    answer = f"The checks found {join_and(answers)}."
    items = _list_findings(result, findings, len(result.findings) + 1)
    return Section("What else differs?", answer, items, is_open)


def _return(result: Judged, runs: Runs) -> Section | None:
    found = result.sensitivity
    if found is None or not known(found.difference) or _is_identical(result):
        return None
    declared = result.settings.get("expect_rtp") or result.settings.get("rtp")
    other = f"the declared {percent(declared)}" if declared else "the baseline's"
    whose = "The candidate's" if len(runs) > 1 else "The run's"
    measure, unit = ("RTP", " points") if found.in_stakes else ("net result a spin", "")
    write = points if found.in_stakes else figure
    difference = f"{whose} {measure} less {other} is {write(found.difference)}{unit}"
    low, high = found.interval or (-math.inf, math.inf)
    word = "That is not shown"
    if max(-low, high) <= found.margin or max(low, -high) > found.margin:
        word = "Yes" if max(-low, high) <= found.margin else "No"
    truth = f", and could truly be from {write(low)} to {write(high)}" if found.interval else ""
    answer = f"{word}. {difference}{', with no sampling error' if low == high else truth}."
    confidence = result.looks[-1].confidence if result.looks else 0.95
    parts: list[Part] = [Charts([plots.sensitivity(found, confidence)], 1)]
    if found.basis:
        parts.append(f"This is not the plain difference of the two figures: {found.basis}.")
    return Section("Is the return within the margin?", answer, parts, not result.findings)


def _figures(result: Judged, runs: Runs) -> Section:
    first, *rest = runs.values()
    name, unit = ("RTP", "stakes") if first.rtp is not None else ("net result a spin", "")
    values = [
        figure(run.mean_net) if run.rtp is None else percent(run.rtp) for run in runs.values()
    ]
    answer = f"Its {name} was {values[0]}."
    if rest:
        answer = f"The {name} was {values[0]} in the baseline, and {values[1]} in the candidate."
    about = f"Amounts are in {unit or 'the units of the files'}."
    if unit:
        about += " RTP and its parts weigh each spin by its stake; rates count every spin alike."
    parts: list[Part] = [tables.figures(runs), about]
    buckets = tables.bucket_differences(first, *rest) if rest else tables.buckets(first)
    if buckets.rows:
        parts += [Heading("Where the return comes from"), buckets]
        if rest and not getattr(result, "exact", False):
            parts.append("These differences include chance. Only a finding has been tested.")
    question = "What did the runs pay?" if rest else "What did the run pay?"
    return Section(question, answer, parts, is_open=not rest)


def _levels(runs: Runs) -> Section | None:
    table = tables.levels(runs)
    if not table.rows:
        return None
    answer = f"The table gives the RTP at each of {pluralize(len(table.rows), 'value')}."
    return Section("What did each mode pay?", answer, [table], is_open=len(runs) == 1)


def describe_replay(replay: Replay) -> str:
    shared = replay.columns.message if replay.columns else ""
    texts = [replay.message, shared if shared.lower() not in replay.message.lower() else ""]
    return " ".join(sentence(text) for text in texts if text)


def _comparisons(result: Verification) -> list[Section | None]:
    checks = {check.name: check for check in result.checks}
    sections = [columns.prizes_section(result)]
    if replay := result.replay:
        parts: list[Part] = [tables.differing_spins(replay)] if replay.first else []
        if replay.columns and replay.columns.rows:
            parts = columns.side_by_side(replay.columns)
        answer = describe_replay(replay)
        sections.append(Section("Are the spins the same?", answer, parts, bool(parts)))
    if result.classifier:
        sections.append(
            classifier_section(result.classifier, checks.get("classifier"), result.alpha)
        )
    if result.extremes:
        answer, check = result.extremes.message, checks.get("extremes")
        if check and check.p_value is not None:
            # The search has its own p-value, but the verdict's allows for the other checks.
            word = "Yes" if check.p_value < result.alpha else "Not beyond chance"
            has_excess = (result.extremes.p_value or 0) <= result.alpha
            answer = f"{word} (p-value {p_value(check.p_value)})." + f" {answer}" * bool(has_excess)
        is_open = result.reason == "abnormal_sessions"
        sections.append(extremes_section(result.extremes, answer, is_open))
    return sections


def _checks(result: Judged) -> Section | None:
    ran = [check for check in result.checks if check.p_value is not None]
    if not ran:
        return None
    differing = [check.name for check in ran if (check.p_value or 0) < result.alpha]
    found = (
        f"these found a difference: {join_and(differing)}" if differing else "found no difference"
    )
    answer = f"{pluralize(len(ran), 'check')} ran, and {found}."
    about = (
        "Each p-value already allows for the number of tests, so compare it directly with alpha, "
        f"{result.alpha:g}."
    )
    return Section("What was checked?", answer, [tables.checks(result), about])
