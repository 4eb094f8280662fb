import io
import re
import sys
import time
from importlib.util import find_spec
from urllib.request import ProxyHandler, build_opener

import numba
import pytest

from gia_dist.engine import connect, progress
from gia_dist.engine.compiling import NOTICE
from gia_dist.settings import Settings
from tests.processes import wait_until

COLOUR = re.compile(r"\x1b\[[0-9;]*3[0-8][0-9;]*m")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run_a_stage(client, **settings):
    with connect(Settings(**settings), client) as engine, engine.stage("reading [a]"):
        engine.fan_out(time.sleep, [0, 0, 0, 0.7])


def compile_in(module):
    def twice(value):
        return 2 * value

    twice.__module__ = module
    return numba.njit(twice)(1)


def test_nothing_is_shown_unless_asked(client, capfd):
    run_a_stage(client)
    assert capfd.readouterr() == ("", "")


def test_a_log_gets_plain_lines_on_standard_error(client, capsys, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    run_a_stage(client, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert re.search(
        r"^reading \[a\]: \d+%\nreading \[a\]: done in [\d.]+ s\n\Z", err, re.MULTILINE
    )
    assert "\x1b" not in err


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_bar_in_colour_unless_that_is_refused(client, monkeypatch, no_color):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    run_a_stage(client, progress=True)
    shown = sys.stderr.getvalue()
    assert "reading [a]" in shown
    assert "100%" in shown
    assert bool(COLOUR.search(shown)) != bool(no_color)


def test_compiling_our_kernels_is_announced_once(client, capsys):
    with connect(Settings(progress=True), client) as engine:
        engine.fan_out(compile_in, [__name__])
        assert NOTICE not in capsys.readouterr().err
        engine.fan_out(compile_in, ["gia_dist.jit"] * 2)
    assert capsys.readouterr().err.count(NOTICE) == 1


def test_so_is_compiling_in_a_worker_process(capsys):
    with connect(Settings(progress=True, workers=1), processes=1) as engine:
        engine.fan_out(compile_in, ["gia_dist.jit"])
        wait_until(lambda: NOTICE in capsys.readouterr().err)


def test_the_dashboard_is_linked_when_there_is_one(capsys):
    with connect(Settings(progress=True, workers=1)):
        links = re.findall(
            r"Dashboard: (http://(?:localhost|127.0.0.1):.*)", capsys.readouterr().err
        )
    assert len(links) == bool(find_spec("bokeh"))
    for link in links:
        with build_opener(ProxyHandler({})).open(link) as page:
            assert b"bokeh" in page.read()
