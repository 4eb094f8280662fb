import subprocess
import sys

import psutil
import pytest

from gia_dist.jobs import precompile
from tests.processes import environment


def count_children():
    return len(psutil.Process().children())


def test_once_the_processes_have_filled_the_cache_none_is_started():
    with precompile.precompile_kernels():
        precompile.wait_for_kernels()
    before = count_children()
    with precompile.precompile_kernels():
        assert count_children() == before


def test_no_process_outlives_a_job_that_fails(monkeypatch, tmp_path):
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    before = count_children()
    with pytest.raises(KeyboardInterrupt), precompile.precompile_kernels():
        assert count_children() == before + 2
        raise KeyboardInterrupt
    assert count_children() == before


def test_where_nothing_can_be_cached_the_processes_compile_nothing(tmp_path):
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(tmp_path / "file"))
    code = "import gia_dist.jobs.precompile as p; p._PARTS = [lambda: 1 / 0]; p.compile_part(0)"
    assert subprocess.run([sys.executable, "-c", code], env=environment() | nowhere).returncode == 0


def test_the_parts_hold_every_kernel_that_the_classifier_calls():
    code = """
import sys
from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.jobs import classify, precompile
from gia_dist.settings import Settings

def list_kernels():
    return {
        (name, function.__name__, signature)
        for name, module in list(sys.modules.items())
        if name.startswith(("gia_dist.features", "gia_dist.ratio", "gia_dist.density"))
        for function in vars(module).values()
        if hasattr(function, "py_func") and function.__module__ == name
        for signature in function.signatures
    }

for part in precompile._PARTS:
    part()
before, engine = list_kernels(), InlineEngine()
runs = [engine.submit(play, "slot", 600_000, seed) for seed in (1, 2)]
assert classify.classify(engine, *runs, None, 1, Settings(series="joined", length=100, trees=2))
assert len(before) > 25 and list_kernels() == before, list_kernels() - before
"""
    subprocess.run([sys.executable, "-c", code], check=True, env=environment())
