"""What to simulate: a game, perhaps a fault, and the set-up. Checked as users give them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.games.blackjack import DECKS
from gia_dist.games.config_faults import CONFIG_FAULTS, ConfigFault
from gia_dist.games.configs import FAIR, GameConfig
from gia_dist.games.names import ALL_GAMES, FAULTS, LAYOUTS, PERIOD, SETUP, THESIS, USUAL_STAKES
from gia_dist.games.rules import TRIAL_SPINS, list_prizes
from gia_dist.parsers import (
    Parser,
    count,
    fraction,
    number,
    one_of,
    parse_option,
    suggestion,
    switch,
)

# A session is played in one piece, at about 100 bytes a spin.
LONGEST_SESSION = 5_000_000
STAKINGS = ("session", "spin", "chase")
STAKE_LADDER = (1, 2, 5, 10)
LEAST_SESSION_SPINS = {
    "periodic": PERIOD,
    **dict.fromkeys(("after-win", "after-big-win", "compensation", "stale-stop"), 2),
}


@dataclass(frozen=True)
class Recipe:
    """`names.SETUP` describes the fields from `stakes` on."""

    game: str
    seed: int
    layout: str
    fault: str | None
    size: float | None
    config_faults: tuple[str, ...]
    stakes: tuple[float, ...]  # Rising.
    session_spins: tuple[int, int] = (1, 1000)
    staking: str = "session"
    loss_limit: float = math.inf
    win_target: float = math.inf
    jackpot: float = 0.0
    jackpot_odds: int = 5_000_000
    modes: bool = False
    log_outcomes: bool = False
    reorder_from: int | None = None

    @property
    def config(self) -> GameConfig:
        config = FAIR[self.game]
        for name in self.config_faults:
            config = CONFIG_FAULTS[name].edit(config)
        return config

    @property
    def players_stop(self) -> bool:
        return min(self.loss_limit, self.win_target) < math.inf

    @classmethod
    def parse(
        cls, game: str, seed: int, layout: str, fault: str | None, setup: Mapping[str, Any]
    ) -> "Recipe":
        _choose("game", game, ALL_GAMES)
        name, size, config_faults = _parse_faults(game, fault)
        options = {
            _choose("option", option, SETUP): parse_option(option, _PARSERS.get(option, str), value)
            for option, value in setup.items()
            if value is not None
        }
        rungs = STAKE_LADDER if "staking" in options or name == "lowest-stake" else (1,)
        options.setdefault("stakes", tuple(USUAL_STAKES[game] * rung for rung in rungs))
        if name == "turbo-mode":
            options["modes"] = True
        _refuse_conflicts(name, options)
        if _choose("layout", layout, LAYOUTS) != "rounds" and options.get("log_outcomes"):
            raise SettingError("--log-outcomes needs a row for each spin: use --layout rounds.")
        recipe = cls(game, seed, layout, name, size, config_faults, **options)
        if reason := _explain_no_effect(recipe):
            raise SettingError(f"The fault {fault} would change nothing: {reason}.")
        return recipe


def _choose(what: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        hint = suggestion(str(name), known) or f" Choose from {', '.join(known)}."
        raise SettingError(f"There is no {what} {name!r}.{hint}")
    return name


def _parse_faults(game: str, text: str | None) -> tuple[str | None, float | None, tuple[str, ...]]:
    """The fault that has a size, that size, and the faults in the configuration."""
    # A comma before a digit is a slip in a size, and is refused as that.
    parts = [] if text is None else re.split(r",\s*(?!\d)", str(text))
    faults = [_fault(game, part) for part in dict.fromkeys(parts)]
    sized = [fault for fault in faults if fault[0] in FAULTS]
    if len(sized) > 1:
        raise SettingError(
            f"Give only one of {sized[0][0]} and {sized[1][0]}. Only faults in the configuration "
            "can be added to another."
        )
    name, size = sized[0] if sized else (None, None)
    return name, size, tuple(other for other, _ in faults if other in CONFIG_FAULTS)


def _fault(game: str, text: str) -> tuple[str, float | None]:
    name, sized, size = text.partition("=")
    if _choose("fault", name, [THESIS, *FAULTS, *CONFIG_FAULTS]) == THESIS:
        name = next((own for own, fault in FAULTS.items() if fault.game == game), "")
        if not name:
            raise SettingError(f"The thesis has no {game}, and so no bug for it.")
    fault = FAULTS.get(name) or CONFIG_FAULTS[name]
    if fault.game not in (None, game):
        raise SettingError(f"Only {fault.game} can have the fault {name}, and {game} cannot.")
    if isinstance(fault, ConfigFault):
        if sized:
            raise SettingError(f"The fault {name} takes no size; got {size!r}.")
        return name, None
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


def _explain_no_effect(recipe: Recipe) -> str | None:
    """Why the fault could strike no spin, which would leave a fair run under a fault's name."""
    fault, size, longest = recipe.fault, recipe.size, recipe.session_spins[1]
    least_spins = {"pity-timer": int(size or 0) + 1, **LEAST_SESSION_SPINS}
    for name in (fault or "", *recipe.config_faults):
        if longest < (needed := least_spins.get(name, 0)):
            return f"{name} needs sessions of {needed:,} spins, and the longest has {longest:,}"
    if size is None:
        return None
    if fault in ("missing-prize", "capped-wins"):
        prizes = list_prizes(recipe.game, recipe.config)
        where = f"in its pay table or in {TRIAL_SPINS:,} trial spins"
        if fault == "capped-wins" and size >= prizes[-1]:
            return f"{recipe.game} has no win above {prizes[-1]:g} stakes {where}"
        if fault == "missing-prize" and size not in prizes:
            nearest = prizes[abs(prizes - size).argmin()]
            return f"{recipe.game} has no such prize {where}. The nearest is {nearest:g} stakes"
    if fault == "no-aces" and round(4 * DECKS * (1 - size)) == 4 * DECKS:
        return f"that share of the shoe's {4 * DECKS} aces rounds to none"
    return None


def _as_list(value: Any, separator: str) -> list[Any]:
    if isinstance(value, str):
        return value.split(separator)
    return list(value) if isinstance(value, Iterable) else [value]


def _session_spins(value: Any) -> tuple[int, int]:
    bounds = [count(1)(bound) for bound in _as_list(value, "-")]
    if len(bounds) not in (1, 2) or not bounds[0] <= bounds[-1] <= LONGEST_SESSION:
        raise ValueError(f"N or MIN-MAX, from 1 to {LONGEST_SESSION:,}")
    return bounds[0], bounds[-1]


def _stakes(value: Any) -> tuple[float, ...]:
    stakes = sorted(number(0.001, 1e9)(stake) for stake in _as_list(value, ","))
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
    "log_outcomes": switch,
    "reorder_from": count(1),
}
