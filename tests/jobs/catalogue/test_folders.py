import os

import pytest

from gia_dist.errors import InputError
from gia_dist.jobs.catalogue.folders import paired_folders


def paired(folder, before, after):
    for side, names in (("v1", before), ("v2", after)):
        (folder / side).mkdir()
        for name in names:
            (folder / side / name).parent.mkdir(exist_ok=True)
            (folder / side / name).touch()
    _, entries = paired_folders(str(folder / "v1"), str(folder / "v2"), {})
    return {
        entry.name: tuple(
            run and os.path.basename(run) for run in (entry.baseline, entry.candidate)
        )
        for entry in entries
    }


def test_runs_pair_by_name_whatever_their_format(tmp_path):
    before = ["dice.v2.csv.gz", "slot/part-0.parquet", "old.csv", "README.md", ".hidden.csv"]
    after = ["dice.v2.parquet", "slot.CSV", "new.csv", "_SUCCESS"]
    assert paired(tmp_path, before, after) == {
        "dice.v2": ("dice.v2.csv.gz", "dice.v2.parquet"),
        "new": (None, "new.csv"),
        "old": ("old.csv", None),
        "slot": ("slot", "slot.CSV"),
    }


def test_two_runs_of_one_stem_keep_their_whole_names(tmp_path):
    assert paired(tmp_path, ["a.csv", "a.parquet"], ["a.csv"]) == {
        "a.csv": ("a.csv", "a.csv"),
        "a.parquet": ("a.parquet", None),
    }


def test_folders_that_cannot_be_paired(tmp_path):
    with pytest.raises(InputError, match="has no runs"):
        paired(tmp_path, ["a.csv"], ["notes.md"])
    with pytest.raises(InputError, match="no such folder"):
        paired_folders(str(tmp_path / "v1"), str(tmp_path / "v3"), {})
    with pytest.raises(InputError, match="two different"):
        paired_folders(str(tmp_path / "v1"), f"{tmp_path}/v1/", {})
