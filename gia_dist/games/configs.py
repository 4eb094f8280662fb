"""Each game's configuration. The defaults are the fair game, and a fault edits some fields.

Light to import, for the command line's help.
"""

from dataclasses import dataclass
from typing import NamedTuple

WILD, SCATTER, BONUS = "W", "S", "B"

SYMBOL_NAMES = {
    "7": "seven",
    "D": "diamond",
    "C": "cherry",
    "L": "lion",
    "E": "eagle",
    "A": "ace",
    "K": "king",
    "Q": "queen",
    "J": "jack",
    "T": "ten",
}

# The row that each payline takes on each reel. A line bet is a tenth of a stake.
LINES = ("11111", "00000", "22222", "01210", "21012", "00122", "22100", "10001", "12221", "01110")


class Pay(NamedTuple):
    """Line bets won by a symbol on three, four and five reels from the left."""

    symbol: str
    three: int
    four: int
    five: int


@dataclass(frozen=True)
class LineGame:
    """The first reel has no wild, so its symbol names a line's win."""

    strips: tuple[str, ...]
    pays: tuple[Pay, ...]
    lines: tuple[str, ...] = LINES


@dataclass(frozen=True)
class SlotConfig(LineGame):
    # Each strip starts with its only bonus symbol, and all have one length.
    strips: tuple[str, ...] = (
        "BJQAJKCQJ7KQJADQKJCAQJKDQJAKQCJA",
        "BQJKWAJQCJK7QJAQDKJWQAJCKQJDAKQJ",
        "BKJQAWJCQKJ7AQJKDQJAWKQCJQADKJCQ",
        "BAQJKCWQJA7KJQDAKQJCWAJKQDJACKQ7",
        "BCJKQA7JDQKCAJWQKDAJCQ7KAJQDCKAJ",
    )
    pays: tuple[Pay, ...] = (
        Pay("7", 200, 500, 2000),
        Pay("D", 60, 250, 1000),
        Pay("C", 25, 120, 500),
        Pay("A", 10, 60, 150),
        Pay("K", 10, 30, 100),
        Pay("Q", 5, 15, 40),
        Pay("J", 0, 15, 50),
    )
    # Three bonus symbols anywhere start the free games, which do not start again.
    free_games: int = 10
    free_multiplier: int = 3


class Generator(NamedTuple):
    """What is wrong with the way that the reels are stopped. Zeros make a fair generator."""

    values: int = 0  # A stop is one of this many values, modulo the strip's length.
    states: int = 0  # A spin starts from one of only this many states.
    lost_stops: int = 0  # So many of the last reel's last stops are never drawn.
    linked: float = 0.0  # The chance that reel 4 uses the number that reel 3 used.
    stale: float = 0.0  # The chance that reel 1 keeps its stop from the spin before.
    wheel_linked: bool = False  # The multiplier is drawn with the number that reel 3 used.


FAIR_GENERATOR = Generator()


@dataclass(frozen=True)
class VolatileConfig(LineGame):
    strips: tuple[str, ...] = (
        "QTLJQJAJKETQEADAKJKQEQATJKJTLSDKTSTAQLTJ",
        "QJTDATJQJQWJLKTETKATEAWEKQLJKTAJQKLKDQJATEQS",
        "DWAWEQJQAQKJKJTJAQLKTDSKQTETQJTAKAJALELKTETJ",
        "ETJADAEQKTJTLJKJQJTJAQJLQAEKASKEQDKWQWKTATDJTLTQ",
        "AKTLATELKTAQEQTSJTKEDLWKJKQTATQKJEJQSDQJAJ",
    )
    free_strips: tuple[str, ...] = (
        "JLJATLKDLTJQTJEAQDQEDEQAKTAQTLKSKJEK",
        "DESTWJEKQDAJLWEQTJQWKEQLAKDATJWLTATK",
        "TJAEWTKTQJAWAKTQLWJDAETDSLEDKQKQLJWJ",
        "TKJETATKETKASEQWJLWKALAWTDJWEDLQDQJQ",
        "LJEQTWDLTLKAKDJKJQESDATAJLQTJEAQEKTW",
    )
    pays: tuple[Pay, ...] = (
        Pay("D", 100, 500, 2500),
        Pay("L", 50, 200, 750),
        Pay("E", 30, 100, 400),
        Pay("A", 15, 50, 200),
        Pay("K", 10, 30, 150),
        Pay("Q", 8, 25, 100),
        Pay("J", 5, 20, 75),
        Pay("T", 4, 15, 50),
    )
    # By the number of scatters on the screen, from none to five. The pays are in stakes.
    scatter_pays: tuple[int, ...] = (0, 0, 0, 2, 10, 100)
    free_spins: tuple[int, ...] = (0, 0, 0, 8, 12, 20)
    retrigger_spins: int = 5
    # A wheel picks one multiplier for all the free spins of a feature.
    multipliers: tuple[int, ...] = (1, 2, 3, 5, 25, 100)
    weights: tuple[int, ...] = (440, 290, 160, 80, 20, 10)
    multiplies_base: bool = False
    cap: int = 5000  # In stakes, on a spin and its free spins together.
    generator: Generator = FAIR_GENERATOR


@dataclass(frozen=True)
class DiceConfig:
    """The pays are in stakes."""

    five_sixes: float = 100.0
    five_of_a_kind: float = 50.0
    four_of_a_kind: float = 10.0
    straight: float = 5.0
    full_house: float = 4.0
    three_of_a_kind: float = 2.0
    two_pairs: float = 0.5
    lowest_straight: int = 1  # The face from which the lowest straight runs.
    generator_values: int = 0  # If set, a face is one of this many values, modulo six.


@dataclass(frozen=True)
class BlackjackConfig:
    natural_pays: float = 1.5
    hits_soft_17: bool = False
    ten_ranks: int = 4  # Ten, jack, queen and king.


@dataclass(frozen=True)
class RouletteConfig:
    red: tuple[int, ...] = (1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36)
    single_returns: int = 36  # Chips returned for each chip on a single number.
    zeros: int = 1  # How many slots of the wheel give the number 0.


GameConfig = SlotConfig | VolatileConfig | DiceConfig | BlackjackConfig | RouletteConfig

FAIR: dict[str, GameConfig] = {
    "slot": SlotConfig(),
    "dice": DiceConfig(),
    "blackjack": BlackjackConfig(),
    "roulette": RouletteConfig(),
    "volatile-slot": VolatileConfig(),
}
