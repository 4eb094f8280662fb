"""Every setting, declared once for the command line, Python and the manifest."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, fields, replace
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.parsers import (
    DeclaredRtp,
    count,
    declared_rtp,
    expecting,
    number,
    parse_option,
    share,
    suggestion,
    switch,
)
from gia_dist.settings.declaration import setting
from gia_dist.settings.outcomes import OutcomeSettings
from gia_dist.settings.reading import ReadingSettings
from gia_dist.settings.simulating import SimulatorSettings


def _max_features(value: Any) -> str | float:
    if value in ("sqrt", "log2"):
        return str(value)
    return expecting("sqrt, log2 or a share up to 1", number(0, math.nextafter(1, 2)))(value)


def _parse_labels(value: Any) -> dict[str, str]:
    pairs: list[Any] = [value]
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif isinstance(value, str | list | tuple):
        pairs = [str(text).split("=", 1) for text in (pairs if isinstance(value, str) else value)]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 and pair[0] for pair in pairs):
        raise ValueError("NAME=VALUE, or a mapping of names to values")
    return {str(name): str(text) for name, text in pairs}


def _as_given(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Settings(ReadingSettings, OutcomeSettings, SimulatorSettings):
    """Checked settings; build them with `Settings.parse`.

    Commands take whole groups. The `cluster` group never changes a result.
    """

    seed: int = setting("seed", 0, count(0), "seed of every random choice", "S")

    label: Mapping[str, str] | None = setting(
        "labels",
        None,
        _parse_labels,
        "text to keep in the result and show on its report, such as build=1234",
        "NAME=VALUE",
        repeats=True,
    )

    scheduler: str | None = setting(
        "cluster", None, str, "an existing Dask cluster; default: an embedded one", "ADDRESS"
    )
    workers: int | None = setting(
        "cluster", None, count(1), "cores of the embedded cluster; default: all", "N"
    )
    memory: str | None = setting(
        "cluster", None, str, "total memory of the embedded cluster, such as 8GB", "SIZE"
    )
    timeout: float = setting(
        "cluster",
        120.0,
        number(0),
        "how long to wait for a scheduler, for workers, or for a simulator that has stalled",
        "SECONDS",
    )
    block_spins: int = setting(
        "cluster", 2_000_000, count(1), "about how many rows one task reads", "N"
    )
    progress: bool = setting("cluster", False, switch, "show progress on standard error")

    sample_spins: int | None = setting(
        "sample",
        None,
        count(1000),
        "most spins of a run that are kept whole, for the classifier and the spin-by-spin "
        "comparison; default: 10 million, or fewer where --memory is small",
        "N",
    )

    alpha: float = setting(
        "verdict", 0.01, number(0, 0.5), "false-alarm rate of the whole verdict", "A"
    )
    margin: float | None = setting(
        "verdict",
        None,
        share(0.5),
        "largest RTP difference that counts as unchanged; default: 2%, or 0.003 deviations of "
        "one spin where the stake is unknown",
        "M",
    )
    max_win: float | None = setting(
        "verdict", None, number(0), "the game's largest possible win, in stakes", "X"
    )

    expect_rtp: DeclaredRtp | None = setting(
        "comparison",
        None,
        declared_rtp,
        "the candidate's intended RTP, after a planned change",
        "R",
    )
    expect_identical: bool = setting(
        "comparison",
        False,
        switch,
        "a refactoring: any spin that differs or is missing is a change",
    )
    expect_rng_change: bool = setting(
        "comparison",
        False,
        switch,
        "the generator is used differently on purpose, so same-seed runs get the "
        "statistical verdict",
    )
    rtp: DeclaredRtp | None = setting(
        "summary", None, declared_rtp, "the declared RTP to test", "R"
    )
    top: int = setting("outliers", 20, count(1), "how many abnormal sessions to list", "N")

    control: Any = setting(
        "classifier",
        None,
        _as_given,
        "a second run of the unchanged game; default: the baseline's two halves",
        "RUN",
    )
    series: str = setting(
        "classifier", "windows", ("windows", "joined"), "equal windows, or whole sessions joined"
    )
    length: int = setting("classifier", 500, count(0), "spins in a series", "SPINS")
    features: str = setting(
        "classifier", "kernels", ("kernels", "tsfresh"), "what computes the features"
    )
    imputer: str = setting(
        "classifier", "soft-impute", ("soft-impute", "fancyimpute"), "what fills missing features"
    )
    estimator: str = setting(
        "classifier",
        "extra-trees",
        ("extra-trees", "sklearn-extra-trees", "svm", "lstm"),
        "the base estimator",
    )
    calibration: str = setting(
        "classifier",
        "sigmoid",
        ("none", "histogram", "kde", "isotonic", "interpolated", "sigmoid"),
        "how scores become probabilities",
    )
    calibration_folds: int = setting(
        "classifier", 1, count(1), "calibration folds to average over", "N"
    )
    folds: int | None = setting(
        "classifier", None, count(3), "cross-validation folds; default: by series length", "N"
    )
    train_series: int = setting(
        "classifier", 50_000, count(20), "most series that one fold trains on", "N"
    )
    tune: bool = setting("classifier", False, switch, "search the estimator's parameters first")

    trees: int = setting("estimator", 200, count(1), "trees in the forest", "N")
    max_features: str | float = setting(
        "estimator", "sqrt", _max_features, "features tried a split: sqrt, log2 or a share", "K"
    )
    max_depth: int | None = setting("estimator", None, count(1), "deepest level of a tree", "N")
    min_split: int = setting("estimator", 2, count(2), "fewest series in a node to split", "N")
    min_leaf: int = setting("estimator", 1, count(1), "fewest series in a leaf", "N")
    bootstrap: bool = setting("estimator", False, switch, "grow each tree on a resample")
    svm_c: float = setting("estimator", 1.0, number(0), "the SVM's penalty, C", "C")
    svm_loss: str = setting("estimator", "squared", ("epsilon", "squared"), "the SVM's loss")
    lstm_layers: int = setting("estimator", 2, count(1), "layers of the LSTM", "N")
    lstm_units: int = setting("estimator", 100, count(1), "units in an LSTM layer", "N")

    @classmethod
    def parse(cls, values: Mapping[str, Any], groups: tuple[str, ...] | None = None) -> "Settings":
        """Check values as users type or pass them. With `groups`, other settings are refused."""
        return cls().override(values, groups)

    def override(
        self, values: Mapping[str, Any], groups: tuple[str, ...] | None = None
    ) -> "Settings":
        known = {field.name: field for field in list_fields(groups)}
        checked = {}
        for key, value in values.items():
            name = key.replace("-", "_")
            if name not in known:
                raise SettingError(f"There is no setting {key!r} here.{suggestion(name, known)}")
            checked[name] = _parse(known[name], value)
        if self.label and "label" in checked:
            checked["label"] = {**self.label, **(checked["label"] or {})}
        settings = replace(self, **checked)
        if settings.expect_identical and settings.expect_rng_change:
            raise SettingError("Give one of --expect-identical and --expect-rng-change, not both.")
        return settings

    def to_dict(self, groups: tuple[str, ...] | None = None) -> dict[str, Any]:
        """The settings that bear on a result, fit for JSON."""
        plain = (type(None), bool, int, float, str, dict)
        values = {
            field.name: getattr(self, field.name)
            for field in list_fields(groups)
            if field.metadata["group"] != "cluster" and not field.metadata["is_secret"]
        }
        for name in ("expect_rtp", "rtp"):
            if values.get(name):
                values |= {name: float(values[name]), f"{name}_tolerance": values[name].tolerance}
        return {
            name: value if isinstance(value, plain) else _describe(value)
            for name, value in values.items()
        }


# The groups that each job takes.
SIMULATE = ("seed", "cluster")
SUMMARY = (*SIMULATE, "labels", "reading", "verdict", "summary", "simulator", "looks", "shards")
_SAMPLED = (*SIMULATE, "reading", "sample")
PROFILE = (*_SAMPLED, "simulator", "size", "shards")
OUTLIERS = (*_SAMPLED, "labels", "outliers")
SWEEP = (*_SAMPLED, "labels", "classifier", "estimator")
_JUDGED = ("classifier", "estimator", "verdict", "comparison", "outliers")
DEMO = (*SIMULATE, "labels", "sample", *_JUDGED)
VERIFY = (*DEMO, "reading", "simulators", "looks", "shards")


def list_fields(groups: tuple[str, ...] | None = None) -> list[Field[Any]]:
    return [f for f in fields(Settings) if groups is None or f.metadata["group"] in groups]


def _parse(field: Field[Any], value: Any) -> Any:
    if value is None:
        return field.default
    if field.name == "estimator" and hasattr(value, "fit"):
        return value
    try:
        return parse_option(field.name, field.metadata["parse"], value)
    except SettingError as error:
        if field.metadata["is_secret"]:
            raise SettingError(f"{str(error).partition('; got ')[0]}.") from None
        raise


def _describe(value: Any) -> str:
    # A frame's text would put its rows in the result.
    return "a data frame" if hasattr(value, "columns") else str(value)
