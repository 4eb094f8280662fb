"""Stake Engine's publish folder, whose index names each mode's cost and lookup table."""

import json
from dataclasses import dataclass
from typing import Any

from gia_dist.errors import InputError

INDEX = "index.json"
MAX_INDEX_BYTES = 1_000_000


@dataclass(frozen=True)
class PublishedMode:
    name: str
    cost: float  # In stakes.
    table: str  # The name of its file.


def parse_index(data: bytes, name: str) -> list[PublishedMode]:
    """The modes, or none where the file is not Stake's index."""
    if b'"modes"' not in data:
        return []
    try:
        modes = [_parse_mode(mode) for mode in json.loads(data)["modes"]]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        modes = []
    if not modes or len({mode.name for mode in modes}) < len(modes):
        raise InputError(
            f"{name} is not a whole index of a Stake publish folder. Each of its modes needs a "
            "name of its own, a cost above 0, and the file of its weights. Write it again."
        )
    return modes


def _parse_mode(mode: Any) -> PublishedMode:
    name, cost, table = mode["name"], float(mode["cost"]), mode["weights"]
    if not (isinstance(name, str) and isinstance(table, str) and 1e-30 < cost < 1e30):
        raise ValueError
    return PublishedMode(name, cost, table.removeprefix("./"))
