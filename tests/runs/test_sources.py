"""Folders, globs, URLs and frames; ids across files; fingerprints."""

import os
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import dask.dataframe as dd
import fsspec
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

from gia_dist.errors import InputError
from gia_dist.runs.sources import fingerprint, redact
from tests.runs.logs import contents, open_runs, read, rounds_log, saved, sessions_of, write

LOG = rounds_log()


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    options = {"endpoint_url": endpoint, "key": "test", "secret": "test"}
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    # Another client, whose writes the reader's cache knows nothing of.
    system = fsspec.filesystem("s3", skip_instance_cache=True)
    system.mkdir("runs")
    yield system
    server.stop()


def test_a_folder_and_a_glob(tmp_path):
    log = LOG.drop(columns=["session", "spin"])
    for number, start in enumerate(range(0, len(log), 50)):
        write(log[start : start + 50], tmp_path / f"part-{number}.csv")
    for name in ("_SUCCESS", ".part-0.csv", "README.md"):
        saved(tmp_path, "text", name)
    run, block = read(tmp_path)
    assert contents(block) == contents(read(log)[1]) == contents(read(tmp_path / "part-*")[1])
    assert run.reading.notes == []


def test_a_name_that_looks_like_a_glob(tmp_path):
    assert read(write(LOG, tmp_path / "run [1].csv"))[0].spins == len(LOG)


