"""The volatile slot's exact distribution, from its configuration and without its code."""

from collections import Counter
from functools import cache

import numpy as np

# In line bets. The chance of a larger total before the multiplier is under 1e-12.
LONGEST = 2**17


def read_window(strip, stop):
    return [strip[stop - back] for back in (2, 1, 0)]


@cache
def count_screens(strips, pays, lines):
    """The chance of each (scatters, line bets won), by following the open lines reel by reel."""
    table = {symbol: (0, 0, 0, *amounts) for symbol, *amounts in pays}
    ways = Counter()
    for stop in range(len(strips[0])):
        window = read_window(strips[0], stop)
        starts = [(line, window[int(line[0])]) for line in lines]
        ways[tuple(each for each in starts if each[1] in table), window.count("S"), 0] += 1
    for reel in range(1, 5):
        before, ways = ways, Counter()
        windows = [read_window(strips[reel], stop) for stop in range(len(strips[reel]))]
        for (open_lines, scatters, won), count in before.items():
            for window in windows:
                kept, total = [], won
                for line, symbol in open_lines:
                    matched = reel + (window[int(line[reel])] in (symbol, "W"))
                    if reel < matched < 5:
                        kept.append((line, symbol))
                    else:
                        total += table[symbol][matched]
                ways[tuple(kept), scatters + window.count("S"), total] += count
    chances = np.zeros((6, LONGEST))
    for (_, scatters, won), count in ways.items():
        chances[scatters, won] = count
    return chances / chances.sum()


@cache
def tabulate_wins(config):
    """The chance of each win, in tenths of a stake from 0 to the cap."""
    cap = 10 * config.cap
    base = count_screens(config.strips, config.pays, config.lines)
    free = np.fft.rfft(count_screens(config.free_strips, config.pays, config.lines))
    # One free spin, with all that it leads to, is a branching process.
    family = free.sum(axis=0)
    for _ in range(15):
        family = free[:3].sum(axis=0) + free[3:].sum(axis=0) * family**config.retrigger_spins
    wins = np.zeros(cap + 1)
    for scatters, spins in enumerate(config.free_spins):
        own = np.roll(base[scatters], 10 * config.scatter_pays[scatters])[:cap]
        if not spins:
            wins[:cap] += own
            continue
        plain, feature = np.fft.irfft(family**spins), np.zeros(cap)
        for multiplier, weight in zip(config.multipliers, config.weights, strict=True):
            reached = feature[::multiplier]
            reached += plain[: len(reached)] * weight / sum(config.weights)
        wins[:cap] += np.fft.irfft(np.fft.rfft(own, 2 * cap) * np.fft.rfft(feature, 2 * cap))[:cap]
    wins[wins < 1e-16] = 0  # The transform's rounding errors.
    wins[cap] = 1 - wins.sum()
    return wins


def compute_figures(config):
    wins = tabulate_wins(config)
    stakes = np.arange(len(wins)) / 10
    base = count_screens(config.strips, config.pays, config.lines)
    scatters, rtp = base.sum(axis=1), wins @ stakes
    return {
        "rtp": rtp,
        "deviation": np.sqrt(wins @ (stakes - rtp) ** 2),
        "hit_rate": 1 - wins[0],
        "base_rtp": base.sum(axis=0) @ np.arange(LONGEST) / 10 + scatters @ config.scatter_pays,
        "trigger_rate": scatters @ np.array(config.free_spins).astype(bool),
        "cap_rate": wins[-1],
    }
