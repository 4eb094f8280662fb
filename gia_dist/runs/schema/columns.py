"""The role of each column, from the columns' names and the user's options."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.schema.layouts import CLOCKS, Layout, Terms, normalise_name
from gia_dist.settings.reading import RESULT_ROLES, WEIGHT_ROLES, ReadingSettings

MAX_COLUMNS = 10_000
NO_COLUMN = "none"

_ROUNDS = "spin round spinnumber roundnumber spinno roundno spinindex roundindex nonce"
SPIN_COUNTS = (
    "spins rounds games hands bets numspins nspins spincount totalspins spinsplayed numrounds "
    "nrounds roundcount totalrounds roundsplayed gamesplayed handsplayed numbets nbets betcount"
)

# Names without case, spaces or punctuation. Of two that could be one amount, neither is taken;
# any other role takes the first that is there.
_USUAL = {
    "session": "session sessionid gipid gip player playerid user userid username",
    "round": f"{_ROUNDS} {CLOCKS} spinid roundid handid hand",
    "draw": "roundid gameroundid handid coupid coup dealid drawid spinid gameid",
    "stake": "stake bet wager staked wagered stakeamount betamount wageramount totalbet betsize",
    "win": "win payout winamount payoutamount totalwin grosswin winnings won prize",
    "net": "net profit reward netwin netresult netprofit pnl profitloss",
    "multiplier": "multiplier mult winmultiplier payoutmultiplier multiple winmultiple winx xbet",
    "balance": "balance balanceafter endbalance closingbalance runningbalance bankroll credits",
    "weight": "weight weights probabilityweight combinations combos",
    "count": f"count counts frequency freq occurrences hits hitcount times n {SPIN_COUNTS}",
    "probability": "probability probabilitypct probabilitypercent prob probs chance likelihood "
    "hitrate hitfrequency percent percentage pct share p",
    "one_in": "1in 1inn 1inx onein oneinn oneinx odds odds1in hitrate1in frequency1in",
    "mode": "mode betmode gamemode bettype",
    "currency": "currency currencycode currencyid currencyname ccy betcurrency",
}
SYNONYMS = {role: names.split() for role, names in _USUAL.items()}
_PAYS = ("pays", "pay", "award")
_BALANCE_BEFORE = ("balancebefore", "startbalance", "openingbalance")
THESIS = {"session": "gipid", "round": "time", "net": "winratio"}
STAKE_COLUMNS = ("id", "weight", "payout")

Columns = dict[str, str | None]  # By role.


class NoAmountsError(InputError):
    """No column has the name of an amount."""


@dataclass(frozen=True)
class Header:
    source: str
    names: tuple[str, ...]  # A nested field's is its path, with dots.
    first_line: str = ""  # What a message shows of a delimited file.
    is_named: bool = True  # False where the file has no header, and its columns go by number.
    partitions: tuple[str, ...] = ()  # Further columns, which only the file's path gives.
    nested: tuple[str, ...] = ()  # The columns that hold lists of records, or maps.

    @property
    def description(self) -> str:
        listed = ", ".join(quote(name, 40) for name in self.names[:20])
        more = ", ..." if len(self.names) > 20 else ""
        return self.first_line or f"Its columns are {listed}{more}."

    @cached_property
    def _keys(self) -> list[tuple[str, str]]:
        return [(name, normalise_name(name)) for name in (*self.names, *self.partitions)]

    def find(self, *wanted: str) -> list[str]:
        return [name for name, key in self._keys if key in wanted]

    def find_nested(self, *wanted: str) -> list[str]:
        """The fields that have one of these names within another field."""
        nested = [name for name in self.names if "." in name and not self.first_line]
        return [name for name in nested if normalise_name(name.rpartition(".")[2]) in wanted]

    def find_given(self, name: str) -> list[str]:
        matches = [own for own, _ in self._keys if own == name]
        if not matches and re.fullmatch(r"[1-9]\d{0,5}", name):
            return list(self.names[int(name) - 1 : int(name)])
        key = normalise_name(name)
        return matches or (self.find(key) or self.find_nested(key) if key else [])

    def require_one(self, role: str, matches: list[str]) -> str | None:
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has both {quote(matches[0])} and {quote(matches[1])}, and either "
                f"could be the {role}. Choose with --column {role}=NAME, or rename one."
            )
        return matches[0] if matches else None


def list_known_names(settings: ReadingSettings) -> set[str]:
    """The names that mark a line as the header."""
    given = [
        normalise_name(part)
        for name in (settings.column or {}).values()
        for part in (name, *re.split(r"[-+]", name))
    ]
    usual = [
        name for role in ("session", "round", "stake", *RESULT_ROLES) for name in SYNONYMS[role]
    ]
    return {*given, *usual, *_PAYS, *THESIS.values(), *STAKE_COLUMNS} - {""}


def match_columns(header: Header, settings: ReadingSettings) -> Layout:
    """The layout that the names suggest. The first rows have the last word: see `infer_layout`."""
    if len(header.names) > MAX_COLUMNS:
        count = len(header.names)
        raise InputError(f"{header.source} has {count:,} columns; the limit is {MAX_COLUMNS:,}.")
    given: Columns = {}
    sums: dict[str, Terms] = {}
    for role, name in (settings.column or {}).items():
        if role in ("stake", "win", "net", "balance") and (terms := _parse_sum(header, name)):
            given[role], sums[role] = name, terms
        else:
            given[role] = _require_given(header, name, f"--column {role}")
    for group in (RESULT_ROLES, WEIGHT_ROLES):
        if len(named := [role for role in group if given.get(role)]) > 1:
            options = " and ".join(f"--column {role}=NAME" for role in named[:2])
            raise InputError(f"Give one of {options}, not both.")
    name = settings.layout or _detect_layout(header, given)
    if name in ("rounds", "table"):
        found = _match_rounds(header, given, sums)
    else:
        found = (_match_thesis if name == "thesis" else _match_stake)(header, given)
    found["by"] = settings.by and _require_given(header, settings.by, "--by")
    columns = {role: column for role, column in found.items() if column}
    for role, column in given.items():
        if column and column not in columns.values():
            raise InputError(
                f"{header.source} is in the {name} layout, which has no use for --column {role}. "
                "Leave it out, or name the right layout with --layout."
            )
    return Layout(name, columns, settings, sums)


def _parse_sum(header: Header, text: str) -> Terms:
    """The columns of `a+b` or `a-b`, unless one column has that very name."""
    if text in header.names:
        return ()
    for signs in (r"(\+)", r"([-+])"):
        parts = re.split(signs, "+" + text)[1:]
        matches = [header.find_given(name.strip()) for name in parts[1::2]]
        if len(matches) > 1 and all(len(match) == 1 for match in matches):
            pairs = zip(parts[::2], matches, strict=True)
            return tuple((-1 if sign == "-" else 1, match[0]) for sign, match in pairs)
    return ()


def _require_given(header: Header, name: str, option: str) -> str | None:
    matches = header.find_given(name)
    if len(matches) == 1:
        return matches[0]
    if not matches and name == NO_COLUMN:
        return None
    count = "several columns" if matches else "no column"
    raise InputError(
        f"{header.source} has {count} named {quote(name)} for {option}. {header.description}"
    )


def _detect_layout(header: Header, given: Columns) -> str:
    if any(given.get(role) for role in (*RESULT_ROLES, *WEIGHT_ROLES)):
        return "rounds"
    amounts = header.find(*SYNONYMS["win"], *SYNONYMS["net"])
    if header.find(THESIS["net"]) and not amounts:
        return "thesis"
    is_table = all(header.find(name) for name in STAKE_COLUMNS)
    # A casino's own log of bets has these two names too, but beside the money that was staked.
    has_money = amounts or given.get("stake") or header.find(*SYNONYMS["stake"], "amount")
    is_book = header.find("id") and header.find("payoutmultiplier") and not has_money
    return "stake" if is_table or is_book else "rounds"


def _match_thesis(header: Header, given: Columns) -> Columns:
    given = {**given, "net": given.get("net") or given.get("win")}
    found = {
        role: given.get(role) or header.require_one(role, header.find(name))
        for role, name in THESIS.items()
    }
    if not all(found.values()):
        raise InputError(
            f"{header.source} lacks a column of the thesis layout: expected Gip_id, Time and "
            f"Win_ratio. {header.description}"
        )
    return found


def _match_stake(header: Header, given: Columns) -> Columns:
    usual = {
        "round": ["id"],
        "weight": ["weight", "probability", "probabilityweight"],
        "win": ["payout", "payoutmultiplier"],
    }
    found = {
        role: given.get(role) or header.require_one(role, header.find(*names))
        for role, names in usual.items()
    }
    if not (found["round"] and found["win"]):
        raise InputError(
            f"{header.source} is not in the stake layout: expected rows of id,weight,payout, or "
            f"books with id and payoutMultiplier. {header.description}"
        )
    return found


def _match_rounds(header: Header, given: Columns, sums: dict[str, Terms]) -> Columns:
    """Also of a prize table. It adds to `sums` a net that is the difference of two balances."""
    taken = {*given.values(), *(name for terms in sums.values() for _, name in terms)}

    def find(role: str, names: Iterable[str] = (), nested: bool = True) -> str | None:
        if role in given:
            return given[role]
        usual = list(names or SYNONYMS[role])
        groups = [usual] if role in ("stake", *RESULT_ROLES) else [[name] for name in usual]
        for search in (header.find, header.find_nested)[: 1 + nested]:
            for group in groups:
                if matches := [name for name in search(*group) if name not in taken]:
                    return header.require_one(role, matches)
        return None

    found = {role: find(role) for role in ("session", "round", "stake", "mode", "currency")}
    if found["session"]:
        # The round that several players share, where another column orders their rows.
        names = [name for name in SYNONYMS["draw"] if len(header.find(name)) == 1]
        found["draw"] = find("draw", names or ["?"], nested=False)
    # A folder such as spins=1000000 speaks of the run, and not of each row.
    taken |= set(header.partitions)
    weights = [role for role in WEIGHT_ROLES if given.get(role)] or WEIGHT_ROLES
    found |= next(({role: name} for role in weights if (name := find(role, nested=False))), {})
    taken -= set(header.partitions) - set(given.values())

    results = {role: given[role] for role in RESULT_ROLES if given.get(role)}
    for roles, nested in [
        (RESULT_ROLES[:2], False),
        (RESULT_ROLES[:2], True),
        (RESULT_ROLES, True),
    ]:
        results = results or {role: name for role in roles if (name := find(role, nested=nested))}
    results = results or ({"win": name} if (name := find("win", _PAYS)) else {})
    if not results:
        raise _no_amounts_error(header)
    if "multiplier" in results and "balance" in results:
        raise InputError(
            f"{header.source} has no column of wins, and either {quote(results['multiplier'])} or "
            f"{quote(results['balance'])} could give them. Add --column multiplier=NAME if that is "
            "each spin's whole win divided by its stake; if not, add --column balance=NAME."
        )
    before = header.find(*_BALANCE_BEFORE)
    if (after := results.get("balance")) and "balance" not in given and len(before) == 1:
        results, sums["net"] = {"net": f"{after}-{before[0]}"}, ((1, after), (-1, before[0]))
    if "win" in results and "net" in results and not found["stake"]:
        del results["win"]  # Without the stake, only the net says what was lost.
    return found | results


def _no_amounts_error(header: Header) -> InputError:
    if not header.is_named:
        return no_header_error(header)
    return NoAmountsError(
        f"{header.source} has no column of amounts. {header.description} Expected columns such as "
        "session, spin, stake and win (or net, multiplier or balance); or Gip_id, Time and "
        "Win_ratio; or rows of id,weight,payout. Name each spin's whole win with --column "
        "win=NAME (win=A+B adds up its parts), or the win less the stake with --column net=NAME."
    )


def no_header_error(header: Header, more: str = "") -> InputError:
    return InputError(
        f"{header.source} has no header, so nothing says what its columns hold. "
        f"{header.description} Name them by their numbers, from 1, with --column ROLE=NUMBER: for "
        f"win (or net), and for any of stake, session and round.{more}"
    )
