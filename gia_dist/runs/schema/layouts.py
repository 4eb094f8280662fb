"""Telling a run's layout, and the role of each column, from the columns' names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.settings import Settings

MAX_COLUMNS = 10_000
NO_COLUMN = "none"

_ROUNDS = "spin round spinnumber roundnumber spinno roundno spinindex roundindex nonce"
_CLOCKS = "timestamp datetime time when createdat playedat playdate eventtime ts"

# Names without case, spaces or punctuation. A session or a round takes the first that is there.
_USUAL = {
    "session": "session sessionid gipid gip player playerid user userid username",
    "round": f"{_ROUNDS} {_CLOCKS} spinid roundid handid hand",
    "stake": "stake bet wager staked wagered stakeamount betamount wageramount totalbet betsize",
    "win": "win payout winamount payoutamount totalwin grosswin winnings won prize",
    "net": "net profit reward netwin netresult netprofit pnl profitloss",
}
SYNONYMS = {role: names.split() for role, names in _USUAL.items()}
THESIS = {"session": "gipid", "round": "time", "net": "winratio"}
_WEIGHTS = ("weight", "probability", "frequency", "count")
STAKE_COLUMNS = ("id", "weight", "payout")


@dataclass(frozen=True)
class Layout:
    name: str  # thesis, rounds or stake.
    # By role: session, round, stake, win, net, weight and by. The thesis's balance is its `net`.
    columns: dict[str, str]
    unread_weight: str | None = None  # A column that suggests the rows are not single spins.

    @property
    def amount(self) -> str:
        """The role that gives each row's result."""
        return "win" if "win" in self.columns else "net"

    @property
    def by_clock(self) -> bool:
        """Whether the order is a time, which may repeat, even where it is written as a number."""
        name = normalise_name(self.columns.get("round", ""))
        clock = name in _CLOCKS.split() or "time" in name or "date" in name
        return self.name == "rounds" and clock


def normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def known_names(settings: Settings) -> set[str]:
    """The names that mark a line as the header."""
    given = [normalise_name(name) for name in (settings.column or {}).values()]
    usual = [name for names in SYNONYMS.values() for name in names]
    return {*given, *usual, *THESIS.values(), *STAKE_COLUMNS} - {""}


def detect_layout(names: Sequence[str], source: str, settings: Settings, seen: str = "") -> Layout:
    """`seen` is what a message shows of the source, where its columns would not do."""
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{source} has {len(names):,} columns; the limit is {MAX_COLUMNS:,}.")
    header = _Header(names, source, seen)
    given = {
        role: header.given(name, f"--column {role}")
        for role, name in (settings.column or {}).items()
    }
    if given.get("win") and given.get("net"):
        raise InputError("Give one of --column win=NAME and --column net=NAME, not both.")
    name = settings.layout or _detected(header, given)
    found = {"thesis": _thesis, "rounds": _rounds, "stake": _stake}[name](header, given)
    found["by"] = settings.by and header.given(settings.by, "--by")
    columns = {role: column for role, column in found.items() if column}
    for role, column in given.items():
        if column and column not in columns.values():
            raise InputError(
                f"{source} is in the {name} layout, which has no use for --column {role}. Leave "
                "it out, or add --layout rounds."
            )
    weights = [column for column in header.matching(*_WEIGHTS) if column not in columns.values()]
    return Layout(name, columns, weights[0] if weights else None)


Columns = dict[str, str | None]


class _Header:
    def __init__(self, names: Sequence[str], source: str, seen: str) -> None:
        self.names, self.source = list(names), source
        self.plain = [normalise_name(name) for name in names]
        listed = ", ".join(quote(name, 40) for name in names[:20])
        self.seen = seen or f"Its columns are {listed}{', ...' if len(names) > 20 else ''}."

    def matching(self, *wanted: str) -> list[str]:
        return [name for name, key in zip(self.names, self.plain, strict=True) if key in wanted]

    def only(self, role: str, *wanted: str) -> str | None:
        matches = self.matching(*wanted)
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has both {quote(matches[0])} and {quote(matches[1])}, and either "
                f"could be the {role}. Choose with --column {role}=NAME, or rename one."
            )
        return matches[0] if matches else None

    def given(self, name: str, option: str) -> str | None:
        matches = [own for own in self.names if own == name] or self.matching(normalise_name(name))
        if len(matches) == 1:
            return matches[0]
        if not matches and name == NO_COLUMN:
            return None
        count = "several columns" if matches else "no column"
        raise InputError(f"{self.source} has {count} named {quote(name)} for {option}. {self.seen}")


def _detected(header: _Header, given: Columns) -> str:
    if given.get("win") or given.get("net"):
        return "rounds"
    amounts = header.matching(*SYNONYMS["win"], *SYNONYMS["net"])
    if header.matching(THESIS["net"]) and not amounts:
        return "thesis"
    is_table = all(header.matching(name) for name in STAKE_COLUMNS)
    is_book = header.matching("id") and header.matching("payoutmultiplier") and not amounts
    return "stake" if is_table or is_book else "rounds"


def _thesis(header: _Header, given: Columns) -> Columns:
    given = {**given, "net": given.get("net") or given.get("win")}
    found = {role: given.get(role) or header.only(role, name) for role, name in THESIS.items()}
    if not all(found.values()):
        raise InputError(
            f"{header.source} lacks a column of the thesis layout: expected Gip_id, Time and "
            f"Win_ratio. {header.seen}"
        )
    return found


def _stake(header: _Header, given: Columns) -> Columns:
    found = {
        "round": given.get("round") or header.only("round", "id"),
        "weight": header.only("weight", "weight"),
        "win": given.get("win") or header.only("win", "payout", "payoutmultiplier"),
    }
    if not (found["round"] and found["win"]):
        raise InputError(
            f"{header.source} is not in the stake layout: expected rows of id,weight,payout, or "
            f"books with id and payoutMultiplier. {header.seen}"
        )
    return found


def _rounds(header: _Header, given: Columns) -> Columns:
    found = dict(given)
    if given.get("win") or given.get("net"):
        found = {"win": None, "net": None, **given}
    for role, usual in SYNONYMS.items():
        if role in found:
            continue
        free = [
            name for name in usual if name not in map(normalise_name, filter(None, given.values()))
        ]
        if role in ("session", "round"):
            free = [name for name in free if name in header.plain][:1]
        found[role] = header.only(role, *free)
    if not (found["win"] or found["net"]):
        raise InputError(
            f"{header.source} has no column of amounts. {header.seen} Expected columns such as "
            "session, spin, stake and win (or net); or Gip_id, Time and Win_ratio; or rows of "
            "id,weight,payout. Name others with --column win=NAME or --column net=NAME."
        )
    if found["win"] and found["net"] and not found["stake"]:
        found["win"] = None  # Without the stake, only the net says what was lost.
    return found
