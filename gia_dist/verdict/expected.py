"""What a run should pay by its prize table: rounded to its coin, and prize by prize."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.profiles import grid
from gia_dist.profiles.kernels import STAKED, STEPS
from gia_dist.profiles.profile import Profile
from gia_dist.results.columns import PrizeCount
from gia_dist.stats.estimates import binomial_test
from gia_dist.verdict.distribution import Distribution
from gia_dist.wording import amount, percents, pluralize

CENT = 0.01
# Whole amounts are taken for coins only if some stake is so many. At a stake of 1, whole wins may
# be the very change: a lost prize of 0.5x.
FEWEST_COINS = 5
MOST_CELLS = 2_000_000  # Stakes times prizes.
MOST_LISTED = 100_000


@dataclass(frozen=True)
class Expectation:
    """A table and a run, made fit to compare."""

    table: Distribution  # As the run's stakes would pay it.
    run: Distribution  # Its prizes may be those of a sample.
    notes: tuple[str, ...] = ()
    # What rounding does to RTP, where nothing but their being whole says that amounts are coins.
    assumed_shift: float = 0.0


def expect_prizes(table: Distribution, run: Distribution, profile: Profile) -> Expectation:
    """Allow for one way of rounding every win to a coin, if that fits better than none."""
    plain = Expectation(table, _snap(run, table))
    if profile.statistics is None or not run.single_spins:
        return plain
    stakes, spins, mean_stake = _count_stakes(profile)
    prizes = (table.net + 1).round(8)
    coins = [
        coin
        for coin in _list_coins(profile)
        if not _is_whole(prizes * np.gcd.reduce(np.rint(stakes / coin).astype(np.int64))).all()
    ]
    if not coins:
        return plain
    notes, most = [], max(MOST_CELLS // len(prizes), 1)
    if profile.spins.sums.levels["stake"] or len(stakes) > most:
        stakes, spins, run = _take_commonest_stakes(run, profile, most)
        if run.steps < profile.run.steps:
            notes.append(
                f"The run has too many stakes to round the prizes at each, so they were counted in "
                f"a sample of {pluralize(run.steps, 'spin')} at {pluralize(len(stakes), 'stake')}."
            )
    wins, weights = np.outer(stakes, prizes), spins / spins.sum()

    def fit(way: str, coin: float, rounded: Floats) -> tuple[str, float, Distribution, float]:
        # A rounding moves a win by less than a coin at any stake, so a few stakes show its worth.
        shift = float(weights @ (rounded - wins) @ table.shares) / mean_stake
        return way, coin, _mix(table, rounded / stakes[:, None] - 1, weights), shift

    # Of those that fit equally, the first excuses least.
    way, coin, paid, shift = min(
        (fit(way, coin, own * coin) for coin in coins for way, own in _list_roundings(wins, coin)),
        key=lambda own: _measure_misfit(own[2], _snap(run, own[2])),
    )
    if not way:
        return plain
    rtps = percents(1 + table.rate.value, 1 + table.rate.value + shift)
    moves = f"from {rtps[0]} to {rtps[1]}" if rtps[0] != rtps[1] else "by less than is shown"
    note = (
        f"The run's wins are whole multiples of {amount(coin)}, so the table's prizes were rounded "
        f"{way} {amount(coin)} at the run's stakes, which fits the run best. That moves the "
        f"table's RTP {moves}."
    )
    paid = replace(paid, rate=replace(table.rate, value=table.rate.value + shift))
    is_assumed = coin == 1 and "unit" not in profile.run.settings
    return Expectation(paid, _snap(run, paid), (note, *notes), shift * is_assumed)


def _list_stakes(profile: Profile) -> Floats:
    """Of each spin in the sample."""
    block = profile.spins.sample.block
    given = float(profile.run.settings.get("stake", 1.0))
    return np.full(len(block.net), given) if block.stake is None else block.stake


def _list_coins(profile: Profile) -> list[float]:
    """A hundredth of the money, and the file's own unit, if every amount is a multiple."""
    block, run = profile.spins.sample.block, profile.run
    if block.stake is None and "multiplier" in run.columns:
        return []
    stakes, unit = _list_stakes(profile), float(run.settings.get("unit", 1))
    amounts = np.append(stakes, (block.net + 1) * stakes)
    return [
        coin
        for coin in sorted({unit, CENT})
        if (coin <= CENT or stakes.max() >= FEWEST_COINS * coin) and _is_whole(amounts / coin).all()
    ]


def _count_stakes(profile: Profile) -> tuple[Floats, Floats, float]:
    """The stakes and their spins, from the sample if they are many; and the run's mean stake."""
    sums = profile.spins.sums
    totals = sums.tables["bet amounts"].total("stake", "sum")
    mean = float(totals[:, STAKED].sum() / totals[:, STEPS].sum())
    if profile.spins.sample.block.stake is not None and not sums.levels["stake"]:
        return sums.keys("stake"), totals[:, STEPS], mean
    stakes, counts = np.unique(_list_stakes(profile), return_counts=True)
    return stakes, counts.astype(float), mean if len(stakes) > 1 else float(stakes[0])


