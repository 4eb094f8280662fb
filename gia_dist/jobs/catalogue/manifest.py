"""The manifest: which games there are, where their runs lie, and their settings."""

import glob
import os
import posixpath
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import fsspec

from gia_dist.errors import GiaError, InputError, SettingError
from gia_dist.runs.sources import redact
from gia_dist.settings import VERIFY, Settings, list_fields
from gia_dist.settings.simulating import RUN_COMMANDS

RUNS = ("baseline", "candidate")
CLUSTER_WIDE = {setting.name for setting in list_fields(("cluster",))} - {"block_spins"}
MOST_BYTES = 16_000_000  # Some 100,000 games.
MOST_PROBLEMS = 20


@dataclass(frozen=True)
class GameEntry:
    name: str
    baseline: str | None  # None where it is simulated, or only one of two folders has the game.
    candidate: str | None
    settings: Settings
    folder: str | None = None  # The manifest's, if that is local. Simulators run there.
    simulator_version: str | None = None
    simulator_files: tuple[str, ...] = ()

    @property
    def commands(self) -> dict[str, tuple[str, ...]]:
        """Of the runs that are simulated."""
        commands = {role: getattr(self.settings, RUN_COMMANDS[role]) for role in RUNS}
        return {role: command for role, command in commands.items() if command}


@dataclass(frozen=True)
class Manifest:
    settings: Settings  # Those that the games share.
    games: list[GameEntry]
    notes: list[str]


def read_manifest(path: str, overrides: Mapping[str, Any]) -> Manifest:
    """Every problem is reported at once."""
    Settings.parse(overrides, VERIFY)
    tables = _read_tables(path)
    problems = [
        f"There is no table {name!r}; a manifest has [defaults] and [games.NAME]."
        for name in tables
        if name not in ("defaults", "games")
    ]
    shared, identity = Settings(), {}
    try:
        defaults = _locate_runs(tables.get("defaults", {}), path)
        identity = _take_identity(defaults)
        shared = shared.override(defaults, VERIFY)
    except GiaError as error:
        problems.append(f"[defaults]: {error}")
    shared = shared.override({k: v for k, v in overrides.items() if v is not None}, VERIFY)

    games = tables.get("games")
    if not games or not isinstance(games, dict):
        problems.append("It has no games: add [games.NAME], with a baseline and a candidate.")
        games = {}
    entries, folder = [], None if "://" in path else os.path.dirname(os.path.abspath(path))
    for name, table in games.items():
        try:
            table = _locate_runs(table, path)
            own = identity | _take_identity(table)
            entries.append(replace(_parse_game(name, table, shared), folder=folder, **own))
        except GiaError as error:
            problems.append(f"Game {name!r}: {error}")
    if problems:
        raise InputError(_list_problems(path, problems))
    return Manifest(shared, entries, [])


def _read_tables(path: str) -> dict[str, Any]:
    try:
        with fsspec.open(path, "rb", expand=False) if "://" in path else open(path, "rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES // 10**6} MB")
        return tomllib.loads(data.decode("utf-8-sig"))
    except IsADirectoryError:
        raise InputError(
            f"{path} is a folder. Give a manifest, or two folders: the baselines' and the "
            "candidates'."
        ) from None
    # Each object store's client has exceptions of its own.
    except Exception as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read {redact(path)} as a TOML manifest: {redact(reason)}."
        ) from error


def _locate_runs(table: Any, manifest: str) -> dict[str, Any]:
    """The table, with its runs' paths made independent of the working folder."""
    if not isinstance(table, dict):
        raise InputError("It must be a table of NAME = VALUE lines.")
    runs = {role: table[role] for role in (*RUNS, "control") if role in table}
    for role, source in runs.items():
        if not source or not isinstance(source, str):
            raise InputError(f"{role} must be a path or a URL in quotes; got {source!r}.")
    return table | {role: _resolve(manifest, source) for role, source in runs.items()}


def _resolve(manifest: str, source: str) -> str:
    source = os.path.expanduser(source)
    if "://" in source or os.path.isabs(source):
        return source
    if "://" in manifest:
        scheme, _, path = manifest.partition("://")
        return f"{scheme}://{posixpath.normpath(posixpath.join(posixpath.dirname(path), source))}"
    folder = os.path.dirname(os.path.abspath(manifest))
    literal = os.path.join(folder, source)
    is_pattern = glob.has_magic(source) and not os.path.exists(literal)
    return os.path.join(glob.escape(folder), source) if is_pattern else literal


def _take_identity(table: dict[str, Any]) -> dict[str, Any]:
    """Take from the table what identifies its simulators."""
    found: dict[str, Any] = {}
    if (version := table.pop("simulator_version", None)) is not None:
        if not version or not isinstance(version, str):
            raise InputError(f"simulator_version must be a text in quotes; got {version!r}.")
        found["simulator_version"] = version
    if (files := table.pop("simulator_files", None)) is not None:
        files = files if isinstance(files, list) else [files]
        if not all(name and isinstance(name, str) for name in files):
            raise InputError(f"simulator_files must list paths in quotes; got {files!r}.")
        found["simulator_files"] = tuple(files)
    return found


def _parse_game(name: str, table: dict[str, Any], shared: Settings) -> GameEntry:
    own = {key.replace("-", "_"): value for key, value in table.items() if key not in RUNS}
    for role in RUNS:
        if role in table and RUN_COMMANDS[role] in own:
            raise InputError(f"Give {role} or {RUN_COMMANDS[role]}, not both.")
        if role in table:
            own[RUN_COMMANDS[role]] = None  # Its own run overrides a shared command.
    simulated = [r for r in RUNS if own.get(RUN_COMMANDS[r], getattr(shared, RUN_COMMANDS[r]))]
    if missing := [role for role in RUNS if role not in table and role not in simulated]:
        # TOML reads [games.a.b] as a table inside the game "a".
        nested = any(isinstance(value, dict) and "baseline" in value for value in table.values())
        hint = ' A name with a dot needs quotes: [games."a.b"].' if nested else ""
        raise InputError(f"It has no {' and no '.join(missing)}.{hint}")
    if misplaced := [key for key in own if key in CLUSTER_WIDE]:
        raise SettingError(f"All the games share one cluster: put {misplaced[0]} in [defaults].")
    return GameEntry(
        name, table.get("baseline"), table.get("candidate"), shared.override(own, VERIFY)
    )


def _list_problems(path: str, problems: list[str]) -> str:
    lines = problems[:MOST_PROBLEMS]
    if len(problems) > MOST_PROBLEMS:
        lines.append(f"... and {len(problems) - MOST_PROBLEMS} more.")
    return "\n  ".join([f"The manifest {redact(path)} cannot be used, so nothing was run:", *lines])
