"""The parser. Options come from the declarations in `settings`."""

import argparse
from collections.abc import Sequence
from dataclasses import Field
from typing import Any, NoReturn

from gia_dist.cli.commands import COMMANDS, Command
from gia_dist.errors import GiaError
from gia_dist.parsers import switch
from gia_dist.settings import list_fields
from gia_dist.settings.reading import SIDED
from gia_dist.settings.simulating import RUN_COMMANDS
from gia_dist.version import __version__

# The help's sections, everyday ones first, and the groups of settings in each.
SECTIONS = {
    "output": ("labels",),
    "the verdict": ("summary", "verdict", "comparison"),
    "running a simulator": ("simulator", "simulators", "size", "looks", "shards"),
    "reading the runs": ("reading",),
    "reading one of the two runs in its own way": ("sides",),
    "abnormal sessions": ("outliers",),
    "running": ("seed", "cluster", "sample"),
    "tuning the classifier (seldom needed)": ("classifier",),
    "tuning the classifier's estimator (seldom needed)": ("estimator",),
}

EPILOG = """\
examples:
  gia demo
  gia verify baseline.parquet candidate.parquet --out gia-out

exit codes: 0 unchanged, 1 changed, 2 error, 3 inconclusive
'gia COMMAND --help' lists a command's options."""


class UsageError(GiaError):
    """The command line does not parse."""


class Answered(Exception):
    """The command line asks for a text, such as the help, and for no job."""

    def __init__(self, text: str) -> None:
        self.text = text


class _Parser(argparse.ArgumentParser):
    """Raises where argparse would exit, so that one place decides every exit code."""

    def __init__(self, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(allow_abbrev=False, formatter_class=formatter, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\nSee '{self.prog} --help'.")

    def print_help(self, file: Any = None) -> NoReturn:
        raise Answered(self.format_help())


def parse(argv: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    parser = _Parser(
        prog="gia",
        description="Did this update change how the game behaves? Compare two simulator runs.",
        epilog=EPILOG,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", dest="job", metavar="COMMAND")
    parsers = {command.name: _add_command(commands, command) for command in COMMANDS.values()}
    options, unknown = parser.parse_known_args(argv)
    if unknown:
        parsers.get(options.job, parser).error(f"unrecognised arguments: {' '.join(unknown)}")
    if options.version:
        raise Answered(f"gia-dist {__version__}\n")
    if options.job is None:
        parser.error(f"a command is needed: {', '.join(COMMANDS)}")
    _place_runs(parsers[options.job], options)
    return COMMANDS[options.job], options


def _place_runs(parser: _Parser, options: argparse.Namespace) -> None:
    """A simulator's command takes the place of its run."""
    given = vars(options)
    if "candidate" in given and given.get("baseline_command") and options.candidate is None:
        options.baseline, options.candidate = None, options.baseline
    for run, command in RUN_COMMANDS.items():
        if run in given and given[run] is None and not given.get(command):
            parser.error(f"{run.upper()} is needed, or --{command.replace('_', '-')} in its place")


def find_out_folder(argv: Sequence[str]) -> str | None:
    """The output folder of a command line that does not parse as a whole."""
    if not argv or argv[0] not in COMMANDS or not COMMANDS[argv[0]].reports:
        return None
    parser = _Parser(add_help=False)
    parser.add_argument("--out", nargs="?")
    return parser.parse_known_args(argv)[0].out


def given_settings(options: argparse.Namespace, groups: tuple[str, ...]) -> dict[str, Any]:
    """Only what was typed, so that a manifest's own settings are not overridden by defaults."""
    values = {setting.name: getattr(options, setting.name) for setting in list_fields(groups)}
    return {name: value for name, value in values.items() if value is not None}


def _add_command(commands: Any, command: Command) -> _Parser:
    examples = "\n".join(f"  {example}" for example in command.examples)
    parser = commands.add_parser(
        command.name,
        help=command.purpose,
        usage=f"gia {command.name} {command.usage} [options]".replace("  ", " "),
        prog=f"gia {command.name}",
        description=f"{command.description}\n\nexamples:\n{examples}",
    )
    parser.set_defaults(out=command.default_out, exit_zero=False)
    command.add_arguments(parser)
    has_two_runs = "simulator" not in command.groups
    for title, groups in SECTIONS.items():
        section = parser.add_argument_group(title)  # The help leaves out an empty one.
        if title == "output":
            _add_output(section, command)
        for group in groups:
            for setting in list_fields(command.groups):
                if _find_group(setting) == group:
                    _add_setting(section, setting, is_shown=group != "sides" or has_two_runs)
    return parser


def _find_group(setting: Field[Any]) -> str:
    is_sided = setting.name.partition("_")[2] in SIDED
    return "sides" if is_sided else setting.metadata["group"]


def _add_output(section: Any, command: Command) -> None:
    if command.reports:
        default = command.default_out or "no files are written"
        help = f"where result.json and report.html go; default: {default}"
        section.add_argument("--out", metavar="DIR", help=help)
    help = "print the result as JSON, alone, on standard output"
    section.add_argument("--json", action="store_true", help=help)
    section.add_argument("--debug", action="store_true", help="show tracebacks and Dask's logs")


def _add_setting(section: Any, setting: Field[Any], is_shown: bool) -> None:
    about = setting.metadata
    flag = "--" + setting.name.replace("_", "-")
    help = about["help"].replace("%", "%%")
    if not is_shown:
        section.add_argument(flag, help=argparse.SUPPRESS)  # Its refusal names the right option.
    elif setting.name == "progress":
        action = argparse.BooleanOptionalAction
        section.add_argument(flag, action=action, default=True, help=f"{help}; default: on")
    elif about["parse"] is switch:
        section.add_argument(flag, action="store_true", default=None, help=help)
    elif about["repeats"]:
        section.add_argument(
            flag, action="append", metavar=about["metavar"], help=f"{help}; may be repeated"
        )
    else:
        if setting.default is not None:
            help += f"; default: {setting.default}"
        metavar = "|".join(about["choices"]) if about["choices"] else about["metavar"]
        section.add_argument(flag, metavar=metavar, help=help)
