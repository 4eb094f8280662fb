"""Examining two runs of spins: the direct checks, the classifier and the extremes."""

from dataclasses import replace

from distributed import Future

from gia_dist.checks import replay
from gia_dist.checks.comparison import Comparison
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.learned import learned_evidence
from gia_dist.checks.margin import FEWEST_WINS
from gia_dist.checks.measures import Measured, Tallied
from gia_dist.checks.sessions import lone_streaks
from gia_dist.checks.set_up import SetUp
from gia_dist.checks.verdict import FOLLOWS_PAY_TABLE, Grounds
from gia_dist.engine import Engine
from gia_dist.engine.reductions import reduced
from gia_dist.errors import InputError
from gia_dist.jobs.classify import classify
from gia_dist.jobs.counting import (
    compare_runs,
    compare_twins,
    draw_samples,
    first_look,
    tallying,
)
from gia_dist.jobs.search import Search, obstacle
from gia_dist.jobs.verify.examination import Examination
from gia_dist.results.classifier import Classification
from gia_dist.results.outliers import Extremes
from gia_dist.runs.run import Run
from gia_dist.settings import Settings

NEARLY_ALL = 0.9
THESIS_NOTE = (
    "The thesis layout shows only a rounded balance at every tenth spin. The hit rate, single "
    "prizes and short streaks are checked only through ten-spin results."
)


def examine_runs(engine: Engine, runs: list[Run], settings: Settings) -> Examination:
    """A third run is the classifier's control."""
    if runs[-1].table is not None:
        raise InputError("--control needs a simulator run; a weighted table has no sessions.")
    samples = draw_samples(engine, runs, settings.sample_spins, settings.seed)
    control = samples[2] if len(samples) > 2 else None
    classifier, (comparison, differences, extremes) = engine.together(
        lambda: classify(engine, samples[0], samples[1], control, runs[0].step_spins, settings),
        lambda: count(engine, runs[:2], samples[:2], settings),
    )
    return examination_of(runs[:2], comparison, differences, extremes, classifier)


def count(
    engine: Engine, runs: list[Run], samples: list[Future], settings: Settings
) -> tuple[Comparison, replay.Differences | None, Extremes | None]:
    """All that looks at every spin."""
    with engine.stage("checks"):
        look = first_look(engine, runs, samples, settings.seed)
        search = None
        if not obstacle(runs[0], runs[1], settings):
            search = Search(engine, runs[0], runs[1], samples[0], settings)
        sums = tallying(look.plan)
        first, second = (
            reduced(run.blocks, [sums, search.reductions[side]] if search else [sums])
            for side, run in enumerate(runs)
        )
        graphs = [first[0], second[0]]
        if search:
            graphs.append(search.conclusion(first[1], second[1]))
        before, after, *extremes = engine.gather(engine.start(graphs))
        comparison = compare_runs(engine, runs, look, [before, after], settings)
        differences = compare_twins(engine, runs, samples, look) if look.pairing else None
    return comparison, differences, extremes[0] if extremes else None


def examination_of(
    runs: list[Run],
    comparison: Comparison,
    differences: replay.Differences | None,
    extremes: Extremes | None,
    classifier: Classification | None,
) -> Examination:
    pair, set_up = comparison.pair, comparison.set_up
    measured: list[Measured] = [
        Tallied(run, pair.plan, tally) for run, tally in zip(runs, pair.runs, strict=True)
    ]
    found = Examination(
        measured=measured,
        grounds=Grounds(skipped=_skipped(runs)),
        difference=comparison.difference(),
        notes=set_up.notes(runs) + _notes(runs, set_up.settings, classifier),
        lack=None if set_up.game_has_memory else lone_streaks(pair),
        obstacle=set_up.spoiler or set_up.gap,
        classifier=classifier,
        extremes=extremes,
    )
    evidence = comparison.evidence + learned_evidence(classifier, extremes)
    if differences:
        found, paired = _with_twins(found, comparison, differences)
        evidence = paired + evidence
    for item in evidence:
        _file(item, found, set_up)
    return found


def _with_twins(
    found: Examination, comparison: Comparison, differences: replay.Differences
) -> tuple[Examination, list[Evidence]]:
    steps = [side.run.steps for side in found.measured]
    twins = replay.describe(differences, comparison.pair.plan, steps)
    found = replace(found, replay=twins)
    if differences.parted:
        return found, []
    if twins.compared >= NEARLY_ALL * max(steps):
        found = replace(found, difference=comparison.paired_difference(differences))
    if twins.differing:
        lack = f"{twins.message}; the paired tests cannot tell that from chance"
        if not comparison.set_up.settings.expect_rtp:
            found = replace(found, lack=lack)
        return found, comparison.paired_evidence(differences, replay.sign_test(differences, twins))
    wins = min(side.support.wins * twins.compared / side.run.steps for side in found.measured)
    if twins.identical or (wins >= FEWEST_WINS and twins.compared >= NEARLY_ALL * min(steps)):
        # Twins that agree show the game to be the same, whatever hid the ends of their sessions.
        gap = None if twins.identical else comparison.set_up.gap
        return replace(found, proof=twins.message, obstacle=gap), []
    return found, []


def _file(evidence: Evidence, found: Examination, set_up: SetUp) -> None:
    grounds = found.grounds
    same_bets = bool(found.extremes and found.extremes.assumes_same_bets)
    intended = set_up.settings.expect_rtp and evidence.check in FOLLOWS_PAY_TABLE
    if intended or set_up.explains(evidence.check, same_bets):
        grounds.information.append(evidence)
    elif reason := set_up.doubt(evidence):
        grounds.doubtful.append((evidence, reason))
    else:
        grounds.gating.append(evidence)


def _skipped(runs: list[Run]) -> dict[str, str]:
    """Why a check may have no evidence."""
    thesis = runs[0].step_spins > 1
    return {
        "stake": "the layout has no stakes" if thesis else "there is one stake level, and no --by",
        "classifier": "there are too few series",
        "extremes": "too few sessions of the two runs are alike in length and stake",
    }


def _notes(runs: list[Run], settings: Settings, classifier: Classification | None) -> list[str]:
    notes = [THESIS_NOTE] if runs[0].step_spins > 1 else []
    if classifier and max(run.spins for run in runs) > settings.sample_spins:
        notes.append(
            f"The classifier saw a random sample of about {settings.sample_spins:,} spins of each "
            "run (--sample-spins). The other checks saw every spin."
        )
    return notes
