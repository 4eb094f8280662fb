"""Stored results open as the objects that were stored. Never edit the files in tests/stored."""

import json
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

import pytest

import gia_dist
from gia_dist import report
from gia_dist.errors import InputError
from gia_dist.results.base import Line, plain
from gia_dist.results.loading import rebuild
from tests.processes import ROOT
from tests.report import examples

STORED = sorted((ROOT / "tests" / "stored").rglob("result.json"))


def list_leaves(value, path=()):
    if not value or not isinstance(value, dict | list):
        return [(path, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, item in items for leaf in list_leaves(item, (*path, key))]


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parent.relative_to(ROOT)}")
def test_an_earlier_release_s_result_opens_whole(file):
    stored, result = json.loads(file.read_text()), gia_dist.load(file)
    opened = dict(list_leaves(result.to_dict() | {"format": stored["format"]}))
    assert {path: opened[path] for path, _ in list_leaves(stored)} == dict(list_leaves(stored))
    assert result.job in report.html(result)
    assert result.date == stored.get("date")


def test_a_new_result_is_dated_in_utc():
    before = datetime.now(UTC).date().isoformat()
    assert before <= examples.verification().date <= datetime.now(UTC).date().isoformat()


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_each_kind_of_result_comes_back_from_a_file_a_folder_or_a_url(example, tmp_path):
    result, url = example(), f"memory://{tmp_path.name}"
    for out in (tmp_path / "odd [1] :: *", url):
        report.write(result, out)
        for source in (out, f"{out}/result.json"):
            loaded = gia_dist.load(source)
            assert (type(loaded), loaded.to_dict()) == (type(result), result.to_dict())


def test_the_jobs_own_results_come_back_equal(client, tmp_path):
    a, b, c = (tmp_path / side / "dice.parquet" for side in "abc")
    for path, seed, fault in ((a, 1, None), (b, 2, "thesis=0.5"), (c, 1, "thesis=0.01")):
        path.parent.mkdir()
        gia_dist.simulate("dice", path, spins=60_000, seed=seed, fault=fault, client=client)
    quick = {"sample_spins": 1000, "client": client}
    results = [
        gia_dist.verify(a, b, trees=10, client=client),
        gia_dist.verify(a, c, **quick),
        gia_dist.summary(a, rtp="99%", client=client),
        gia_dist.outliers(a, b, client=client),
        gia_dist.sweep(a, b, {"trees": [10]}, client=client),
        gia_dist.catalogue(a.parent, b.parent, **quick),
    ]
    for result in results:
        report.write(result, tmp_path / "out")
        assert gia_dist.load(tmp_path / "out") == result


@dataclass
class Later:
    """As a later release might declare a result."""

    kind: Literal["a", "b"]
    rate: float
    pair: tuple[float, str | None]
    by_lag: dict[int, "list[Line]"]
    reason: str | None
    columns: list[str]
    names: tuple[str, ...]
    seen: int = 7
    extra: dict[str, int] = field(default_factory=lambda: {"a": 1})


def test_any_annotation_is_followed():
    value = Later("b", 0.5, (1.0, None), {3: [Line("x", [None, 2.0])]}, "why", ["c"], ("d", "e"))
    assert rebuild(Later, json.loads(json.dumps(plain(value)))) == value


def test_fields_that_came_later_are_filled_in_and_unknown_keys_passed_over():
    old = rebuild(Later, {"kind": "a", "rate": None, "pair": [1, "x"], "dropped": 1})
    assert math.isnan(old.rate)
    assert old == Later("a", old.rate, (1, "x"), {}, None, [], ())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stored: [stored], "no format number"),
        (lambda stored: stored | {"format": 99}, "needs a later gia-dist"),
        (lambda stored: stored | {"job": "Result"}, "no result belongs"),
        (lambda stored: stored | {"verdict": "fine"}, "its verdict cannot be 'fine'"),
        (lambda stored: stored | {"run": {}}, "it has no run.reading"),
    ],
)
def test_what_is_no_result_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "result.json").write_text(json.dumps(change(examples.summary().to_dict())))
    with pytest.raises(InputError, match=cause):
        gia_dist.load(tmp_path)


def test_a_missing_or_cut_off_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        gia_dist.load(tmp_path)
    (tmp_path / "result.json").write_text(report.json_text(examples.summary())[:-20])
    with pytest.raises(InputError, match="cannot be opened as a result"):
        gia_dist.load(tmp_path)
