"""Reading tsfresh's three shapes of input: wide frames, long frames and dicts of frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gia_dist.arrays import offsets_of
from gia_dist.errors import InputError


@dataclass(frozen=True)
class FrameRoles:
    id: Any
    sort: Any
    kind: Any
    value: Any


@dataclass(frozen=True)
class KindSeries:
    """One quantity's series, end to end in the order of their ids."""

    name: Any
    ids: pd.Index
    points: pd.Series
    offsets: np.ndarray


def split_kinds(container: Any, columns: FrameRoles) -> list[KindSeries]:
    """In the order in which tsfresh's table shows them."""
    if columns.id is None:
        raise InputError("column_id must name the column that tells the series apart.")
    if isinstance(container, Mapping):
        parts = [(str(name), frame) for name, frame in container.items()]
    elif not isinstance(container, pd.DataFrame):
        raise InputError("The series must come in a data frame, or in a dict of data frames.")
    elif columns.kind is None:
        return _split(
            container, columns, {name: name for name in _find_value_columns(container, columns)}
        )
    else:
        ids, _ = pd.factorize(_get_column(container, columns.id), sort=True)
        codes, names = pd.factorize(_get_column(container, columns.kind), sort=True)
        order = pd.unique(codes[np.lexsort([codes, ids])])
        parts = [(str(names[code]), container[codes == code]) for code in order]

    kinds = []
    for name, frame in parts:
        values = _find_value_columns(frame, columns)
        if len(values) > 1:
            raise InputError(f"column_value must say which of {values} holds the values.")
        kinds += _split(frame, columns, {name: values[0]})
    return kinds


def _find_value_columns(frame: pd.DataFrame, columns: FrameRoles) -> list[Any]:
    if columns.value is not None:
        return [columns.value]
    others = [name for name in frame if name not in (columns.id, columns.sort, columns.kind)]
    if not others:
        raise InputError("The frame has no column of values.")
    return others


def _get_column(frame: pd.DataFrame, name: Any) -> pd.Series:
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r}; the frame has {list(frame.columns)}.")
    if frame[name].isna().any():
        raise InputError(f"The column {name!r} must not hold NaN.")
    return frame[name]


def _split(
    frame: pd.DataFrame, columns: FrameRoles, sources: Mapping[Any, Any]
) -> list[KindSeries]:
    """`sources` gives the column that holds each kind."""
    labels = _get_column(frame, columns.id)
    codes, ids = pd.factorize(labels, sort=True)
    times = (
        np.zeros_like(codes)
        if columns.sort is None
        else _get_sort_keys(_get_column(frame, columns.sort))
    )
    in_order = np.where(codes[1:] == codes[:-1], times[1:] >= times[:-1], codes[1:] > codes[:-1])
    order = slice(None) if in_order.all() else np.lexsort([times, codes])
    offsets = offsets_of(np.bincount(codes))
    # From a list, so that tuples, which tsfresh's rolling makes, become a MultiIndex.
    ids = pd.Index(list(ids) if labels.dtype == object else ids, dtype=labels.dtype)
    return [
        KindSeries(
            _check_name(name), ids, _to_numbers(_get_column(frame, source)).iloc[order], offsets
        )
        for name, source in sources.items()
    ]


def _get_sort_keys(column: pd.Series) -> np.ndarray:
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufmM"
    return column.to_numpy() if plain else pd.factorize(column, sort=True)[0]


def _to_numbers(column: pd.Series) -> pd.Series:
    try:
        numbers = column.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The column {column.name!r} must hold numbers.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"The column {column.name!r} must not hold infinity.")
    return numbers


def _check_name(name: Any) -> Any:
    if "__" in str(name) or str(name).endswith("_"):
        raise InputError(f"{name!r} must not hold '__' or end in '_': '__' parts a feature's name.")
    return name
