"""Turning a run's running balances into results, once its sessions lie in order."""

from collections import Counter
from dataclasses import replace
from functools import partial

from gia_dist.engine import Engine
from gia_dist.runs.faults import DoubtError
from gia_dist.runs.partition.parts import Held, Part, Report, hold, on_rows
from gia_dist.runs.partition.sessions import chains_of, neighbours
from gia_dist.runs.partition.survey import survey_of
from gia_dist.runs.schema.balances import difference_balances
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows


def difference_parts(
    engine: Engine, parts: list[Part], layout: Layout
) -> tuple[list[Part], Counter[str]]:
    earlier: list[dict[int, float]] = [{} for _ in parts]
    for before, after in neighbours(chains_of([part.survey for part in parts])):
        earlier[after.part][after.edge.fragment] = before.edge.last_amount
    graphs = on_rows([[part] for part in parts], [partial(_convert, layout, e) for e in earlier])
    outputs = [Part(None) for _ in parts]
    hold(engine, [[part] for part in outputs], graphs)
    for part in outputs:
        if isinstance(part.report.fault, DoubtError):
            raise part.report.fault
    return outputs, sum((part.report.counts for part in outputs), Counter())


def _convert(layout: Layout, earlier: dict[int, float], rows: Rows) -> list[Held]:
    try:
        rows, counts = difference_balances(rows, layout, earlier)
    except DoubtError as error:
        return [Held(Report(fault=error))]
    report = Report(survey=survey_of(rows, False), counts=counts)
    return [Held(report, None, replace(rows, origin=None))]
