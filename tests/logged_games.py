"""Small games that log what they draw, each in a style of its own, with faults to put in."""

import numpy as np
import pandas as pd

from gia_dist.engine import InlineEngine
from gia_dist.jobs.profiling import open_profiles
from gia_dist.jobs.verify import verify_profiles
from gia_dist.settings import Settings

SYMBOLS = np.array(["ten", "jack", "queen", "king", "ace", "star"])
STRIPS = np.array(
    [
        np.random.default_rng(reel).permutation(np.repeat(np.arange(6), [6, 5, 4, 4, 3, 2]))
        for reel in range(5)
    ]
)
# By symbol, for 3, 4 and 5 of a kind. Stars are scatters.
PAYS = np.array([[2, 6, 20], [4, 10, 30], [6, 15, 50], [8, 30, 90], [15, 60, 250], [0, 0, 0]])
CARDS = np.array([rank + suit for rank in "A23456789TJQK" for suit in "shdc"])


def with_sessions(frame, length=100):
    return frame.assign(session=np.arange(len(frame)) // length)


def slot(spins, seed, *faults):
    """Five reels and one line. Three stars in the window start free games, with a multiplier."""
    random = np.random.default_rng(seed)
    strips, pays = STRIPS.copy(), PAYS.astype(float)
    draws = random.random((spins, 8))
    stops = (draws[:, :5] * 24).astype(int)
    if "short reel" in faults:
        stops[:, 4] = draws[:, 4] * 23
    if "linked" in faults:
        stops[:, 3] = np.where(draws[:, 5] < 0.05, stops[:, 1], stops[:, 3])
    if "sticky" in faults:
        stops[1:, 0] = np.where(draws[1:, 5] < 0.05, stops[:-1, 0], stops[1:, 0])
    if "strip" in faults:
        strips[2, np.flatnonzero(strips[2] == 0)[0]] = 4
    if "typo" in faults:
        pays[3, 1] = 25
    line = strips[np.arange(5), stops]
    stars = sum(strips[np.arange(5), (stops + row) % 24] == 5 for row in (-1, 0, 1)).sum(axis=1)
    length = np.cumprod(line == line[:, :1], axis=1).sum(axis=1)
    base = np.where(length >= 3, pays[line[:, 0], (length - 3).clip(0)], 0)
    triggered = stars >= 4
    if "trigger" in faults:
        triggered |= (stars == 3) & (draws[:, 5] < 0.15)
    edges = [0.75, 0.95] if "lean" in faults else [0.5, 0.85]
    multiplier = np.array([1, 2, 5])[np.searchsorted(edges, draws[:, 6])] * triggered
    free = multiplier * np.ceil(draws[:, 7] * 12)
    frame = pd.DataFrame({f"stop{reel + 1}": stops[:, reel] for reel in range(5)}).assign(
        symbol=np.where(base > 0, SYMBOLS[line[:, 0]], ""),
        of_a_kind=length * (base > 0),
        scatters=stars,
        triggered=triggered,
        multiplier=multiplier,
        base_win=base,
        free_win=free,
        bet=1.0,
        win=base + free,
    )
    return with_sessions(frame)


def fill_meter(coins, size):
    """Its level after each spin, and whether that spin filled it."""
    total = np.cumsum(coins)
    return total % size, np.diff(total // size, prepend=0) > 0


def busy_slot(spins, seed, *faults):
    """Fifteen further columns: eleven drawn, a meter that outlives sessions, and three harmless."""
    frame = slot(spins, seed, *faults).drop(columns=["of_a_kind", "triggered"])
    random = np.random.default_rng([seed, 1])
    size = 520 if "meter" in faults else 500
    start = np.append(random.integers(size), np.zeros(spins - 1, int))
    level, is_full = fill_meter(frame.scatters.to_numpy() + start, size)
    session = np.searchsorted(np.cumsum(random.integers(1, 200, spins)), np.arange(spins), "right")
    return frame.assign(
        session=session,
        meter=level,
        meter_win=40.0 * is_full,
        win=frame.win + 40.0 * is_full,
        device=random.choice(["phone", "tablet", "desk"], spins, p=random.dirichlet([1] * 3))[
            session
        ],
        ticket=seed * spins + np.arange(spins),
        lag=random.poisson(20, spins),
    )


def roulette(spins, seed, *faults):
    random = np.random.default_rng(seed)
    kinds, covered = np.array(["straight", "split", "dozen", "red"]), np.array([1, 2, 12, 18])
    mix = [0.4, 0.2, 0.2, 0.2] if "other bets" in faults else [0.2, 0.2, 0.2, 0.4]
    kind, pocket = random.choice(4, spins, p=mix), random.integers(0, 37, spins)
    if "no 29" in faults:
        pocket = np.where(pocket == 29, random.integers(0, 29, spins), pocket)
    pays = 36 / covered - np.array([0, "split" in faults, 0, 0])
    stake = random.choice([1.0, 2.0, 5.0], spins)
    won = (pocket >= 1) & (pocket <= covered[kind])
    columns = {"betType": kinds[kind], "winningPocket": pocket}
    return with_sessions(pd.DataFrame(columns).assign(bet=stake, win=stake * won * pays[kind]))


def poker(spins, seed, *faults):
    """Three cards in one cell, and the name of the hand."""
    random = np.random.default_rng(seed)
    deck = 51 if "short deck" in faults else 52
    cards = np.argsort(random.random((spins, deck)), axis=1)[:, :3]
    ranks, suits = np.sort(cards // 4, axis=1), cards % 4
    pairs = (np.diff(ranks, axis=1) == 0).sum(axis=1)
    is_flush, is_run = (suits == suits[:, :1]).all(axis=1), (np.diff(ranks) == 1).all(axis=1)
    hand = np.select([pairs == 2, is_run, is_flush, pairs == 1], [4, 3, 2, 1], 0)
    pays = np.array([0, 2, 4 if "flush" in faults else 5, 7, 40])
    names = np.array(["High Card", "Pair", "Flush", "Straight", "Three of a Kind"])
    columns = {"CARDS": [" ".join(own) for own in CARDS[cards]], "HAND_RANK": names[hand]}
    return with_sessions(pd.DataFrame(columns).assign(bet=2.0, win=2.0 * pays[hand]))


def crash(spins, seed, *faults):
    random = np.random.default_rng(seed)
    edge = 0.05 if "edge" in faults else 0.01
    point = np.floor(100 * (1 - edge) / (1 - random.random(spins))).clip(100) / 100
    point = point.clip(max=200 if "cap" in faults else 1e6)
    target = random.choice([1.5, 2.0, 5.0], spins)
    columns = {"crashPoint": point, "autoCashout": target}
    return with_sessions(pd.DataFrame(columns).assign(bet=1.0, win=target * (point >= target)))


def dice(spins, seed, *faults):
    """Two dice as a list, and their sum."""
    random = np.random.default_rng(seed)
    faces = random.integers(1, 7, (spins, 2))
    if "loaded" in faults:
        faces[:, 1] = np.where(random.random(spins) < 0.04, 6, faces[:, 1])
    total = faces.sum(axis=1)
    frame = pd.DataFrame({"dice": faces.tolist(), "diceTotal": total})
    return with_sessions(frame.assign(bet=1.0, win=np.select([total == 7, total == 11], [4.0, 5])))


def compare(baseline, candidate, **settings):
    """In this process, and without the classifier."""
    engine, parsed = InlineEngine(), Settings.parse(settings)
    profiles = open_profiles(engine, [baseline, candidate], parsed)
    return verify_profiles(engine, profiles, parsed, classifies=False)


SET_UPS = ("alike", "run sizes", "other stakes", "no sessions", "loss limit")


def unchanged_busy_pair(seed, sizes=(4000, 10_000, 30_000)):
    """The harmless difference between two runs of `busy_slot`, and the result."""
    random = np.random.default_rng(seed)
    set_up, spins = random.choice(SET_UPS), random.choice(sizes)
    lengths = spins, spins // 4 if set_up == "run sizes" else spins
    runs = [busy_slot(length, 2 * seed + side) for side, length in enumerate(lengths)]
    if set_up == "other stakes":
        for run, levels in zip(runs, ([1, 2], [0.2, 2, 5]), strict=True):
            stakes = random.choice(levels, spins)[run.session]
            for name in ("bet", "win", "base_win", "free_win", "meter_win"):
                run[name] = (run[name] * stakes).round(2)
    elif set_up == "no sessions":
        runs = [run.drop(columns=["session", "device"]) for run in runs]
    elif set_up == "loss limit":
        # A player who is 25 stakes down leaves, and the next one sits down at the same meter.
        run = runs[1]
        is_down = (run.win - run.bet).groupby(run.session).cumsum() <= -25
        has_left = is_down.groupby(run.session).cumsum() - is_down > 0
        run["session"] = 2 * run.session + has_left
    return set_up, compare(*runs[:: random.choice([1, -1])])
