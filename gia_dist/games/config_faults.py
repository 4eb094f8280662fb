"""Mistakes that a studio could make in a game's configuration. Light to import."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

Edit = Callable[[Any], Any]


@dataclass(frozen=True)
class ConfigFault:
    game: str
    kind: str
    columns: tuple[str, ...]  # The logged columns nearest to the cause.
    help: str
    edit: Edit  # From a configuration to the faulty one.


def _set(**fields: Any) -> Edit:
    return lambda config: replace(config, **fields)


def _edit_item(field: str, place: int, edit: Edit) -> Edit:
    def edit_config(config: Any) -> Any:
        items = list(getattr(config, field))
        items[place] = edit(items[place])
        return replace(config, **{field: tuple(items)})

    return edit_config


def _set_item(field: str, place: int, value: Any) -> Edit:
    return _edit_item(field, place, lambda _: value)


def _overwrite(reel: int, position: int, symbols: str, field: str = "strips") -> Edit:
    """Reels count from 1, and positions from 0."""
    end = position + len(symbols)
    return _edit_item(field, reel - 1, lambda strip: strip[:position] + symbols + strip[end:])


def _set_pay(symbol: str, **pays: int) -> Edit:
    def edit_config(config: Any) -> Any:
        rows = (row._replace(**pays) if row.symbol == symbol else row for row in config.pays)
        return replace(config, pays=tuple(rows))

    return edit_config


def _swap_pays(first: str, second: str) -> Edit:
    def edit_config(config: Any) -> Any:
        other = {first: second, second: first}
        rows = (row._replace(symbol=other.get(row.symbol, row.symbol)) for row in config.pays)
        return replace(config, pays=tuple(rows))

    return edit_config


def _break_generator(**fields: Any) -> Edit:
    return lambda config: replace(config, generator=config.generator._replace(**fields))


def _group(game: str, kind: str, *rows: tuple[str, str, str, Edit]) -> dict[str, ConfigFault]:
    return {
        name: ConfigFault(game, kind, tuple(columns.split()), help, edit)
        for name, columns, help, edit in rows
    }


_VOLATILE = "volatile-slot"
_STOPS = "stop1 stop2 stop3 stop4 stop5"
_PAY = "symbol count base_win"

# fmt: off
CONFIG_FAULTS = {
    **_group(
        _VOLATILE, "strips",
        ("wrong-symbol", "stop3", "position 10 of reel 3 holds a queen in place of a king",
         _overwrite(3, 10, "Q")),
        ("swapped-symbols", "stop2", "positions 12 and 13 of reel 2 have changed places",
         _overwrite(2, 12, "KL")),
        ("lost-wild", "stop2", "position 22 of reel 2 holds a ten in place of a wild",
         _overwrite(2, 22, "T")),
        ("extra-scatter", "stop4 scatters", "position 9 of reel 4 holds a scatter, not a ten",
         _overwrite(4, 9, "S")),
        ("extra-stop", "stop1", "the last position of reel 1 is there twice",
         _edit_item("strips", 0, lambda strip: strip + strip[-1])),
        ("shifted-strip", "stop5", "reel 5 is read one position too far on",
         _edit_item("strips", 4, lambda strip: strip[1:] + strip[0])),
        ("copied-strip", "stop3", "reel 3 has the strip of reel 2",
         lambda config: _set_item("strips", 2, config.strips[1])(config)),
        ("base-strips-reused", "feature_win free_spins", "free spins use the base game's strips",
         lambda config: replace(config, free_strips=config.strips)),
        ("lost-feature-wild", "feature_win", "in free spins, reel 2 has lost one of its four wilds",
         _overwrite(2, 13, "A", "free_strips")),
    ),
    **_group(
        _VOLATILE, "pay table",
        ("four-kings", _PAY, "four kings pay 2.5 stakes in place of 3", _set_pay("K", four=25)),
        ("five-lions", _PAY, "five lions pay 7.5 stakes in place of 75", _set_pay("L", five=75)),
        ("swapped-pays", _PAY, "queens and jacks have each other's pays", _swap_pays("Q", "J")),
        ("three-tens", _PAY, "three tens pay nothing", _set_pay("T", three=0)),
        ("scatter-pay", "scatters base_win", "three scatters pay 3 stakes in place of 2",
         _set_item("scatter_pays", 3, 3)),
        ("repeated-payline", _PAY, "the last payline is a copy of the one before it",
         lambda config: _set_item("lines", -1, config.lines[-2])(config)),
    ),
    **_group(
        _VOLATILE, "triggers",
        ("exactly-three", "feature_triggered scatters",
         "only exactly three scatters start the free spins", _set(free_spins=(0, 0, 0, 8, 0, 0))),
        ("flat-award", "free_spins", "four or five scatters award 8 free spins, as three do",
         _set(free_spins=(0, 0, 0, 8, 8, 8))),
        ("one-spin-short", "free_spins", "every feature starts with one free spin too few",
         _set(free_spins=(0, 0, 0, 7, 11, 19))),
        ("no-retrigger", "free_spins", "scatters in free spins award no more spins",
         _set(retrigger_spins=0)),
    ),
    **_group(
        _VOLATILE, "multipliers",
        ("low-variant", "multiplier", "the wheel has the weights of a variant that returns 94%",
         _set(weights=(455, 290, 155, 73, 18, 9))),
        ("no-top-multiplier", "multiplier", "the wheel never gives 100",
         _set_item("weights", -1, 0)),
        ("wrong-multiplier", "multiplier", "the wheel has 20 in place of 25",
         _set_item("multipliers", -2, 20)),
        ("multiplied-base", "base_win multiplier",
         "the multiplier also applies to the spin that starts the feature",
         _set(multiplies_base=True)),
    ),
    **_group(
        _VOLATILE, "cap",
        ("low-cap", "feature_win", "the cap is 500 stakes in place of 5,000", _set(cap=500)),
        ("no-cap", "feature_win", "the cap is not applied", _set(cap=10**9)),
    ),
    **_group(
        _VOLATILE, "generator",
        ("last-stop", "stop5", "reel 5 never stops at its last position",
         _break_generator(lost_stops=1)),
        ("modulo-bias", _STOPS, "a stop is a 10-bit number modulo the strip's length",
         _break_generator(values=2**10)),
        ("short-seed", _STOPS, "a spin's seed is cut to 16 bits", _break_generator(states=2**16)),
        ("linked-reels", "stop3 stop4", "on 2% of spins, reel 4 reuses the number of reel 3",
         _break_generator(linked=0.02)),
        ("stale-stop", "stop1", "on 1% of spins, reel 1 keeps its stop from the spin before",
         _break_generator(stale=0.01)),
        ("linked-wheel", "multiplier stop3", "the wheel reuses the number of reel 3",
         _break_generator(wheel_linked=True)),
    ),
    **_group(
        "slot", "strips",
        ("lost-seven", "stop1", "position 9 of reel 1 holds a cherry in place of a seven",
         _overwrite(1, 9, "C")),
    ),
    **_group(
        "slot", "triggers",
        ("nine-free-games", "free_spins", "the feature has 9 free games in place of 10",
         _set(free_games=9)),
    ),
    **_group(
        "dice", "pay table",
        ("full-house", "hand", "a full house pays 3.5 stakes in place of 4", _set(full_house=3.5)),
        ("no-low-straight", "hand", "1 to 5 is not taken for a straight", _set(lowest_straight=2)),
    ),
    **_group(
        "dice", "generator",
        ("byte-dice", "die1 die2 die3 die4 die5", "a face is a random byte modulo six",
         _set(generator_values=256)),
    ),
    **_group(
        "blackjack", "pay table",
        ("six-to-five", "result", "a natural pays 6 to 5", _set(natural_pays=1.2)),
    ),
    **_group(
        "blackjack", "rules",
        ("hits-soft-17", "dealer_total", "the dealer hits soft 17", _set(hits_soft_17=True)),
        ("spanish-deck", "player_card1 player_card2 dealer_card",
         "the decks have jacks, queens and kings, but no tens", _set(ten_ranks=3)),
    ),
    **_group(
        "roulette", "pay table",
        ("short-single", "pocket bet_type", "a single number returns 35 chips in place of 36",
         _set(single_returns=35)),
        ("wrong-colour", "pocket colour", "19 is taken for black, and 20 for red",
         _set_item("red", 9, 20)),
    ),
    **_group(
        "roulette", "rules",
        ("double-zero", "pocket", "the wheel has a second zero", _set(zeros=2)),
    ),
}
# fmt: on
