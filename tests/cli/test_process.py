"""The command as a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gia_dist import __version__
from tests.processes import environment

ROOT = Path(__file__).parents[2]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}

PROGRAM = """
import ctypes, os, sys, threading, time
import gia_dist, gia_dist.cli
from gia_dist.scratch import track_scratch
from tests.report import examples

def verify(*runs, **settings):
    # As a kernel that is still running would, this holds up an orderly exit.
    threading.Thread(target=time.sleep, args=(600,)).start()
    {job}

gia_dist.verify = verify
gia_dist.cli.main()
"""


def verifying(job, **options):
    command = [sys.executable, "-c", PROGRAM.format(job=job), "verify", "a", "b"]
    return subprocess.Popen(command, **{**PIPES, **options})


def test_help_and_version_import_nothing_heavy():
    def imports_and_output(option):
        command = [sys.executable, "-X", "importtime", "-m", "gia_dist", option]
        done = subprocess.run(command, check=True, **PIPES)
        return {line.rpartition("| ")[2].strip() for line in done.stderr.split("\n")}, done.stdout

    modules, text = imports_and_output("--help")
    assert "gia_dist.cli" in modules
    assert not modules & {"numpy", "dask", "numba", "jinja2", "rich", "fsspec"}
    assert "gia demo" in text
    assert imports_and_output("--version")[1] == f"gia-dist {__version__}\n"


@pytest.mark.parametrize(
    ("number", "clean_up"),
    [(signal.SIGINT, "pass"), (signal.SIGTERM, "pass"), (signal.SIGINT, "time.sleep(600)")],
)
def test_a_signal_ends_the_run_as_an_error_even_if_cleaning_up_hangs(number, clean_up):
    job = f"try: print('started'); time.sleep(600)\n    finally: {clean_up}"
    with verifying(job) as process:
        assert process.stderr.readline() == "started\n"
        process.send_signal(number)
        assert process.communicate(timeout=60) == ("", "gia: error: Interrupted.\n")
    assert process.returncode == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it needs glibc's locks")
def test_sigterm_ends_a_call_that_never_returns_to_python_and_clears_its_scratch(tmp_path):
    (tmp_path / "spilled").touch()
    job = (
        f"with track_scratch({str(tmp_path)!r}): "
        "lock, take = ctypes.create_string_buffer(64), ctypes.CDLL(None).pthread_mutex_lock; "
        "take(lock); threading.Timer(0.2, os.write, (2, b'stuck')).start(); take(lock)"
    )
    with verifying(job) as process:
        try:
            assert process.stderr.read(5) == "stuck"
            process.terminate()
            assert process.communicate(timeout=60) == ("", "gia: error: Interrupted.\n")
        finally:
            process.kill()
    assert (process.returncode, tmp_path.exists()) == (2, False)


def test_sigterm_ends_a_command_whose_output_nobody_reads():
    with verifying("os.write(1, b'!'); sys.stderr.write('x' * 10**7)") as process:
        try:
            assert process.stdout.read(1) + process.stderr.read(1) == "!x"
            process.terminate()
            assert process.wait(timeout=60) == 2
        finally:
            process.kill()


def test_a_broken_pipe_is_not_a_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    with verifying("return examples.verification('unchanged')", stdout=writer) as process:
        os.close(writer)
        complaint = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert complaint == "gia: error: Cannot write to standard output: Broken pipe.\n"


def test_a_name_that_the_terminal_cannot_encode_is_escaped():
    job = "return examples.with_text(examples.verification(), chr(0x9F8D))"
    with verifying(job, env={**os.environ, "PYTHONIOENCODING": "ascii"}) as process:
        printed = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert "before.parquet\\u9f8d" in printed


@pytest.mark.parametrize(("memory", "delay"), [("2GB", "None"), ("7GB", "10000")])
def test_arrow_keeps_its_pages_only_where_memory_is_ample(memory, delay):
    script = (
        "import argparse, os, sys, distributed.system; from gia_dist.cli import running; "
        "distributed.system.MEMORY_LIMIT = 10**10; "
        f"running._keep_pages(argparse.Namespace(memory={memory!r})); "
        "print(os.environ.get('MIMALLOC_PURGE_DELAY'), 'pyarrow' in sys.modules)"
    )
    env = {name: value for name, value in environment().items() if "MIMALLOC" not in name}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.split() == [delay, "False"]
