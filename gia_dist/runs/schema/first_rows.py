"""A run's first rows, on which every choice about how to read it is made."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.runs.faults import RowError
from gia_dist.runs.schema.amounts import Amounts, read_amounts
from gia_dist.runs.schema.ids import require_short, spell_labels
from gia_dist.runs.schema.layouts import Layout, normalise_name
from gia_dist.runs.schema.numerals import Notation, RawColumns, parse_numbers

FIRST_ROWS = 2000
MOST_WORDS = 20


class FirstRows:
    """A bad value is no error here: the task that reads it reports it, with its line."""

    def __init__(self, parts: Sequence[RawColumns]) -> None:
        self._parts = parts
        self._texts: dict[str, pa.Array] = {}
        self.names: list[str] = list(dict.fromkeys(parts[0].table.column_names)) if parts else []
        self.notation = parts[0].notation if parts else Notation()

    def __len__(self) -> int:
        return min(FIRST_ROWS, sum(len(part.table) for part in self._parts))

    def text(self, name: str) -> pa.Array:
        """The column as text, with nulls for what cannot be spelt."""
        if name not in self._texts:
            texts = [_spell(part.table, name) for part in self._parts]
            self._texts[name] = pa.concat_arrays(texts)[:FIRST_ROWS]
        return self._texts[name]

    def numbers(self, name: str) -> Floats | None:
        column = self._cast(name)
        with suppress(RowError):
            return parse_numbers(column, name, self.notation)
        return None

    def amounts(self, layout: Layout) -> Amounts:
        """As far as the first bad value."""
        names = layout.fields_of("stake", layout.amount)
        table = pa.table({name: self._cast(name) for name in names})
        layout = layout.without("net") if layout.amount == "win" else layout
        while True:
            try:
                return read_amounts(RawColumns(table, self.notation), layout)
            except RowError as error:
                table = table[: error.fault.rows[0]]

    def words(self, name: str) -> list[str]:
        """The values of a column of a few words, without case or punctuation; else none."""
        kind = self._parts[0].table.schema.types[self.names.index(name)]
        if pa.types.is_primitive(kind) or not len(self):
            return []
        encoded = pc.dictionary_encode(self.text(name).fill_null(""))
        if len(encoded.dictionary) > MOST_WORDS:
            return []
        keys = [normalise_name(word) for word in encoded.dictionary.to_pylist()]
        if not any(key.isalpha() for key in keys):
            return []
        return [keys[index] for index in encoded.indices.to_pylist()]

    def _cast(self, name: str) -> pa.ChunkedArray:
        text = self.text(name)
        if not self.notation.doubt_points:
            with suppress(pa.ArrowInvalid):
                return pa.chunked_array([text.cast(pa.float64())])
        return pa.chunked_array([text])


def _spell(table: pa.Table, name: str) -> pa.Array:
    """Files of one run may differ in how they write a name."""
    names = table.column_names
    key = normalise_name(name)
    own = name if name in names else next((n for n in names if normalise_name(n) == key), None)
    if own is not None:
        with suppress(RowError, pa.ArrowInvalid):
            table[own].validate(full=True)
            array = table[own].combine_chunks()
            require_short(array, name)
            return spell_labels(array, name)
    return pa.nulls(len(table), pa.string())
