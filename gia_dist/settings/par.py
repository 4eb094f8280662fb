"""A PAR sheet: the figures that a game is declared to have, as a TOML file or a mapping."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.parsers import DeclaredRtp, Parser, Patterns, expecting, number, patterns, suggestion

MOST_BYTES = 1_000_000
MOST_CHANCES = 1000

_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d{1,15})(?:\.\d{1,15})?"


@dataclass(frozen=True)
class DeclaredRate:
    """It stands for what rounds to it."""

    text: str
    low: float
    high: float

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class ParSheet:
    source: str
    rtp: DeclaredRtp | None = None
    hit_rate: DeclaredRate | None = None
    max_win: float | None = None
    uniform: tuple[str, ...] = ()
    rtp_of: dict[str, DeclaredRtp] = field(default_factory=dict)
    chance: dict[str, dict[str, DeclaredRate]] = field(default_factory=dict)  # By column and value.

    def __str__(self) -> str:
        return self.source

    @property
    def columns(self) -> Patterns:
        return Patterns((*self.uniform, *self.rtp_of, *self.chance))


def _read_rounded(digits: str, scale: float = 1.0) -> tuple[float, float]:
    """The number, and half a unit of its last digit."""
    exact = Decimal(digits.replace(",", ""))
    return float(exact) / scale, 0.5 * 10.0 ** int(exact.as_tuple().exponent) / scale


def _read_share(text: str) -> tuple[float, float]:
    """Of `9.6%` or `0.096`. A bare 0.5 is taken for 50%, and not for 45% to 55%."""
    if not (found := re.fullmatch(r"(\d{0,15}\.?\d{1,20}(?:[eE]-\d\d?)?) *(%?)", text)):
        raise ValueError
    value, half = _read_rounded(found[1], 100 if found[2] else 1)
    return value, min(half, 0.005)


def _parse_rtp(value: Any, least: float = 0.0) -> DeclaredRtp:
    text = str(value).strip()
    share, half = _read_share(text)
    if share < least or (share >= 2 and not text.endswith("%")):
        raise ValueError
    rtp = DeclaredRtp(share)
    rtp.tolerance = half
    return rtp


def _parse_rate(value: Any) -> DeclaredRate:
    text = str(value).strip()
    if exact := re.fullmatch(r"(\d{1,18}) */ *([1-9]\d{0,17})", "0/1" if text == "0" else text):
        share = low = high = int(exact[1]) / int(exact[2])
    elif odds := re.fullmatch(rf"(?i)1 *in *({_NUMBER})", text):
        spins, half = _read_rounded(odds[1])
        if spins < 1:
            raise ValueError
        share, low, high = 1 / spins, 1 / (spins + half), 1 / (spins - half)
    else:
        share, half = _read_share(text)
        low, high = share - half, share + half
    if share > 1:
        raise ValueError
    return DeclaredRate(text, max(low, 0.0), min(high, 1.0))


def _parse_max_win(value: Any) -> float:
    found = re.fullmatch(rf"({_NUMBER}) *x?", str(value).strip())
    return float(number(0)(found[1].replace(",", "") if found else value))


_AN_RTP = 'a percentage in quotes, such as "96.02%", or a fraction below 2'
_PART = expecting(_AN_RTP, _parse_rtp)
_RATE = expecting('a chance in quotes, such as "1 in 140", "0.71%" or "1/37"', _parse_rate)
_PLAIN: dict[str, Parser] = {
    "rtp": expecting(_AN_RTP, partial(_parse_rtp, least=1e-9)),
    "hit_rate": _RATE,
    "max_win": expecting("a number of stakes above 0", _parse_max_win),
    "uniform": patterns,
}
KEYS = (*_PLAIN, "rtp_of", "chance")


def parse_par(value: Any) -> ParSheet:
    if isinstance(value, ParSheet):
        return value
    if not isinstance(value, Mapping | str | os.PathLike):
        raise ValueError("the path of a TOML file, or a mapping of its figures")
    source = "the PAR sheet" if isinstance(value, Mapping) else os.fspath(value)
    given = value if isinstance(value, Mapping) else _read(source)
    try:
        figures = {key: _parse_key(key, own) for key, own in given.items()}
    except ValueError as error:
        raise SettingError(f"In {source}, {error}") from None
    if not any(figures.values()):
        raise SettingError(f"No figure is in {source}. The keys are {', '.join(KEYS)}.")
    return ParSheet(source, **figures)


def _parse_key(key: str, value: Any) -> Any:
    if key == "rtp_of":
        parts = _list_entries(key, value, "[rtp_of], and under it lines such as base_win = ...")
        return {name: _parse_figure(f"rtp_of.{name}", _PART, own) for name, own in parts}
    if key == "chance":
        columns = _list_entries(key, value, "[chance.COLUMN]")
        chances = {name: _parse_chances(name, own) for name, own in columns}
        if sum(map(len, chances.values())) > MOST_CHANCES:
            raise ValueError(f"there are more chances than the limit of {MOST_CHANCES:,}.")
        return chances
    if key not in _PLAIN:
        hint = suggestion(str(key).lower(), KEYS) or f" The keys are {', '.join(KEYS)}."
        raise ValueError(f"there is no figure {key!r}.{hint}")
    return _parse_figure(key, _PLAIN[key], value)


def _parse_chances(column: str, table: Any) -> dict[str, DeclaredRate]:
    place = f"chance.{column}"
    entries = _list_entries(place, table, f'[{place}], and under it lines such as true = "1 in 9"')
    rates = {value: _parse_figure(f"{place}.{value}", _RATE, own) for value, own in entries}
    if (total := sum(rate.low for rate in rates.values())) > 1 + 1e-9:
        raise ValueError(f"the chances of {column} add up to more than 100%: {total:.1%} at least.")
    return rates


def _list_entries(place: str, table: Any, example: str) -> list[tuple[str, Any]]:
    if not (isinstance(table, Mapping) and table):
        raise ValueError(f"{place} must be a table with figures in it: write {example}.")
    if stray := [name for name in table if name in _PLAIN]:
        raise ValueError(f"{stray[0]} stands under [{place}]. Move it above the first [table].")
    return [(str(name), own) for name, own in table.items()]


def _parse_figure(place: str, parse: Parser, value: Any) -> Any:
    if isinstance(value, Mapping):
        hint = ' A name with a dot needs quotes, as in "2.5".' if "." in place else ""
        raise ValueError(f"{place} is a table, where a figure should be.{hint}")
    try:
        return parse(value)
    except ValueError as error:
        raise ValueError(f"{place} must be {error}; got {str(value)[:80]}.") from None


def _read(path: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise ValueError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        # As text, a figure keeps the digits that say how it was rounded.
        return tomllib.loads(data.decode("utf-8-sig"), parse_float=str)
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or error
        hint = ' Figures such as "96%" and "1 in 140" need quotes.'
        hint *= isinstance(error, tomllib.TOMLDecodeError) and "Expected newline" in str(error)
        raise SettingError(f"Cannot read the PAR sheet {path}: {reason}.{hint}") from None
