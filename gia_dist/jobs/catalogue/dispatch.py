"""Sharing one cluster between the games, a bounded number at a time."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import replace

from distributed import Client

from gia_dist.engine import Engine, InlineEngine, connect
from gia_dist.engine.cluster import ClusterEngine, start_in_background
from gia_dist.engine.monitor import KilledWorkerError
from gia_dist.errors import ClusterError
from gia_dist.jobs.catalogue.manifest import GameEntry
from gia_dist.jobs.catalogue.store import (
    GameFigures,
    GameOutcome,
    GamePlan,
    ResultStore,
    describe_failure,
    render_game,
)
from gia_dist.report.wording import printable
from gia_dist.results.verdict import Verification
from gia_dist.settings import Settings

# Runs up to this size are verified whole inside one task, in a few seconds at most.
SMALL_BYTES = 32_000_000
MOST_IN_FLIGHT = 256  # Each has a thread in the client.
STAGE = "games"


def verify_all(
    games: list[GamePlan],
    store: ResultStore,
    settings: Settings,
    client: Client | None,
    processes: bool,
) -> dict[str, GameOutcome]:
    outcomes: dict[str, GameOutcome] = {}

    @contextmanager
    def dispatch(most_processes: int) -> Iterator[Dispatcher]:
        with (
            connect(settings, client, processes=most_processes if processes else 0) as engine,
            engine.stage(STAGE),
        ):
            yield Dispatcher(engine, store, games, outcomes)

    with dispatch(len(games)) as dispatcher:
        accused = dispatcher.verify_side_by_side()
    # Dask blames every task that a dying worker held, so each accused game gets a turn alone. Where
    # the workers are our own, a single one then has all the memory, as in `gia verify`.
    if accused:
        with dispatch(1) as dispatcher:
            for game in accused:
                dispatcher.verify_alone(game)
    return outcomes


class Dispatcher:
    """Adds each game's outcome to `outcomes` as it is known."""

    def __init__(
        self,
        engine: ClusterEngine,
        store: ResultStore,
        games: list[GamePlan],
        outcomes: dict[str, GameOutcome],
    ) -> None:
        self._engine = engine
        self._store = store
        self._games = games
        self._outcomes = outcomes

    def verify_alone(self, game: GamePlan) -> None:
        try:
            outcome = self._verify(game, whole=False, share=1)
        except KilledWorkerError as error:
            outcome = self._fail(game, error)
        self._note(game, outcome)

    def verify_side_by_side(self) -> list[GamePlan]:
        """Verify the games, largest first, and return those whose workers kept dying."""
        waiting = sorted(self._games, key=lambda game: game.size)
        flying: dict[Future, GamePlan] = {}
        accused = []
        while waiting or flying:
            while waiting and self._has_room([*flying.values(), waiting[-1]]):
                flying[self._launch(waiting[-1])] = waiting[-1]
                waiting.pop()
            for landed in wait(flying, return_when=FIRST_COMPLETED).done:
                game = flying.pop(landed)
                try:
                    self._note(game, landed.result())
                except KilledWorkerError:
                    accused.append(game)
        return accused

    def _slots(self) -> int:
        """Twice the threads, so that a worker has its next game while the last is stored."""
        return min(2 * self._engine.threads + 2, MOST_IN_FLIGHT)

    def _slots_taken(self, game: GamePlan) -> int:
        if game.entry.commands:
            return 2  # A game for each thread and one more, since each holds two samples.
        return max(1, min(math.ceil(game.size / SMALL_BYTES), self._slots() // 2))

    def _has_room(self, games: list[GamePlan]) -> bool:
        return sum(map(self._slots_taken, games)) <= self._slots()

    def _launch(self, game: GamePlan) -> Future:
        # Fewer games than threads would leave some idle, if each game were one task.
        whole = game.size <= SMALL_BYTES and len(self._games) >= self._engine.threads
        share = max(self._slots_taken(game) / self._slots(), 1 / len(self._games))
        return start_in_background(lambda: self._verify(game, whole, share))

    def _verify(self, game: GamePlan, whole: bool, share: float) -> GameOutcome:
        drawn = self._store.keeps_files
        try:
            # A simulator's sample must not depend on the other games, as a share would make it.
            with self._engine.fork(1 if game.entry.commands else share) as engine:
                if game.entry.commands:
                    figures, files = simulate_game(engine, game, self._store)
                elif whole:
                    task = engine.submit(verify_whole, game.entry, drawn, engine.memory)
                    [(figures, files)] = engine.gather([task])
                else:
                    figures, files = verify_game(engine, game.entry, drawn)
        except ClusterError:
            raise  # The other games would only meet it in turn.
        except Exception as error:
            return self._fail(game, error)
        return self._store.keep(game, figures, files)

    def _fail(self, game: GamePlan, error: Exception) -> GameOutcome:
        self._store.forget(game.entry.name)
        return describe_failure(error)

    def _note(self, game: GamePlan, outcome: GameOutcome) -> None:
        self._outcomes[game.entry.name] = outcome
        done, total = len(self._outcomes), len(self._games)
        # No verdict here: the correction may yet change it.
        state = "done" if outcome.figures else "failed"
        self._engine.progress.log(f"[{done}/{total}] {printable(game.entry.name)}: {state}")
        self._engine.progress.advance(STAGE, done / total)


def verify_whole(entry: GameEntry, drawn: bool, memory: int) -> tuple[GameFigures, dict[str, str]]:
    return verify_game(InlineEngine(memory), entry, drawn)


def verify_game(
    engine: Engine, entry: GameEntry, drawn: bool
) -> tuple[GameFigures, dict[str, str]]:
    """The game's figures, and the texts of its files where they are to be kept."""
    # A client whose games all run whole on workers never needs the kernels.
    from gia_dist.jobs.verify import verify_on

    start = time.perf_counter()
    result = verify_on(engine, entry.baseline, entry.candidate, entry.settings)
    return _describe_result(result, entry.name, drawn, start)


def simulate_game(
    engine: Engine, game: GamePlan, store: ResultStore
) -> tuple[GameFigures, dict[str, str]]:
    from gia_dist.jobs.catalogue.simulating import settle_game

    start = time.perf_counter()
    result, p_value, resimulated = settle_game(engine, game, store)
    figures, files = _describe_result(result, game.entry.name, store.keeps_files, start)
    figures = replace(figures, spins=result.looks[-1].spins, resimulated=resimulated)
    return replace(figures, attempts_p_value=p_value, family=game.family), files


def _describe_result(
    result: Verification, name: str, drawn: bool, start: float
) -> tuple[GameFigures, dict[str, str]]:
    files = render_game(result, name) if drawn else {}
    figures = GameFigures(
        verdict=result.verdict,
        reason=result.reason,
        message=result.message,
        p_value=float(result.p_value),
        alpha=result.alpha,
        exact=bool(result.exact),
        baseline_rtp=result.baseline.rtp,
        candidate_rtp=result.candidate.rtp,
        seconds=time.perf_counter() - start,
    )
    return figures, files
