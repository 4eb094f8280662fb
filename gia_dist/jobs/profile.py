"""Storing a run's profile, which then stands in for the run."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Never

from distributed import Client

from gia_dist.engine import connect
from gia_dist.errors import InputError, SettingError
from gia_dist.jobs.profiling import open_profiles
from gia_dist.jobs.simulated import SimulatedRuns, choose_runs, has_simulator
from gia_dist.jobs.stored import is_stored
from gia_dist.profiles.profile import Profile
from gia_dist.profiles.storage import SUFFIX, encode_profile
from gia_dist.report import Folder
from gia_dist.results.profile import StoredProfile
from gia_dist.results.verdict import RunFigures
from gia_dist.runs.sources import redact
from gia_dist.settings import PROFILE, Settings
from gia_dist.settings.keywords import collect_settings, document_settings
from gia_dist.settings.simulating import USUAL_MIN_SPINS
from gia_dist.verdict.distribution import distributions_of, run_figures


@document_settings
def profile(
    run: Any,
    output: str | os.PathLike[str],
    *,
    client: Client | None = None,
    command: str | Sequence[str] | None = None,
    spins: float | None = None,
    shard_spins: float | None = None,
    layout: str | None = None,
    column: Mapping[str, str | int] | None = None,
    stake: float | None = None,
    unit: float | None = None,
    na_is_loss: bool = False,
    dates: str | None = None,
    ids: str | None = None,
    by: str | None = None,
    outcome: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float = 120.0,
    block_spins: float = 2000000,
    progress: bool = False,
    sample_spins: float | None = None,
    **unknown: Never,
) -> StoredProfile:
    """Reduce a run to its profile, which then stands in for the run.

    Parameters
    ----------
    run : str, path, data frame or Simulator
        A string is a path, a glob or a URL. Pass None to give `command` in its place.
    output : str or path
        The file to write, local or at a URL. Its name must end in ``.gia``.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    StoredProfile
        The file's size, and the run's figures.

    Examples
    --------
    >>> gia_dist.profile("baseline.parquet", "released.gia").output
    'released.gia'
    """
    parsed, path = Settings.parse(collect_settings(locals()), PROFILE), os.fspath(output)
    [run], parsed = choose_runs(parsed, run=run)
    if has_simulator([run]):
        parsed = replace(parsed, spins=parsed.spins or USUAL_MIN_SPINS)
    elif parsed.spins:
        raise SettingError("--spins is the size to simulate, and needs --command. Leave it out.")
    if not is_stored(path):
        raise SettingError(f"A profile's name must end in {SUFFIX}; got {redact(path)}.")
    if is_stored(run):
        raise InputError(f"{redact(run)} is a profile already. Copy it, or give the run itself.")
    parent, name = path.rpartition("/")[::2] if "://" in path else os.path.split(path)
    folder = Folder(parent or ".")
    folder.prepare()
    if not folder.is_vacant(name) and not folder.head(name, 64).startswith(b"PK"):
        raise InputError(f"{redact(path)} exists and is not a profile. Choose another name.")
    with connect(parsed, client) as engine, ExitStack() as stack:
        if has_simulator([run]):
            (opened,) = stack.enter_context(
                SimulatedRuns(engine, [run], parsed).running()
            ).play_all()
        else:
            (opened,) = open_profiles(engine, [run], parsed)
        with engine.stage("storing"):
            [(data, figures)] = engine.gather([engine.submit(_encode, opened.future)])
            folder.put(name, data)
    return StoredProfile(
        output=redact(path),
        size=len(data),
        run=figures,
        notes=list(opened.notes),
        settings=parsed.to_dict(PROFILE),
        timings=dict(engine.timings),
    )


def _encode(found: Profile) -> tuple[bytes, RunFigures]:
    modes = distributions_of(found)
    return encode_profile(found), run_figures(found, modes, next(iter(modes.values())).extremes[1])
