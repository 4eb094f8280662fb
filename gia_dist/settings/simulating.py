"""The settings of simulators as runs."""

import os
import shlex
from dataclasses import dataclass
from typing import Any

from gia_dist.parsers import count
from gia_dist.settings.declaration import setting

USUAL_MIN_SPINS = 5_000_000
USUAL_SIZES = {"min_spins": USUAL_MIN_SPINS, "max_spins": 1_000_000_000, "shard_spins": 5_000_000}
RUN_COMMANDS = {"run": "command", "baseline": "baseline_command", "candidate": "candidate_command"}


def parse_command(value: Any) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(value) if isinstance(value, str) else map(os.fspath, value))
    except (TypeError, ValueError):
        raise ValueError("a list of words, or a line whose quotes are closed") from None
    if not all(any(name in word for word in words) for name in ("{seed}", "{spins}")):
        raise ValueError("a command with {seed} and {spins} among its words")
    return words


def _command(group: str, run: str) -> Any:
    help = (
        f"a simulator in place of {run}. {{seed}} and {{spins}} are filled in, and it writes a run "
        "to standard output, or to {output}"
    )
    return setting(group, None, parse_command, help, "COMMAND", is_secret=True)


@dataclass(frozen=True)
class SimulatorSettings:
    command: tuple[str, ...] | None = _command("simulator", "RUN")
    baseline_command: tuple[str, ...] | None = _command("simulators", "BASELINE")
    candidate_command: tuple[str, ...] | None = _command("simulators", "CANDIDATE")
    spins: int | None = setting(
        "size", None, count(1), "how many spins to simulate; default: 5 million", "N"
    )
    min_spins: int | None = setting(
        "looks", None, count(0), "spins to simulate before unchanged; default: 5 million", "N"
    )
    max_spins: int | None = setting(
        "looks", None, count(1), "where simulating stops; default: 1 billion", "N"
    )
    shard_spins: int | None = setting(
        "shards",
        None,
        count(10_000),
        "most spins that one start of a simulator plays; default: 5 million",
        "N",
    )
