"""Figures and users' text, as every kind of output writes them."""

import math
import re
from typing import Any, TypeGuard

ABSENT = "n/a"

# Control characters steer a terminal, and most are illegal in XML, as are the last two here.
# Direction overrides would reorder the figures beside a name. Surrogates cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(value: Any) -> str:
    """`value` as one line of inert text, with escapes in place of control characters."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def shorten(text: str, limit: int) -> str:
    """Cut from the middle: paths and ids tend to differ at their ends."""
    if len(text) <= limit:
        return text
    keep = (limit - 3) // 2
    return f"{text[:keep]}...{text[-keep:]}"


def known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def whole(value: float | None) -> str:
    return f"{value:,.0f}" if known(value) else ABSENT


def figure(value: float | None) -> str:
    """To three significant digits, or to the unit where it is larger."""
    if not known(value):
        return ABSENT
    return whole(value) if 100 <= abs(value) < 1e15 else f"{value:z.3g}".replace("e-0", "e-")


def amount(value: float | None) -> str:
    return f"{value:z,.9g}" if known(value) else ABSENT


def fixed(value: float | None, decimals: int = 3) -> str:
    return f"{value:z,.{decimals}f}" if known(value) else ABSENT


def percent(value: float | None, decimals: int = 2) -> str:
    return f"{value:z,.{decimals}%}" if known(value) else ABSENT


def points(difference: float | None) -> str:
    """A difference between two fractions, in points of percentage."""
    return f"{100 * difference:+z,.2f}" if known(difference) else ABSENT


def one_in(rate: float | None) -> str:
    if not known(rate):
        return ABSENT
    return f"1 in {figure(1 / rate)}" if rate > 0 else "none"


def rarity(rate: float | None, is_bound: bool) -> str:
    return f"rarer than {one_in(rate)}" if is_bound else one_in(rate)


def p_value(value: float | None) -> str:
    if not known(value):
        return ABSENT
    if value < 1e-99:
        return "<1e-99"
    return f"{value:.1e}".replace("e-0", "e-") if value < 0.001 else f"{value:.2g}"


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it opens with something like a file's name."""
    if re.match(r"[a-z][a-z-]*[ ,]", text):
        text = text[0].upper() + text[1:]
    return text if not text or text[-1] in ".?!" else text + "."
