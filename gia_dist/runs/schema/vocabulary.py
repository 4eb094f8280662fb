"""What a logged column's name says of it."""

import re
from enum import IntEnum
from functools import lru_cache


class Stage(IntEnum):
    """When in a spin a value is settled. A later stage may follow from an earlier one."""

    DRAW = 0  # Stops, cards, dice.
    SCREEN = 1  # Symbols, hands, triggers.
    FEATURE = 2  # Free games, multipliers, meters.
    AMOUNT = 3  # The parts of a win.
    TOTAL = 4  # The win, and whatever restates it.


_DRAWN = {
    Stage.DRAW: "stop reel pos position card die dice roll throw ball pocket number wheel segment "
    "draw drawn rank suit deal dealt hole flop river upcard face tile crash flip toss strip "
    "mine bomb plinko peg lucky keno bingo limbo gem",
    Stage.SCREEN: "symbol sym scatter wild trigger triggered feature bonus cluster cascade tumble "
    "avalanche hand board grid screen window matrix kind match combo combination colour color "
    "natural blackjack bust busted jackpot mystery catches "
    "payline way megaway winline nudge sticky expanding expanded stack stacked orb tie pair "
    "hit head scat",
    Stage.FEATURE: "free freespin freegame fs fg multiplier mult multi retrigger retriggered "
    "respin meter collect collected pot awarded gamble chest",
}
_MONEY = "win won winning pay paid payout prize award"
_OF_TOTAL = "tier band bucket big mega capped hit"
# A player's choice is no outcome, whatever else its name has.
_BETS = (
    "bet wager stake buy bought purchase purchased ante mode strategy choice chosen selected "
    "denom denomination target risk"
)
_CHOSEN = (
    f"{_BETS} auto turbo action decision picked cashout played active enabled seat queue cost "
    "price rng"
)
_VAGUE = "dealer banker outcome result winner"  # They leave the stage to the name's other words.
# These are outcomes only as a whole name.
_DRAWN_ALONE = "count length total sum score points"
_NEVER = {
    "an id": "uuid guid hash checksum signature token nonce rngstate trace",
    "a clock": "time timestamp date datetime ts at clock latency duration elapsed ms us ns millis "
    "micros nanos sec second millisecond epoch",
    "part of the set-up": "seed build version commit sha revision release host hostname node "
    "worker thread pid server shard batch machine pod ip env cpu mem memory heap rss",
    "a running total": "balance wallet bankroll cum cumulative running",
    "a running average": "rate rtp avg average mean",
}
# These also go with outcomes, as in `symbol_id` and `stop_index`.
_NEVER_ALONE = {"an id": "id ref", "a counter": "index idx seq sequence counter row"}
# These also describe outcomes, as in `second_card` and `running_multiplier`.
_QUALIFIERS = ("second", "at", "token", "cum", "cumulative", "running")
_COUNTED = "spin round game row session table"
_VOCABULARY = {
    word
    for words in (
        *_DRAWN.values(),
        _MONEY,
        _CHOSEN,
        _VAGUE,
        *_NEVER.values(),
        *_NEVER_ALONE.values(),
    )
    for word in words.split()
} | {*_COUNTED.split(), "base", "line", "count", "total", "player", "amount"}


@lru_cache(maxsize=4096)
def list_words(name: str) -> tuple[str, ...]:
    """In the singular and in lower case: `reelStops`, `REEL_STOP_3` and `reelstop` are alike."""
    found = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return tuple(word for text in found for word in _split_compound(text.lower()))


def _split_compound(text: str) -> list[str]:
    def known(word: str) -> str | None:
        forms = (word, word.removesuffix("s"), word.removesuffix("es"))
        return next((own for own in forms if own in _VOCABULARY and word != "times"), None)

    if whole := known(text):
        return [whole]
    for cut in range(3, len(text) - 2):
        if (first := known(text[:cut])) and (second := known(text[cut:])):
            return [first, second]
    return [text]


def _has(words: tuple[str, ...], vocabulary: str) -> bool:
    return not set(words).isdisjoint(vocabulary.split())


def is_money(name: str) -> bool:
    words = [word for word in list_words(name) if word not in ("amount", "credits", "cents")]
    return _has(tuple(words[-1:]), _MONEY)


def is_bet(name: str) -> bool:
    """Whether it names something that a player settles before the spin."""
    words = list_words(name)
    return _has(words, _BETS) or {"auto", "cashout"} <= set(words)


def find_stage(name: str) -> Stage | None:
    """None unless it is a usual name for something that a game draws."""
    # A nested field's own name says more than its parents' do.
    own_name = name.rpartition(".")[2]
    if own_name != name and (stage := find_stage(own_name)) is not None:
        return stage
    words = list_words(name)
    if is_money(name):
        return Stage.TOTAL if _has(words, f"is has {_OF_TOTAL}") else Stage.AMOUNT
    if _has(words, _CHOSEN) or (words[-1:] == ("number",) and _has(words, _COUNTED)):
        return None
    if _has(words, _MONEY) and _has(words, _OF_TOTAL):
        return Stage.TOTAL
    stages = [stage for stage, own in _DRAWN.items() if _has(words, own)]
    is_score = _has(words, "player") and _has(words, "total score points")
    is_score |= _has(words, _VAGUE)
    is_score |= len(words) == 1 and _has(words, _DRAWN_ALONE)
    return max(stages, default=Stage.SCREEN if is_score or _has(words, _MONEY) else None)


def find_exclusion(name: str) -> str | None:
    """What the name shows the column to be, if that is never an outcome."""
    words = list_words(name)
    stage = find_stage(name.rpartition(".")[2])
    if stage is not None and stage < Stage.AMOUNT:
        words = (*(word for word in words[:-1] if word not in _QUALIFIERS), words[-1])
    kinds = [*_NEVER.items(), *(_NEVER_ALONE.items() if stage is None else ())]
    return next((kind for kind, own in kinds if _has(words, own)), None)
