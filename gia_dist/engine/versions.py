"""Refusing a cluster that runs other code: Dask's own check leaves out most of what we rely on."""

import asyncio
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

from distributed import Client

from gia_dist.engine.native_threads import identify_process, limit_like_a_nanny
from gia_dist.errors import ClusterError
from gia_dist.version import __version__

# Their arrays and models travel between machines, and their arithmetic decides the figures.
LIBRARIES = ("numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


@cache
def list_versions() -> dict[str, str]:
    """Our exact version, and the feature release of everything else.

    Workers of other releases are asked by this name, so it must not change.
    """
    return {
        "gia-dist": __version__,
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{name: ".".join(version(name).split(".")[:2]) for name in LIBRARIES},
    }


class VersionCheck:
    """Asks the scheduler, and each worker as it appears, once. Fit workers get thread limits."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._scheduler_fits = False
        self._fit_workers: set[str] = set()

    async def compare(self, workers: list[str], timeout: float) -> None:
        # Whoever does not answer is asked again next time, if still there.
        with suppress(OSError):
            async with asyncio.timeout(timeout):
                await self._compare_scheduler()
                await self._compare_workers(sorted(set(workers) - self._fit_workers))

    async def _compare_scheduler(self) -> None:
        if self._scheduler_fits:
            return
        try:
            answer = await self._client.run_on_scheduler(list_versions)
        except (ImportError, AttributeError) as error:
            answer = error
        _require_same("The Dask scheduler", answer)
        self._scheduler_fits = True

    async def _compare_workers(self, workers: list[str]) -> None:
        if not workers:
            return
        answers = await self._client.run(list_versions, workers=workers, on_error="return")
        for worker, answer in answers.items():
            if not isinstance(answer, OSError):
                _require_same(f"The Dask worker at {worker}", answer)
                self._fit_workers.add(worker)
        await self._client.run(
            limit_like_a_nanny, identify_process(), workers=workers, on_error="ignore"
        )


def _require_same(who: str, theirs: Any) -> None:
    ours = list_versions()
    mend = "Install the same versions everywhere, or use one image."
    if isinstance(theirs, Exception):
        raise ClusterError(f"{who} cannot load gia-dist {ours['gia-dist']} ({theirs}). {mend}")
    differences = [
        f"{name} {theirs.get(name)} (here: {ours[name]})"
        for name in ours
        if theirs.get(name) != ours[name]
    ]
    if differences:
        raise ClusterError(f"{who} has another version: {', '.join(differences)}. {mend}")
