"""What data platforms leave in a folder."""

import gzip
import os

import pandas as pd
import pytest

from gia_dist.errors import InputError
from gia_dist.runs.sources import fingerprint
from tests.runs.logs import contents, read, rounds_log, saved, write

LOG = rounds_log()
FIRST, SECOND = LOG[LOG["session"] <= 15], LOG[LOG["session"] > 15]


def assert_reads_the_log(source, **settings):
    run, block = read(source, **settings)
    assert contents(block) == contents(read(LOG, **settings)[1])
    assert run.reading.notes == []


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_hive_folders_give_their_columns(suffix, tmp_path):
    log = LOG.assign(mode=LOG["mode"].replace("bonus", "a/b c"))
    for (stake, mode), rows in log.groupby(["stake", "mode"]):
        folder = tmp_path / f"stake={stake}" / f"mode={mode.replace('/', '%2F')}"
        write(rows.drop(columns=["stake", "mode"]), folder / f"part-0.{suffix}")
    for source in (tmp_path, tmp_path / "*" / "*" / "part-*"):
        assert contents(read(source, by="mode")[1]) == contents(read(log, by="mode")[1])
    assert set(read(tmp_path / "stake=2.0")[1].stake) == {2}


def test_a_hive_folder_of_nulls(tmp_path):
    write(LOG.drop(columns="stake"), tmp_path / "stake=__HIVE_DEFAULT_PARTITION__" / "a.parquet")
    with pytest.raises(InputError, match="column 'stake' is blank"):
        read(tmp_path)


@pytest.mark.parametrize("source", ["", "table", "table/data", "table/data/day=1", "**/*.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_whose_log_says_which_files_are_live(source, log, kind, tmp_path):
    write(LOG, tmp_path / "table/data/day=1/part.parquet")
    saved(tmp_path / "table", "{}", log)
    with pytest.raises(InputError, match=f"{kind} table.*live rows as a frame"):
        read(tmp_path / source)


@pytest.mark.parametrize("source", ["", "**", "**/*", "*"])
def test_a_glob_skips_what_a_folder_skips(source, tmp_path):
    write(FIRST, tmp_path / "a.parquet")
    write(SECOND, tmp_path / "day" / "b.parquet")
    for name in ("_temporary/0/c.parquet", ".hidden/c.parquet", "out/sweep.csv", "games/a.csv"):
        write(rounds_log(1), tmp_path / name)
    for name in (".gia-output", "out/.gia-output", "result.json", "junit.xml", "old.gia", "a.md"):
        saved(tmp_path, "text", name)
    assert_reads_the_log(tmp_path / source)


@pytest.mark.parametrize("source", ["", "**/*.csv"])
def test_links_are_followed_once(source, tmp_path):
    write(FIRST, tmp_path / "run/day1/a.csv")
    write(SECOND, tmp_path / "elsewhere/b.csv")
    for name, target in {"day2": "../elsewhere", "latest": "day1", "day1/up": ".."}.items():
        (tmp_path / "run" / name).symlink_to(target)
    assert_reads_the_log(tmp_path / "run" / source)


@pytest.mark.parametrize("source", ["", "*.csv"])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (os.mkfifo, "a pipe or a device"),
        (lambda path: path.symlink_to(os.devnull), "a pipe or a device"),
        (lambda path: path.symlink_to("gone"), "a link that leads nowhere"),
    ],
)
def test_a_part_that_is_no_file(source, make, message, tmp_path):
    write(LOG, tmp_path / "a.csv")
    make(tmp_path / "b.csv")
    with pytest.raises(InputError, match=rf"b\.csv is {message}"):
        fingerprint(tmp_path / source)


@pytest.mark.parametrize("source", ["", "**/*.csv"])
def test_a_folder_that_cannot_be_listed(source, tmp_path, monkeypatch):
    write(FIRST, tmp_path / "a.csv")
    write(SECOND, tmp_path / "locked" / "b.csv")

    # Permissions do not stop root, as whom the tests may run.
    def listdir(path, listdir=os.listdir):
        if str(path).endswith("locked"):
            raise PermissionError("Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", listdir)
    with pytest.raises(InputError, match="locked cannot be read: Permission denied"):
        read(tmp_path / source)


def test_empty_parts_are_skipped(tmp_path):
    saved(tmp_path, "", "part-0.jsonl")
    saved(tmp_path, gzip.compress(b""), "part-1.jsonl.gz")
    write(LOG[:0], tmp_path / "part-2.parquet")
    write(LOG, tmp_path / "part-3.jsonl")
    write(LOG[:0], tmp_path / "part-4.csv")
    saved(tmp_path, "\n", "part-5.csv")
    assert_reads_the_log(tmp_path)


def test_a_file_that_may_be_a_part_is_never_passed_over(tmp_path):
    write(FIRST, tmp_path / "a.csv")
    saved(tmp_path, SECOND.to_csv(index=False), "b.txt")
    with pytest.raises(InputError, match=r"holds 'b\.txt'.*glob"):
        read(tmp_path)
    assert_reads_the_log(tmp_path / "*")


def test_the_stake_is_guessed_from_the_run_and_not_from_its_first_file(tmp_path):
    log = pd.DataFrame({"win": [40] + [0, 1.9] * 500})
    write(log[:1], tmp_path / "a.csv")
    write(log[1:], tmp_path / "b.csv")
    assert read(tmp_path)[0].in_stakes
