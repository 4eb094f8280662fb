"""What was simulated, and what each look at it showed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    spins: int
