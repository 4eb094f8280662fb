"""Results built by hand, with made-up figures."""

import math
from dataclasses import fields, is_dataclass, replace

from gia_dist.results.base import Line, Plot, Reading, Shard
from gia_dist.results.catalogue import Catalogue, Game
from gia_dist.results.classifier import Case, Classification, Curves, SeparatingFeature
from gia_dist.results.columns import (
    ColumnReplay,
    ColumnUse,
    DeclaredFigure,
    PartFigures,
    PrizeCount,
    SpinRows,
    SpinsNeeded,
)
from gia_dist.results.looks import Look
from gia_dist.results.outliers import AbnormalSession, BalanceRange, Extremes, Outliers
from gia_dist.results.sweep import Sweep, SweepPoint
from gia_dist.results.verdict import (
    Bucket,
    CheckResult,
    DifferingSpin,
    Finding,
    Replay,
    RunFigures,
    Sensitivity,
    Summary,
    Verification,
)

SHARED = {
    "notes": ["The sessions' lengths differ."],
    "settings": {"seed": 7, "margin": None},
    "timings": {"reading": 0.25},
}
GRID = [i / 50 for i in range(1, 50)]


def reading(name):
    return Reading(f"{name}.parquet", "rounds", "Parquet, one row a spin.", f"{name}-3fa9")


def run_figures(name, big_wins):
    buckets = [
        Bucket("no win", 0, 0, 700_000, 0.7, 0.0),
        Bucket("0 to 2x", 0, 2, 250_000, 0.25, 0.35),
        Bucket("over 2x", 2, None, big_wins, big_wins / 1e6, big_wins * 12 / 1e6),
    ]
    rtp = sum(bucket.rtp for bucket in buckets)
    interval = (rtp - 0.01, rtp + 0.01)
    return RunFigures(
        reading(name),
        1_000_000,
        2000,
        rtp,
        interval,
        rtp - 1,
        6.17553,
        12.1038,
        0.3,
        (0.299, 0.301),
        1250.0,
        buckets,
    )


def case(auc):
    def bell(centre):
        return [math.exp(-50 * (x - centre) ** 2) * 4 for x in GRID]

    ratios = [math.log((1 - score) / score) for score in GRID]
    roc = [x ** (1 / auc - 1) for x in GRID]
    curves = Curves(GRID, bell(1 - auc), bell(auc), ratios, sorted(ratios), bell(0.5), GRID, roc)
    return Case(
        auc=auc, log_ratio_variance=0.587, score_jsd=0.07, score_w1=0.12, series=4000, curves=curves
    )


def classification(auc=0.719):
    return Classification(
        **vars(case(auc)),
        p_value=1e-30,
        features=504,
        ratio_jsd=0.5,
        ratio_w1=0.6,
        control=case(0.502),
        control_is_halves=True,
        separating=[SeparatingFeature("net__maximum", 0.64, "the highest balance")],
        notes=["The control has half the data."],
    )


def extremes():
    session = AbnormalSession(
        "007", 300, 1e-4, {"hit rate": 0.9}, "It won 9 spins in 10.", [0, 150, 300], [0, 200, 420]
    )
    usual = BalanceRange(
        [0, 200, 400, 800], [0, -90, -160, -280], [0, -20, -35, -60], [0, 150, 210, 270]
    )
    return Extremes(
        0.4,
        "No more sessions are abnormal than chance gives.",
        [session],
        usual,
        [0.9, 0.95, 0.99],
        [1, 3, 20],
    )


def verification(verdict="changed"):
    lines = [
        Line("baseline", [0.95, 0.96], [0.01, 0.01]),
        Line("candidate", [1.2, None], [0.02, None]),
    ]
    plot = Plot(
        "Return by position",
        "Spin of the session",
        "RTP",
        ["1 to 10", "11 on"],
        lines,
        percent=True,
    )
    changed = verdict == "changed"
    return Verification(
        **SHARED,
        verdict=verdict,
        message="The verdict's reason.",
        p_value=3e-12 if changed else 0.4,
        alpha=0.01,
        findings=[Finding("position", 3e-12, "the first spins pay more", plot)] * changed,
        checks=[
            CheckResult("position", 3e-12 if changed else 0.4, True, "By position."),
            CheckResult("stake", None, True, "One stake."),
        ],
        sensitivity=Sensitivity(
            True,
            -0.012,
            (-0.026, 0.002),
            0.02,
            0.024,
            3e-6,
            None,
            "A shift of 2.4 points would show.",
        ),
        information=[],
        exact=False,
        verdict_without_findings="unchanged",
        baseline=run_figures("before", 50_000),
        candidate=run_figures("after", 49_000),
        classifier=classification(),
        replay=Replay(
            5000, 1, 0, 1, False, [DifferingSpin("9", 22, 18.0, 14.0)], "One spin pays less."
        ),
        extremes=extremes(),
    )


