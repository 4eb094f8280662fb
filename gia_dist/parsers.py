"""Checking values as users type or pass them. A parser's ValueError says what it wanted."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from gia_dist.errors import SettingError

Parser = Callable[[Any], Any]


def parse_option(option: str, parse: Parser, value: Any) -> Any:
    try:
        return parse(value)
    except SettingError:
        raise  # It is a whole message already.
    except (TypeError, ValueError) as error:
        flag = option.replace("_", "-")
        raise SettingError(f"--{flag} must be {error}; got {value!r}.") from None


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence to add to a message, if some known name is close."""
    near = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def one_of(choices: tuple[str, ...]) -> Parser:
    return expecting(f"one of {', '.join(choices)}", lambda value: choices[choices.index(value)])


def fraction(text: str) -> float:
    """Of `0.5` or `50%`."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def number(low: float, high: float = math.inf) -> Parser:
    """A finite number strictly between the bounds."""

    def parse(value: Any) -> float:
        if isinstance(value, bool) or not low < float(value) < high:
            raise ValueError
        return float(value)

    ceiling = f" and below {high:g}" if high < math.inf else ""
    return expecting(f"a number above {low:g}{ceiling}", parse)


def count(low: int) -> Parser:
    """A whole number, which may be typed as 5000000, 5_000_000 or 5e6."""

    def parse(value: Any) -> int:
        if isinstance(value, bool) or not float(value).is_integer() or float(value) < low:
            raise ValueError
        return int(value) if str(value).isdigit() else int(float(value))

    return expecting(f"a whole number, {low} or more", parse)


def share(limit: float) -> Parser:
    """An RTP or a margin. A bare number from `limit` up was surely meant as a percentage."""

    def parse(value: Any) -> float:
        text = str(value).strip()
        if not 0 < fraction(text) < (math.inf if text.endswith("%") else limit):
            raise ValueError
        return fraction(text)

    return expecting(f"a percentage with its % sign, or a fraction below {limit:g}", parse)


class DeclaredRtp(float):
    """It stands for what rounds to it: 94% and 94.0% for 93.95% to 94.05%."""

    tolerance: float

    def __str__(self) -> str:
        return f"{float(self):.{round(-math.log10(200 * self.tolerance))}%}"


def declared_rtp(value: Any) -> DeclaredRtp:
    if isinstance(value, DeclaredRtp):
        return value
    rtp = DeclaredRtp(share(2)(value))
    text = f"{value:.9g}" if isinstance(value, float) else str(value).strip()
    exponent = int(Decimal(text.rstrip("% ")).as_tuple().exponent) - 2 * text.endswith("%")
    rtp.tolerance = 0.5 * 10.0 ** min(exponent, -3)
    return rtp


class Patterns(tuple[str, ...]):
    """Names of columns, or globs. Case does not matter."""

    def __str__(self) -> str:
        return ", ".join(self)


def is_named(name: str, given: Iterable[str] | None) -> bool:
    """Whether one of the patterns is this very name."""
    return name.lower() in map(str.lower, given or ())


def is_matched(name: str, given: Collection[str] | None) -> bool:
    return is_named(name, given) or any(fnmatchcase(name.lower(), p.lower()) for p in given or ())


def patterns(value: Any) -> Patterns:
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError("names of columns, or globs such as 'stop*'")
    return Patterns(name.strip() for name in names)


def expecting(wanted: str, parse: Parser) -> Parser:
    def check(value: Any) -> Any:
        try:
            return parse(value)
        except (TypeError, ValueError):
            raise ValueError(wanted) from None

    return check


def switch(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("true or false")
    return str(value).lower() == "true"
