"""A game with a simulator: resuming from its stored profiles, and settling it if it is a suspect.

Each of its two attempts has half of the game's part of alpha, so its p-values are doubled.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gia_dist.engine import Engine
from gia_dist.errors import GiaError
from gia_dist.jobs.catalogue.store import CHECKPOINTS, GamePlan, ResultStore, name_folder
from gia_dist.jobs.profiling import RemoteProfile
from gia_dist.jobs.simulated import Attempt, LookState
from gia_dist.jobs.verify import verify_on
from gia_dist.profiles import storage
from gia_dist.profiles.profile import Profile
from gia_dist.results.base import plain
from gia_dist.results.classifier import Classification
from gia_dist.results.loading import rebuild
from gia_dist.results.looks import Look
from gia_dist.results.verdict import Verification
from gia_dist.runs.run import Run
from gia_dist.settings.simulating import RUN_COMMANDS
from gia_dist.simulators.simulator import Simulator

SIDES = ("baseline", "candidate")
# A look is stored once the game has run for so many times as long as the last took to store.
STORING_TIMES = 10


def settle_game(
    engine: Engine, game: GamePlan, store: ResultStore
) -> tuple[Verification, float, bool]:
    """Its result, its p-value for the correction, and whether it was simulated again."""
    entry, alpha = game.entry, game.entry.settings.alpha
    commands = [getattr(entry.settings, RUN_COMMANDS[side]) for side in SIDES]
    runs = [
        Simulator(command, cwd=entry.folder) if command else getattr(entry, side)
        for side, command in zip(SIDES, commands, strict=True)
    ]
    settings = replace(entry.settings, baseline_command=None, candidate_command=None)
    sure_alpha = alpha / (2 * game.family)

    def attempt(number: int) -> Verification:
        checkpoint = Checkpoint(engine, game, store, number)
        steering = Attempt(sure_alpha, number == 2, checkpoint.load(), checkpoint.save)
        return verify_on(engine, runs[0], runs[1], settings, steering)

    first = attempt(1)
    # Fresh seeds have no partners in a stored run, so they could not see what its pairs showed.
    needs_pairs = first.replay is not None and not all(commands)
    if first.verdict != "changed" or first.p_value < sure_alpha or needs_pairs:
        return first, min(1.0, 2 * first.p_value), False
    second = attempt(2)
    note = (
        f"This game was a suspect, and this is its second simulation, on fresh seeds. The first "
        f"had p = {first.p_value:.2g}: {first.message}."
    )
    # With no sample in common the attempts are independent, and the first had a chance of alpha.
    is_confirmed = second.verdict == "changed" and not any(
        run.spins
        for run, command in zip((first.baseline, first.candidate), commands, strict=True)
        if not command
    )
    p_value = min(1.0, 2 * second.p_value * (alpha if is_confirmed else 1))
    return replace(second, notes=[note, *second.notes]), p_value, True


class Checkpoint:
    """An attempt's profiles at some look. Its JSON file is written last, and names them."""

    def __init__(self, engine: Engine, game: GamePlan, store: ResultStore, attempt: int) -> None:
        self._engine, self._stamp = engine, game.stamp
        self._folder = store.folder if game.stamp else None
        self._home = f"{name_folder(game.entry.name)}/{CHECKPOINTS}"
        self._stem = f"attempt-{attempt}"
        self._due = 0.0

    def load(self) -> LookState | None:
        # Whatever is wrong with it, simulating from the start mends that.
        with suppress(GiaError, ValueError, KeyError, TypeError):
            text = self._folder and self._folder.read(f"{self._home}/{self._stem}.json")
            if (stored := json.loads(text or ""))["stamp"] == self._stamp:
                return LookState(
                    {SIDES.index(side): self._open(name) for side, name in stored["files"].items()},
                    rebuild(list[Look], stored["looks"]),
                    rebuild(Classification | None, stored["classifier"]),
                )
        return None

    def _open(self, name: str) -> RemoteProfile:
        assert self._folder is not None
        path = f"{self._home}/{name}"
        data = self._folder.head(path, self._folder.size(path) or 0)
        run, _ = storage.decode_run(data, name)
        return RemoteProfile(run, self._engine.submit(partial(_decode, run, data)))

    def save(self, get_state: Callable[[], LookState]) -> None:
        if self._folder is None or time.monotonic() < self._due:
            return
        state = get_state()
        futures = [profile.future for profile in state.profiles.values()]
        encoded = self._engine.gather([self._engine.submit(_encode, own) for own in futures])
        start = time.monotonic() - sum(seconds for _, seconds in encoded)
        files = {
            SIDES[at]: f"{self._stem}-{SIDES[at]}-{profile.run.spins}.gia"
            for at, profile in state.profiles.items()
        }
        for name, (data, _) in zip(files.values(), encoded, strict=True):
            self._folder.put(f"{self._home}/{name}", data)
        record = {"stamp": self._stamp, "files": files, "looks": state.looks}
        text = json.dumps(plain(record | {"classifier": state.classifier}))
        self._folder.put(f"{self._home}/{self._stem}.json", text)
        for name in self._folder.list(self._home).keys() - files.values():
            if name.startswith(f"{self._stem}-"):
                self._folder.remove(f"{self._home}/{name}")
        self._due = time.monotonic() + STORING_TIMES * (time.monotonic() - start)


def _encode(profile: Profile) -> tuple[bytes, float]:
    start = time.monotonic()
    return storage.encode_profile(profile), time.monotonic() - start


def _decode(run: Run, data: bytes) -> Profile:
    return Profile(run, storage.decode_statistics(data, run.reading.source))
