"""What can still be said when a run hides its stakes, rounds its wins or drops spins."""

from collections.abc import Sequence

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.contrasts import describe_score
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.pair import COUNT, Pair
from gia_dist.checks.scoring import CAPPED
from gia_dist.runs.block import Block
from gia_dist.stats import significance
from gia_dist.verdict.balance import ENDING
from gia_dist.wording import say_move, wins_above

# The worst losses are set by the stake, and a change in the game hardly moves them.
WORST_SHARE = 0.005
OTHER_SCALE = 1.12
LOOKED_AT = 20_000
THESIS_ROUNDING = 10
OTHER_FLOW = 1.2
STEADY_SESSIONS = 0.25
MOST_THRESHOLDS = 200


def stakes_may_differ(samples: Sequence[Block]) -> bool:
    """For runs in money: whether the size of their losses points to another mix of stakes."""
    share = min(max(WORST_SHARE, 40 / min(len(sample.net) for sample in samples)), 1.0)
    worst = [_worst_losses(sample.net, share) for sample in samples]
    if min(worst) <= 0:
        return False
    if max(worst) > OTHER_SCALE * min(worst):
        return True
    if max(worst) < 1.5 * THESIS_ROUNDING:
        # Rounding hides the size of such small losses; a stake then scales gains and losses alike.
        flows = [[np.maximum(sign * run.net, 0).mean() for sign in (1, -1)] for run in samples]
        before, after = np.array(flows)
        if (after > OTHER_FLOW * before).all() or (before > OTHER_FLOW * after).all():
            return True
    # The top stake is the same, but the sessions may be spread over the stakes in another way.
    halves = [_losses_by_half(sample) for sample in samples]
    arrays = [part.sum(axis=1)[None] for run in halves for part in run]
    return any(map(_stakes_vary, halves)) and bool(significance.unpaired_test(*arrays)[0] < 0.02)


def _worst_losses(net: Floats, share: float) -> float:
    count = int(len(net) * share)
    return -float(np.partition(net, count - 1)[:count].mean())


