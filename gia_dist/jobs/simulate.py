"""Simulate a game into a file."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count as counting
from typing import TYPE_CHECKING, Any, Never

from gia_dist.engine import Engine, InlineEngine, connect
from gia_dist.games import files
from gia_dist.games.names import DEFAULT_SPINS, SETUP, STANDARD_OUTPUT
from gia_dist.games.playing import sessions_for
from gia_dist.games.recipe import Recipe
from gia_dist.parsers import count, parse_option
from gia_dist.results.base import FORMAT, plain
from gia_dist.runs.sources import redact
from gia_dist.settings import SIMULATE, Settings
from gia_dist.settings.keywords import collect_settings, document_settings

if TYPE_CHECKING:
    from distributed import Client

# Small enough that the writer starts early and holds little.
MOST_PIECE_SPINS = 500_000
# More would only wait for the one writer.
MOST_PIECES_AHEAD = 32


@dataclass(frozen=True)
class Simulation:
    """What was written."""

    output: str
    game: str
    fault: str | None
    size: float | None
    layout: str
    seed: int
    stakes: tuple[float, ...]
    spins: int
    sessions: int
    rows: int
    rtp: float
    timings: dict[str, float]
    config_faults: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "job": "simulate", **plain(self)}

    def __str__(self) -> str:
        size = "" if self.size is None else f"={self.size:g}"
        faults = [*([f"{self.fault}{size}"] if self.fault else []), *self.config_faults]
        fault = f" with {' and '.join(faults)}" if faults else ""
        stakes = " or ".join(f"{stake:g}" for stake in dict.fromkeys(self.stakes))
        return (
            f"Wrote {self.output}: {self.game}{fault}, {self.spins:,} spins in "
            f"{self.sessions:,} sessions, stake {stakes}, RTP {self.rtp:.2%}."
        )


@document_settings
def simulate(
    game: str,
    output: str | os.PathLike[str],
    *,
    spins: float = DEFAULT_SPINS,
    fault: str | None = None,
    layout: str = "rounds",
    session_spins: int | str | tuple[int, int] | None = None,
    stakes: float | str | Sequence[float] | None = None,
    staking: str | None = None,
    loss_limit: float | None = None,
    win_target: float | None = None,
    jackpot: float | None = None,
    jackpot_odds: float | None = None,
    modes: bool | None = None,
    log_outcomes: bool | None = None,
    reorder_from: int | None = None,
    client: "Client | None" = None,
    seed: int = 0,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float = 120.0,
    block_spins: float = 2000000,
    progress: bool = False,
    **unknown: Never,
) -> Simulation:
    """Play one of the built-in games, and write its spins to a file.

    Parameters
    ----------
    game : {'slot', 'volatile-slot', 'dice', 'blackjack', 'roulette'}
        The game to play.
    output : str or path
        A CSV or Parquet file, local or at a URL. ``-`` is CSV on standard output.
    spins : int, default 5 million
        How many spins to play.
    fault : str, optional
        ``NAME`` or ``NAME=SIZE``, or several with commas between.
    layout : {'rounds', 'thesis'}, default 'rounds'
        A row for each spin, or the balance at every tenth.
    session_spins : int or pair of int, default (1, 1000)
        The spins in a session, or the range that they are evenly spread over.
    stakes : float or sequence of float, optional
        The stakes to choose from.
    staking : {'session', 'spin', 'chase'}, optional
        Choose a stake for each session or spin, or raise it after each loss.
    loss_limit, win_target : float, optional
        Players stop once they have lost, or won, this much money.
    jackpot, jackpot_odds : float, optional
        Add a jackpot of so many stakes, which falls once in so many spins.
    modes : bool, optional
        Add a column with each session's mode.
    log_outcomes : bool, optional
        Add columns for what the game drew, and for the parts of the win.
    reorder_from : int, optional
        Call the generator in another order from this spin of each session.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    Simulation
        What was written.

    Examples
    --------
    >>> gia_dist.simulate("dice", "dice.csv", spins=1000, seed=1).spins
    1000
    """
    arguments = dict(locals())
    setup = {name: arguments.pop(name) for name in SETUP}
    setup = {name: value for name, value in setup.items() if value is not None}
    del arguments["spins"], arguments["layout"]  # These two are no settings of a comparison here.
    settings = Settings.parse(collect_settings(arguments), SIMULATE)
    recipe = Recipe.parse(game, settings.seed, layout, fault, setup)
    size = parse_option("spins", count(1), spins)
    path = os.fspath(output)
    # A bad name is refused before any cluster starts.
    files.format_of(path)
    # A simulator command is one of many, and may run on a worker: it must not wait for a cluster.
    alone = path == STANDARD_OUTPUT and not (client or settings.scheduler or settings.workers)
    opened = nullcontext(InlineEngine()) if alone else connect(settings, client)
    with opened as engine, engine.stage("simulate"):
        totals = simulate_on(engine, recipe, size, path, settings)
    return Simulation(
        output=redact(path),
        game=game,
        fault=recipe.fault,
        size=recipe.size,
        layout=layout,
        seed=recipe.seed,
        stakes=recipe.stakes,
        spins=totals.spins,
        sessions=totals.sessions,
        rows=totals.rows,
        rtp=float(totals.won / totals.staked),
        timings=engine.timings,
        config_faults=recipe.config_faults,
    )


def simulate_on(
    engine: Engine, recipe: Recipe, spins: int, output: str, settings: Settings
) -> files.Totals:
    piece_spins = min(spins, settings.block_spins, MOST_PIECE_SPINS)
    return files.write(output, _pieces(engine, recipe, files.format_of(output), spins, piece_spins))


def _pieces(
    engine: Engine, recipe: Recipe, file_format: str, spins: int, piece_spins: int
) -> Iterator[files.Piece]:
    """The run's pieces in order. Workers stay a few ahead, so memory is the same at any size."""
    size = sessions_for(recipe, piece_spins)
    ranges = (range(first, first + size) for first in counting(1, size))
    most_ahead = min(2 * engine.threads, MOST_PIECES_AHEAD)

    def start(sessions: range) -> Any:
        return engine.submit(files.piece, recipe, file_format, sessions, spins)

    ahead: deque[tuple[range, Any]] = deque()
    while spins:
        while not ahead or len(ahead) < min(most_ahead, spins / piece_spins):
            sessions = next(ranges)
            ahead.append((sessions, start(sessions)))
        sessions, future = ahead.popleft()
        [piece] = engine.gather([future])
        # Where players stop by their luck, only playing tells in which piece the run ends.
        if piece.totals.spins > spins:
            [piece] = engine.gather([start(sessions)])
        spins -= piece.totals.spins
        yield piece
