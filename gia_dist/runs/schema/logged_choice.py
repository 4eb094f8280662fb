"""Which of a run's further columns are read. The choice rests on that run alone."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gia_dist.parsers import is_matched, is_named
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.dates import is_date
from gia_dist.runs.schema.first_rows import FirstRows
from gia_dist.runs.schema.layouts import Layout, normalise_name
from gia_dist.runs.schema.vocabulary import find_exclusion, find_stage

MOST_LOGGED = 1000
IGNORED = "left out with --ignore"
NESTED = "it holds nested records"
# So many different values, none of which comes back, are no draws of a game.
TELLING_VALUES = 200
_LIST = re.compile(r"[,;| ]|^\w{1,3}(-\w{1,3})+$")


def choose_logged(header: Header, layout: Layout, rows: FirstRows) -> Layout:
    """The layout, with its logged columns and the reasons to leave out the others."""
    is_books = layout.name == "stake" and header.is_named and "weight" not in layout.columns
    if layout.name != "rounds" and not is_books:
        return layout
    settings, by = layout.settings, layout.columns.get("by")
    has_role = set(layout.fields)
    if "win" in layout.sums:
        has_role -= set(layout.fields_of("win"))
    # It may be an outcome, and a stored profile may be opened without `--by`.
    if by and list(layout.columns.values()).count(by) == 1:
        has_role.discard(by)
    repeats = Counter(map(normalise_name, header.names))
    logged: dict[str, str] = {}
    unread = {}
    for name in header.names:
        if not name or name in has_role:
            continue
        if is_matched(name, settings.ignore):
            unread[name] = IGNORED
        elif name in header.nested:
            unread[name] = NESTED
        elif repeats[normalise_name(name)] > 1:
            unread[name] = "another column has its name"
        elif not is_named(name, settings.outcome) and (kind := _find_kind(name, rows)):
            unread[name] = f"it is {kind}"
        elif len(logged) == MOST_LOGGED:
            unread[name] = f"only {MOST_LOGGED:,} columns are read"
        else:
            logged[name] = name
    return replace(layout, logged=logged, unread=unread)


def match_logged(header: Header, layout: Layout) -> dict[str, str]:
    """The run's logged columns, each with the name that one of its files has for it."""
    names = {normalise_name(name): name for name in header.names}
    return {name: names.get(normalise_name(name), name) for name in layout.logged}


def _find_kind(name: str, rows: FirstRows) -> str | None:
    """Ids and clocks cost much to read, and say nothing."""
    if kind := find_exclusion(name):
        return kind
    if name not in rows.names or not len(texts := rows.text(name).drop_null()):
        return None
    first = texts[0].as_py()
    if ":" in first and is_date(first):
        return "a clock"
    codes = pc.dictionary_encode(texts).indices.to_numpy()
    if codes.max() < TELLING_VALUES or (np.diff(codes) < 0).any():
        return None
    if find_stage(name) is not None:
        return None
    if (numbers := rows.numbers(name)) is not None:
        return "a counter" if (np.diff(numbers[~np.isnan(numbers)]) >= 0).all() else None
    return None if _LIST.search(first) else "an id"
