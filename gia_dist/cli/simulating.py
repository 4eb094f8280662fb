"""The arguments of `gia simulate`, from the games' own lists."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import Any

import gia_dist
from gia_dist.errors import SettingError
from gia_dist.games import names
from gia_dist.games.config_faults import CONFIG_FAULTS

RUN = {
    "spins": ("N", f"how many spins; default: {names.DEFAULT_SPINS:,}"),
    "fault": ("NAME[=SIZE]", "a fault from the lists below, or several with commas; default: none"),
    "layout": ("|".join(names.LAYOUTS), f"the file's columns; default: {names.LAYOUTS[0]}"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help=", ".join(names.ALL_GAMES))
    help = "the file to write, CSV or Parquet by its suffix, or - for CSV on standard output"
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help=help)
    _add_options(parser, RUN)
    _add_options(parser.add_argument_group("the players and the set-up"), names.SETUP)
    faults = {names.THESIS: "the game's own bug, one of the next four"}
    faults.update({name: _describe(fault) for name, fault in names.FAULTS.items()})
    lists = {"games": names.ALL_GAMES, "faults": faults}
    for name, fault in CONFIG_FAULTS.items():
        lists.setdefault(f"faults in the configuration of {fault.game}", {})[name] = fault.help
    parser.epilog = "\n\n".join(f"{title}:\n{_list_entries(rows)}" for title, rows in lists.items())


def job(options: Namespace, values: dict[str, Any]) -> Any:
    if options.json and options.output == names.STANDARD_OUTPUT:
        raise SettingError("With -o -, standard output holds the run, so leave out --json.")
    own = {name: getattr(options, name) for name in (*RUN, *names.SETUP)}
    given = {name: value for name, value in own.items() if value is not None}
    return gia_dist.simulate(options.game, options.output, **given, **values)


def _add_options(section: Any, options: Mapping[str, tuple[str | None, str]]) -> None:
    for name, (metavar, help) in options.items():
        kind = {"metavar": metavar} if metavar else {"action": "store_true", "default": None}
        section.add_argument("--" + name.replace("_", "-"), help=help.replace("%", "%%"), **kind)


def _describe(fault: names.Fault) -> str:
    game = f"{fault.game} only: " if fault.game else ""
    default = "" if fault.default is None else f"; default: {fault.default:g}"
    return f"{game}{fault.help}{default}"


def _list_entries(entries: Mapping[str, str]) -> str:
    return "\n".join(
        textwrap.fill(text, 79, initial_indent=f"  {name:<21} ", subsequent_indent=" " * 24)
        for name, text in entries.items()
    )
