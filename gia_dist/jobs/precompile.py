"""Compiling the classifier's kernels in other processes, during a command's first run.

numba compiles under one lock, so threads cannot share that work. These processes only fill the
cache of kernels: whatever they leave undone, the job compiles for itself.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from numba.core import event

from gia_dist.array_kernels import exact
from gia_dist.density import jensen_shannon, wasserstein
from gia_dist.density.smoothing import EXACT_POINTS
from gia_dist.features.kernels import FAMILIES, recurrence, regression
from gia_dist.features.matrix import compute_by_kernels
from gia_dist.ratio.trees.binning import apply_bins, compute_column_aucs, fit_bin_edges
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest

# The command's own process has the longest way to go, so it gets a core to itself.
NICENESS = 3

_POINTS = np.arange(40.0) % 7
_SERIES = _POINTS, np.array([0, len(_POINTS)]), np.array([0])
_SLOWEST_FAMILIES = [regression, recurrence]

_running: list[subprocess.Popen] = []


@contextmanager
def precompile_kernels() -> Iterator[None]:
    """Start a process for each part that the cache lacks. Only a command may do this."""
    # With -P, the processes import what this one does, and nothing from the current folder.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    silent = subprocess.DEVNULL
    try:
        for part in range(len(_PARTS)):
            if not _is_cached(part):
                words = [sys.executable, "-Pc", f"import {__name__} as m; m.compile_part({part})"]
                with suppress(OSError):
                    _running.append(
                        subprocess.Popen(
                            words, stdin=silent, stdout=silent, stderr=silent, env=environment
                        )
                    )
        yield
    finally:
        while _running:
            process = _running.pop()
            process.kill()
            process.wait()


def wait_for_kernels() -> None:
    """Call this before the kernels are needed, or they would be compiled twice."""
    for process in list(_running):
        process.wait()


def _compile_most_features() -> None:
    compute_by_kernels(*_SERIES, [family for family in FAMILIES if family not in _SLOWEST_FAMILIES])


def _compile_the_rest() -> None:
    compute_by_kernels(*_SERIES, _SLOWEST_FAMILIES)
    matrix, rows = _POINTS.reshape(-1, 2), np.arange(len(_POINTS) // 2)
    codes = apply_bins(matrix, fit_bin_edges(matrix))
    compute_column_aucs(codes, rows % 2)
    grow_forest(codes, rows, rows % 2 == 1, ForestParameters(1), seed=0).predict(codes)
    for distance in (jensen_shannon, wasserstein):
        distance(_POINTS, np.tile(_POINTS, EXACT_POINTS))


_PARTS = _compile_most_features, _compile_the_rest


class _NotCached(Exception):
    pass


class _RefuseCompiling(event.Listener):
    def on_start(self, event: event.Event) -> None:
        raise _NotCached

    def on_end(self, event: event.Event) -> None:
        pass


def _mark(part: tuple[int, ...]) -> None:
    """Compiled for a tuple of length n, it shows that part n is in the cache.

    Like any kernel, it is stored under a digest of all the source that this file imports.
    """


def _is_cached(part: int) -> bool:
    try:
        with event.install_listener("numba:compile", _RefuseCompiling()):
            exact(_mark)((0,) * part)
    except _NotCached:
        return False
    return True


def compile_part(part: int) -> None:
    """The work of one process. It gives up at once where nothing can be cached."""
    gc.disable()
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    probe = len(_PARTS)
    exact(_mark)((0,) * probe)
    if _is_cached(probe):
        _PARTS[part]()
        exact(_mark)((0,) * part)
    # Unloading numba would take longer than a kernel does.
    os._exit(0)