def _take_commonest_stakes(
    run: Distribution, profile: Profile, most: int
) -> tuple[Floats, Floats, Distribution]:
    """Those stakes, their spins in the sample, and the run with the prizes of just those spins."""
    each = _list_stakes(profile)
    stakes, counts = np.unique(each, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[:most]
    nets = profile.spins.sample.block.net[np.isin(each, stakes[kept])]
    net, seen = np.unique(grid.round_amounts(nets), return_counts=True)
    shares, hits = seen / len(nets), run.hit_rate
    # With its error scaled, the sample has the run's design effect.
    hits = replace(hits, error=hits.error * (run.steps / len(nets)) ** 0.5)
    sample = replace(run, net=net, shares=shares, low=shares, high=shares, staked=shares)
    sample = replace(sample, steps=len(nets), hit_rate=hits, is_coarse=False)
    return stakes[kept], counts[kept].astype(float), sample


def _list_roundings(wins: Floats, coin: float) -> Iterator[tuple[str, Floats]]:
    """The wins in coins, as programs round them: in decimals, or in floating point."""
    coins = wins * (1 / coin)
    exact = coins.round(6)
    # Printing rounds the exact value of each float.
    printed = np.rint(wins.astype(np.longdouble) * (1 / coin)).astype(float)
    nearest = np.floor(exact + 0.5), np.rint(exact), np.floor(coins + 0.5), np.rint(coins), printed
    ways = [
        ("", exact),
        *(("to the nearest", own) for own in nearest),
        *(("down to a multiple of", np.floor(own)) for own in (exact, coins)),
        ("up to a multiple of", np.ceil(exact)),
    ]
    for at, (way, rounded) in enumerate(ways):
        if not any(np.array_equal(rounded, earlier) for _, earlier in ways[:at]):
            yield way, rounded


def _is_whole(values: Floats) -> NDArray[np.bool_]:
    return np.abs(values - values.round()) <= 1e-6 * np.maximum(np.abs(values), 1) ** 0.5


def _mix(table: Distribution, nets: Floats, weights: Floats) -> Distribution:
    """`nets` are stake x prize, and `weights` the stakes' shares of the spins."""
    net, places = np.unique(nets.round(9).ravel(), return_inverse=True)
    shares, low, high = (
        np.bincount(places, np.outer(weights, own).ravel()).astype(float)
        for own in (table.shares, table.low, table.high)
    )
    return replace(table, net=net, shares=shares, low=low, high=high, staked=shares)


def _snap(run: Distribution, table: Distribution) -> Distribution:
    """A run's amounts have six digits, and a seventh that is 5 may have gone either way."""
    if run.is_coarse:
        return run
    nearest = table.net[np.searchsorted((table.net[1:] + table.net[:-1]) / 2, run.net)]
    is_near = (run.net >= grid.just_below(nearest)) & (run.net <= grid.just_above(nearest))
    is_near &= ~np.isin(run.net, grid.round_amounts(table.net))
    return replace(run, net=np.where(is_near, nearest, run.net))


def _align(table: Distribution, run: Distribution, is_coarse: bool) -> tuple[Floats, np.ndarray]:
    """The amounts of the table and then of the run, and each one's row in a list of prizes."""
    nets = grid.round_amounts(np.append(table.net, run.net))
    return nets, np.unique(grid.prize_of(nets, True) if is_coarse else nets, return_inverse=True)[1]


def _measure_misfit(table: Distribution, run: Distribution) -> tuple[int, float]:
    """The spins that the table cannot pay, and then the total variation distance."""
    _, rows = _align(table, run, run.is_coarse)
    own, seen = rows[: len(table.net)], rows[len(table.net) :]
    impossible = run.shares[~np.isin(seen, own[table.high > 0])].sum() * run.steps
    distance = np.abs(np.bincount(rows, np.append(table.shares, -run.shares))).sum()
    return round(impossible), round(float(distance), 12)


def list_prizes(table: Distribution, run: Distribution) -> list[PrizeCount]:
    nets, rows = _align(table, run, run.is_coarse)
    if rows.max() >= MOST_LISTED:
        nets, rows = _align(table, run, True)
    own, seen, size = rows[: len(table.net)], rows[len(table.net) :], rows.max() + 1
    chance, low, high = (
        np.bincount(own, part, size).astype(float) for part in (table.shares, table.low, table.high)
    )
    observed = np.bincount(seen, run.shares * run.steps, size).round()
    least, most = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(least, rows, nets)
    np.maximum.at(most, rows, nets)
    effect = run.design_effect
    p_values = binomial_test(observed / effect, run.steps / effect, low, high).clip(max=1)
    wins = (least + 1).round(8), (most + 1).round(8)
    columns = *wins, chance, chance * run.steps, observed.astype(int), p_values
    return [PrizeCount(*row) for row in zip(*(own.tolist() for own in columns), strict=True)]
