"""A PAR sheet: the figures that a game is declared to have, as a TOML file or a mapping."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.parsers import (
    DeclaredRtp,
    Parser,
    Patterns,
    declared_rtp,
    number,
    patterns,
    suggestion,
)

MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class DeclaredRate:
    """It stands for what rounds to it."""

    text: str
    low: float
    high: float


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


def parse_rate(value: Any) -> DeclaredRate:
    text = str(value).strip()
    if exact := re.fullmatch(r"(\d+) */ *([1-9]\d*)", text):
        low = high = int(exact[1]) / int(exact[2])
    elif odds := re.fullmatch(r"(?i)1 *in *([1-9](?:\d*|\d{0,2}(?:,\d{3})+)(?:\.\d+)?)", text):
        spins = Decimal(odds[1].replace(",", ""))
        half = 0.5 * 10.0 ** int(spins.as_tuple().exponent)
        low, high = 1 / (float(spins) + half), min(1 / (float(spins) - half), 1.0)
    elif re.fullmatch(r"0+(\.0*)? *%?", text):
        low = high = 0.0
    else:
        try:
            share = declared_rtp(text)
            low, high = share - share.tolerance, share + share.tolerance
        except ValueError:
            low = high = 2.0
    if low > 1:
        raise ValueError('a chance, such as "1 in 140", "0.71%" or "1/37"')
    return DeclaredRate(text, low, high)


def _each(parse: Parser) -> Parser:
    def parse_table(table: Any) -> dict[str, Any]:
        if not isinstance(table, Mapping):
            raise ValueError("a table, as in [rtp_of] or [chance.COLUMN]")
        return {str(name): parse(value) for name, value in table.items()}

    return parse_table


_PARSERS: dict[str, Parser] = {
    "rtp": declared_rtp,
    "hit_rate": parse_rate,
    "max_win": number(0),
    "uniform": patterns,
    "rtp_of": _each(declared_rtp),
    "chance": _each(_each(parse_rate)),
}


def parse_par(value: Any) -> ParSheet:
    if isinstance(value, ParSheet):
        return value
    if not isinstance(value, Mapping | str | os.PathLike):
        raise ValueError("the path of a TOML file, or a mapping of its figures")
    source = "the declared figures" if isinstance(value, Mapping) else os.fspath(value)
    figures = {}
    for key, own in (value if isinstance(value, Mapping) else _read(source)).items():
        if key not in _PARSERS:
            hint = suggestion(str(key), _PARSERS) or f" The keys are {', '.join(_PARSERS)}."
            raise SettingError(f"In {source}, there is no figure {key!r}.{hint}")
        try:
            figures[key] = _PARSERS[key](own)
        except ValueError as error:
            raise SettingError(f"In {source}, {key} needs {error}; got {str(own)[:80]}.") from None
    if not any(figures.values()):
        raise SettingError(f"No figure is in {source}. The keys are {', '.join(_PARSERS)}.")
    return ParSheet(source, **figures)


def _read(path: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise ValueError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        # As text, a figure keeps the digits that say how it was rounded.
        return tomllib.loads(data.decode("utf-8-sig"), parse_float=str)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SettingError(f"Cannot read {path} as a TOML file of figures: {reason}.") from None
