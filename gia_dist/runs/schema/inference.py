"""Settling a run's layout on its first rows. The rest of the run can only confirm or refute it."""

import re
from dataclasses import replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.errors import InputError
from gia_dist.runs.faults import column_option, quote
from gia_dist.runs.schema import lookalikes
from gia_dist.runs.schema.amounts import Amounts
from gia_dist.runs.schema.columns import Header, no_header_error
from gia_dist.runs.schema.dates import is_date
from gia_dist.runs.schema.first_rows import FirstRows
from gia_dist.runs.schema.layouts import Layout, normalise_name
from gia_dist.runs.schema.stakes import LEAST_STAKE_RTP, STAKE_UNITS, choose_scale
from gia_dist.runs.schema.vocabulary import Stage, find_stage
from gia_dist.settings.reading import WEIGHT_ROLES

# Beside sessions or rounds, only these names still suggest that the rows are weighted.
_CLEAR_WEIGHTS = ("weight", "weights", "probability", "frequency", "count")
_STAKE_NAME = re.compile(r"bet|stake|wager|amount|cost|price|coinin|risk")
_OTHER_NAME = re.compile(r"(id|no|number|type|count|time)$|win|payout|jackpot|prize|balance")
_TRANSFER_NAME = re.compile(r"deposit|topup|refill|reload|rebuy|buyin|cashin|withdraw|transfer")
ENOUGH_ROWS = 20
FEWEST_DRAWS = 5


def infer_layout(header: Header, layout: Layout, rows: FirstRows) -> Layout:
    """`layout` is from the names alone. The result has no role that it lacks."""
    if layout.name == "stake" and not header.is_named and not layout.settings.layout:
        _require_stake_table(header, layout, rows)
    if layout.name in ("thesis", "stake") or not len(rows):
        return replace(layout, scale=choose_scale(layout, np.empty(0)))
    lookalikes.refuse_ledger(header, rows, layout)
    money = rows.amounts(layout)
    is_open = not layout.settings.layout and not (layout.weight and layout.is_given(layout.weight))
    if is_open:
        lookalikes.refuse_signed_ledger(header, rows, layout, money)
    layout = _drop_labels(layout, rows)
    layout = _drop_needless_draw(layout, rows)
    if is_open:
        lookalikes.refuse_totals(header, rows, layout, money)
    if _is_table(header, layout, rows, money):
        layout = replace(layout.without("session", "round", "draw"), name="table")
        return replace(layout, scale=choose_scale(layout, money.amount))
    layout = layout.without("mode", *WEIGHT_ROLES)
    if "stake" not in layout.columns and not layout.settings.stake:
        _require_no_stakes(header, layout, rows)
    if is_open and not any(map(layout.is_given, WEIGHT_ROLES)):
        lookalikes.refuse_unnamed_table(header, rows, layout, money)
    if layout.amount == "balance":
        _refuse_transfers(header, layout, rows)
    several = layout.amount != "balance" and _has_several_bets(layout, rows, money)
    return replace(layout, scale=choose_scale(layout, money.amount), has_several_bets=several)


def _drop_needless_draw(layout: Layout, rows: FirstRows) -> Layout:
    """The order may be that very column, and a `game_id` may name the game."""
    name = layout.columns.get("draw")
    if name is None or (layout.is_given("draw") and name != layout.columns.get("round")):
        return layout
    is_title = len(rows.text(name).unique()) < min(FEWEST_DRAWS, len(rows) / 50)
    return layout.without("draw") if is_title or name == layout.columns.get("round") else layout


def _has_several_bets(layout: Layout, rows: FirstRows, money: Amounts) -> bool:
    """Whether rounds repeat as bets do: one after another, and not as mere copies of a row."""
    if "round" not in layout.columns or layout.by_clock:
        return False
    rounds, size = rows.numbers(layout.columns["round"]), len(money.amount)
    if rounds is None or not size:
        return False
    sessions = np.zeros(size, np.int64)
    if "session" in layout.columns:
        ids = rows.text(layout.columns["session"]).fill_null("")
        sessions = ids.dictionary_encode().indices.to_numpy()[:size]
    stakes = np.ones(size) if money.stake is None else money.stake
    order = np.flatnonzero(stakes > 0)
    order = order[np.argsort(sessions[order], kind="stable")]
    columns = np.array([sessions, rounds[:size], stakes, money.amount])[:, order]
    same = columns[:, 1:] == columns[:, :-1]
    adjacent = same[0] & same[1]
    repeats = len(order) - np.unique(columns[:2], axis=1).shape[1]
    others = np.count_nonzero(adjacent & ~same.all(axis=0))
    return bool(others >= 3 and np.count_nonzero(adjacent) >= 0.9 * repeats)


def _drop_labels(layout: Layout, rows: FirstRows) -> Layout:
    """A round's UUID, or the name of a poker hand, orders nothing."""
    name = layout.columns.get("round", "")
    if layout.is_given("round") or not normalise_name(name).endswith(("id", "hand")):
        return layout
    first = rows.text(name)[:20].to_pylist()
    are_labels = [
        text and re.search("[A-DF-Za-df-z]", text) and not is_date(text) for text in first
    ]
    return layout.without("round") if first and all(are_labels) else layout


