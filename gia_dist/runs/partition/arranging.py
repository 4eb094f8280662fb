"""Finding out whether a run's sessions lie in order, and shuffling it if they do not."""

from dataclasses import replace
from itertools import groupby
from typing import NoReturn

import numpy as np

from gia_dist.arrays import concatenated, offsets_of
from gia_dist.engine import Engine
from gia_dist.runs.faults import RowFault
from gia_dist.runs.partition.parts import Held, Part, fault_error, located
from gia_dist.runs.partition.sessions import (
    Fragment,
    carries_on,
    chains_of,
    inner_codes_are_apart,
    neighbours,
)
from gia_dist.runs.partition.shuffle import IN_TWO_FILES, shuffled
from gia_dist.runs.schema.rows import repeated_round

# One task compares up to so many ids. More are shuffled, unless they rise through the run.
MOST_COMPARED = 32_000_000


def in_order(engine: Engine, parts: list[Part], block_rows: int) -> list[Part]:
    """Parts in which only edges share a session, and each carries on from the one before."""
    return parts if len(parts) == 1 else _Run(engine, parts).in_order(block_rows)


class _Run:
    def __init__(self, engine: Engine, parts: list[Part]) -> None:
        self.engine, self.parts = engine, parts
        self.pieces = [part.piece for part in parts if part.piece]
        self.surveys = [part.survey for part in parts]
        self.first_rows = offsets_of(np.array([survey.rows for survey in self.surveys]))[:-1]
        files = [piece.file_number for piece in self.pieces]
        self.file_rows = self.first_rows[np.unique(files, return_index=True)[1]]
        self.kind = parts[0].report.kind
        self.is_numbered = self.kind == "round numbers"
        # Round numbers settle the question themselves: they either repeat or they do not.
        self.doubts_ids = (
            self.pieces[0].layout.settings.ids is None
            and len(self.file_rows) > 1
            and "session" in self.pieces[0].layout.columns
            and not self.is_numbered
        )

    def in_order(self, block_rows: int) -> list[Part]:
        chains = chains_of(self.surveys)
        pairs = list(neighbours(chains))
        for a, b in pairs:
            self._require_apart(a, b, self.first_rows[a.part], self.first_rows[b.part])
        if all(carries_on(a, b, self.is_numbered) for a, b in pairs) and self._only_edges(pairs):
            return self.parts
        file_rows = self.file_rows if self.doubts_ids else None
        outputs = shuffled(self.engine, self.parts, self.first_rows, file_rows, block_rows)
        for part in outputs:
            if isinstance(part.report.fault, RowFault):
                self._refuse(part.report.fault)
        outputs = [part for part in outputs if part.report.survey]
        for a, b in neighbours(chains_of([part.survey for part in outputs])):
            self._require_apart(a, b, 0, 0)
        return outputs

    def _only_edges(self, pairs: list[tuple[Fragment, Fragment]]) -> bool:
        if inner_codes_are_apart(self.surveys):
            return True
        fragments = sum(survey.fragments for survey in self.surveys)
        if fragments > MOST_COMPARED:
            return False
        # Kept rows stay where they are: only their codes travel.
        bundles = [list(parts) for _, parts in groupby(self.parts, lambda part: part.held.key)]
        codes = [
            self.engine.submit(_codes, parts[0].held, [part.slot for part in parts])
            for parts in bundles
        ]
        [repeats] = self.engine.gather([self.engine.submit(_repeats, *codes)])
        return repeats == len(pairs)

    def _require_apart(self, a: Fragment, b: Fragment, a_base: int, b_base: int) -> None:
        """Refuse what two edges show by themselves, with no need to shuffle first."""
        rows = tuple(sorted([int(a_base + a.edge.row), int(b_base + b.edge.row)]))
        number = a.edge.first_step
        if self.is_numbered and number is not None and number == b.edge.first_step:
            self._refuse(RowFault(repeated_round(number), rows, session=a.edge.id))
        if self.doubts_ids and self.kind is None and self._are_in_two_files(rows):
            self._refuse(RowFault(IN_TWO_FILES, rows, session=a.edge.id))

    def _are_in_two_files(self, rows: tuple[int, ...]) -> bool:
        return len(set(np.searchsorted(self.file_rows, rows, "right"))) > 1

    def _refuse(self, fault: RowFault) -> NoReturn:
        parts = np.searchsorted(self.first_rows, fault.rows, "right") - 1
        each = [
            (self.pieces[part], replace(fault, rows=(row - int(self.first_rows[part]),)))
            for part, row in zip(parts, fault.rows, strict=True)
        ]
        raise fault_error(located(self.engine, each), fault, self._are_in_two_files(fault.rows))


def _codes(helds: list[Held], slots: list[int]) -> np.ndarray:
    return concatenated([helds[slot].codes for slot in slots])


def _repeats(*codes: np.ndarray) -> int:
    joined = np.concatenate(codes)
    joined.sort()
    return int(np.count_nonzero(joined[1:] == joined[:-1]))
