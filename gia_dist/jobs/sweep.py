"""The classifier's figures as settings vary."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Never

from distributed import Client

from gia_dist.engine import Engine, connect
from gia_dist.errors import InputError, SettingError
from gia_dist.jobs.classify import check_settings, compare
from gia_dist.jobs.featurize import featurize, get_feature_settings
from gia_dist.jobs.profiling import RemoteProfile, open_profiles, sample_of
from gia_dist.ratio.folds import FEWEST_SERIES
from gia_dist.results.classifier import Classification
from gia_dist.results.sweep import Sweep, SweepPoint
from gia_dist.runs.formats.pipes import as_pipe
from gia_dist.settings import SWEEP, Settings, list_fields
from gia_dist.settings.keywords import collect_settings, document_settings

Trial = tuple[int, Settings]  # A point's place in the sweep, and its settings.

TOO_FEW = f"The runs make too few series that differ; each needs {FEWEST_SERIES}."


@document_settings
def sweep(
    baseline: Any,
    candidate: Any,
    vary: Mapping[str, Sequence[Any]],
    *,
    client: Client | None = None,
    label: Mapping[str, object] | None = None,
    layout: str | None = None,
    column: Mapping[str, str | int] | None = None,
    stake: float | None = None,
    unit: float | None = None,
    na_is_loss: bool = False,
    dates: str | None = None,
    ids: str | None = None,
    by: str | None = None,
    outcome: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    baseline_layout: str | None = None,
    baseline_column: Mapping[str, str | int] | None = None,
    baseline_stake: float | None = None,
    baseline_unit: float | None = None,
    candidate_layout: str | None = None,
    candidate_column: Mapping[str, str | int] | None = None,
    candidate_stake: float | None = None,
    candidate_unit: float | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float = 120.0,
    block_spins: float = 2000000,
    progress: bool = False,
    sample_spins: float | None = None,
    control: Any = None,
    series: str = "windows",
    length: int = 500,
    features: str = "kernels",
    imputer: str = "soft-impute",
    estimator: Any = "extra-trees",
    calibration: str = "sigmoid",
    calibration_folds: int = 1,
    folds: int | None = None,
    train_series: int = 50000,
    tune: bool = False,
    trees: int = 200,
    max_features: float | str = "sqrt",
    max_depth: int | None = None,
    min_split: int = 2,
    min_leaf: int = 1,
    bootstrap: bool = False,
    svm_c: float = 1.0,
    svm_loss: str = "squared",
    lstm_layers: int = 2,
    lstm_units: int = 100,
    **unknown: Never,
) -> Sweep:
    """Run the classifier for each value of a setting, or each combination of several.

    Points share their reading, samples and features wherever their settings allow.

    Parameters
    ----------
    baseline, candidate : str, path or data frame
        The runs before and after the update. A string is a path, a glob or a URL.
    vary : mapping
        The values to try, by the setting's name.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    Sweep
        Its `points` hold the classifier's figures for each value.

    Examples
    --------
    >>> result = gia_dist.sweep("baseline.parquet", "candidate.parquet", {"trees": [10, 20]})
    >>> [point.value for point in result.points]
    [10, 20]
    """
    settings = Settings.parse(collect_settings(locals()), SWEEP)
    names, trials = _trials(settings, vary)
    found: dict[int, Classification | None] = {}
    readings = _group(enumerate(trials), _read_by)
    if len(readings) > 1 and any(map(as_pipe, (baseline, candidate, settings.control))):
        raise SettingError("This sweep reads the runs several times, and a pipe only allows one.")
    with connect(settings, client) as engine:
        for shared, alike in readings:
            runs = _open(engine, baseline, candidate, shared)
            found.update(_classify_each(engine, runs, alike))
        if not any(found.values()):
            raise InputError(f"{TOO_FEW} Give more spins, or a smaller --length.")
        fixed = settings.to_dict(SWEEP)
        points = [
            SweepPoint(_value(trial, names), found[place]) for place, trial in enumerate(trials)
        ]
        return Sweep(
            setting=", ".join(names),
            points=points,
            baseline=runs[0].run.reading,
            candidate=runs[1].run.reading,
            notes=_notes(points),
            settings={name: value for name, value in fixed.items() if name not in names},
            timings=dict(engine.timings),
        )


def _trials(settings: Settings, vary: Mapping[str, Any]) -> tuple[list[str], list[Settings]]:
    """The varied settings' names, and every point's settings, checked before any work."""
    if not isinstance(vary, Mapping) or not vary:
        raise SettingError("vary must name a setting and its values, as {'trees': [20, 200]} does.")
    choices = {name.replace("-", "_"): _choices(name, values) for name, values in vary.items()}
    trials = [
        settings.override(dict(zip(choices, values, strict=True)), SWEEP)
        for values in product(*choices.values())
    ]
    for trial in trials:
        check_settings(trial)
    return list(choices), trials


def _choices(name: str, values: Any) -> list[Any]:
    setting = {setting.name: setting for setting in list_fields(SWEEP)}.get(name.replace("-", "_"))
    if setting and setting.metadata["group"] in ("cluster", "labels"):
        raise SettingError(f"{name} never changes a result, so there is nothing to sweep.")
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise SettingError(f"vary needs a list of values for {name}.")
    # The word stands for no limit, as in max_depth=10,none.
    optional = setting is not None and setting.default is None
    return [None if optional and str(value).lower() == "none" else value for value in values]


def _group(
    trials: Iterable[Trial], key: Callable[[Settings], Hashable]
) -> list[tuple[Settings, list[Trial]]]:
    """The trials that have the same key, each group with the settings of its first."""
    groups: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial[1]), []).append(trial)
    return [(group[0][1], group) for group in groups.values()]


def _read_by(settings: Settings) -> Hashable:
    return repr(settings.to_dict(("reading", "sample"))), id(settings.control)


def _open(engine: Engine, baseline: Any, candidate: Any, settings: Settings) -> list[RemoteProfile]:
    control = [] if settings.control is None else [settings.control]
    runs = open_profiles(engine, [baseline, candidate, *control], settings)
    if any(own.run.tables for own in runs):
        raise InputError("A prize table has no series. Give two simulator runs instead.")
    return runs


def _classify_each(
    engine: Engine, runs: list[RemoteProfile], trials: list[Trial]
) -> Iterator[tuple[int, Classification | None]]:
    for shared, alike in _group(trials, get_feature_settings):
        with engine.stage("features"):
            samples = [sample_of(engine, run) for run in runs]
            features = featurize(engine, samples, runs[0].run.step_spins, shared)
        for place, settings in alike:
            with engine.stage("classifier"):
                figures = None if features is None else compare(engine, features, settings)
            yield place, figures


def _value(settings: Settings, names: list[str]) -> Any:
    described = settings.to_dict()
    values = ["none" if described[name] is None else described[name] for name in names]
    return values[0] if len(values) == 1 else ", ".join(map(str, values))


def _notes(points: list[SweepPoint]) -> list[str]:
    """Each of the points' notes once, with the values that it is true of unless that is all."""
    values: dict[str, list[str]] = {}
    for point in points:
        for note in point.classifier.notes if point.classifier else [TOO_FEW]:
            values.setdefault(note, []).append(str(point.value))
    return [
        note if len(where) == len(points) else f"At {'; '.join(where)}: {note}"
        for note, where in values.items()
    ]
