"""The public functions' signatures and docstrings, against the settings' declarations."""

import doctest
import inspect
import re

import pytest

import gia_dist
from gia_dist import settings
from gia_dist.errors import SettingError
from gia_dist.games.names import SETUP

GROUPS = {
    "verify": settings.VERIFY,
    "summary": settings.SUMMARY,
    "profile": settings.PROFILE,
    "outliers": settings.OUTLIERS,
    "sweep": settings.SWEEP,
    "catalogue": settings.VERIFY,
}


def list_parameters(name):
    parameters = inspect.signature(getattr(gia_dist, name)).parameters.values()
    return [own for own in parameters if own.kind != own.VAR_KEYWORD]


@pytest.mark.parametrize("name", GROUPS)
def test_each_setting_is_a_keyword_with_its_default(name):
    sides = ("baseline_", "candidate_") if name in ("summary", "profile") else ()
    # In a catalogue, None leaves the manifest's value.
    expected = {
        own.name: None if name == "catalogue" else own.default
        for own in settings.list_fields(GROUPS[name])
        if not own.name.startswith(sides)
    }
    keywords = {o.name: o.default for o in list_parameters(name) if o.kind == o.KEYWORD_ONLY}
    assert {
        k: v for k, v in keywords.items() if k not in ("client", "out", "processes")
    } == expected


def test_simulate_takes_the_set_up_and_the_cluster_s_settings():
    keywords = {own.name: own.default for own in list_parameters("simulate")}
    expected = {own.name: own.default for own in settings.list_fields(settings.SIMULATE)}
    assert keywords.items() >= (expected | dict.fromkeys(SETUP)).items()


@pytest.mark.parametrize("name", [*GROUPS, "simulate", "Simulator", "load"])
def test_each_parameter_is_typed_and_described(name):
    text = inspect.getdoc(getattr(gia_dist, name))
    described = ", ".join(re.findall(r"^(\w[\w, ]*) : ", text, re.M)).split(", ")
    assert sorted(described) == sorted(own.name for own in list_parameters(name))
    assert all(own.annotation is not own.empty for own in list_parameters(name))
    assert "Examples\n--------\n>>> " in text


def test_the_examples_run(tmp_path, monkeypatch, client):
    monkeypatch.chdir(tmp_path)
    for seed, (name, fault) in enumerate({"baseline": None, "candidate": "thesis=0.5"}.items()):
        path = f"{name}.parquet"
        gia_dist.simulate("dice", path, spins=40_000, seed=seed, fault=fault, client=client)
    runs = 'baseline = "baseline.parquet"\ncandidate = "candidate.parquet"'
    (tmp_path / "catalogue.toml").write_text(f"[games.sevens]\n{runs}")
    for name in [*GROUPS, "simulate"]:
        [example] = doctest.DocTestFinder().find(getattr(gia_dist, name), globs=globals())
        assert doctest.DocTestRunner().run(example) == (0, len(example.examples))


def test_a_misspelt_keyword_is_refused_with_a_hint():
    with pytest.raises(SettingError, match="Did you mean 'alpha'"):
        gia_dist.verify("a", "b", alfa=0.05)
