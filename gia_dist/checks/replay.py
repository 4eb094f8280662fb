"""Replay: the paired tests between same-seed runs, and the words for what they show."""

from dataclasses import replace

from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.matching import MatchedPairs, Place
from gia_dist.checks.protocol import Check, Comparison, Confounder, weighted_families
from gia_dist.results.verdict import DifferingSpin, Replay
from gia_dist.runs.run import Run
from gia_dist.stats import significance
from gia_dist.wording import amount, pluralize

SIGN_WEIGHT = 0.4
ONE_DIRECTION = 1e-4
# A candidate with less than this share of the baseline's spins stops short.
NEARLY_ALL = 0.9


class ReplayCheck(Check):
    name = "replay"
    share = 1.0
    subject = "the spins that differ"
    # Pairs are compared on the spins that both runs played, so only their bets matter.
    confounders = (
        Confounder.ROUNDING,
        Confounder.OTHER_LEVELS,
        Confounder.UNITS,
        Confounder.HIDDEN_STAKES,
    )
    follows_pay_table = True
    not_run = ""

    def evidence(self, comparison: Comparison) -> list[Evidence]:
        """The sign test, and every other check's families on the differences between pairs."""
        matched = comparison.matched
        if matched is None or matched.pair is None:
            return []
        signs = float(significance.paired_test((matched.higher - matched.lower)[None] * 1.0)[0])
        message = describe_replay(matched, comparison.profiles[0].run).message
        found = [Evidence(self.name, min(1.0, signs / SIGN_WEIGHT), Explanation(message))]
        others = [
            check for check in comparison.checks if check is not self and not check.needs_columns
        ]
        for check in others:
            share = (1 - SIGN_WEIGHT) * check.share / sum(other.share for other in others)
            for family in weighted_families(check, matched.pair):
                # Where pairs differ in one direction, so does every context that they miss.
                if family.step_variance is None or signs >= ONE_DIRECTION:
                    strongest = family.strongest(self.name, family.test_paired() / share)
                    found += [replace(item, in_both_runs=False) for item in strongest]
        return found


def describe_replay(found: MatchedPairs, run: Run) -> Replay:
    return Replay(
        compared=found.compared,
        differing=found.differing,
        higher=int(found.higher.sum()),
        lower=int(found.lower.sum()),
        identical=found.identical,
        first=found.first,
        message=_differences(found, run) + _lacking(found, run),
        missing=found.missing,
        extra=found.extra,
        parted=found.have_parted and found.share_a_seed,
        differing_units=found.differing_units or None,
    )


def _noun(run: Run) -> str:
    return "spin" if run.step_spins == 1 else "ten-spin step"


def _differences(found: MatchedPairs, run: Run) -> str:
    compared = pluralize(found.compared, _noun(run))
    sampled = "" if found.is_whole else " in their samples"
    first = _spin(found.first[0], run) if found.first else ""
    units = ""
    if found.differing_units:
        unit = "stretch" if run.units > 2 * (run.sessions or 0) else "session"
        count = found.differing_units
        plural = "" if count == 1 else "es" if unit == "stretch" else "s"
        units = f"their digests differ for {'about ' * (count > 30)}{count:,} {unit}{plural}"
    if found.identical:
        return f"the runs are identical: all {compared} are the same"
    if not found.share_a_seed:
        if not found.compared:
            return "the runs have no session and round in common"
        return (
            f"the runs show no common seed: {found.differing:,} of {compared}{sampled} differ"
            + (f", the first at {first}" if first else "")
        )
    if not found.differing:
        same = f"the runs share a seed, and agree on the {compared} that both have{sampled}"
        return f"{same}, but {units}" if units else same
    if found.have_parted:
        by = "at" if found.is_whole else "no later than"
        return f"the runs share a seed and start alike, but their random streams part {by} {first}"
    return (
        f"the runs share a seed, and {found.differing:,} of {compared}{sampled} "
        f"differ{'s' * (found.differing == 1)} ({found.higher.sum():,} higher, "
        f"{found.lower.sum():,} lower); the first is {first}{units and '; in all, '}{units}"
    )


def _lacking(found: MatchedPairs, run: Run) -> str:
    text = ""
    if found.missing > (1 - NEARLY_ALL) * run.steps + found.extra:
        has = run.steps - found.missing + found.extra
        whole = pluralize(run.steps, _noun(run))
        return f"; the candidate stops short, with {has:,} of the baseline's {whole}"
    if found.missing:
        text = f"; {pluralize(found.missing, _noun(run))} of the baseline "
        text += f"{'is' if found.missing == 1 else 'are'} missing from the candidate"
        if found.first_missing:
            text += f" ({'from ' * (found.missing > 1)}{name_place(found.first_missing, run)})"
    if found.extra:
        text += f"; the candidate has {pluralize(found.extra, _noun(run))} that the baseline lacks"
    return text


def name_place(place: Place, run: Run) -> str:
    session = "" if place[0] is None else f" of session {place[0]!r}"
    return f"{'round' if run.step_spins == 1 else 'step'} {place[1]}{session}"


def _spin(spin: DifferingSpin, run: Run) -> str:
    unit = "x" if run.in_stakes and run.step_spins == 1 else ""
    place = name_place((spin.session, spin.round), run)
    return f"{place}, {amount(spin.baseline)}{unit} to {amount(spin.candidate)}{unit}"
