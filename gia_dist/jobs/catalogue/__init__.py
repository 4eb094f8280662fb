"""Verifying many games on one cluster, and only those whose results are missing or stale."""

import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Never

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
from gia_dist.settings.keywords import collect_settings, document_settings

if TYPE_CHECKING:
    from distributed import Client

UNKNOWN_SIMULATOR = (
    "A game whose simulator has neither simulator_files nor simulator_version in the manifest is "
    "simulated from the start each time, since nothing shows that it is the same."
)
LOOKUP_THREADS = 16  # On an object store, each game costs several round trips.


@document_settings
def catalogue(
    manifest: str | os.PathLike[str],
    candidate: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    client: "Client | None" = None,
    processes: bool = False,
    baseline_command: str | Sequence[str] | None = None,
    candidate_command: str | Sequence[str] | None = None,
    alpha: float | None = None,
    margin: float | str | None = None,
    max_win: float | None = None,
    expect_change: str | Sequence[str] | None = None,
    expect_rtp: float | str | None = None,
    expect_identical: bool | None = None,
    expect_rng_change: bool | None = None,
    min_spins: float | None = None,
    max_spins: float | None = None,
    shard_spins: float | None = None,
    label: Mapping[str, object] | None = None,
    layout: str | None = None,
    column: Mapping[str, str | int] | None = None,
    stake: float | None = None,
    unit: float | None = None,
    na_is_loss: bool | None = None,
    dates: str | None = None,
    ids: str | None = None,
    by: str | None = None,
    outcome: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    baseline_layout: str | None = None,
    baseline_column: Mapping[str, str | int] | None = None,
    baseline_stake: float | None = None,
    baseline_unit: float | None = None,
    candidate_layout: str | None = None,
    candidate_column: Mapping[str, str | int] | None = None,
    candidate_stake: float | None = None,
    candidate_unit: float | None = None,
    top: int | None = None,
    seed: int | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float | None = None,
    block_spins: float | None = None,
    progress: bool | None = None,
    sample_spins: float | None = None,
    control: Any = None,
    series: str | None = None,
    length: int | None = None,
    features: str | None = None,
    imputer: str | None = None,
    estimator: Any = None,
    calibration: str | None = None,
    calibration_folds: int | None = None,
    folds: int | None = None,
    train_series: int | None = None,
    tune: bool | None = None,
    trees: int | None = None,
    max_features: float | str | None = None,
    max_depth: int | None = None,
    min_split: int | None = None,
    min_leaf: int | None = None,
    bootstrap: bool | None = None,
    svm_c: float | None = None,
    svm_loss: str | None = None,
    lstm_layers: int | None = None,
    lstm_units: int | None = None,
    **unknown: Never,
) -> Catalogue:
    """Verify the games of a TOML manifest, or of two folders whose runs are paired by name.

    A setting that is given overrides the manifest's defaults, but not a game's own.

    Parameters
    ----------
    manifest : str or path
        The manifest, or the folder of the runs before the update.
    candidate : str or path, optional
        The folder of the runs after it.
    out : str or path, optional
        A folder or URL that keeps each game's result, where a later call finds it.
    client : distributed.Client, optional
        A cluster of your own, which is left open.
    processes : bool, default False
        Make the embedded cluster of processes. Many small games then go faster, and a script
        needs a ``__main__`` guard.

    Returns
    -------
    Catalogue
        The worst of the verdicts, and each one in `games`, corrected for their number.

    Examples
    --------
    >>> gia_dist.catalogue("catalogue.toml", out="results").games["sevens"].verdict
    'changed'
    """
    settings = {name: v for name, v in collect_settings(locals()).items() if v is not None}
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
    unnamed = [
        e for e in listed.games if e.commands and not (e.simulator_version or e.simulator_files)
    ]
    notes = listed.notes + [UNKNOWN_SIMULATOR] * bool(unnamed and store.keeps_files)
    return summarise_games(outcomes, listed.settings.to_dict(VERIFY), timings, notes)


def _look_up(entry: GameEntry, store: ResultStore, family: int) -> GameOutcome | GamePlan:
    try:
        game = plan_game(entry, family)
    except GiaError as error:
        store.forget(entry.name)
        return describe_failure(error)
    return store.recall(game) or game
