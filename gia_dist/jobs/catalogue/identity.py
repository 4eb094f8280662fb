"""What shows a game's simulators to be the same as when its result was stored.

A program may read any file, so only the manifest can say what it depends on.
"""

import glob
import hashlib
import os
from collections.abc import Iterator
from typing import Any

from gia_dist.errors import InputError
from gia_dist.jobs.catalogue.manifest import GameEntry


def identify_simulators(entry: GameEntry) -> dict[str, Any] | None:
    """None where the manifest gives neither files nor a version. Commands are only hashed."""
    if entry.simulator_version is None and not entry.simulator_files:
        return None
    folder = entry.folder or os.getcwd()
    words = [word for command in entry.commands.values() for word in command]
    # The files that a command names count too, such as its script or a --config=FILE.
    named = {part for word in words for part in (word, word.partition("=")[2])}
    paths = {name for name in named if os.path.isfile(os.path.join(folder, name))}
    for pattern in entry.simulator_files:
        if not (found := set(_find_files(pattern, folder))):
            raise InputError(f"simulator_files names {pattern!r}, which matches no file.")
        paths |= found
    digest = hashlib.sha256(ascii(entry.commands).encode())
    for path in sorted(paths):
        try:
            with open(os.path.join(folder, path), "rb") as file:
                digest.update(ascii(path).encode() + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"The simulator's {path} cannot be read: {error.strerror}.") from None
    return {"version": entry.simulator_version, "fingerprint": digest.hexdigest()}


def _find_files(pattern: str, folder: str) -> Iterator[str]:
    """A folder stands for all that is in it, but for what Python caches."""
    literal = glob.escape(pattern) if os.path.exists(os.path.join(folder, pattern)) else pattern
    for own in (literal, os.path.join(literal, "**")):
        for path in glob.iglob(own, root_dir=folder, recursive=True, include_hidden=True):
            if os.path.isfile(os.path.join(folder, path)) and "__pycache__" not in path:
                yield path
