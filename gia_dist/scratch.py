"""Scratch folders in use, for a command that has to end without unwinding its job."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

_folders: set[str] = set()


@contextmanager
def track_scratch(folder: str) -> Iterator[None]:
    """The folder's owner still removes it when all goes well."""
    _folders.add(folder)
    try:
        yield
    finally:
        _folders.discard(folder)


def remove_scratch() -> None:
    for folder in list(_folders):
        shutil.rmtree(folder, ignore_errors=True)
