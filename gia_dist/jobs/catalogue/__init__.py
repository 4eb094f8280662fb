"""Verifying many games on one cluster, and only those whose results are missing or stale."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from gia_dist.errors import GiaError
from gia_dist.jobs.catalogue.correction import summarise_games
from gia_dist.jobs.catalogue.folders import pair_folders
from gia_dist.jobs.catalogue.manifest import GameEntry, read_manifest
from gia_dist.jobs.catalogue.store import (
    GameOutcome,
    GamePlan,
    ResultStore,
    describe_failure,
    plan_game,
)
from gia_dist.results.catalogue import Catalogue
from gia_dist.settings import VERIFY

if TYPE_CHECKING:
    from distributed import Client

UNKNOWN_SIMULATOR = (
    "A game whose simulator has neither simulator_files nor simulator_version in the manifest is "
    "simulated from the start each time, since nothing shows that it is the same."
)
LOOKUP_THREADS = 16  # On an object store, each game costs several round trips.


def catalogue(
    manifest: str | os.PathLike[str],
    candidate: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    client: "Client | None" = None,
    processes: bool = False,
    **settings: Any,
) -> Catalogue:
    """Verify the games of a TOML manifest, or of two folders whose runs are paired by name.

    Each game's result is kept under `out`, where a later call finds it. `settings` override the
    manifest's defaults, but not a game's own. With `processes`, the embedded cluster is made of
    worker processes: many small games go faster, and a script needs a `__main__` guard.
    """
    start = time.perf_counter()
    if candidate is None:
        listed = read_manifest(os.fspath(manifest), settings)
    else:
        listed = pair_folders(os.fspath(manifest), os.fspath(candidate), settings)
    store, family = ResultStore(out), len(listed.games)
    with ThreadPoolExecutor(LOOKUP_THREADS) as pool:
        found = list(pool.map(lambda entry: _look_up(entry, store, family), listed.games))
    planned = time.perf_counter()

    due = [game for game in found if isinstance(game, GamePlan)]
    fresh: dict[str, GameOutcome] = {}
    if due:
        # With nothing to do, neither Dask nor numba is loaded.
        from gia_dist.jobs.catalogue.dispatch import verify_all

        fresh = verify_all(due, store, listed.settings, client, processes)
    outcomes = {
        entry.name: fresh[entry.name] if isinstance(game, GamePlan) else game
        for entry, game in zip(listed.games, found, strict=True)
    }
    timings = {"planning": planned - start, "games": time.perf_counter() - planned}
    unknown = [
        e for e in listed.games if e.commands and not (e.simulator_version or e.simulator_files)
    ]
    notes = listed.notes + [UNKNOWN_SIMULATOR] * bool(unknown and store.keeps_files)
    return summarise_games(outcomes, listed.settings.to_dict(VERIFY), timings, notes)


def _look_up(entry: GameEntry, store: ResultStore, family: int) -> GameOutcome | GamePlan:
    try:
        game = plan_game(entry, family)
    except GiaError as error:
        store.forget(entry.name)
        return describe_failure(error)
    return store.recall(game) or game
