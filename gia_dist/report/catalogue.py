"""A catalogue's index: the games that block the release, and then the rest."""

from collections.abc import Iterable
from dataclasses import replace

from gia_dist.report.outline import Outline, Section
from gia_dist.report.provenance import notes_section, provenance_section
from gia_dist.report.tables import Cell, Row, Table
from gia_dist.report.wording import p_value, percent, sentence
from gia_dist.results.catalogue import WORST_FIRST, Catalogue, Game
from gia_dist.wording import join_and, pluralize

CORRECTION = (
    "A corrected p-value allows for the number of games, by Holm's method. A suspect is changed by "
    "its own report, on evidence that could be chance among this many games."
)
STATES = {"error": "failed", "changed": "changed", "inconclusive": "inconclusive"}


def table(games: Iterable[tuple[str, Game]]) -> Table:
    """The games that need a reader come first."""
    ordered = sorted(games, key=lambda it: (WORST_FIRST.index(it[1].verdict), not it[1].suspect))
    header = ["Game", "Verdict", "p-value", "Corrected", "RTP before", "RTP after", ""]
    return Table(header, [_row(name, game) for name, game in ordered], "ttfffft")


def _row(name: str, game: Game) -> Row:
    verdict = Cell(f"{game.verdict}, suspect" if game.suspect else game.verdict, tone=game.verdict)
    p_values = [p_value(game.p_value), "exact" if game.exact else p_value(game.corrected_p_value)]
    rtps = map(percent, (game.baseline_rtp, game.candidate_rtp))
    reason = sentence(game.message) if _blocks(game) else ""
    return [Cell(name, link=game.report or ""), verdict, *p_values, *rtps, reason]


def _blocks(game: Game) -> bool:
    # In a result of 0.1.1, a suspect may be unchanged.
    return game.verdict != "unchanged" or game.suspect


def outline_catalogue(result: Catalogue) -> Outline:
    blocking = [(name, game) for name, game in result.games.items() if _blocks(game)]
    passing = [(name, game) for name, game in result.games.items() if not _blocks(game)]
    sections: list[Section | None] = []
    if blocking:
        counts = [
            f"{result.counts[v]:,} {STATES[v]}" for v in WORST_FIRST[:3] if result.counts.get(v)
        ]
        answer = f"{len(blocking):,} of {pluralize(len(result.games), 'game')}: {join_and(counts)}."
        parts = (replace(table(blocking), most_rows=None), CORRECTION)
        sections.append(Section("Which games block the release?", answer, parts, is_open=True))
    if passing:
        answer = f"{pluralize(len(passing), 'game')} came out unchanged."
        rest = replace(table(passing), most_rows=None)
        sections.append(Section("Which games can go ahead?", answer, [rest], not blocking))
    sections += [notes_section({}, result.notes), provenance_section(result, {})]
    action = f"hold {pluralize(len(blocking), 'game')}" if blocking else "go ahead"
    heading = f"{result.verdict.capitalize()}: {action}"
    return Outline(heading, result.message, sections, result.verdict)
