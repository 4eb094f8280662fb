"""Features computed by tsfresh itself."""

import warnings
from collections.abc import Mapping
from typing import Any


def tsfresh_features(series: Any, calculators: Mapping[Any, Any]) -> dict[str, float]:
    """One series' features by name, in tsfresh's order. `series` is an array or a pandas Series."""
    import pandas as pd
    from tsfresh.feature_extraction.extraction import _do_extraction_on_chunk

    # This is the step that tsfresh's own Dask and Spark bindings call for each series.
    with warnings.catch_warnings(action="ignore"):
        found = _do_extraction_on_chunk((0, "", pd.Series(series)), calculators, None, False)
    return {name.removeprefix("__"): float(value) for _, name, value in found}
