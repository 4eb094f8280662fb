"""An opened run: what is known of it on the client, and how workers get its blocks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gia_dist.arrays import Floats
from gia_dist.results.base import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed


@dataclass(frozen=True)
class PrizeTable:
    """The distribution of one spin's net result: exact, or a sample with no order."""

    net: Floats  # Distinct and rising, in stakes of that mode's cost.
    probability: Floats  # Sums to 1.
    # The least and greatest probability that each stated figure may stand for. Both equal
    # `probability` where nothing was rounded.
    low: Floats
    high: Floats
    spins: int | None  # Set for a table of counts: a sample of so many spins.


@dataclass(frozen=True)
class Run:
    reading: Reading
    blocks: list["Delayed"]  # Each gives a Block. They may be computed more than once.
    steps: int
    step_spins: int  # 1, or 10 in the thesis layout.
    sessions: int | None  # None where the run has no sessions.
    units: int
    in_stakes: bool  # False where the stake is unknown, and `net` is in the file's units.
    # By the name of the mode, which is "" for a plain table. A run with tables has no blocks.
    tables: dict[str, PrizeTable] = field(default_factory=dict)
    has_odds: bool = True  # False for Stake's books read alone, which are drawn by quota.
    is_whole_game: bool = False  # True for a Stake lookup table, even with equal weights.

    @property
    def table(self) -> PrizeTable | None:
        """The table of a run that has exactly one."""
        return next(iter(self.tables.values())) if len(self.tables) == 1 else None

    @property
    def spins(self) -> int:
        return self.steps * self.step_spins
