"""The prizes: how often each comes, and how often results exceed each size."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.evidence import Explanation, Family, RatioSums
from gia_dist.checks.pair import GROUP_KEYS, Pair
from gia_dist.checks.prize_changes import BUCKETS, PrizeRates, bucket_of
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Confounder
from gia_dist.profiles import grid
from gia_dist.profiles.crosstab import Factor, count, union

COMMON_PRIZES = 96
SUSPECT_PRIZES = 32
FEWEST_TO_TEST = 8  # Fewer wins of one prize cannot reject, even all in one run.
MOST_FINDINGS = 6


class PrizesCheck(Check):
    name = "prizes"
    share = 0.17
    subject = "how often each prize comes"
    confounders = (Confounder.ROUNDING, *USUAL_CONFOUNDERS)
    follows_pay_table = True
    not_run = "no prize came often enough"

    def families(self, pair: Pair) -> list[Family | None]:
        scoring = pair.scoring
        steps = np.array([own.sum() for own in pair.steps])
        rates = PrizeRates(
            scoring.names, pair.rates, steps, scoring.is_exact, *_manner(pair), pair.stakes_vary
        )
        buckets = _buckets(pair, rates) if scoring.single_spins else None
        return [_each_prize(pair, rates), _tails(pair, rates), buckets, _each_amount(pair)]


def _manner(pair: Pair) -> tuple[bool, int]:
    return pair.scoring.single_spins, pair.scoring.step_spins


@dataclass(frozen=True)
class _Picked:
    places: Integers
    shares: Floats


def _pick(counts: Floats, eligible: np.ndarray, common_count: int) -> _Picked:
    """The commonest prizes, and the rarer ones that differ most.

    The second kind is picked by looking at the labels, so each pays for all that were looked at.
    """
    total = counts.sum(axis=0)
    order = np.flatnonzero(eligible & (total >= FEWEST_TO_TEST))
    order = order[np.argsort(-total[order], kind="stable")]
    common, rare = order[:common_count], order[common_count:]
    expected = total[rare] * counts[0].sum() / total.sum()
    gap = np.abs(counts[0, rare] - expected) / np.sqrt(total[rare])
    suspects = rare[np.argsort(-gap, kind="stable")[:SUSPECT_PRIZES]]
    parts = np.array([7.0 * bool(len(common)), 3.0 * bool(len(rare))])
    parts /= max(parts.sum(), 1) * np.maximum([len(common), len(rare)], 1)
    return _Picked(np.append(common, suspects), np.repeat(parts, [len(common), len(suspects)]))


def _each_prize(pair: Pair, rates: PrizeRates) -> Family | None:
    prizes = pair.scoring.prizes
    counts = np.array([part.tables["prizes"].on(prize=prizes).total("prize") for part in pair.sums])
    # The hit rate has its own test, which the losing spins would only repeat.
    picked = _pick(counts, (prizes != -1) | (not pair.scoring.by_hit), COMMON_PRIZES)
    if not len(picked.places):
        return None
    members = (picked.places[:, None] == np.arange(len(prizes))).astype(float)

    def explain(test: int) -> Explanation:
        return rates.explain_prize(int(picked.places[test]))

    return Family(11, *pair.totals(members), picked.shares, explain, most_findings=MOST_FINDINGS)


def _tails(pair: Pair, rates: PrizeRates) -> Family | None:
    scoring = pair.scoring
    halves = 0.5 ** np.arange(4, np.log2(scoring.counts.sum() / FEWEST_TO_TEST))
    levels = np.concatenate([halves, np.arange(2, 15) / 16, 1 - halves])
    tops = np.searchsorted(np.cumsum(scoring.shares), levels)
    named = [scoring.won_above, scoring.big_above, *(BUCKETS - 1 if scoring.single_spins else [])]
    tops = np.union1d(tops, np.searchsorted(scoring.prizes, grid.just_above(np.array(named))) - 1)
    tops = tops[(tops >= 0) & (tops < len(scoring.prizes) - 1)]
    tops = tops[scoring.prizes[tops] != -1] if scoring.by_hit else tops
    if not len(tops):
        return None
    members = (np.arange(len(scoring.prizes)) > tops[:, None]).astype(np.float64)
    shares = np.full(len(tops), 1 / len(tops))
    return Family(6, *pair.totals(members), shares, lambda test: rates.explain_tail(tops, test))


def _buckets(pair: Pair, rates: PrizeRates) -> Family | None:
    bucket = bucket_of(pair.scoring.prizes)
    numbers = np.unique(bucket[(bucket > 0) & (bucket < len(BUCKETS))])
    if not len(numbers):
        return None
    sums, shares = (
        pair.totals((bucket == numbers[:, None]).astype(float)),
        np.full(len(numbers), 1 / len(numbers)),
    )
    return Family(3, *sums, shares, lambda test: rates.explain_bucket(numbers, test))


def _each_amount(pair: Pair) -> Family | None:
    """Amounts that agree to three digits are one prize in the sums. The samples tell them apart."""
    scoring = pair.scoring
    if scoring.is_exact.all() or not pair.same_bets or any(s.levels["amount"] for s in pair.sums):
        return None
    tables = [part.tables["amounts"] for part in pair.sums]
    amounts = union([table.axes["amount"] for table in tables])
    counts = np.array([table.on(amount=amounts).values[:, 0] for table in tables])
    prize = np.searchsorted(scoring.prizes, grid.prize_of(amounts, scoring.single_spins))
    picked = _pick(counts, ~scoring.is_exact[prize], 0)
    if not len(picked.places):
        return None
    order = np.argsort(picked.places)
    places, tests = picked.places[order], np.arange(len(order))
    if "amounts" not in pair.memo:
        pair.memo["amounts"] = []
        for sample in pair.samples:
            codes, own = sample.amounts
            test = np.where(
                np.isin(own, amounts[places]), np.searchsorted(amounts[places], own), -1
            )
            table = count(sample.offsets, sample.groups, test=Factor.through(codes, test))
            table = table.on(group=GROUP_KEYS)
            values = table.on(test=tests).values.T.astype(float)
            pair.memo["amounts"].append(
                RatioSums(values, np.broadcast_to(table.total("group"), values.shape))
            )
    steps = counts.sum(axis=1)
    rates = PrizeRates(
        amounts,
        counts / steps[:, None],
        steps,
        np.ones(len(amounts), bool),
        *_manner(pair),
        pair.stakes_vary,
    )
    before, after = pair.memo["amounts"]
    return Family(
        2,
        before,
        after,
        picked.shares[order],
        lambda test: rates.explain_prize(int(places[test])),
        most_findings=2,
    )
