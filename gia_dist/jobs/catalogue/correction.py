"""Summing up: Holm's correction across the games, and the catalogue's verdict."""

from collections import Counter
from dataclasses import replace
from typing import Any

from gia_dist.jobs.catalogue.store import GameFigures, GameOutcome
from gia_dist.results.catalogue import WORST_FIRST, Catalogue, Game

SUSPECT_NOTE = (
    "A suspect would count as changed if it were verified alone. Among this many games that can "
    "be chance, so it is inconclusive: simulate it again with new seeds, and verify it alone."
)


def adjust_holm(p_values: list[float]) -> list[float]:
    """Adjusted p-values. They hold under any dependence, so games may share a baseline."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def summarise_games(
    outcomes: dict[str, GameOutcome],
    settings: dict[str, Any],
    timings: dict[str, float],
    notes: list[str],
) -> Catalogue:
    # A game in error keeps its place, so that mending it cannot clear another game.
    sampled = {
        name: _choose_p_value(outcome.figures)
        for name, outcome in outcomes.items()
        if not outcome.game.exact
    }
    adjusted = dict(zip(sampled, adjust_holm(list(sampled.values())), strict=True))
    games = {
        name: _correct(outcome, adjusted.get(name), len(sampled))
        for name, outcome in outcomes.items()
    }
    tally = Counter(game.verdict for game in games.values())
    counts = {verdict: tally[verdict] for verdict in WORST_FIRST}
    suspects = [name for name, game in games.items() if game.suspect]
    found = ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
    worst = next(verdict for verdict, count in counts.items() if count)
    reasons = {game.reason for game in games.values() if game.verdict == worst}
    return Catalogue(
        verdict=worst,
        reason=reasons.pop() if len(reasons) == 1 else "several",
        message=f"{len(games)} {'game' if len(games) == 1 else 'games'}: {found}.",
        counts=counts,
        suspects=suspects,
        games=games,
        notes=[SUSPECT_NOTE, *notes] if suspects else notes,
        settings=settings,
        timings=timings,
    )


def _choose_p_value(figures: GameFigures | None) -> float:
    if figures is None:
        return 1.0
    return figures.p_value if figures.attempts_p_value is None else figures.attempts_p_value


def _correct(outcome: GameOutcome, adjusted: float | None, family: int) -> Game:
    game, figures = outcome.game, outcome.figures
    if figures is None:
        return game
    corrected = figures.p_value if adjusted is None else adjusted
    game = replace(game, corrected_p_value=corrected)
    # A change that was not found by its p-value is not put in doubt by a larger one.
    if figures.verdict != "changed" or not figures.p_value < figures.alpha <= corrected:
        return game
    message = (
        f"A suspect: among {family} games its evidence could be chance. Simulate it again with "
        f"new seeds, and verify it alone. Its own report says: {figures.message}"
    )
    return replace(game, verdict="inconclusive", reason="suspect", suspect=True, message=message)
