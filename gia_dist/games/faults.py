"""The faults that act on any game's stream of wins. `names.FAULTS` describes them.

Each draws from streams of its own, so the spins that it spares are those of the fair game.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.games import memory
from gia_dist.games.names import PERIOD
from gia_dist.games.players import choose
from gia_dist.games.recipe import Recipe
from gia_dist.games.rules import RULES, Rules, profile
from gia_dist.games.spins import MODES, Spins
from gia_dist.games.streams import Purpose, Streams

NEW_PRIZE = 77.7
ANY_WIN = 1e-9
BIG_WIN_REACH = 10
PHASE_SPINS = 50.0
FIRST_SPINS = 10
DRIFT_SPINS = 1000
OTHER_GAME_LUCK = 0.5
STUCK_HIT_RATE = 0.9
HOT_LUCK = 1.0


def mark_bugged(streams: Streams, share: float) -> NDArray[np.bool_]:
    """Which sessions have a fault: evenly spaced, so that a run has almost exactly its share."""
    start = Streams(streams.seed, np.array([0])).per_session(Purpose.BUGGED)
    sessions = streams.sessions
    return np.floor(start + sessions * share) > np.floor(start + (sessions - 1) * share)


def with_fault(recipe: Recipe, streams: Streams, spins: Spins) -> Spins:
    if recipe.fault not in _FAULTS:
        # There is none, or it acted while the game was played.
        return spins
    return replace(spins, win=_FAULTS[recipe.fault](_FairPlay(recipe, streams, spins)))


@dataclass(frozen=True)
class _FairPlay:
    recipe: Recipe
    streams: Streams
    spins: Spins

    @property
    def rules(self) -> Rules:
        return RULES[self.recipe.game]

    @property
    def win(self) -> Floats:
        return self.spins.win

    @property
    def size(self) -> float:
        return float(self.recipe.size or 0)

    def chance(self, purpose: Purpose = Purpose.FAULT) -> Floats:
        return self.streams.per_spin(purpose, self.spins.offsets)

    def draws(self) -> memory.Draws:
        usual = profile(self.recipe.game)
        spare = choose(usual.wins, self.chance(Purpose.PRIZE))
        return memory.Draws(self.spins.offsets, self.win, spare, self.chance(), usual.odds)

    def with_luck(self, luck: NDArray[np.floating]) -> Floats:
        return memory.with_luck(self.draws(), np.asarray(luck, dtype=np.float64))

    def in_hot_phase(self, share: float) -> NDArray[np.bool_]:
        return memory.hot_spins(self.chance(Purpose.PHASE), self.spins.offsets, share, PHASE_SPINS)

    def in_bugged_session(self) -> NDArray[np.bool_]:
        return self.spins.each_spin(mark_bugged(self.streams, self.size))


def _hot_phases(fair: _FairPlay) -> Floats:
    return fair.with_luck(HOT_LUCK * fair.in_hot_phase(fair.size))


def _hit_rate(fair: _FairPlay) -> Floats:
    return fair.with_luck(np.full(len(fair.win), fair.size))


def _pay_scale(fair: _FairPlay) -> Floats:
    return fair.win + fair.size * np.maximum(fair.win, 0)


def _volatility(fair: _FairPlay) -> Floats:
    chance = fair.chance()
    gambled = (chance < fair.size) & (fair.win > 0)
    return np.where(gambled, 2 * fair.win * (chance < fair.size / 2), fair.win)


def _rarer_prize(fair: _FairPlay) -> Floats:
    unpaid = (fair.win == fair.rules.common_prize) & (fair.chance() < fair.size)
    return np.where(unpaid, 0, fair.win)


def _changed_prize(fair: _FairPlay) -> Floats:
    prize = fair.rules.common_prize
    return np.where(fair.win == prize, prize * (1 + fair.size), fair.win)


def _new_prize(fair: _FairPlay) -> Floats:
    return np.where(fair.chance() < fair.size, NEW_PRIZE, fair.win)


def _missing_prize(fair: _FairPlay) -> Floats:
    return np.where(fair.win == (fair.size or fair.rules.rare_prize), 0, fair.win)


def _capped_wins(fair: _FairPlay) -> Floats:
    return np.minimum(fair.win, fair.size or fair.rules.cap)


def _after_win(fair: _FairPlay) -> Floats:
    return memory.after_wins(fair.draws(), fair.size, ANY_WIN, 1)


def _after_big_win(fair: _FairPlay) -> Floats:
    return memory.after_wins(fair.draws(), fair.size, float(fair.rules.big_win), BIG_WIN_REACH)


def _hot_cold(fair: _FairPlay) -> Floats:
    return fair.with_luck(np.where(fair.in_hot_phase(0.5), fair.size, -fair.size))


def _pity_timer(fair: _FairPlay) -> Floats:
    return memory.with_pity(fair.draws(), int(fair.size))


def _compensation(fair: _FairPlay) -> Floats:
    return memory.compensate(fair.draws(), fair.size, profile(fair.recipe.game).rtp)


def _first_spins(fair: _FairPlay) -> Floats:
    return fair.with_luck(fair.size * (fair.spins.numbers <= FIRST_SPINS))


def _drift(fair: _FairPlay) -> Floats:
    return fair.with_luck(fair.size / DRIFT_SPINS * fair.spins.numbers)


def _periodic(fair: _FairPlay) -> Floats:
    return fair.with_luck(fair.size * (fair.spins.numbers % PERIOD == 0))


def _other_game(fair: _FairPlay) -> Floats:
    return fair.with_luck(OTHER_GAME_LUCK * fair.in_bugged_session())


def _stuck_reel(fair: _FairPlay) -> Floats:
    odds = profile(fair.recipe.game).odds
    luck = STUCK_HIT_RATE * (1 + odds) / odds - 1
    return fair.with_luck(luck * fair.in_bugged_session())


def _dry_session(fair: _FairPlay) -> Floats:
    return np.where(fair.in_bugged_session(), np.minimum(fair.win, 0), fair.win)


def _lowest_stake(fair: _FairPlay) -> Floats:
    return fair.with_luck(fair.size * (fair.spins.stake == fair.recipe.stakes[0]))


def _turbo_mode(fair: _FairPlay) -> Floats:
    turbo = fair.spins.modes == MODES.index("turbo")
    return fair.with_luck(fair.size * fair.spins.each_spin(turbo))


_FAULTS: dict[str, Callable[[_FairPlay], Floats]] = {
    "hot-phases": _hot_phases,
    "hit-rate": _hit_rate,
    "pay-scale": _pay_scale,
    "volatility": _volatility,
    "rarer-prize": _rarer_prize,
    "changed-prize": _changed_prize,
    "new-prize": _new_prize,
    "missing-prize": _missing_prize,
    "capped-wins": _capped_wins,
    "after-win": _after_win,
    "after-big-win": _after_big_win,
    "hot-cold": _hot_cold,
    "pity-timer": _pity_timer,
    "compensation": _compensation,
    "first-spins": _first_spins,
    "drift": _drift,
    "periodic": _periodic,
    "other-game": _other_game,
    "stuck-reel": _stuck_reel,
    "dry-session": _dry_session,
    "lowest-stake": _lowest_stake,
    "turbo-mode": _turbo_mode,
}
