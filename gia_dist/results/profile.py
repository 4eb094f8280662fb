"""What `profile` stored."""

from dataclasses import dataclass
from typing import ClassVar

from gia_dist.results.base import Result
from gia_dist.results.verdict import RunFigures


@dataclass(frozen=True, kw_only=True)
class StoredProfile(Result):
    job: ClassVar[str] = "profile"

    output: str
    size: int  # In bytes.
    run: RunFigures

    def __str__(self) -> str:
        run = self.run
        spins = "an exact table" if run.spins is None else f"{run.spins:,} spins"
        rtp = "" if run.rtp is None else f", RTP {run.rtp:.2%}"
        notes = " ".join([*self.notes, *run.reading.notes])
        return (
            f"Wrote {self.output} ({self.size / 1e6:.2f} MB): {spins}{rtp}. "
            f"Read as {run.reading.description} {notes}"
        ).strip()

    def _repr_html_(self) -> None:  # type: ignore[override]
        """It has no report, so a notebook shows its text."""