def summary(verdict=None):
    return Summary(
        **SHARED,
        verdict=verdict,
        message="One run.",
        p_value=None,
        alpha=0.01,
        findings=[],
        checks=[],
        sensitivity=None,
        run=run_figures("before", 50_000),
    )


def with_columns():
    """Of a simulator that logs outcomes."""
    result = verification()
    row = {"stop1": "7", "symbol": "'king'"}
    spins = [SpinRows("9", 22, row, row | {"symbol": "'ace'"})]
    parts = [PartFigures("base_win", 0.6, (0.59, 0.61), 0.25, (0.24, 0.26))]
    played = replace(result.candidate.reading, shards=[Shard(seed, 9, 9) for seed in range(50)])
    same = {"verdict": "changed", "p_value": 1, "alpha_share": 0.1, "confidence": 0.99}
    same |= {"is_main": False, "tests_margin": True, "difference": -0.012}
    return replace(
        result,
        findings=[*result.findings, Finding("return", 1e-5, "RTP rose", follows=0)],
        columns=[ColumnUse("stop1", "outcome", "its name"), ColumnUse("host", "left out", "an id")],
        candidate=replace(result.candidate, parts=parts, reading=played),
        replay=replace(result.replay, columns=ColumnReplay(5000, 1, {"symbol": 1}, [], spins, "")),
        looks=[Look(spins=10**n, interval=(-30 / 4**n, 20 / 4**n), **same) for n in (2, 5, 6)],
        prizes=[PrizeCount(40, 40, 0.002, 2000, 1890, 0.014), PrizeCount(50, 99, 1e-6, 1, 0, 1)],
    )


def with_par_sheet():
    declared = [
        DeclaredFigure("hit rate", "1 in 3.71", 0.25, (0.24, 0.26), 1e-9),
        DeclaredFigure("stop1", "uniform", None, None, 0.6),
    ]
    needed = SpinsNeeded(0.02, 3_000_000, [], "Two runs need 3,000,000 spins each.")
    return replace(summary("changed"), declared=declared, spins_needed=needed)


def outliers():
    return Outliers(
        **SHARED, baseline=reading("before"), candidate=reading("after"), extremes=extremes()
    )


def sweep(values=(20, 200)):
    points = [SweepPoint(values[0], None), SweepPoint(values[1], classification())]
    readings = {"baseline": reading("before"), "candidate": reading("after")}
    return Sweep(**SHARED, setting="trees", points=points, **readings)


def catalogue(verdict="error"):
    figures = {"p_value": 0.004, "corrected_p_value": 0.016, "baseline_rtp": 0.95}
    games = {
        "same": Game(verdict="unchanged", message="No change.", report="games/same/report.html"),
        "lucky": Game(verdict="unchanged", message="Cleared.", suspect=True, **figures),
        "small": Game(verdict="inconclusive", message="Too few spins.", seconds=1.5),
        "bugged": Game(verdict="changed", message="Wins fell.", exact=True, p_value=0.0),
        "missing": Game(verdict="error", message="No such file."),
    }
    counts = {"error": 1, "changed": 1, "inconclusive": 1, "unchanged": 2}
    return Catalogue(
        **SHARED,
        verdict=verdict,
        message="Five games.",
        counts=counts,
        suspects=["lucky"],
        games=games,
    )


EVERY_KIND = [verification, with_columns, summary, with_par_sheet, outliers, sweep, catalogue]

HOSTILE = (
    "</style></svg>\"'><script>alert(1)</script><img src=x>&amp;\x1b[31m\x00\r\n\u202e\udcff\uffff"
)


def with_text(result, text):
    """The result with `text` wherever a user's words could reach."""
    ours = ("verdict", "own_verdict", "verdict_without_findings", "report", "kind")

    def change(name, value):
        if isinstance(value, dict) and name != "counts":
            return {key + text: item for key, item in value.items()}
        return value + text if isinstance(value, str) and name not in ours else value

    return altered(result, change)


def altered(value, change, name=""):
    """A copy with `change(field name, value)` applied to every part, from the leaves up."""
    if is_dataclass(value):
        parts = {f.name: altered(getattr(value, f.name), change, f.name) for f in fields(value)}
        value = replace(value, **parts)
    elif isinstance(value, list | tuple):
        value = type(value)(altered(item, change) for item in value)
    elif isinstance(value, dict):
        value = {key: altered(item, change) for key, item in value.items()}
    return change(name, value)
