"""A stored profile as a run, under the settings of the job that opens it."""

import os
from dataclasses import dataclass, replace
from typing import Any

from gia_dist.errors import InputError, SettingError
from gia_dist.profiles import storage
from gia_dist.profiles.profile import Profile
from gia_dist.runs.formats.streams import open_file
from gia_dist.runs.run import Run
from gia_dist.runs.schema.layouts import normalise_name
from gia_dist.runs.sources import Listing, is_path, redact
from gia_dist.settings import Settings
from gia_dist.settings.reading import SIDED, ReadingSettings, Side

MOST_BYTES = 2_000_000_000


@dataclass(frozen=True)
class StoredFile:
    data: bytes
    most_spins: int | None  # Of its sample, unless that is the whole run.


def is_stored(source: Any) -> bool:
    return is_path(source) and redact(os.fspath(source)).lower().endswith(storage.SUFFIX)


def read_stored(
    source: Any, listing: Listing, settings: Settings, side: Side | None, is_alone: bool
) -> tuple[Run, StoredFile]:
    """`is_alone` says that the job has no raw run, which the reading options could be meant for."""
    name = redact(os.fspath(source))
    if len(listing.files) > 1:
        raise InputError(f"{name} names {len(listing.files)} profiles. Give one.")
    (file,) = listing.files
    if file.size > MOST_BYTES:
        raise InputError(f"{name} is larger than a profile's limit of {MOST_BYTES // 10**9} GB.")
    with file.guard(), open_file(file) as stream:
        data = stream.read()
    run, most_spins = storage.decode_run(data, name)
    _require_honoured(run, name, settings, side, is_alone)
    if most_spins and settings.sample_spins and settings.sample_spins > most_spins:
        raise SettingError(
            f"{name} holds a sample of {most_spins:,} spins, fewer than --sample-spins asks for. "
            "Lower that, or make the profile again with it."
        )
    description = f"a stored profile of {run.reading.source}: {run.reading.description}"
    reading = replace(
        run.reading, source=name, description=description, fingerprint=listing.fingerprint
    )
    return replace(run, reading=reading), StoredFile(data, most_spins)


def _require_honoured(
    run: Run, name: str, settings: Settings, side: Side | None, is_alone: bool
) -> None:
    again = "Make the profile again with that option, or leave it out"
    by = run.columns.get("by", "")
    if settings.by and not run.tables and normalise_name(by) != normalise_name(settings.by):
        made = f"with --by {by}" if by else "without --by"
        raise SettingError(
            f"{name} was made {made}, so it has no counts by {settings.by}. {again}."
        )
    for option, value in settings.for_side(side).given().items():
        is_own = side and option in SIDED and getattr(settings, f"{side}_{option}") is not None
        # These two would have changed its amounts, so they cannot be meant for the other run alone.
        is_amount = option == "unit" or (option == "stake" and "stake" not in run.columns)
        usual = 1 if is_amount and run.in_stakes else None
        if (
            option not in ("by", "outcome", "ignore")
            and (is_alone or is_own or is_amount)
            and value != run.settings.get(option, usual)
        ):
            flag = "--" + option.replace("_", "-")
            other = "baseline" if side == "candidate" else "candidate"
            hint = (
                "" if is_alone or is_own else f"; for the {other} alone, write --{other}-{option}"
            )
            raise SettingError(
                f"{name} is a profile, which was read when it was made, and not with this {flag}. "
                f"{again}{hint}."
            )


def load_profile(
    run: Run, data: bytes | None, sample_spins: int, sample_units: float, settings: ReadingSettings
) -> Profile:
    """A table that was just read has no `data`."""
    statistics = None if data is None else storage.decode_statistics(data, run.reading.source)
    if statistics is None:
        return Profile(run, None)
    if not settings.by and "by" in run.columns:
        statistics = statistics.without_by()
    statistics = replace(statistics, sample=replace(statistics.sample, most_units=sample_units))
    return Profile(run, statistics.finish(sample_spins // run.step_spins))
