"""Files whose rows look like spins and are not: ledgers, totals and unnamed prize tables."""

import re

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.schema.amounts import Amounts
from gia_dist.runs.schema.columns import SPIN_COUNTS, SYNONYMS, Header
from gia_dist.runs.schema.first_rows import FirstRows
from gia_dist.runs.schema.layouts import Layout, normalise_name

# In a log of any game, one result (most often a loss) takes more than this share of the rows.
COMMONEST_SHARE = 0.2
ENOUGH_ROWS = 8
LEDGER_SHARE = 0.7  # Of a ledger's rows, at least these are bets and wins.

_BET_WORD = re.compile(r"(game|casino|place|slot)?(bet|wager|stake|debit|spin)(s|placed|request)?")
_WIN_WORD = re.compile(
    r"(game|casino|slot|bet)?(win|payout|credit|result|settle)(s|d|ment|request)?"
)
_DAYS = ("date", "day", "week", "month", "hour", "period", "gamedate", "reportdate", "dt")


def refuse_ledger(header: Header, rows: FirstRows, layout: Layout | None) -> None:
    """`layout` is None where no column has the name of an amount."""
    columns = layout.columns if layout else {}
    has_stakes = "stake" in columns and columns["stake"] != (layout and columns[layout.amount])
    for name in rows.names:
        if not (words := rows.words(name)):
            continue
        bets = {word for word in set(words) if _BET_WORD.fullmatch(word)}
        wins = {word for word in set(words) if _WIN_WORD.fullmatch(word)}
        is_bet, is_win = np.isin(words, list(bets)), np.isin(words, list(wins))
        # A ledger that is sorted by kind starts with bets alone.
        if not bets or (is_bet | is_win).mean() < LEDGER_SHARE or (layout and not wins):
            continue
        # A win in a row of its own, at no stake, is added to the spin before it.
        stakes = rows.numbers(columns["stake"]) if has_stakes else None
        if stakes is not None and not stakes[is_win].any():
            continue
        bet, win = (rows.text(name)[int(mask.argmax())].as_py() for mask in (is_bet, is_win))
        raise _ledger_error(header, name, bet, win if wins else "WIN")


def refuse_signed_ledger(header: Header, rows: FirstRows, layout: Layout, money: Amounts) -> None:
    """With no column for the kind of row: each win shares its round with a debit before it."""
    if money.stake is not None or "round" not in layout.columns or layout.by_clock:
        return
    name, keys = layout.columns[layout.amount], layout.fields_of("session", "round")
    rounds = list(zip(*(rows.text(key).to_pylist() for key in keys), strict=True))
    debits, wins = ([rounds[i] for i in np.flatnonzero(s * money.amount > 0)] for s in (-1, 1))
    if len(wins) < 3 or len(set(debits)) < len(debits) or not set(wins) <= set(debits):
        return
    raise InputError(
        f"{header.source} is a ledger: a bet is a negative row of {quote(name)}, and its win is "
        "another row. Make one row of each round, with pandas:\n"
        f"  rows = rows.assign(stake=-rows[{name!r}].clip(upper=0), win=rows[{name!r}].clip(0))\n"
        f"  spins = rows.groupby({keys!r}, sort=False)[['stake', 'win']].sum().reset_index()"
    )


def refuse_totals(header: Header, rows: FirstRows, layout: Layout, money: Amounts) -> None:
    """Totals of many spins hardly repeat their return, and come one to a player or a day."""
    size, columns = len(money.amount), layout.columns
    if not size or layout.amount == "balance":
        return
    is_each_once = "session" in columns and _is_distinct(rows, columns["session"])
    has_days = bool(set(header.find(*_DAYS)) - set(header.partitions))
    commonest = _commonest_share(money.amount.round(4))
    is_smooth = size >= ENOUGH_ROWS and commonest <= COMMONEST_SHARE
    if 3 <= size < ENOUGH_ROWS and money.stake is not None and (is_each_once or has_days):
        is_smooth = commonest == 1 / size and money.amount.min() > -1
    are_stakes_sums = money.stake is not None and len(np.unique(money.stake)) > max(size / 2, 1)
    spins = rows.numbers(columns["count"]) if "count" in columns else None
    counts_spins = (
        spins is not None
        and normalise_name(columns["count"]) in SPIN_COUNTS.split()
        and np.median(spins) > 1
        and not is_index(spins)
    )
    # A table of counts has no players, no days and one stake.
    is_aggregate = is_each_once or has_days or are_stakes_sums
    if counts_spins:
        is_aggregate |= bool({"session", "round"} & columns.keys()) and is_smooth
    if is_aggregate and (is_smooth or (counts_spins and (is_each_once or size < ENOUGH_ROWS))):
        raise InputError(
            f"{header.source} seems to hold totals, such as for each player or day, and not "
            "single spins. Totals hide the prizes and their order, so they cannot be tested. "
            "Export one row for each spin, or a table of each prize and its count. If every row "
            "really is one spin, add --layout rounds."
        )


