"""Each command's own arguments, and the job that it calls.

Jobs are imported when they are called, so that `--help` loads neither Dask nor numba.
"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gia_dist
from gia_dist import settings
from gia_dist.cli import simulating
from gia_dist.errors import SettingError

Values = dict[str, Any]

DEFAULT_OUT = "gia-out"
RUN = "a file, a folder, a quoted glob, a URL, a stored profile, or - for standard input"
EXIT_CODES = "Exit codes: 0 unchanged, 1 changed, 2 error, 3 inconclusive."


@dataclass(frozen=True, kw_only=True)
class Command:
    name: str
    usage: str
    purpose: str
    description: str
    examples: tuple[str, ...]
    groups: tuple[str, ...]  # Of settings.
    add_arguments: Callable[[ArgumentParser], Any]
    job: Callable[[Namespace, Values], Any]
    reports: bool = True  # It takes --out.
    default_out: str | None = None


def _one_run(parser: ArgumentParser) -> list[Action]:
    return [parser.add_argument("run", metavar="RUN", help=RUN)]


def _two_runs(parser: ArgumentParser) -> list[Action]:
    return [
        parser.add_argument(
            "baseline", metavar="BASELINE", help=f"the run before the update: {RUN}"
        ),
        parser.add_argument("candidate", metavar="CANDIDATE", help="the run after the update"),
    ]


def _runs_or_commands(add_runs: Callable[[ArgumentParser], list[Action]]) -> Callable[..., None]:
    def add_arguments(parser: ArgumentParser) -> None:
        for run in add_runs(parser):
            # With nargs="?", argparse would refuse an option that stands between two runs.
            run.required = False

    return add_arguments


def _demo(options: Namespace, values: Values) -> Any:
    from gia_dist.jobs.demo import demo

    return demo(**values)


def _profile_arguments(parser: ArgumentParser) -> list[Action]:
    run = parser.add_argument("run", metavar="RUN", help=RUN.replace(" a stored profile,", ""))
    help = "the file to write, local or at a URL"
    parser.add_argument("-o", "--output", metavar="FILE.gia", required=True, help=help)
    return [run]


def _sweep_arguments(parser: ArgumentParser) -> None:
    _two_runs(parser)
    help = "a setting and its values"
    parser.add_argument(
        "--vary", metavar="NAME=V1,V2,...", action="append", required=True, help=help
    )


def _sweep(options: Namespace, values: Values) -> Any:
    vary: dict[str, list[str]] = {}
    for text in options.vary:
        name, _, listed = text.partition("=")
        choices = [value.strip() for value in listed.split(",")]
        if not name or not all(choices):
            raise SettingError(f"--vary must be NAME=V1,V2,...; got {text!r}.")
        vary.setdefault(name.strip(), []).extend(choices)
    return gia_dist.sweep(options.baseline, options.candidate, vary, **values)


def _catalogue_arguments(parser: ArgumentParser) -> None:
    help = "a manifest, or the folder of the runs before the update"
    parser.add_argument("manifest", metavar="MANIFEST", help=help)
    help = "the folder of the runs after it, paired by name"
    parser.add_argument("candidates", metavar="CANDIDATES", nargs="?", help=help)
    help = "exit 0 for every verdict, for job runners; an error still exits 2"
    parser.add_argument("--exit-zero", action="store_true", help=help)


def _catalogue(options: Namespace, values: Values) -> Any:
    return gia_dist.catalogue(
        options.manifest, options.candidates, out=options.out, processes=True, **values
    )


_ALL = (
    Command(
        name="demo",
        usage="",
        purpose="simulate a slot before and after a bug, and verify it",
        description="Simulate a slot before and after a bug, verify it and write the report.\n"
        "Exits 0 whatever the verdict.",
        examples=("gia demo", "gia demo --seed 1 --out demo"),
        groups=settings.DEMO,
        add_arguments=lambda parser: parser.set_defaults(exit_zero=True),
        job=_demo,
        default_out=DEFAULT_OUT,
    ),
    Command(
        name="simulate",
        usage="GAME -o FILE",
        purpose="write a run of a built-in game, with or without a fault",
        description="Write a run of a built-in game, with or without a fault.",
        examples=(
            "gia simulate slot -o before.parquet --spins 1e6 --seed 1",
            "gia simulate slot -o after.parquet --spins 1e6 --seed 2 --fault pity-timer=10",
        ),
        groups=settings.SIMULATE,
        add_arguments=simulating.add_arguments,
        job=simulating.job,
        reports=False,
    ),
    Command(
        name="verify",
        usage="BASELINE CANDIDATE",
        purpose="say whether the game behaves as it did before",
        description=f"Say whether the game behaves as it did before the update.\n{EXIT_CODES}",
        examples=(
            "gia verify baseline.parquet candidate.parquet --out gia-out",
            "gia verify baseline.csv candidate.csv --expect-rtp 94% --json",
            'gia verify released.gia --candidate-command "./sim --seed {seed} --spins {spins}"',
        ),
        groups=settings.VERIFY,
        add_arguments=_runs_or_commands(_two_runs),
        job=lambda options, values: gia_dist.verify(options.baseline, options.candidate, **values),
    ),
    Command(
        name="summary",
        usage="RUN",
        purpose="give one run's figures, and test a declared RTP",
        description="Give one run's figures. With --rtp, say whether they fit that RTP.\n"
        + EXIT_CODES,
        examples=("gia summary baseline.parquet", "gia summary candidate.parquet --rtp 96%"),
        groups=settings.SUMMARY,
        add_arguments=_runs_or_commands(_one_run),
        job=lambda options, values: gia_dist.summary(options.run, **values),
    ),
    Command(
        name="profile",
        usage="RUN -o FILE.gia",
        purpose="store a run's profile, which then stands in for the run",
        description="Reduce a run to a profile of a few megabytes. Every other command takes the\n"
        "file in place of the run, so the spins need not be kept.",
        examples=(
            "gia profile baseline.parquet -o released.gia",
            'gia profile --command "./sim --seed {seed} --spins {spins}" -o released.gia',
        ),
        groups=settings.PROFILE,
        add_arguments=_runs_or_commands(_profile_arguments),
        job=lambda options, values: gia_dist.profile(options.run, options.output, **values),
        reports=False,
    ),
    Command(
        name="outliers",
        usage="BASELINE CANDIDATE",
        purpose="list the candidate's most abnormal sessions, and why",
        description="List the candidate's sessions that are least like the baseline's, and why.",
        examples=("gia outliers baseline.parquet candidate.parquet --top 10",),
        groups=settings.OUTLIERS,
        add_arguments=_two_runs,
        job=lambda options, values: gia_dist.outliers(
            options.baseline, options.candidate, **values
        ),
    ),
    Command(
        name="sweep",
        usage="BASELINE CANDIDATE --vary NAME=V1,V2,...",
        purpose="show how the classifier's figures move with a setting",
        description="Run the classifier for each value of a setting, and tabulate AUC, variance\n"
        "of the log ratio, JSD and W1. With --out, the table is also written as sweep.csv.",
        examples=("gia sweep baseline.parquet candidate.parquet --vary trees=20,200 --out sweep",),
        groups=settings.SWEEP,
        add_arguments=_sweep_arguments,
        job=_sweep,
    ),
    Command(
        name="catalogue",
        usage="(MANIFEST.toml | BASELINES CANDIDATES)",
        purpose="verify many games, and resume where a run stopped",
        description="Verify many games on one cluster. Results already in --out are reused\n"
        "while their inputs and settings stand. Options override the manifest's defaults.\n"
        "The exit code is the worst game's: 2 error, 1 changed, 3 inconclusive, 0 unchanged.",
        examples=("gia catalogue games.toml --out results", "gia catalogue v1 v2 --exit-zero"),
        groups=settings.VERIFY,
        add_arguments=_catalogue_arguments,
        job=_catalogue,
        default_out=f"{DEFAULT_OUT}/catalogue",
    ),
)

COMMANDS = {command.name: command for command in _ALL}