def _losses_by_half(sample: Block) -> tuple[Floats, Floats]:
    """The summed log size of the losses, and their count, in each half of each unit."""
    cuts = np.column_stack([sample.offsets[:-1], sample.offsets[:-1] + sample.lengths // 2])
    edges = np.append(cuts, len(sample.net))
    lost = sample.net < 0
    sizes = np.log(np.where(lost, -sample.net, 1.0))
    sums, counts = (np.diff(np.append(0.0, part.cumsum())[edges]) for part in (sizes, lost))
    return sums.reshape(-1, 2), counts.reshape(-1, 2)


def _stakes_vary(halves: tuple[Floats, Floats]) -> bool:
    sums, counts = halves
    full = counts.min(axis=1) >= 2
    sizes = sums[full] / counts[full]
    if full.sum() < 10 or not sizes.std(axis=0).all():
        return False
    return bool(np.corrcoef(sizes.T)[0, 1] > STEADY_SESSIONS)


def rounding_error(samples: Sequence[Block]) -> float:
    """The most that paying in whole coins moves a win, in stakes, if the runs differ in that.

    They do where one run's prizes could not be paid in whole coins at the other's lowest stake.
    """
    largest = 0.0
    for own, other in (samples, samples[::-1]):
        if own.stake is not None:
            paid = (own.net[:LOOKED_AT] + 1) * own.stake[:LOOKED_AT]
            coin = next((coin for coin in (1, 0.01) if _is_whole(paid / coin)), None)
            if coin and not _is_whole((other.net[:LOOKED_AT] + 1) * own.stake.min() / coin):
                largest = max(largest, coin / float(own.stake.min()))
    return largest


def _is_whole(values: Floats) -> bool:
    return np.allclose(values, values.round(), rtol=1e-6, atol=1e-6)


def unit_factor(pair: Pair) -> float | None:
    """The power of ten between the runs' typical wins, as when one is in cents."""
    won = pair.scoring.prizes > -1
    hits = pair.rates[:, won].sum(axis=1)
    if not pair.scoring.single_spins or hits.min() <= 0.8 * hits.max():
        return None
    before, after = pair.rates[:, won] @ np.log10(pair.scoring.prizes[won] + 1) / hits
    power = round(after - before)
    return 10.0**power if power and abs(after - before - power) < 0.15 else None


def _exceeds(least: list[Floats], most: list[Floats], steps: list[Floats]) -> Floats:
    """P-values that neither run's lower bound lies above the other's upper one.

    Each argument has an array for each run, with a row a statistic and a column a group.
    """
    p_values = np.ones(len(least[0]))
    exposure = [np.broadcast_to(own, least[0].shape) for own in steps]
    for low, high in ((0, 1), (1, 0)):
        apart = (
            least[high].sum(axis=1) / steps[high].sum() > most[low].sum(axis=1) / steps[low].sum()
        )
        found = significance.unpaired_test(most[low], exposure[low], least[high], exposure[high])
        p_values[apart] = found[apart]
    return p_values


def beyond_rounding(pair: Pair, error: float) -> Evidence:
    """Whether the return, or the share of wins above some size, moved more than rounding can."""
    scoring, prizes = pair.scoring, pair.scoring.prizes
    common = prizes[np.sort(np.argsort(-scoring.counts)[:MOST_THRESHOLDS])]
    # A prize stands for amounts up to 1% below it, and a small win may round to none.
    reach = error + 0.01 * np.abs(common + 1)
    capped = scoring.scores[CAPPED]
    hit_rate = 1.0 if (prizes[prizes > -1] + 1 <= 2 * error).any() else prizes > -1
    least = np.vstack([capped, prizes > (common + reach)[:, None]])
    most = np.vstack([capped + error * hit_rate, prizes > common[:, None]])
    lower, upper = ([rows @ counts.T for counts in pair.prize_counts] for rows in (least, most))
    p_values = _exceeds(lower, upper, pair.steps) / np.append(
        0.5, np.full(len(common), 0.5 / len(common))
    )
    # The return says more than a share does, so it is named wherever it is beyond doubt.
    test = 0 if p_values[0] < 1e-9 else int(p_values.argmin())
    if test:
        share = pair.rates @ (prizes > common[test - 1])
        message = f"the share of {wins_above(common[test - 1])} {say_move(*share)}"
    else:
        name = describe_score(scoring, CAPPED)[0].replace("the return", "RTP")
        message = f"{name} {say_move(*1 + pair.rates @ capped)}"
    message += ", by more than rounding to whole coins at other stakes can explain"
    p_value = min(1.0, float(p_values[test]))
    return Evidence("return", p_value, Explanation(message), is_robust=True)


def beyond_hidden_play(pair: Pair, other_stakes: bool, other_stops: bool) -> Evidence:
    """Whether steps gain more or less often than any such difference in set-up could explain.

    A stake changes only which steps round to zero, and a stop hides at most one step a session.
    """
    prizes = pair.scoring.prizes
    hidden = [table[:, 0, COUNT] * other_stops for table in pair.by_context(ENDING).tables]
    gains = [counts @ (prizes > 0) for counts in pair.prize_counts]
    at_most = [
        counts @ (prizes >= 0 if other_stakes else prizes > 0) for counts in pair.prize_counts
    ]
    p_values = _exceeds(
        [own[None] for own in gains],
        [(own + lost)[None] for own, lost in zip(at_most, hidden, strict=True)],
        [own + lost for own, lost in zip(pair.steps, hidden, strict=True)],
    )
    message = (
        f"the share of steps in which the balance rises {say_move(*pair.rates @ (prizes > 0))}, "
        "by more than the set-up can explain"
    )
    return Evidence("return", float(p_values[0]), Explanation(message), is_robust=True)
