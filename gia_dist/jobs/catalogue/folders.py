"""A catalogue with no manifest: two folders whose runs are paired by name.

Every entry is a game, or is named in a note as passed over. What a game's file holds is for the
reader to say, so no unfamiliar suffix can drop a game from the release.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from gia_dist.errors import GiaError, InputError
from gia_dist.jobs.catalogue.manifest import GameEntry, Manifest
from gia_dist.report.folder import Folder
from gia_dist.report.ownership import NO_RUN, is_ours
from gia_dist.runs.sources import redact
from gia_dist.runs.sources.folders import OUTPUT_MARKER
from gia_dist.settings import VERIFY, Settings

# What a game's name leaves out: a format, then a compression.
SUFFIX = re.compile(
    r"(?<=.)(\.(csv|tsv|txt|json|jsonl|ndjson|parquet|pq|xlsx|gia))?(\.(gz|gzip|zst|zstd))?\Z",
    re.IGNORECASE,
)


def pair_folders(baselines: str, candidates: str, overrides: Mapping[str, Any]) -> Manifest:
    """A game that only one folder has is kept, to fail."""
    shared = Settings.parse(overrides, VERIFY)
    if shared.baseline_command or shared.candidate_command:
        raise InputError("Two folders hold both runs of each game. For simulators, use a manifest.")
    folders = Folder(baselines), Folder(candidates)
    listings = [_list_runs(folder) for folder in folders]
    if folders[0].source("") == folders[1].source(""):
        raise InputError(f"Both folders are {redact(baselines)}; give two different ones.")
    ambiguous = {stem for stems, _ in listings for stem in _find_ambiguous(stems)}
    files = [
        {name if stem in ambiguous else stem: name for name, stem in stems.items()}
        for stems, _ in listings
    ]
    games = []
    for game in sorted(files[0].keys() | files[1].keys()):
        baseline, candidate = (
            folder.source(names[game]) if game in names else None
            for folder, names in zip(folders, files, strict=True)
        )
        games.append(GameEntry(game, baseline, candidate, shared))
    notes = [
        f"Not taken for games in {redact(folder.location)}: {', '.join(others)}."
        for folder, (_, others) in zip(folders, listings, strict=True)
        if others
    ]
    return Manifest(shared, games, notes)


def _list_runs(folder: Folder) -> tuple[dict[str, str], list[str]]:
    """The stem of each run, by its name; and the names of the other entries."""
    stems, others = {}, []
    entries = folder.list()
    for name, is_folder in sorted(entries.items()):
        is_output = _is_output(folder, f"{name}/") if is_folder else is_ours(folder, name)
        if is_output or NO_RUN.fullmatch(name):
            others.append(name)
        else:
            stems[name] = name if is_folder else SUFFIX.sub("", name, count=1)
    if not stems:
        cause = "has no runs" if entries else "is empty, or there is no such folder"
        raise InputError(f"The folder {redact(folder.location)} {cause}.")
    return stems, others


def _is_output(folder: Folder, path: str) -> bool:
    """An output folder, or one that only leads to them, as gia-out does to gia-out/catalogue."""
    try:
        entries = folder.list(path)
    except GiaError:
        return False  # It is a game, and its error will say why it cannot be read.
    return OUTPUT_MARKER in entries or (
        bool(entries)
        and all(entries.values())
        and all(_is_output(folder, f"{path}{name}/") for name in entries)
    )


def _find_ambiguous(stems: dict[str, str]) -> set[str]:
    """sevens.csv pairs with sevens.parquet, unless another entry could go by the same name."""
    claims = Counter(claim for name, stem in stems.items() for claim in {name, stem})
    return {stem for stem in stems.values() if claims[stem] > 1}
