"""Faults in a run's rows. They are found on a worker, and given a file and a line later."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gia_dist.errors import InputError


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


class DoubtError(InputError):
    """A doubt about a whole run. `name_run` puts the run's name before it."""


@contextmanager
def name_run(source: str, side: str | None = None) -> Iterator[None]:
    """Complete the messages about one run. `side` is its part in a comparison."""
    try:
        yield
    except InputError as error:
        message = f"{source}: {error}" if isinstance(error, DoubtError) else str(error)
        # Given for both runs, the advice could make the other one misread.
        if side and (option := re.search(r"--(column|layout|stake)\b", message)):
            message += f" For this run alone, write --{side}-{option[1]} in place of {option[0]}."
        raise InputError(message) from None


def no_rows_error(source: str) -> InputError:
    return InputError(f"{source} has a header but no rows. Write or copy it again.")


def bad_row(row: int, problem: str) -> RowError:
    return RowError(RowFault(problem, rows=(int(row),)))


def bad_line(line: int, problem: str) -> RowError:
    return RowError(RowFault(problem, line=line))


def quote(value: object, limit: int = 80) -> str:
    """A user's text, shortened, and with nothing in it that a terminal would obey."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def column_option(role: str, name: str) -> str:
    """The option that gives a column this role, as it is typed in a shell."""
    return (
        f"--column {shlex.quote(f'{role}={name}')}"
        if name.isprintable()
        else f"--column {role}=NAME"
    )
