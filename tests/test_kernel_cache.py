"""Kernels of a small package of the test's own, imported afresh as a later process would."""

import errno
import importlib
import shutil
import sys
from pathlib import Path

import grimp
import pytest

from gia_dist import kernel_cache
from tests.processes import ROOT

FILES = {
    "__init__.py": "",
    "odds.py": "PRIZE = 10\n",
    "rules.py": "from arcade.odds import (  # (all of them)\n    PRIZE,\n)\n\nTOP = 2 * PRIZE\n",
    "inner.py": "from gia_dist.jit import kernel\n\n@kernel\ndef fee():\n    return 1\n",
    "outer.py": "from arcade import rules\nfrom arcade.inner import fee\n"
    "from gia_dist.jit import kernel\n\n@kernel\ndef pay(x):\n    return x * rules.TOP - fee()\n",
    "other.py": "NAME = 'a'\n",
}


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "arcade"]:
        del sys.modules[name]
    kernel_cache.digest_sources.cache_clear()
    kernel_cache._read_module.cache_clear()


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "site" / "arcade"
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    yield folder
    forget()


def import_kernel():
    forget()
    return importlib.import_module("arcade.outer").pay


def pay(stake=1):
    """The kernel's answer, and whether it had to be compiled."""
    kernel = import_kernel()
    return kernel(stake), bool(kernel.stats.cache_misses)


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_an_edit_recompiles_the_kernels_that_can_reach_it(package):
    assert [pay(), pay(), pay(0.5)] == [(19, True), (19, False), (9, True)]
    edit(package / "other.py", "'a'", "'b'")
    assert pay() == (19, False)
    edit(package / "inner.py", "return 1", "return 2")
    assert pay() == (18, True)
    edit(package / "odds.py", "10", "50")
    assert pay() == (98, True)


def test_a_process_from_before_an_upgrade_stores_nothing_for_the_new_release(package):
    old = import_kernel()
    edit(package / "inner.py", "return 1", "return 2")
    assert old(1) == 19
    assert pay() == (18, True)


def test_a_full_or_read_only_cache_is_still_read(package, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    pay()
    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [pay(), pay(0.5), pay(0.5)] == [(19, False), (9, True), (9, True)]


def test_the_users_cache_stands_in_for_one_that_cannot_be_written(package):
    (package / "__pycache__").write_text("not a folder")
    assert [pay(), pay()] == [(19, True), (19, False)]


def test_a_damaged_file_is_compiled_again(package):
    pay()
    for file in (package / "__pycache__").iterdir():
        file.write_bytes(file.read_bytes()[:500])
    assert [pay(), pay()] == [(19, True), (19, False)]


def test_a_named_cache_serves_another_installation(package, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    pay()
    shutil.move(package, tmp_path / "elsewhere" / "arcade")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    assert pay() == (19, False)


def test_no_import_of_ours_is_overlooked():
    graph = grimp.build_graph("gia_dist", cache_dir=None)
    files = {
        module: kernel_cache._find_module(ROOT, *module.split(".")) for module in graph.modules
    }
    for module, file in files.items():
        imported = {files[name] for name in graph.find_modules_directly_imported_by(module)}
        assert imported <= kernel_cache._read_module(file, ROOT, "gia_dist")[1]
