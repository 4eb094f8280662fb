import io
import os
import subprocess
import sys
import threading
import tracemalloc

import pyarrow as pa
import pytest

import gia_dist
from gia_dist.errors import InputError
from gia_dist.runs.formats.pipes import Pipe
from gia_dist.runs.partition import scan
from tests.runs.logs import contents, open_runs, read, rounds_log, thesis_log, write


def pipe_of(data):
    return Pipe(
        "the pipe", lambda: io.BytesIO(data if isinstance(data, bytes) else data.read_bytes())
    )


@pytest.mark.parametrize("name", ["csv", "tsv", "jsonl", "csv.gz", "csv.zst"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_pipe_gives_what_its_file_does(name, shuffled, tmp_path):
    log = rounds_log(0, 400, 60, free=0.1) if name != "tsv" else thesis_log(0, 400, 60)
    path = write(log.sample(frac=1, random_state=0) if shuffled else log, tmp_path / f"run.{name}")
    assert contents(read(pipe_of(path), block_spins=900)[1]) == contents(read(log)[1])


def test_a_table_may_come_through_a_pipe():
    run, _ = read(pipe_of(b"win,probability\n0,0.5\n1.9,0.5\n"))
    assert run.tables[""].net.tolist() == pytest.approx([-1, 0.9])


def test_a_fault_far_down_a_pipe_has_its_line():
    lines = rounds_log(0, 600, 60).to_csv(index=False).splitlines()
    lines[15_000] = "7,1,1,oops,base"
    with pytest.raises(InputError, match="the pipe, line 15001: column 'win' has 'oops'"):
        read(pipe_of("\n".join(lines).encode()), block_spins=900)


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"", "is empty"), (b"bet,win\n", "no rows"), (b"PAR1abc", "only CSV and JSON")],
)
def test_what_is_no_run_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        read(pipe_of(data))


def test_a_session_that_comes_back_too_late_is_refused(monkeypatch):
    monkeypatch.setattr(scan, "HEAD_ROWS", 100)
    text = rounds_log(0, 600, 60).to_csv(index=False) + "1,99,1,0,base\n"
    with pytest.raises(InputError, match="A pipe is read once"):
        read(pipe_of(text.encode()), block_spins=900)


def test_standard_input_is_one_run_at_most():
    with pytest.raises(InputError, match="Only one of the runs can come from standard input"):
        open_runs("-", "-")


class Endless(io.RawIOBase):
    """So many sessions of 500 spins, made as they are read. It notes the memory in use."""

    def __init__(self, sessions):
        self.sessions, self.left, self.in_use = iter(range(sessions)), b"session,bet,win\n", []

    def readable(self):
        return True

    def readinto(self, buffer):
        if not self.left and (session := next(self.sessions, None)) is not None:
            self.left = b"%d,1,2\n%d,1,0\n" % (session, session) * 250
            self.in_use.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
        taken, self.left = self.left[: len(buffer)], self.left[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def test_memory_does_not_grow_with_a_pipe(client):
    stream = Endless(24_000)
    tracemalloc.start()
    try:
        run = gia_dist.summary(Pipe("", lambda: stream), client=client, block_spins=200_000).run
    finally:
        tracemalloc.stop()
    assert (run.spins, run.sessions) == (12_000_000, 24_000)
    # The last half has 60 MB of text, and 96 MB of rows.
    assert max(stream.in_use[18_000:]) < max(stream.in_use[6000:12_000]) + 25e6


def test_the_command_reads_standard_input_and_a_named_pipe(tmp_path):
    text = rounds_log(0, 100).to_csv(index=False).encode()
    os.mkfifo(fifo := tmp_path / "fifo")
    threading.Thread(target=fifo.write_bytes, args=(text,), daemon=True).start()
    command = [sys.executable, "-m", "gia_dist", "verify", str(fifo), "-", "--expect-identical"]
    done = subprocess.run(command, input=text, capture_output=True, timeout=200)
    assert (done.returncode, b"standard input" in done.stdout) == (0, True), done.stderr
