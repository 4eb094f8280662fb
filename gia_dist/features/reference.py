"""Features computed by tsfresh itself."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

# tsfresh swaps the process's warning filters, and two threads at once would leave them swapped.
_ONE_AT_A_TIME = Lock()


def tsfresh_features(series: Any, calculators: Mapping[Any, Any]) -> dict[str, float]:
    """One series' features by name, in tsfresh's order. `series` is an array or a pandas Series."""
    with _ONE_AT_A_TIME:
        import pandas as pd

        # This is the step that tsfresh's own Dask and Spark bindings call for each series.
        from tsfresh.feature_extraction.extraction import _do_extraction_on_chunk

        found = _do_extraction_on_chunk((0, "", pd.Series(series)), calculators, None, False)
    return {name.removeprefix("__"): float(value) for _, name, value in found}
