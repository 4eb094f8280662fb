"""Features computed by tsfresh itself."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

# tsfresh swaps the process's warning filters, and two threads at once would leave them swapped.
_ONE_AT_A_TIME = Lock()


def run_tsfresh(
    points: Any, lengths: Any, calculators: Mapping[Any, Any], show_warnings: bool = False
) -> list[dict[str, float]]:
    """Each series's features by name, in tsfresh's order. The points may have an index of times."""
    frame = pd.DataFrame({"x": points, "id": np.repeat(np.arange(len(lengths)), lengths)})
    with _ONE_AT_A_TIME:
        import tsfresh

        found = tsfresh.extract_features(
            frame,
            calculators,
            column_id="id",
            n_jobs=0,
            show_warnings=show_warnings,
            disable_progressbar=True,
            pivot=False,
        )
    features: list[dict[str, float]] = [{} for _ in lengths]
    for series, name, value in found:
        features[series][name.removeprefix("x__")] = float(value)
    return features
