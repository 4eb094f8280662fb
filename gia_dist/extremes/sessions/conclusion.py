"""From a model and two runs' tallies to the result."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.extremes.sessions.balances import balance_curve, balance_range
from gia_dist.extremes.sessions.chance import Oddity
from gia_dist.extremes.sessions.excess import Excess, find_excess, levels
from gia_dist.extremes.sessions.model import LARGE, SessionModel, training_part
from gia_dist.extremes.sessions.tally import Tally
from gia_dist.extremes.sessions.wording import Portrait, Remark, Terms, Usual, listed
from gia_dist.results.outliers import AbnormalSession, BalanceRange, Extremes
from gia_dist.runs.block import Block

_MOST_CLAUSES = 3
# Features that tell one story, of which a message needs only the most extreme.
_STORIES = (
    {Oddity.HIGH_HIT_RATE, Oddity.HIT_STREAK, Oddity.HOT_SPELL},
    {Oddity.LOW_HIT_RATE, Oddity.DRY_STREAK},
    {Oddity.LOW_RETURN, Oddity.DRAWDOWN},
)
# All that one fair jackpot can make extreme.
_JACKPOT = {Oddity.LARGEST_WIN, Oddity.HIGH_RETURN}


@dataclass(frozen=True)
class Backdrop:
    """What is shown of the baseline's sample, beside the candidate's sessions."""

    balances: BalanceRange
    mean_step: float
    mass: list[float]
    volume: list[float]


def learn(sample: Block, units: int, terms: Terms, seed: int) -> tuple[SessionModel, Backdrop]:
    """`sample` is sorted by hash, and comes from a baseline of so many units."""
    training = training_part(sample, units)
    model = SessionModel.of(sample, training, terms.shows_spins, seed)
    curve = model.mass_volume(training, seed)
    balances = balance_range(training, terms.step_spins)
    mean_step = float(sample.net.mean())
    return model, Backdrop(balances, mean_step, curve.mass.tolist(), curve.volume.tolist())


def conclude(
    learnt: tuple[SessionModel, Backdrop],
    baseline: Tally,
    candidate: Tally,
    terms: Terms,
    alpha: float,
) -> Extremes:
    model, backdrop = learnt
    yardstick = model.chance.yardstick
    usual = Usual(backdrop.mean_step, yardstick, baseline.records.take(0))
    features = yardstick.measure(candidate.top)
    rarities = model.for_listing().rarities(features)
    as_odd = np.cumsum(baseline.unseen[::-1])[::-1][levels(candidate.top_oddness)]
    rates = (as_odd + 1) / (baseline.unseen.sum() + 1)
    sessions = []
    for i, session in enumerate(candidate.top.sessions.to_pylist()):
        net = candidate.top.net[candidate.top.offsets[i] : candidate.top.offsets[i + 1]]
        portrait = Portrait(net, int(candidate.top.starts[i]), features.take(i), usual, terms)
        sessions.append(_session(session, portrait, rarities[i], float(rates[i])))
    excess = find_excess(baseline.tested, candidate.tested)
    return Extremes(
        p_value=None if excess is None else excess.p_value,
        message=_summary(excess, alpha, baseline, candidate, sessions[0], terms),
        sessions=sessions,
        baseline_range=backdrop.balances,
        mass=backdrop.mass,
        volume=backdrop.volume,
        assumes_same_bets=baseline.bets_vary or candidate.bets_vary or not terms.in_stakes,
    )


def _session(
    session: str | None, portrait: Portrait, rarities: Floats, rate: float
) -> AbnormalSession:
    terms, steps = portrait.terms, len(portrait.net)
    # Beside one very rare feature, a merely uncommon one is probably chance.
    least = np.clip(rarities.max() / 2, LARGE, np.log(1000))
    extreme = [Oddity(j) for j in np.argsort(-rarities, kind="stable") if rarities[j] >= least]
    remarks = {oddity: portrait.remark(oddity) for oddity in extreme}
    return AbnormalSession(
        terms.name(session, portrait.start, steps),
        steps * terms.step_spins,
        rate,
        {terms.feature(oddity): float(remark.value) for oddity, remark in remarks.items()},
        _message(remarks, portrait),
        *balance_curve(portrait.net, terms.step_spins),
    )


def _message(remarks: dict[Oddity, Remark], portrait: Portrait) -> str:
    if not remarks:
        return f"Nothing in this {portrait.terms.unit} is extreme."
    if Oddity.LARGEST_WIN in remarks and set(remarks) <= _JACKPOT:
        fact = f"It {remarks[Oddity.LARGEST_WIN].clause} and is otherwise ordinary"
        if portrait.features.best_step <= portrait.usual.records.best_step:
            return f"{fact}: a normal extreme."
        return f"{fact}: a fair jackpot, if the game can pay that much."
    clauses: list[str] = []
    told: set[Oddity] = set()
    for oddity, remark in remarks.items():
        if oddity not in told:
            clauses.append(remark.clause)
            told.update(*(story for story in _STORIES if oddity in story))
    return f"It {listed(clauses[:_MOST_CLAUSES])}."


def _summary(
    excess: Excess | None,
    alpha: float,
    baseline: Tally,
    candidate: Tally,
    oddest: AbnormalSession,
    terms: Terms,
) -> str:
    units = terms.units
    if excess is None:
        return (
            f"The runs have no {units} of like length and opening bet, so their numbers of "
            f"abnormal {units} cannot be compared. Simulate both with the same players."
        )
    if excess.p_value > alpha:
        return f"No excess of abnormal {units} was found in the candidate."
    causes = candidate.causes[excess.level :].sum(axis=0)
    as_odd = baseline.unseen[excess.level :].sum()
    common = [j for j in np.argsort(-causes, kind="stable") if 4 * causes[j] >= causes.max()]
    features = listed([terms.feature(Oddity(j)) for j in common[:_MOST_CLAUSES]])
    return (
        f"{causes.sum():,} of the candidate's {candidate.causes.sum():,} {units} are abnormal, "
        f"against {as_odd:,} of {baseline.unseen.sum():,} in the baseline; most stand out by "
        f"their {features}. Replay {terms.unit} {oddest.session} first. {oddest.message}"
    )
