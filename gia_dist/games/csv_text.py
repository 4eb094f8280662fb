"""Rows as CSV, several times quicker than Arrow's writer.

A simulated column has few distinct values, and none needs quotes. So Arrow spells each value once,
and a kernel copies the words into lines.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gia_dist.jit import kernel

Bytes = NDArray[np.uint8]


def csv_text(rows: pa.Table, header: bool) -> bytes:
    words: list[str] = []
    cells = np.empty((rows.num_columns, len(rows)), dtype=np.uint32)
    for place, column in enumerate(rows.columns):
        coded = column.combine_chunks().dictionary_encode()
        cells[place] = coded.indices.to_numpy() + len(words)
        ending = "\n" if place == rows.num_columns - 1 else ","
        words += [word + ending for word in coded.dictionary.cast(pa.string()).to_pylist()]
    # Every word is padded to one width, so that the copying has no branch to mispredict.
    letters = np.array(words, dtype=np.bytes_)[:, np.newaxis].view(np.uint8)
    lengths = np.array([len(word) for word in words], dtype=np.uint64)
    first_line = ",".join(rows.column_names) + "\n" if header else ""
    return first_line.encode() + _lines(cells, letters, lengths).tobytes()


@kernel
def _lines(cells: NDArray[np.uint32], letters: Bytes, lengths: NDArray[np.uint64]) -> Bytes:
    columns, rows = cells.shape
    width = letters.shape[1]
    text = np.empty(cells.size * width, dtype=np.uint8)
    # Unsigned indices spare numba its test for negative ones.
    end = np.uint64(0)
    for row in range(rows):
        for column in range(columns):
            word = cells[column, row]
            for letter in range(width):
                text[end + np.uint64(letter)] = letters[word, letter]
            end += lengths[word]
    return text[:end]
