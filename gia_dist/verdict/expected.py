"""What a run should pay by its prize table: rounded to its coin, and prize by prize."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.profiles import grid
from gia_dist.profiles.kernels import STAKED, STEPS
from gia_dist.profiles.profile import Profile
from gia_dist.results.columns import PrizeCount
from gia_dist.stats.estimates import binomial_test
from gia_dist.verdict.distribution import Distribution
from gia_dist.wording import amount, percents

COINS = (1.0, 0.1, 0.05, 0.01)
LOOKED_AT = 200_000
MOST_STAKES = 48
MOST_LISTED = 5000
_NOISE = 1e-6


def round_to_coin(
    table: Distribution, run: Distribution, profile: Profile
) -> tuple[Distribution, str] | None:
    """The table as the run's stakes would pay it, and a note; None if no prize needs rounding."""
    block, sums = profile.spins.sample.block, profile.spins.sums
    given = profile.run.settings.get("stake", 1.0)
    if block.stake is None and ("multiplier" in profile.run.columns or not run.single_spins):
        return None
    paid = (block.net[:LOOKED_AT] + 1) * (given if block.stake is None else block.stake[:LOOKED_AT])
    coin = next((own for own in COINS if _is_whole(paid / own).all()), None)
    totals = sums.tables["bet amounts"].total("stake", "sum")
    stakes, spins, money = sums.keys("stake"), totals[:, STEPS], totals[:, STAKED]
    if block.stake is None:
        stakes = np.array([given])
    elif sums.levels["stake"]:
        stakes, counts = np.unique(block.stake, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MOST_STAKES]
        stakes, spins = stakes[commonest], counts[commonest].astype(float)
        money = stakes * spins
    if coin is None or np.count_nonzero(paid) < 30:
        return None
    # A large unit may be no coin but a coincidence, or the very change: a lost prize of 0.5x.
    if coin > COINS[-1] and coin > 0.25 * stakes.min():
        coin = COINS[-1]
    coins = np.outer(stakes / coin, table.net + 1)
    if _is_whole(coins[:, table.high > 0]).all():
        return None

    def pay(rounded: Floats) -> Distribution:
        nets = rounded * coin / stakes[:, None] - 1
        return _mix(table, nets, spins / spins.sum(), money / money.sum())

    ways = _list_roundings(np.outer(stakes, (table.net + 1).round(8)), coin)
    way, found = min(((way, pay(own)) for way, own in ways), key=lambda own: _distance(own[1], run))
    if sums.levels["stake"]:
        found = replace(found, is_rough=True)
    rtps = percents(1 + table.rate.value, 1 + found.rate.value)
    note = (
        f"The run's wins are whole multiples of {amount(coin)}, so the table's prizes were rounded "
        f"{way} coin at the run's stakes. That takes its RTP from {rtps[0]} to {rtps[1]}."
    )
    return found, note


def _list_roundings(wins: Floats, coin: float) -> Iterator[tuple[str, Floats]]:
    """The wins in whole coins, as programs round them: in decimals, or in floating point."""
    coins = wins * round(1 / coin)
    exact = coins.round(6)
    for nearest in (np.floor(exact + 0.5), np.rint(exact), np.floor(coins + 0.5), np.rint(coins)):
        yield "to the nearest", nearest
    # As printing does, from the exact value of each float.
    yield "to the nearest", np.rint(wins.astype(np.longdouble) * round(1 / coin)).astype(float)
    yield from (("down to a", np.floor(own)) for own in (exact, coins))
    yield "up to a", np.ceil(exact)


def _is_whole(values: Floats) -> np.ndarray:
    return np.abs(values - values.round()) <= _NOISE * np.maximum(np.abs(values), 1) ** 0.5


def _mix(table: Distribution, nets: Floats, spins: Floats, money: Floats) -> Distribution:
    """`nets` are stake x prize."""
    net, places = np.unique(grid.round_amounts(nets).ravel(), return_inverse=True)
    shares, low, high = (
        np.bincount(places, np.outer(spins, own).ravel()).astype(float)
        for own in (table.shares, table.low, table.high)
    )
    rate = replace(table.rate, value=float(money @ nets @ table.shares))
    return replace(table, net=net, shares=shares, low=low, high=high, rate=rate)


def _distance(table: Distribution, run: Distribution) -> float:
    """Total variation."""
    _, places = np.unique(np.append(table.net, run.net), return_inverse=True)
    return float(np.abs(np.bincount(places, np.append(table.shares, -run.shares))).sum())


def list_prizes(table: Distribution, run: Distribution) -> list[PrizeCount]:
    nets = grid.round_amounts(np.append(table.net, run.net))
    is_coarse = run.is_coarse or len(np.unique(nets)) > MOST_LISTED
    keys, places = np.unique(grid.prize_of(nets, True) if is_coarse else nets, return_inverse=True)
    own, seen = places[: len(table.net)], places[len(table.net) :]
    chance, low, high = (
        np.bincount(own, part, len(keys)).astype(float)
        for part in (table.shares, table.low, table.high)
    )
    observed = np.bincount(seen, run.shares * run.steps, len(keys)).round()
    least, most = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
    np.minimum.at(least, places, nets)
    np.maximum.at(most, places, nets)
    effect = run.design_effect
    p_values = binomial_test(observed / effect, run.steps / effect, low, high).clip(max=1)
    columns = (
        (least + 1).round(8),
        (most + 1).round(8),
        chance,
        chance * run.steps,
        observed.astype(int),
        p_values,
    )
    return [PrizeCount(*row) for row in zip(*(own.tolist() for own in columns), strict=True)]
