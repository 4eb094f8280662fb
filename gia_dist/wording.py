"""Figures in the words of the field."""

import math
from collections.abc import Callable


def percents(*fractions: float) -> list[str]:
    """With enough decimals to tell them apart, up to six."""
    gap = 100 * (max(fractions) - min(fractions))
    decimals = min(6, max(1, 1 - math.floor(math.log10(gap)))) if gap > 0 else 1
    return [f"{100 * fraction:,.{decimals}f}%" for fraction in fractions]


def amounts(*values: float) -> list[str]:
    """With enough digits to tell the first two apart, up to eight."""
    for digits in range(3, 9):
        texts = [amount(value, digits) for value in values]
        if texts[0] != texts[1]:
            break
    return texts


def amount(value: float, digits: int = 6) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:,.12g}"


def points(fraction: float) -> str:
    size = amount(abs(100 * fraction), 2)
    return f"{size} point{'' if size == '1' else 's'}"


def say_move(before: float, after: float, write: Callable[..., list[str]] = percents) -> str:
    texts = write(before, after)
    return f"{'rose' if after > before else 'fell'} from {texts[0]} to {texts[1]}"


def frequency_moved(subject: str, before: float, after: float) -> str:
    if min(before, after) == 0:
        rate = f"1 in {amount(1 / max(before, after), 3)}"
        return f"{subject} appeared, at {rate}" if after else f"{subject} vanished, from {rate}"
    if max(before, after) > 0.1:
        return f"{subject} {say_move(before, after)}"
    return f"{subject} {say_move(before, after, _odds)}"


def _odds(*rates: float) -> list[str]:
    return [f"1 in {text}" for text in amounts(*(1 / rate for rate in rates))]


def share_of_spins(*rates: float, spin: str = "spin") -> list[str]:
    """Rare ones as odds. `spin` is the noun for a rate of 0."""
    shares, odds = percents(*rates), amounts(*(1 / rate if rate else 0 for rate in rates))
    is_rare = max(rates) < 0.1
    return [
        f"no {spin}" if not rate else f"1 spin in {own}" if is_rare else f"{share} of spins"
        for rate, share, own in zip(rates, shares, odds, strict=True)
    ]


def rtp_effect(change: float) -> str:
    if abs(change) < 5e-7:
        return ""
    return f", {'adding' if change > 0 else 'costing'} {points(change)} of RTP"


def multiple(net: float) -> str:
    """A spin's net result as the prize that it was."""
    return f"{amount(net + 1)}x"


def prize_name(net: float) -> str:
    if net < -1:
        return f"losses of {amount(-net)} stakes"
    return "losing spins" if net == -1 else f"wins of {multiple(net)}"


def wins_above(net: float) -> str:
    if net < -1:
        return f"spins that lose less than {amount(-net)} stakes"
    return "winning spins" if net == -1 else f"wins above {multiple(net)}"


def pluralize(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def join_and(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 2 else words)
