"""Whether a run's dates have the day, the month or the year first."""

from dataclasses import replace

from gia_dist.engine import Engine
from gia_dist.runs.faults import DoubtError, quote
from gia_dist.runs.plans import ReadPlan, map_pieces
from gia_dist.runs.schema.dates import find_date_orders, is_date, list_numeric_days, sort_alike
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns, trim_text


def settle_date_order(engine: Engine, plan: ReadPlan) -> ReadPlan:
    """Where the first rows leave it open, the run is read on until some date settles it."""
    layout = plan.layout
    if layout.name != "rounds" or "round" not in layout.columns or not len(plan.first_rows):
        return plan
    name = layout.columns["round"]
    if not is_date(plan.first_rows.text(name)[0].as_py() or ""):
        return plan
    days, later = (
        list_numeric_days(plan.first_rows.text(name)),
        map_pieces(engine, plan, _list_days),
    )
    while len(orders := find_date_orders(days)) > 1 and layout.settings.dates not in orders:
        if (more := next(later, None)) is None:
            if sort_alike(days, orders):
                break
            raise DoubtError(
                f"column {quote(name)} has dates such as {quote(min(days))}, and none shows "
                f"whether they are {' or '.join(orders)}. Say which with --dates, or write them as "
                "2026-03-01."
            )
        days |= more
    order = layout.settings.dates if layout.settings.dates in orders else orders[0]
    if order == layout.date_order:
        return plan
    chains = [
        [replace(piece, layout=replace(piece.layout, date_order=order)) for piece in pieces]
        for pieces in plan.chains
    ]
    return replace(plan, layout=replace(layout, date_order=order), chains=chains)


def _list_days(cells: RawColumns, layout: Layout) -> set[str]:
    name = layout.columns["round"]
    return list_numeric_days(trim_text(cells.table[name], name).combine_chunks())
