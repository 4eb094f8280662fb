"""Summing up: Holm's correction across the games, and the catalogue's verdict."""

from collections import Counter
from dataclasses import replace
from typing import Any

from gia_dist.jobs.catalogue.store import Outcome
from gia_dist.results.catalogue import WORST_FIRST, Catalogue, Game

SUSPECT_NOTE = (
    "A suspect would count as changed if it were verified alone. Among this many games that can "
    "be chance: simulate it again with new seeds, and verify it alone."
)


def holm(p_values: list[float]) -> list[float]:
    """Adjusted p-values. They hold under any dependence, so games may share a baseline."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def summed_up(
    outcomes: dict[str, Outcome], settings: dict[str, Any], timings: dict[str, float]
) -> Catalogue:
    # A game in error keeps its place, so that mending it cannot clear another game.
    sampled = {
        name: outcome.figures.p_value if outcome.figures else 1.0
        for name, outcome in outcomes.items()
        if not outcome.game.exact
    }
    adjusted = dict(zip(sampled, holm(list(sampled.values())), strict=True))
    games = {
        name: _corrected(outcome, adjusted.get(name), len(sampled))
        for name, outcome in outcomes.items()
    }
    tally = Counter(game.verdict for game in games.values())
    counts = {verdict: tally[verdict] for verdict in WORST_FIRST}
    suspects = [name for name, game in games.items() if game.suspect]
    found = ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
    return Catalogue(
        verdict=next(verdict for verdict, count in counts.items() if count),
        message=f"{len(games)} {'game' if len(games) == 1 else 'games'}: {found}.",
        counts=counts,
        suspects=suspects,
        games=games,
        notes=[SUSPECT_NOTE] if suspects else [],
        settings=settings,
        timings=timings,
    )


def _corrected(outcome: Outcome, adjusted: float | None, family: int) -> Game:
    game, figures = outcome.game, outcome.figures
    if figures is None:
        return game
    corrected = figures.p_value if adjusted is None else adjusted
    game = replace(game, corrected_p_value=corrected)
    if figures.verdict != "changed" or corrected < figures.alpha or corrected == figures.p_value:
        return game
    verdict = figures.verdict_without_findings
    margin = "is" if verdict == "unchanged" else "is not shown to be"
    message = (
        f"A suspect: among {family} games its evidence could be chance, and it {margin} within "
        f"the margin. Its own report says: {figures.message}"
    )
    return replace(game, verdict=verdict, suspect=True, message=message)
