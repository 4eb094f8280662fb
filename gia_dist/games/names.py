"""What can be simulated, by name. Light to import, for the command line's help."""

from dataclasses import dataclass

# The thesis's four.
GAMES = {
    "slot": "five reels, ten paylines, wilds and free games",
    "dice": "poker dice: five dice, paid by the hand",
    "blackjack": "six decks, played with basic strategy",
    "roulette": "one zero, with the stake spread over mixed bets",
}
ALL_GAMES = {**GAMES, "volatile-slot": "scatters, free spins, a multiplier wheel and a cap"}

# At a stake of 1, the thesis layout's rounding would hide the half stake that a natural adds.
USUAL_STAKES = {**dict.fromkeys(ALL_GAMES, 1.0), "blackjack": 5.0}

LAYOUTS = ("rounds", "thesis")
DEFAULT_SPINS = 5_000_000
PERIOD = 50  # Of the fault `periodic`, in spins.
STANDARD_OUTPUT = "-"

# Stands for whichever fault is the thesis's bug in the game.
THESIS = "thesis"


@dataclass(frozen=True)
class Sizes:
    """The sizes that a fault can have."""

    low: float
    high: float
    wording: str
    whole: bool = False


CHANGE = Sizes(-1, 10, "a change from -100% to 1000%")
SHARE = Sizes(1e-9, 1, "a share above 0, up to 100%")
STAKES = Sizes(1e-9, 1e9, "a positive number of stakes")
SPINS = Sizes(1, 1e9, "a whole number of spins", whole=True)
NUMBERS = Sizes(1, 36, "a whole number from 1 to 36", whole=True)
BOOST = Sizes(1e-9, 9, "a rise above 0, up to 900%")
PHASE_SHARE = Sizes(1e-9, 0.9, "a share above 0, up to 90%")


@dataclass(frozen=True)
class Fault:
    kind: str
    default: float | None  # None where it depends on the game.
    sizes: Sizes
    help: str
    game: str | None = None  # The only game that can have it.


FAULTS = {
    "bonus-symbol": Fault(
        THESIS, 0.3, BOOST, "the bonus symbol shows SIZE more often on each reel", "slot"
    ),
    "hot-phases": Fault(
        THESIS,
        0.07,
        PHASE_SHARE,
        "SIZE of the throws lie in hot phases, which hit twice as often",
        "dice",
    ),
    "no-aces": Fault(THESIS, 1, SHARE, "SIZE of the aces are missing from the shoe", "blackjack"),
    "missing-numbers": Fault(
        THESIS, 4, NUMBERS, "the highest SIZE numbers never come up", "roulette"
    ),
    "hit-rate": Fault("return", -0.015, CHANGE, "the hit rate changes by SIZE"),
    "pay-scale": Fault("return", -0.01, CHANGE, "every win changes by SIZE"),
    "volatility": Fault(
        "return", 0.05, SHARE, "SIZE of the wins are gambled double or nothing, at equal RTP"
    ),
    "rarer-prize": Fault("prizes", 0.1, SHARE, "SIZE of the wins of one common prize are not paid"),
    "changed-prize": Fault("prizes", -0.1, CHANGE, "one common prize changes by SIZE"),
    "new-prize": Fault("prizes", 0.0001, SHARE, "SIZE of the spins win a new prize of 77.7 stakes"),
    "missing-prize": Fault("prizes", None, STAKES, "the prize of SIZE stakes is never paid"),
    "capped-wins": Fault("prizes", None, STAKES, "no spin wins more than SIZE stakes"),
    "after-win": Fault("memory", -0.03, CHANGE, "just after a win, the hit rate changes by SIZE"),
    "after-big-win": Fault(
        "memory", -0.1, CHANGE, "for 10 spins after a big win, the hit rate changes by SIZE"
    ),
    "hot-cold": Fault(
        "memory", 0.1, SHARE, "the hit rate is SIZE higher or lower, in phases of about 50 spins"
    ),
    "pity-timer": Fault("memory", 12, SPINS, "after SIZE losses in a row, the next spin wins"),
    "compensation": Fault(
        "memory",
        0.05,
        SHARE,
        "the hit rate is SIZE lower while a session is ahead of the RTP, and higher while behind",
    ),
    "first-spins": Fault(
        "position", 0.2, CHANGE, "in a session's first 10 spins, the hit rate changes by SIZE"
    ),
    "drift": Fault("position", -0.05, CHANGE, "the hit rate changes by SIZE every 1,000 spins"),
    "periodic": Fault(
        "position", -0.25, CHANGE, "at every 50th spin, the hit rate changes by SIZE"
    ),
    "other-game": Fault(
        "sessions", 0.01, SHARE, "SIZE of the sessions play a version that hits 50% more often"
    ),
    "stuck-reel": Fault("sessions", 0.001, SHARE, "SIZE of the sessions win on 9 spins in 10"),
    "dry-session": Fault("sessions", 0.001, SHARE, "SIZE of the sessions never win"),
    "shared-stream": Fault(
        "sessions", 0.01, SHARE, "SIZE of the sessions replay one random stream"
    ),
    "lowest-stake": Fault(
        "stake", -0.05, CHANGE, "at the lowest stake, the hit rate changes by SIZE"
    ),
    "turbo-mode": Fault("stake", -0.05, CHANGE, "in turbo mode, the hit rate changes by SIZE"),
}

# The options that change the players or the set-up, and not the game: metavar and help. An option
# without a metavar is a switch.
SETUP: dict[str, tuple[str | None, str]] = {
    "session_spins": ("N|MIN-MAX", "spins in a session, evenly spread; default: 1-1000"),
    "stakes": (
        "X,Y,...",
        "the stakes to choose from; default: 1, or 5 in blackjack; with --staking, 1, 2, 5 and 10 "
        "times that",
    ),
    "staking": (
        "session|spin|chase",
        "choose a stake for each session (default) or spin, or raise it after each loss",
    ),
    "loss_limit": ("X", "players stop once they have lost this much money"),
    "win_target": ("X", "players stop once they have won this much money"),
    "jackpot": ("X", "add a jackpot of this many stakes"),
    "jackpot_odds": ("N", "the jackpot falls once in this many spins; default: 5,000,000"),
    "modes": (None, "add a mode column: normal, auto or turbo, by session"),
    "log_outcomes": (None, "add columns for what the game drew, and for the parts of the win"),
    "reorder_from": (
        "SPIN",
        "call the generator in another order from this spin of each session",
    ),
}