def refuse_unnamed_table(header: Header, rows: FirstRows, layout: Layout, money: Amounts) -> None:
    """A log of spins repeats its losses. A prize table has each amount once."""
    size = len(money.amount)
    if size < 2 or {"session", "round"} & layout.columns.keys() or layout.amount == "balance":
        return
    if _commonest_share(money.amount) > max(COMMONEST_SHARE, 1 / size):
        return
    for name in rows.names:
        if name in layout.fields:
            continue
        values = rows.numbers(name)
        is_chance = re.search(r"%$|^1 in ", rows.text(name)[0].as_py() or "")
        if is_chance or (values is not None and _may_be_chances(values, money.amount)):
            raise InputError(
                f"{header.source} seems to be a prize table: its amounts hardly repeat, and column "
                f"{quote(name)} may say how likely each one is. Say what that column holds, with "
                "--column ROLE=NAME and a role of probability, weight or count. If every row "
                "really is one spin, add --layout rounds."
            )


def looks_like_spins(money: Amounts, layout: Layout) -> bool:
    """Whether losses repeat, or a few results fill many rows."""
    amount = money.amount
    is_net = money.stake is not None or layout.amount == "net"
    losses = np.count_nonzero(amount < 0 if is_net else amount == 0)
    is_repetitive = len(amount) > 500 and len(np.unique(amount)) < len(amount) / 10
    repeats = _commonest_share(amount) > max(COMMONEST_SHARE, 2 / max(len(amount), 1))
    return is_repetitive or bool(losses >= 3 and repeats)


def is_index(values: Floats) -> bool:
    return len(values) > 1 and bool((np.diff(values) == 1).all())


def _may_be_chances(values: Floats, amount: Floats) -> bool:
    """They add up to 1, or change steeply from the small prizes to the large ones."""
    if not (values >= 0).all() or len(values) != len(amount) or is_index(values):
        return False
    if abs(values.sum() - 1) < 0.01 or (len(values) < ENOUGH_ROWS and values.any()):
        return True
    small, large = (part.mean() for part in np.array_split(values[np.argsort(amount)], 2))
    return bool(max(small, large) > 2 * min(small, large))


def _commonest_share(values: Floats) -> float:
    return float(np.unique(values, return_counts=True)[1].max(initial=0) / max(len(values), 1))


def _is_distinct(rows: FirstRows, name: str) -> bool:
    return 1 < len(rows) == len(rows.text(name).unique())


def _ledger_error(header: Header, kind: str, bet: str, win: str) -> InputError:
    def first(names: list[str], otherwise: str | None) -> str | None:
        return next((found[0] for name in names if (found := header.find(name))), otherwise)

    rounds = [name for name in SYNONYMS["round"] if re.match("spin|round|hand|nonce", name)]
    keys = [first(SYNONYMS["session"], None), first([*rounds, "betid", "gameroundid"], "ROUND")]
    amount = first(["amount", "value", "sum", *SYNONYMS["win"], *SYNONYMS["net"]], "AMOUNT")
    return InputError(
        f"{header.source} is a ledger: column {quote(kind)} says whether a row is a bet or a win, "
        "so a row is not a spin. Make one row of each round, with pandas:\n"
        f"  spins = rows.pivot_table({amount!r}, {list(filter(None, keys))!r}, {kind!r}, 'sum', "
        "0)\n  spins = "
        f"spins.abs().rename(columns={{{bet!r}: 'stake', {win!r}: 'win'}}).reset_index()"
    )