@pytest.mark.parametrize(
    ("name", "message"), [("absent.csv", "does not exist"), ("*.csv", "no files"), ("", "no files")]
)
def test_a_source_with_no_files(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        fingerprint(tmp_path / name)


def test_files_of_one_run_with_other_columns(tmp_path):
    write(LOG, tmp_path / "a.csv")
    write(LOG.drop(columns="stake"), tmp_path / "b.csv")
    with pytest.raises(InputError, match="must have the same columns"):
        read(tmp_path)


def test_the_same_run_twice(tmp_path):
    path = write(LOG, tmp_path / "runs" / "run.csv")
    (tmp_path / "link.csv").symlink_to(path)
    for pair in ([path, tmp_path / "link.csv"], [path.parent, path], [LOG, LOG]):
        with pytest.raises(InputError, match="given for two runs"):
            open_runs(*pair)


def clocked(log, offset):
    return log.assign(time=2 * log["spin"] + offset).drop(columns="spin")


@pytest.mark.parametrize(
    "logs",
    [
        [LOG, rounds_log(1)],
        [LOG.drop(columns="spin"), rounds_log(1).drop(columns="spin")],
        [clocked(LOG, 0), clocked(rounds_log(1), 1)],
    ],
    ids=["rounds", "no order", "times"],
)
def test_files_that_each_start_their_ids_again(logs, tmp_path):
    for name, log in zip("ab", logs, strict=True):
        write(log, tmp_path / f"{name}.csv")
    with pytest.raises(InputError, match=r"a\.csv, line \d+ and .*b\.csv.*per-file.*--ids global"):
        read(tmp_path)
    run, block = read(tmp_path, ids="per-file", block_spins=200)
    assert run.sessions == 60
    assert sessions_of(block)["b.csv:1"] == sessions_of(read(logs[1])[1])["1"]
    if "spin" not in logs[0]:
        assert read(tmp_path, ids="global")[0].sessions == 30


def test_times_that_carry_on_from_file_to_file_are_one_session(tmp_path):
    write(clocked(LOG, 1000), tmp_path / "a.csv")
    write(clocked(LOG, 0), tmp_path / "b.csv")
    assert read(tmp_path)[0].sessions == 30


def test_shards_with_no_sessions_that_each_count_from_one(tmp_path):
    for name in "ab":
        write(LOG[LOG["session"] == 1].drop(columns="session"), tmp_path / f"{name}.csv")
    with pytest.raises(InputError, match=r"the run has round 1 twice.*--ids per-file"):
        read(tmp_path)
    run, _ = read(tmp_path, ids="per-file")
    assert (run.spins, run.sessions) == (2 * (LOG["session"] == 1).sum(), None)


def test_frames(engine, tmp_path):
    expected = contents(read(write(LOG, tmp_path / "run.csv"))[1])
    frames = [
        LOG,
        LOG.set_index(["session", "spin"]),
        LOG.astype({"session": "category", "spin": "Int32", "win": "double[pyarrow]"}),
        LOG.assign(session=[str(n) if n % 2 else n for n in LOG["session"]]),
        dd.from_pandas(LOG, npartitions=4),
        dd.from_pandas(LOG.set_index("session"), npartitions=3),
    ]
    for frame in frames:
        assert contents(read(frame, engine, block_spins=250)[1]) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"net": [1, None]}), "frame, position 1: column 'net'"),
        (pd.DataFrame({"net": []}), "no rows"),
        (pd.DataFrame({"net": [[1], [2]]}), "is of type list"),
        ([1, 2], "got a list"),
    ],
)
def test_a_frame_that_is_no_run(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


def test_a_fingerprint_follows_the_content(tmp_path):
    path = saved(tmp_path, "net\n1\n")
    first, status = fingerprint(path), path.stat()
    assert fingerprint(path) == fingerprint(tmp_path) == first
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("net\n2\n")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(path) != first
    assert fingerprint(LOG) is None


def test_s3(bucket, engine, tmp_path):
    for number, name in enumerate(["a.csv", "b.parquet", "c.jsonl.gz"]):
        path = write(LOG[number * 250 : number * 250 + 250], tmp_path / name, row_group=100)
        bucket.put(str(path), f"runs/v1/{name}")
    for marker in ("runs/v1/", "runs/v1/day_$folder$", "runs/v1/empty/"):
        bucket.call_s3("put_object", Bucket="runs", Key=marker.removeprefix("runs/"))
    run, block = read("s3://runs/v1", engine, block_spins=150)
    assert contents(block) == contents(read(LOG)[1])
    assert run.reading.fingerprint == fingerprint("s3://runs/v1/*")

    bucket.pipe("runs/v1/a.csv", bucket.cat("runs/v1/a.csv").replace(b"1,1,", b"1,x,", 1))
    assert fingerprint("s3://runs/v1") != run.reading.fingerprint
    with pytest.raises(InputError, match=r"s3://runs/v1/a\.csv, line 2"):
        read("s3://runs/v1", engine)
    with pytest.raises(InputError, match="s3://runs/v2 does not exist"):
        fingerprint("s3://runs/v2")


class WebFiles(SimpleHTTPRequestHandler):
    """Python's own server, which cannot serve a range, unless the URL's query asks for that."""

    def do_GET(self):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (wanted and "ranges" in self.path):
            return super().do_GET()
        data = Path(self.translate_path(self.path)).read_bytes()
        self.send_response(206)
        self.end_headers()
        return self.wfile.write(data[int(wanted[1]) : int(wanted[2]) + 1])

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("query", ["", "?ranges=secret"])
def test_a_web_server(query, tmp_path):
    log = rounds_log(sessions=400)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(WebFiles, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            for name in ("run.csv", "run.parquet", "run.jsonl.gz"):
                write(log, tmp_path / name, row_group=3000)
                run, block = read(f"{root}/{name}{query}", block_spins=3000)
                assert contents(block) == contents(read(log)[1])
                assert run.reading.source == f"{root}/{name}"
            with pytest.raises(InputError, match=r"absent\.csv cannot be read: 404") as raised:
                read(f"{root}/absent.csv{query}")
            assert "secret" not in str(raised.value)
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "url",
    [
        "https://user:secret@host/run.csv",
        "https://user:se/cr@et@host/run.csv",
        "https://host/run.csv?X-Amz-Signature=secret&b=2",
    ],
)
def test_credentials_are_never_shown(url):
    assert redact(f"403 at '{url}'") == "403 at 'https://host/run.csv'"
