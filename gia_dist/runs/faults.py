"""Faults in a run's rows. They are found on a worker, and given a file and a line later."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RowFault:
    problem: str  # The cause and the mend.
    rows: tuple[int, ...] = ()  # Counted from 0 within a piece, or within the run once shuffled.
    line: int | None = None  # Counted from 0 within a piece, for text that gave no row.
    session: str | None = None  # For two rows that clash, whose they are.


class RowError(Exception):
    def __init__(self, fault: RowFault) -> None:
        super().__init__(fault)
        self.fault = fault


def bad_row(row: int, problem: str) -> RowError:
    return RowError(RowFault(problem, rows=(int(row),)))


def bad_line(line: int, problem: str) -> RowError:
    return RowError(RowFault(problem, line=line))


def quote(value: object, limit: int = 80) -> str:
    """A user's text, shortened, and with nothing in it that a terminal would obey."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
