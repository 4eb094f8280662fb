"""A script that calls a Python simulator: pickled requests come in, and pickled frames go out.

In a process of its own, a function can be stopped, has a core to itself, and shares no global
random generator with another shard.
"""

import inspect
import os
import pickle
import sys
from typing import Any


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Whatever the function prints is kept apart from its frames.
    paths, pickled = pickle.load(requests)
    sys.path[:] = dict.fromkeys([*paths, *sys.path])
    function = pickle.loads(pickled)
    while requests.peek():
        pickle.dump(_as_pandas(_call(function, *pickle.load(requests))), replies, protocol=5)
        replies.flush()


def _call(function: Any, seed: int, spins: int) -> Any:
    try:
        inspect.signature(function).bind(seed=seed, spins=spins)
    except (TypeError, ValueError):
        return function(seed, spins)
    return function(seed=seed, spins=spins)


def _as_pandas(frame: Any) -> Any:
    import pandas as pd

    if hasattr(frame, "to_pandas"):
        return frame.to_pandas()
    if hasattr(frame, "to_delayed"):
        return frame.compute(scheduler="synchronous")
    if not isinstance(frame, pd.DataFrame | dict):
        sys.exit(f"The function must return a data frame; it returned a {type(frame).__name__}.")
    return pd.DataFrame(frame)


if __name__ == "__main__":
    serve()
