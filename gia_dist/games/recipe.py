"""What to simulate: a game, perhaps a fault, and the set-up. Checked as users give them."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.games.names import FAULTS, GAMES, LAYOUTS, SETUP, THESIS, USUAL_STAKES
from gia_dist.parsers import Parser, count, fraction, number, one_of, parsed, suggestion, switch

# A session is played in one piece, at about 100 bytes a spin.
LONGEST_SESSION = 5_000_000
STAKINGS = ("session", "spin", "chase")
STAKE_LADDER = (1, 2, 5, 10)


@dataclass(frozen=True)
class Recipe:
    """`names.SETUP` describes the fields from `stakes` on."""

    game: str
    seed: int
    layout: str
    fault: str | None
    size: float | None
    stakes: tuple[float, ...]  # Rising.
    session_spins: tuple[int, int] = (1, 1000)
    staking: str = "session"
    loss_limit: float = math.inf
    win_target: float = math.inf
    jackpot: float = 0.0
    jackpot_odds: int = 5_000_000
    modes: bool = False
    reorder_from: int | None = None

    @property
    def players_stop(self) -> bool:
        return min(self.loss_limit, self.win_target) < math.inf

    @classmethod
    def parse(
        cls, game: str, seed: int, layout: str, fault: str | None, setup: Mapping[str, Any]
    ) -> "Recipe":
        _choose("game", game, GAMES)
        name, size = (None, None) if fault is None else _fault(game, fault)
        options = {
            _choose("option", option, SETUP): parsed(option, _PARSERS.get(option, str), value)
            for option, value in setup.items()
            if value is not None
        }
        rungs = STAKE_LADDER if "staking" in options or name == "lowest-stake" else (1,)
        options.setdefault("stakes", tuple(USUAL_STAKES[game] * rung for rung in rungs))
        if name == "turbo-mode":
            options["modes"] = True
        _refuse_conflicts(name, options)
        return cls(game, seed, _choose("layout", layout, LAYOUTS), name, size, **options)


def _choose(what: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        hint = suggestion(str(name), known) or f" Choose from {', '.join(known)}."
        raise SettingError(f"There is no {what} {name!r}.{hint}")
    return name


def _fault(game: str, text: str) -> tuple[str, float | None]:
    name, sized, size = str(text).partition("=")
    if _choose("fault", name, [THESIS, *FAULTS]) == THESIS:
        name = next(own for own, fault in FAULTS.items() if fault.game == game)
    fault = FAULTS[name]
    if fault.game not in (None, game):
        raise SettingError(f"Only {fault.game} can have the fault {name}, and {game} cannot.")
    if not sized:
        return name, fault.default
    try:
        value = fraction(size)
    except ValueError:
        value = math.nan
    sizes = fault.sizes
    if not sizes.low <= value <= sizes.high or (sizes.whole and not value.is_integer()):
        raise SettingError(f"The size of {name} must be {sizes.wording}; got {size!r}.")
    return name, value


def _refuse_conflicts(fault: str | None, options: Mapping[str, Any]) -> None:
    if fault == "lowest-stake" and options.get("staking") == "chase":
        raise SettingError(
            "The fault lowest-stake needs stakes that are chosen before play: use --staking "
            "session or --staking spin."
        )
    if "jackpot_odds" in options and "jackpot" not in options:
        raise SettingError("--jackpot-odds needs --jackpot, the jackpot's size in stakes.")


def _listed(value: Any, separator: str) -> list[Any]:
    if isinstance(value, str):
        return value.split(separator)
    return list(value) if isinstance(value, Iterable) else [value]


def _session_spins(value: Any) -> tuple[int, int]:
    bounds = [count(1)(bound) for bound in _listed(value, "-")]
    if len(bounds) not in (1, 2) or not bounds[0] <= bounds[-1] <= LONGEST_SESSION:
        raise ValueError(f"N or MIN-MAX, from 1 to {LONGEST_SESSION:,}")
    return bounds[0], bounds[-1]


def _stakes(value: Any) -> tuple[float, ...]:
    stakes = sorted(number(0.001, 1e9)(stake) for stake in _listed(value, ","))
    if not stakes:
        raise ValueError("one or more stakes")
    return tuple(stakes)


_PARSERS: dict[str, Parser] = {
    "session_spins": _session_spins,
    "stakes": _stakes,
    "staking": one_of(STAKINGS),
    "loss_limit": number(0),
    "win_target": number(0),
    "jackpot": number(0, 1e9),
    "jackpot_odds": count(1),
    "modes": switch,
    "reorder_from": count(1),
}
