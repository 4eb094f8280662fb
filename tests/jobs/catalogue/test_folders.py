import os

import pytest

import gia_dist
from gia_dist import report
from gia_dist.errors import InputError
from gia_dist.jobs.catalogue.folders import pair_folders
from tests.report import examples


def paired(folder, before, after):
    for side, names in (("v1", before), ("v2", after)):
        (folder / side).mkdir()
        for name in names:
            (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / side / name).touch()
    entries = pair_folders(str(folder / "v1"), str(folder / "v2"), {}).games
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


def test_no_unfamiliar_name_drops_a_game(tmp_path):
    before = ["a.txt", "b.gz", "c.gia", "d", "e.dat", "_f.csv", "g.xlsx", "h.json"]
    after = ["a.txt", "b.csv.zst", "c.parquet", "d", "e.dat", "_f.csv", "g.csv", "h.jsonl"]
    games = paired(tmp_path, before, after)
    assert sorted(games.values()) == sorted(zip(before, after, strict=True))


def test_no_entry_takes_the_place_of_another(tmp_path):
    names = ["a.csv", "a.parquet", "a.csv.parquet", "a/part.csv"]
    assert paired(tmp_path, names, names) == {
        name: (name, name) for name in ("a", "a.csv", "a.csv.parquet", "a.parquet")
    }


def test_what_is_no_game_is_named_in_a_note(tmp_path):
    paired(tmp_path, ["a.csv", "README.md", "_SUCCESS"], ["a.csv"])
    for out in ("v2/results", "v2/gia-out/catalogue", "v2"):
        report.write(examples.summary(), tmp_path / out)
    manifest = pair_folders(str(tmp_path / "v1"), str(tmp_path / "v2"), {})
    assert [game.name for game in manifest.games] == ["a"]
    assert [note.partition(": ")[2] for note in manifest.notes] == [
        "README.md, _SUCCESS.",
        "gia-out, report-tables, report.html, result.json, results.",
    ]


def test_a_pipe_a_broken_link_and_an_empty_folder_are_errors(tmp_path):
    for side in ("v1", "v2"):
        (tmp_path / side / "empty").mkdir(parents=True)
        (tmp_path / side / "link.csv").symlink_to("absent")
        os.mkfifo(tmp_path / side / "pipe")
    games = gia_dist.catalogue(tmp_path / "v1", tmp_path / "v2").games
    assert {name: game.verdict for name, game in games.items()} == dict.fromkeys(
        ["empty", "link", "pipe"], "error"
    )


def test_two_runs_of_one_stem_keep_their_whole_names(tmp_path):
    assert paired(tmp_path, ["a.csv", "a.parquet"], ["a.csv"]) == {
        "a.csv": ("a.csv", "a.csv"),
        "a.parquet": ("a.parquet", None),
    }


def test_folders_that_cannot_be_paired(tmp_path):
    with pytest.raises(InputError, match="has no runs"):
        paired(tmp_path, ["a.csv"], ["notes.md"])
    with pytest.raises(InputError, match="no such folder"):
        pair_folders(str(tmp_path / "v1"), str(tmp_path / "v3"), {})
    with pytest.raises(InputError, match="two different"):
        pair_folders(str(tmp_path / "v1"), f"{tmp_path}/v1/", {})
