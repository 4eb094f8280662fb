"""What a test lab needs in order to repeat a result."""

from collections.abc import Mapping
from typing import Any

from gia_dist.report import tables
from gia_dist.report.outline import Definitions, Section, bullets
from gia_dist.report.wording import fixed
from gia_dist.results.base import Reading, Result
from gia_dist.settings import list_fields
from gia_dist.wording import pluralize

# The estimators that each of these prefixes' settings belong to. The rest are the forests'.
_PREFIXES = {"svm_": "svm", "lstm_": "lstm"}
MOST_SEEDS = 40


def notes_section(readings: Mapping[str, Reading], general: list[str]) -> Section | None:
    notes = tables.notes(readings, general)
    if not notes:
        return None
    answer = f"There {'is' if len(notes) == 1 else 'are'} {pluralize(len(notes), 'note')}."
    return Section("Is there anything else to know?", answer, [bullets(notes)], is_open=True)


def provenance_section(
    result: Result, readings: Mapping[str, Reading], digests: Mapping[str, str | None] | None = None
) -> Section:
    entries = []
    for name, reading in readings.items():
        entries += [(name, reading.source), ("Read as", reading.description)]
        entries += [("Digest of the spins", (digests or {}).get(name) or "")]
        entries += [("Fingerprint of the files", reading.fingerprint or "")]
        entries += [("The simulator's seeds", _list_seeds(reading))]
    times = (f"{stage} {fixed(seconds, 2)} s" for stage, seconds in result.timings.items())
    entries += [("Settings", describe_settings(used_settings(result))), ("Time", "; ".join(times))]
    return Section(
        "How was this made?",
        f"By gia-dist {result.version}, with these inputs and settings.",
        [Definitions([(name, text) for name, text in entries if text])],
    )


def _list_seeds(reading: Reading) -> str:
    seeds = ", ".join(str(shard.seed) for shard in reading.shards[:MOST_SEEDS])
    rest = len(reading.shards) - MOST_SEEDS
    return f"{seeds}, and {rest:,} more in result.json" if rest > 0 else seeds


def used_settings(result: Result) -> dict[str, Any]:
    """Those that had a value, and whose stage ran."""
    groups = {field.name: field.metadata["group"] for field in list_fields()}
    idle = set()
    if getattr(result, "classifier", True) is None:
        idle |= {"classifier", "estimator"}
    if getattr(result, "extremes", True) is None:
        idle.add("outliers")
    estimator = str(result.settings.get("estimator"))
    varied = getattr(result, "setting", "").replace("-", "_")

    def is_used(name: str) -> bool:
        if groups.get(name) == "estimator" and varied != "estimator":
            owner = next((own for at, own in _PREFIXES.items() if name.startswith(at)), "trees")
            if not estimator.endswith(owner):
                return False
        return groups.get(name) not in idle and name not in (varied, "label")

    return {
        name: value
        for name, value in result.settings.items()
        if value is not False and value not in (None, {}, []) and is_used(name)
    }


def describe_settings(values: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{name.replace('_', '-')} {tables.setting_text(value)}" for name, value in values.items()
    )