def _is_table(header: Header, layout: Layout, rows: FirstRows, money: Amounts) -> bool:
    role = layout.weight
    if layout.settings.layout == "table" or (role and layout.is_given(role)):
        if role is None or layout.amount == "balance":
            raise InputError(
                f"{header.source} is not a prize table: expected a column of wins beside one of "
                f"probabilities, weights or counts. {header.description}"
            )
        return True
    if role is None or layout.settings.layout == "rounds" or layout.amount == "balance":
        return False
    name = layout.columns[role]
    values, has_order = rows.numbers(name), bool({"session", "round"} & layout.columns.keys())
    if has_order and normalise_name(name) == "count" and header.find("symbol"):
        return False  # How many of that symbol the spin showed.
    if normalise_name(name) not in _CLEAR_WEIGHTS:
        is_word = values is None and not re.search(r"\d", rows.text(name)[0].as_py() or "")
        is_other = values is not None and (lookalikes.is_index(values) or (values < 0).any())
        if has_order or is_word or is_other:
            return False
    # Outcomes may be listed one by one, each with its weight, and then their amounts repeat.
    may_repeat = role == "weight" or (role == "probability" and _may_add_up(values))
    if has_order or (not may_repeat and lookalikes.looks_like_spins(money, layout)):
        if role == "count" and any(find_stage(own) == Stage.DRAW for own in header.names):
            return False  # Beside the stops or the balls, it counts the spin's own hits.
        raise InputError(
            f"{header.source} looks like a log of spins, but its column {quote(name)} would make "
            "it a prize table. If that column says how likely or how frequent each row is, add "
            f"{column_option(role, name)}. If every row is one spin, add --layout rounds."
        )
    return True


def _may_add_up(values: Floats | None) -> bool:
    """To 1 or to 100, in each of a few modes."""
    return values is None or bool(np.nansum(values) <= 10 * (1 if values.max() <= 1 else 100))


def _require_no_stakes(header: Header, layout: Layout, rows: FirstRows) -> None:
    """Before the stake is guessed, no other column may look like it."""
    if layout.amount == "multiplier":
        return
    for name in [] if layout.is_given("stake") else rows.names:
        key = normalise_name(name)
        if name in layout.fields or not _STAKE_NAME.search(key) or _OTHER_NAME.search(key):
            continue
        values = rows.numbers(name)
        if values is not None and (values > 0).mean() > 0.5 and (values != 1).any():
            raise InputError(
                f"{header.source} has no column with a usual name for the stake, but "
                f"{quote(name)} may be it. If so, add {column_option('stake', name)}. If not, "
                "give the stake of every spin with --stake X."
            )
    if layout.amount == "balance":
        raise InputError(
            f"{header.source} has a running balance but no stakes, so a bet cannot be told from a "
            "withdrawal. Add --column stake=NAME, or give the stake of every spin with --stake X."
        )


def _refuse_transfers(header: Header, layout: Layout, rows: FirstRows) -> None:
    for name in rows.names:
        words = {normalise_name(name), *rows.words(name)}
        if name not in layout.fields and any(map(_TRANSFER_NAME.search, words)):
            raise InputError(
                f"{header.source}: column {quote(name)} speaks of money paid in or out, which "
                f"{quote(layout.columns['balance'])} would show as wins and losses. Add a column "
                "with each spin's win; or, if that column does not move the balance, remove it."
            )


def _require_stake_table(header: Header, layout: Layout, rows: FirstRows) -> None:
    """Three numbers with no header may as well be a spin, a stake and a win."""
    payout = rows.amounts(layout).amount
    if not len(payout) or re.search(r"(?i)lookuptable[^/]*$", header.source):
        return
    ids, weight = (rows.numbers(name) for name in layout.fields_of("round", "weight"))
    if ids is None or weight is None:
        raise no_header_error(header)
    table = np.array([ids[: len(payout)], weight[: len(payout)], payout])
    table = table[:, np.isfinite(table).all(axis=0)]
    if (table[[0, 2]] % 1).any() or (table < 0).any() or len(set(table[0])) < table.shape[1]:
        raise no_header_error(header)
    if (table[1] % 1).any() or not _fits_stake(table[1], table[2]):
        more = " If it is Stake's table of id,weight,payout in hundredths, add --layout stake."
        raise no_header_error(header, more)


def _fits_stake(weight: Floats, payout: Floats) -> bool:
    size, total = len(weight), max(weight.sum(), 1)
    is_too_low = 0 < weight @ payout / total < LEAST_STAKE_RTP * STAKE_UNITS
    # As stakes, they would be a few values that give a likely RTP.
    are_stakes = len(set(weight)) <= size / 2 and 1 / 3 < payout.sum() / total < 3
    is_clock = size >= ENOUGH_ROWS and weight[-1] > weight[0] and (np.diff(weight) >= 0).all()
    return not (is_too_low or are_stakes or is_clock)
