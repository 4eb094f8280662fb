"""Every setting, declared once for the command line, Python and the manifest."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.parsers import (
    Parser,
    count,
    expecting,
    number,
    one_of,
    parsed,
    share,
    suggestion,
    switch,
)

ROLES = ("session", "round", "stake", "win", "net")


def _columns(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        pairs = [value] if isinstance(value, str) else value
        value = dict(str(pair).partition("=")[::2] for pair in pairs)
    if not all(role in ROLES and name for role, name in value.items()):
        raise ValueError(f"ROLE=NAME, with a role from {', '.join(ROLES)}")
    return dict(value)


def _max_features(value: Any) -> str | float:
    if value in ("sqrt", "log2"):
        return str(value)
    return expecting("sqrt, log2 or a share up to 1", number(0, math.nextafter(1, 2)))(value)


def _as_given(value: Any) -> Any:
    return value


def _setting(
    group: str,
    default: Any,
    parse: Parser | tuple[str, ...],
    help: str,
    metavar: str | None = None,
) -> Any:
    choices = parse if isinstance(parse, tuple) else None
    parse = one_of(parse) if isinstance(parse, tuple) else parse
    metadata = {"group": group, "parse": parse, "choices": choices, "help": help}
    return field(default=default, metadata={**metadata, "metavar": metavar})


@dataclass(frozen=True)
class Settings:
    """Checked settings; build them with `Settings.parse`.

    Commands take whole groups. The `cluster` group never changes a result.
    """

    seed: int = _setting("seed", 0, count(0), "seed of every random choice", "S")

    scheduler: str | None = _setting(
        "cluster", None, str, "an existing Dask cluster; default: an embedded one", "ADDRESS"
    )
    workers: int | None = _setting(
        "cluster", None, count(1), "cores of the embedded cluster; default: all", "N"
    )
    memory: str | None = _setting(
        "cluster", None, str, "total memory of the embedded cluster, such as 8GB", "SIZE"
    )
    timeout: float = _setting(
        "cluster", 120.0, number(0), "how long to wait for a scheduler or workers", "SECONDS"
    )
    block_spins: int = _setting(
        "cluster", 2_000_000, count(1), "about how many rows one task reads", "N"
    )
    progress: bool = _setting("cluster", False, switch, "show progress on standard error")

    layout: str | None = _setting(
        "reading", None, ("thesis", "rounds", "stake"), "default: found from the columns"
    )
    column: Mapping[str, str] | None = _setting(
        "reading",
        None,
        _columns,
        f"the column for a role ({', '.join(ROLES)}), or none",
        "ROLE=NAME",
    )
    stake: float | None = _setting(
        "reading", None, number(0), "the stake of every spin, where the run has none", "X"
    )
    na_is_loss: bool = _setting("reading", False, switch, "read a missing amount as a lost bet")
    ids: str | None = _setting(
        "reading", None, ("per-file", "global"), "what one session id in several files means"
    )
    by: str | None = _setting(
        "reading", None, str, "also compare within each value of this column", "COLUMN"
    )

    alpha: float = _setting(
        "verdict", 0.01, number(0, 0.5), "false-alarm rate of the whole verdict", "A"
    )
    margin: float | None = _setting(
        "verdict",
        None,
        share(0.5),
        "largest RTP difference that counts as unchanged; default: 2%, or 0.003 deviations of "
        "one spin where the stake is unknown",
        "M",
    )
    max_win: float | None = _setting(
        "verdict", None, number(0), "the game's largest possible win, in stakes", "X"
    )

    expect_rtp: float | None = _setting(
        "comparison", None, share(2), "the candidate's intended RTP, after a planned change", "R"
    )
    rtp: float | None = _setting("summary", None, share(2), "the declared RTP to test", "R")
    top: int = _setting("outliers", 20, count(1), "how many abnormal sessions to list", "N")

    control: Any = _setting(  # noqa: RUF009 - it returns a field.
        "classifier",
        None,
        _as_given,
        "a second run of the unchanged game; default: the baseline's two halves",
        "RUN",
    )
    series: str = _setting(
        "classifier", "windows", ("windows", "joined"), "equal windows, or whole sessions joined"
    )
    length: int = _setting("classifier", 500, count(0), "spins in a series", "SPINS")
    features: str = _setting(
        "classifier", "kernels", ("kernels", "tsfresh"), "what computes the features"
    )
    imputer: str = _setting(
        "classifier", "soft-impute", ("soft-impute", "fancyimpute"), "what fills missing features"
    )
    estimator: str = _setting(
        "classifier",
        "extra-trees",
        ("extra-trees", "sklearn-extra-trees", "svm", "lstm"),
        "the base estimator",
    )
    calibration: str = _setting(
        "classifier",
        "sigmoid",
        ("none", "histogram", "kde", "isotonic", "interpolated", "sigmoid"),
        "how scores become probabilities",
    )
    calibration_folds: int = _setting(
        "classifier", 1, count(1), "calibration folds to average over", "N"
    )
    folds: int | None = _setting(
        "classifier", None, count(3), "cross-validation folds; default: by series length", "N"
    )
    sample_spins: int = _setting(
        "classifier", 10_000_000, count(1000), "most spins of a run that are made into series", "N"
    )
    train_series: int = _setting(
        "classifier", 50_000, count(20), "most series that one fold trains on", "N"
    )
    tune: bool = _setting("classifier", False, switch, "search the estimator's parameters first")

    trees: int = _setting("estimator", 200, count(1), "trees in the forest", "N")
    max_features: str | float = _setting(
        "estimator", "sqrt", _max_features, "features tried a split: sqrt, log2 or a share", "K"
    )
    max_depth: int | None = _setting("estimator", None, count(1), "deepest level of a tree", "N")
    min_split: int = _setting("estimator", 2, count(2), "fewest series in a node to split", "N")
    min_leaf: int = _setting("estimator", 1, count(1), "fewest series in a leaf", "N")
    bootstrap: bool = _setting("estimator", False, switch, "grow each tree on a resample")
    svm_c: float = _setting("estimator", 1.0, number(0), "the SVM's penalty, C", "C")
    svm_loss: str = _setting("estimator", "squared", ("epsilon", "squared"), "the SVM's loss")
    lstm_layers: int = _setting("estimator", 2, count(1), "layers of the LSTM", "N")
    lstm_units: int = _setting("estimator", 100, count(1), "units in an LSTM layer", "N")

    @classmethod
    def parse(cls, values: Mapping[str, Any], groups: tuple[str, ...] | None = None) -> "Settings":
        """Check values as users type or pass them. With `groups`, other settings are refused."""
        return cls().updated(values, groups)

    def updated(
        self, values: Mapping[str, Any], groups: tuple[str, ...] | None = None
    ) -> "Settings":
        known = {setting.name: setting for setting in declared(groups)}
        checked = {}
        for key, value in values.items():
            name = key.replace("-", "_")
            if name not in known:
                raise SettingError(f"There is no setting {key!r} here.{suggestion(name, known)}")
            checked[name] = _parsed(known[name], value)
        return replace(self, **checked)

    def to_dict(self, groups: tuple[str, ...] | None = None) -> dict[str, Any]:
        """The settings that bear on a result, fit for JSON."""
        plain = (type(None), bool, int, float, str, dict)
        values = {
            setting.name: getattr(self, setting.name)
            for setting in declared(groups)
            if setting.metadata["group"] != "cluster"
        }
        return {
            name: value if isinstance(value, plain) else _described(value)
            for name, value in values.items()
        }


# The groups that each job takes.
SIMULATE = ("seed", "cluster")
SUMMARY = (*SIMULATE, "reading", "verdict", "summary")
OUTLIERS = (*SIMULATE, "reading", "outliers")
SWEEP = (*SIMULATE, "reading", "classifier", "estimator")
VERIFY = (*SWEEP, "verdict", "comparison", "outliers")


def declared(groups: tuple[str, ...] | None = None) -> list[Field[Any]]:
    return [f for f in fields(Settings) if groups is None or f.metadata["group"] in groups]


def _parsed(setting: Field[Any], value: Any) -> Any:
    if value is None:
        return setting.default
    if setting.name == "estimator" and hasattr(value, "fit"):
        return value
    return parsed(setting.name, setting.metadata["parse"], value)


def _described(value: Any) -> str:
    # A frame's text would put its rows in the result.
    return "a data frame" if hasattr(value, "columns") else str(value)
