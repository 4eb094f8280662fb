"""The search for abnormal sessions: learn the baseline's, then score both runs'."""

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.extremes.sessions.balances import balance_curve, balance_range
from gia_dist.extremes.sessions.chance import AnomalyFeature
from gia_dist.extremes.sessions.excess import Excess, find_excess, levels
from gia_dist.extremes.sessions.model import LARGE, SessionModel, training_part
from gia_dist.extremes.sessions.scores import SessionPool, SessionScores
from gia_dist.extremes.sessions.wording import Portrait, Remark, Terms, Usual
from gia_dist.results.outliers import AbnormalSession, Extremes
from gia_dist.runs.block import Block
from gia_dist.wording import join_and

_MOST_CLAUSES = 3
# Features that tell one story, of which a message needs only the most extreme.
_STORIES = (
    {AnomalyFeature.HIGH_HIT_RATE, AnomalyFeature.HIT_STREAK, AnomalyFeature.HOT_SPELL},
    {AnomalyFeature.LOW_HIT_RATE, AnomalyFeature.DRY_STREAK},
    {AnomalyFeature.LOW_RETURN, AnomalyFeature.DRAWDOWN},
)
# All that one fair jackpot can make extreme.
_JACKPOT = {AnomalyFeature.LARGEST_WIN, AnomalyFeature.HIGH_RETURN}


def search(
    pools: tuple[SessionPool, SessionPool],
    sample: Block,
    terms: Terms,
    top: int,
    alpha: float,
    seed: int,
) -> Extremes:
    """`sample` is the baseline's."""
    training = training_part(sample, seed)
    model = SessionModel.of(sample, training, terms.shows_spins, seed)
    curve, yardstick = model.mass_volume(training, seed), model.chance.yardstick
    baseline = SessionScores.of(pools[0], model, 0, seed)
    candidate = SessionScores.of(pools[1], model, top, seed)
    usual = Usual(float(sample.net.mean()), yardstick, baseline.records.take(0))
    features = yardstick.measure(candidate.top)
    rarities = model.for_listing().rarities(features)
    as_odd = np.cumsum(baseline.unseen[::-1])[::-1][levels(candidate.top_scores)]
    rates = (as_odd + 1) / (baseline.unseen.sum() + 1)
    sessions = []
    for i, session in enumerate(candidate.top.sessions.to_pylist()):
        net = candidate.top.net[candidate.top.offsets[i] : candidate.top.offsets[i + 1]]
        portrait = Portrait(net, int(candidate.top.starts[i]), features.take(i), usual, terms)
        sessions.append(_session(session, portrait, rarities[i], float(rates[i]), not as_odd[i]))
    excess = find_excess(baseline.tested, candidate.tested)
    return Extremes(
        p_value=None if excess is None else excess.p_value,
        message=_summary(excess, alpha, baseline, candidate, sessions[0], terms),
        sessions=sessions,
        baseline_range=balance_range(training, terms.step_spins),
        mass=curve.mass.tolist(),
        volume=curve.volume.tolist(),
        assumes_same_bets=baseline.bets_vary or candidate.bets_vary or not terms.in_stakes,
    )


def _session(
    session: str | None, portrait: Portrait, rarities: Floats, rate: float, is_unmatched: bool
) -> AbnormalSession:
    terms, steps = portrait.terms, len(portrait.net)
    # Beside one very rare feature, a merely uncommon one is probably chance.
    least = np.clip(rarities.max() / 2, LARGE, np.log(1000))
    extreme = [
        AnomalyFeature(j) for j in np.argsort(-rarities, kind="stable") if rarities[j] >= least
    ]
    remarks = {feature: portrait.remark(feature) for feature in extreme}
    return AbnormalSession(
        terms.name(session, portrait.start, steps),
        steps * terms.step_spins,
        rate,
        {terms.feature(feature): float(remark.value) for feature, remark in remarks.items()},
        _message(remarks, portrait),
        *balance_curve(portrait.net, terms.step_spins),
        is_unmatched,
    )


def _message(remarks: dict[AnomalyFeature, Remark], portrait: Portrait) -> str:
    if not remarks:
        return f"Nothing in this {portrait.terms.unit} is extreme."
    if AnomalyFeature.LARGEST_WIN in remarks and set(remarks) <= _JACKPOT:
        fact = f"It {remarks[AnomalyFeature.LARGEST_WIN].clause} and is otherwise ordinary"
        if portrait.features.best_step <= portrait.usual.records.best_step:
            return f"{fact}: a normal extreme."
        return f"{fact}: a fair jackpot, if the game can pay that much."
    clauses: list[str] = []
    told: set[AnomalyFeature] = set()
    for feature, remark in remarks.items():
        if feature not in told:
            clauses.append(remark.clause)
            told.update(*(story for story in _STORIES if feature in story))
    return f"It {join_and(clauses[:_MOST_CLAUSES])}."


def _summary(
    excess: Excess | None,
    alpha: float,
    baseline: SessionScores,
    candidate: SessionScores,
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
        text = f"The candidate has no more abnormal {units} than chance can give."
        if oddest.is_unmatched:
            # A few bugged sessions are too few for the test, and still worth a reader's look.
            text += " That does not clear each of them, so read why the oddest are listed."
        return text
    causes = candidate.causes[excess.level :].sum(axis=0)
    as_odd = baseline.causes[excess.level :].sum()
    common = [j for j in np.argsort(-causes, kind="stable") if 4 * causes[j] >= causes.max()]
    features = join_and([terms.feature(AnomalyFeature(j)) for j in common[:_MOST_CLAUSES]])
    name = oddest.session if oddest.session.startswith("spins ") else f"session {oddest.session}"
    return (
        f"Of the {units} that the model did not learn from, {causes.sum():,} of the candidate's "
        f"{candidate.causes.sum():,} are abnormal, against {as_odd:,} of the baseline's "
        f"{baseline.causes.sum():,}; most stand out by "
        f"their {features}. Replay {name} first. {oddest.message}"
    )
