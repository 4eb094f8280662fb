"""Opening a stored result."""

import json
import os
from typing import Any

import fsspec

from gia_dist.errors import InputError
from gia_dist.report import RESULT
from gia_dist.results.loading import rebuild_result
from gia_dist.runs.sources import explain_errors, redact

MOST_BYTES = 256_000_000  # A catalogue takes about 600 bytes a game.


def load(source: str | os.PathLike[str]) -> Any:
    """Open a `result.json` that this release or an earlier one wrote.

    Parameters
    ----------
    source : str or path
        The path or URL of the file, or of the output folder that holds it.

    Returns
    -------
    Verification, Summary, Outliers, Sweep or Catalogue
        The object that the job returned. A field that an earlier release did not have takes its
        default, or else is None or empty.

    Examples
    --------
    >>> gia_dist.load("gia-out/result.json").verdict  # doctest: +SKIP
    'changed'
    """
    location = os.fspath(source)
    with explain_errors(redact(location), "Check the path, and your permissions or credentials."):
        if "://" in location:
            files, path = fsspec.url_to_fs(location, use_listings_cache=False)
        else:
            files, path = fsspec.filesystem("file"), location
        if not files.isfile(path) and files.isdir(path):
            return load(f"{location.rstrip('/')}/{RESULT}")
        with files.open(path, "rb") as file:
            data = file.read(MOST_BYTES + 1)
    try:
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES // 10**6} MB")
        return rebuild_result(json.loads(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{redact(location)} cannot be opened as a result: {error}.") from None
