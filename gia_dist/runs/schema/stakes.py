"""The stake of a run that has no column for it: given, guessed from its first rows, or unknown."""

from collections import Counter
from math import sqrt

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.runs.schema.layouts import Layout, Scale

# A guessed stake stands only if the RTP that it gives could be in this range.
PLAUSIBLE_RTP = (0.5, 1.5)
# Wins are capped in judging whether their mean is too high, as one jackpot could make it anything.
CAPPED_WIN, LARGEST_MEAN_WIN = 100, 4
# In standard errors. A sample's mean is often far too low, as it lacks the largest prizes.
ALLOWED_ABOVE, ALLOWED_BELOW = 4, 10
STAKE_UNITS = 100  # Stake Engine's payouts are in hundredths of the stake,
LEAST_STAKE_RTP = 0.1  # and surely not where they would return less than this.
# Four split hands, each doubled, lose seven more stakes. About one round in twenty loses any.
MOST_RAISES, LEAST_RAISED_SHARE = 7, 0.01


def sum_amounts(amount: Floats, is_gross: bool) -> Counter[str]:
    """What `fits_unit_stake` needs. The sums of a run's pieces add up."""
    if is_gross:
        capped = amount.clip(0, CAPPED_WIN)
        sums = {"wins": amount.sum(), "squared wins": np.square(amount).sum()}
        sums |= {"capped wins": capped.sum(), "squared capped wins": np.square(capped).sum()}
    else:
        sums = {"lost one": (amount == -1).sum(), "lost more": (amount < -1).sum()}
    return Counter({name: value.item() for name, value in sums.items()})


def fits_unit_stake(counts: Counter[str], is_gross: bool) -> bool:
    if not is_gross:
        # A loss is of the whole stake, or part of it; or now and then more, after a double.
        return counts["lost one"] > counts["lost more"] or not counts["negative"]
    rows, capped = counts["rows"], counts["capped wins"]
    least = capped - ALLOWED_ABOVE * sqrt(counts["squared capped wins"])
    most = counts["wins"] + ALLOWED_BELOW * sqrt(counts["squared wins"])
    is_too_high = least > PLAUSIBLE_RTP[1] * rows or capped > LARGEST_MEAN_WIN * rows
    return not is_too_high and not 0 < most < PLAUSIBLE_RTP[0] * rows


def choose_scale(layout: Layout, first_amounts: Floats) -> Scale:
    stake, is_gross = layout.settings.stake, layout.amount != "net"
    if layout.name == "thesis":
        return Scale(is_balance=True, stake=stake or 1.0, in_stakes=stake is not None)
    if layout.name == "stake":
        return Scale(is_gross=True, stake=STAKE_UNITS * (stake or 1.0))
    if "stake" in layout.columns or layout.amount == "balance":
        return Scale()
    if layout.amount == "multiplier":
        return Scale(is_gross=True)
    if stake:
        return Scale(is_gross=is_gross, stake=stake)
    counts = Counter(rows=len(first_amounts), negative=int((first_amounts < 0).sum()))
    counts.update(sum_amounts(first_amounts, is_gross))
    # A table's rows are not equally likely, so its stake is judged once it is whole.
    fits = layout.name == "table" or fits_unit_stake(counts, is_gross)
    return Scale(is_gross=is_gross and fits, in_stakes=fits, is_guessed=fits)


def count_raised_bets(win: Floats, stake: Floats) -> Counter[str]:
    """For `are_raised_bets`, of rows among which some win is negative."""
    multiples = win[stake > 0] / stake[stake > 0]
    lost = -multiples[multiples < 0]
    is_raise = np.isclose(2 * lost, np.rint(2 * lost)) & (lost <= MOST_RAISES)
    # Capped, so that a jackpot has no say.
    returned = np.minimum(multiples, MOST_RAISES + 2).sum().item()
    return Counter(raised=int(is_raise.sum()), returned=returned, returning=len(multiples))


def are_raised_bets(counts: Counter[str]) -> bool:
    """Whether the negative wins are lost doubles and splits, beside the opening bet as the stake.

    Refunds are rarer and of any size, and a net result that is read as a win returns about 0.
    """
    is_common = counts["raised"] == counts["negative"] >= LEAST_RAISED_SHARE * counts["rows"]
    least, most = PLAUSIBLE_RTP
    return is_common and least <= counts["returned"] / counts["returning"] <= most
