"""The verdicts of many games, with false alarms controlled across them."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gia_dist.results.base import Result, Verdict

GameVerdict = Verdict | Literal["error"]

WORST_FIRST: tuple[GameVerdict, ...] = ("error", "changed", "inconclusive", "unchanged")


@dataclass(frozen=True, kw_only=True)
class Game:
    """One game. After an error it has only the verdict and the message."""

    verdict: GameVerdict  # After the correction.
    message: str
    reason: str | None = None  # Why it is inconclusive: "suspect", or its own result's code.
    own_verdict: Verdict | None = None  # Before it, as in the game's own report.
    p_value: float | None = None
    corrected_p_value: float | None = None  # By Holm's method; compare it with `alpha`.
    alpha: float | None = None
    exact: bool = False  # The evidence has no sampling error, and so needs no correction.
    suspect: bool = False  # Changed by itself, but the correction says that may be chance.
    baseline_rtp: float | None = None
    candidate_rtp: float | None = None
    spins: int | None = None  # How many its simulator played for this verdict, if it has one.
    resimulated: bool = False  # It was a suspect, and this verdict is from fresh seeds.
    reused: bool = False  # The result was already in the output folder.
    seconds: float | None = None  # How long it took when it was verified.
    result: str | None = None  # Its result.json and report.html, from the output folder.
    report: str | None = None


@dataclass(frozen=True, kw_only=True)
class Catalogue(Result):
    job: ClassVar[str] = "catalogue"

    verdict: GameVerdict  # The worst of the games'.
    message: str
    reason: str | None = None  # Why it is inconclusive: its games' one reason, or "several".
    counts: dict[GameVerdict, int]  # Worst first.
    suspects: list[str]
    games: dict[str, Game]  # By name, in the manifest's order. Names are users' text.
