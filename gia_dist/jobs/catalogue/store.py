"""Each game's stored result, and whether it still answers today's question."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from gia_dist.errors import GiaError, InputError
from gia_dist.jobs.catalogue.identity import identify_simulators
from gia_dist.jobs.catalogue.manifest import RUNS, GameEntry
from gia_dist.report import PAGE, RESULT, Folder
from gia_dist.report.files import remove_tables, render_files
from gia_dist.report.ownership import mark_as_output
from gia_dist.results.base import Result, Verdict
from gia_dist.results.catalogue import Game
from gia_dist.results.loading import rebuild, rebuild_result
from gia_dist.runs.sources import fingerprint, list_files, redact
from gia_dist.settings import VERIFY
from gia_dist.version import __version__

# Format 2 has the verdict's reason, where 1 had the verdict that a suspect fell back on.
RECORD_FORMAT = 2
RECORD = "record.json"
CHECKPOINTS = "checkpoints"  # A folder, beside the record, while a game is being simulated.


@dataclass(frozen=True)
class GamePlan:
    """A game that is yet to be verified."""

    entry: GameEntry
    size: int  # Of its runs, in bytes.
    stamp: dict[str, Any] | None  # All that its result depends on; None where that is unknown.
    family: int = 1  # How many games the catalogue has.


@dataclass(frozen=True)
class GameFigures:
    """What summing up needs of a game's own result."""

    verdict: Verdict
    reason: str | None
    message: str
    p_value: float
    alpha: float
    exact: bool
    baseline_rtp: float | None
    candidate_rtp: float | None
    seconds: float
    spins: int | None = None  # Of its last look, where it was simulated.
    # Its p-value allowing for two attempts, and the size of the catalogue that they were made in.
    attempts_p_value: float | None = None
    family: int | None = None
    resimulated: bool = False


@dataclass(frozen=True)
class GameOutcome:
    """A game before the correction across games. After an error it has no figures."""

    game: Game
    figures: GameFigures | None = None


def describe_failure(error: Exception) -> GameOutcome:
    unexpected = "" if isinstance(error, GiaError) else f"Unexpected {type(error).__name__}: "
    return GameOutcome(Game(verdict="error", message=f"{unexpected}{redact(error)}"))


def plan_game(entry: GameEntry, family: int = 1) -> GamePlan:
    """Inputs are stamped before they are read, so one that changes meanwhile is stale next time."""
    runs = {role: getattr(entry, role) for role in RUNS if role not in entry.commands}
    for role, source in runs.items():
        if source is None:
            raise InputError(f"The folder of {role}s has no run of this name.")
        # A game may be read more than once, and a pipe with no writer would hold up the rest.
        if os.path.exists(source) and not (os.path.isfile(source) or os.path.isdir(source)):
            raise InputError(f"{source} is a pipe or a device. Save the run to a file first.")
    listings = {role: list_files(source) for role, source in runs.items()}
    size = sum(files.size for files in listings.values())
    prints = {role: files.fingerprint for role, files in listings.items()}
    if (control := entry.settings.control) is not None:
        runs["control"], prints["control"] = control, fingerprint(control)
    simulators = identify_simulators(entry) if entry.commands else {}
    # Nothing identifies a data frame or an estimator object from one process to the next.
    if None in (simulators, *prints.values()) or not isinstance(entry.settings.estimator, str):
        return GamePlan(entry, size, None, family)
    settings = replace(entry.settings, control=None).to_dict(VERIFY)
    del settings["label"]  # New labels need no new verdict.
    inputs = {role: {"source": redact(runs[role]), "fingerprint": prints[role]} for role in runs}
    stamp = {"version": __version__, "inputs": inputs, "settings": settings}
    return GamePlan(entry, size, stamp | ({"simulators": simulators} if simulators else {}), family)


def name_folder(name: str) -> str:
    """Safe on any file system and in a URL, and distinct for names that differ in any way."""
    words = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "game"
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"games/{words}-{digest[:16]}"


