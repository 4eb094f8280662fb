"""An opened run: what is known of it on the client, and how workers get its blocks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gia_dist.arrays import Floats
from gia_dist.results.base import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed


@dataclass(frozen=True)
class Table:
    """An exact distribution of one spin's net result, in stakes."""

    net: Floats  # Distinct and rising.
    probability: Floats


@dataclass(frozen=True)
class Run:
    reading: Reading
    blocks: list["Delayed"]  # Each gives a Block. They may be computed more than once.
    steps: int
    step_spins: int  # 1, or 10 in the thesis layout.
    sessions: int | None  # None where the run has no sessions.
    units: int
    in_stakes: bool  # False where the stake is unknown, and `net` is in the file's units.
    table: Table | None = None  # An exact table has this, and no blocks.

    @property
    def spins(self) -> int:
        return self.steps * self.step_spins
