"""A game's log of outcomes. Its kernel fills a row of whole numbers for each spin."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, Integers

# Amounts are rounded to this many decimals, so that three tenths are written 0.3.
DECIMALS = 6


@dataclass(frozen=True)
class Amount:
    """A part of the win, which is written in money."""

    units_per_stake: float


# How each column's numbers are written: as they are, as flags, as amounts, or as these labels.
Columns = dict[str, type | Amount | tuple[str, ...]]


def decode_log(log: Integers, columns: Columns, stake: Floats) -> dict[str, pa.Array]:
    decoded = {}
    for (name, kind), codes in zip(columns.items(), log.T, strict=True):
        if isinstance(kind, Amount):
            decoded[name] = pa.array(np.round(codes / kind.units_per_stake * stake, DECIMALS))
        elif isinstance(kind, tuple):
            decoded[name] = pa.DictionaryArray.from_arrays(codes.astype(np.int32), kind)
        else:
            decoded[name] = pa.array(codes.astype(np.int32 if kind is int else kind))
    return decoded