def render_game(result: Result, name: str) -> dict[str, str]:
    return render_files(result, name, f"../../{PAGE}")


class ResultStore:
    """A record is removed first and written last, so it vouches for the files beside it.

    With no location, nothing is kept.
    """

    def __init__(self, location: str | os.PathLike[str] | None) -> None:
        self.folder = None if location is None else Folder(location)
        if self.folder:
            self.folder.prepare()
            mark_as_output(self.folder)

    @property
    def keeps_files(self) -> bool:
        return self.folder is not None

    def recall(self, game: GamePlan) -> GameOutcome | None:
        if self.folder is None or game.stamp is None:
            return None
        home = name_folder(game.entry.name)
        try:
            record = json.loads(self.folder.read(f"{home}/{RECORD}") or "")
            current = record["format"] <= RECORD_FORMAT and record["stamp"] == game.stamp
            whole = current and all(
                self.folder.size(f"{home}/{name}") == record["sizes"][name]
                for name in {RESULT, PAGE, *record["sizes"]}
            )
            figures = rebuild(GameFigures, record["figures"])
            # Among more games than before, a simulated change may have become a suspect.
            p_value, is_changed = figures.attempts_p_value or 0, figures.verdict == "changed"
            is_suspect = is_changed and p_value * game.family >= figures.alpha
            is_stale = is_suspect and game.family > (figures.family or 0)
            if is_stale or not whole:
                return None
            if record.get("label") != (label := game.entry.settings.label or None):
                result = rebuild_result(json.loads(self.folder.read(f"{home}/{RESULT}") or ""))
                result = replace(result, settings=result.settings | {"label": label})
                self.keep(game, figures, render_game(result, game.entry.name))
            return _make_outcome(figures, home, reused=True)
        # Whatever is wrong with a record, verifying the game again mends it.
        except (GiaError, ValueError, KeyError, TypeError):
            return None

    def keep(self, game: GamePlan, figures: GameFigures, files: dict[str, str]) -> GameOutcome:
        if self.folder is None:
            return _make_outcome(figures, None, reused=False)
        home = name_folder(game.entry.name)
        record = {
            "format": RECORD_FORMAT,
            "name": game.entry.name,
            "stamp": game.stamp,
            "sizes": {name: len(text.encode()) for name, text in files.items()},
            "figures": asdict(figures),
        }
        if game.entry.settings.label:
            record["label"] = game.entry.settings.label
        self.folder.remove(f"{home}/{RECORD}")
        remove_tables(self.folder, f"{home}/")
        for name, text in (files | {RECORD: json.dumps(record, indent=2) + "\n"}).items():
            self.folder.put(f"{home}/{name}", text)
        checkpoints = self.folder.list(f"{home}/{CHECKPOINTS}") if game.entry.commands else {}
        self.folder.remove(*(f"{home}/{CHECKPOINTS}/{name}" for name in checkpoints))
        return _make_outcome(figures, home, reused=False)

    def forget(self, name: str) -> None:
        """An old result must not outlive the error that replaces it."""
        if self.folder:
            self.folder.remove(*(f"{name_folder(name)}/{file}" for file in (RECORD, RESULT, PAGE)))
            remove_tables(self.folder, f"{name_folder(name)}/")


def _make_outcome(figures: GameFigures, home: str | None, reused: bool) -> GameOutcome:
    game = Game(
        verdict=figures.verdict,
        message=figures.message,
        reason=figures.reason,
        own_verdict=figures.verdict,
        p_value=figures.p_value,
        alpha=figures.alpha,
        exact=figures.exact,
        baseline_rtp=figures.baseline_rtp,
        candidate_rtp=figures.candidate_rtp,
        spins=figures.spins,
        resimulated=figures.resimulated,
        reused=reused,
        seconds=figures.seconds,
        result=home and f"{home}/{RESULT}",
        report=home and f"{home}/{PAGE}",
    )
    return GameOutcome(game, figures)
