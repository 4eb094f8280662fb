"""A catalogue's table of games."""

from gia_dist.report.tables import Cell, Row, Table
from gia_dist.report.wording import p_value, percent, sentence
from gia_dist.results.catalogue import WORST_FIRST, Catalogue, Game


def table(result: Catalogue) -> Table:
    """The games that need a reader come first."""
    games = sorted(
        result.games.items(),
        key=lambda item: (WORST_FIRST.index(item[1].verdict), not item[1].suspect),
    )
    rows = [_row(name, game) for name, game in games]
    header = ["Game", "Verdict", "p-value", "Corrected", "RTP before", "RTP after", ""]
    return Table(header, rows, "ttfffft")


def _row(name: str, game: Game) -> Row:
    verdict = Cell(f"{game.verdict}, suspect" if game.suspect else game.verdict, tone=game.verdict)
    p_values = [p_value(game.p_value), "exact" if game.exact else p_value(game.corrected_p_value)]
    rtps = map(percent, (game.baseline_rtp, game.candidate_rtp))
    # In a result of 0.1.1, a suspect may be unchanged.
    reason = "" if game.verdict == "unchanged" and not game.suspect else sentence(game.message)
    return [Cell(name, link=game.report or ""), verdict, *p_values, *rtps, reason]
