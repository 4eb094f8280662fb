"""From a stored result back to its object, by the dataclasses' annotations."""

import math
import pkgutil
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from gia_dist.results.base import FORMAT, Result


def rebuild_result(stored: Any) -> Result:
    """The inverse of `Result.to_dict`. A ValueError says why `stored` is no result."""
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise ValueError("it has no format number")
    if stored["format"] > FORMAT:
        raise ValueError(f"it has format {stored['format']}, which needs a later gia-dist")
    kind = _find_results().get(str(stored.get("job")))
    if kind is None:
        raise ValueError(f"no result belongs to the job {stored.get('job')!r}")
    return rebuild(kind, {"date": None} | stored)


def rebuild(annotation: Any, value: Any, where: str = "") -> Any:
    """The inverse of `plain`. Keys that are unknown are passed over."""
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Any:
        return value
    if kind in (Union, UnionType):
        return _rebuild_union(parts, value, where)
    if kind is Literal and value in parts:
        return value
    if is_dataclass(kind) and isinstance(value, dict):
        return _rebuild_dataclass(kind, value, where)
    if kind is dict and isinstance(value, dict):
        keys, items = parts or (Any, Any)
        parse_key = keys if keys in (int, float) else str
        return {parse_key(key): rebuild(items, v, f"{where}.{key}") for key, v in value.items()}
    if kind in (list, tuple) and isinstance(value, list):
        if kind is list or not parts or parts[-1] is ...:
            parts = (parts[0] if parts else Any,) * len(value)
        if len(parts) == len(value):
            return kind(rebuild(part, v, where) for part, v in zip(parts, value, strict=True))
    if kind is float and value is None:
        return math.nan  # JSON has no figure that is not finite.
    if type(value) is kind or (kind in (int, float) and type(value) in (int, float)):
        return value
    raise ValueError(f"its {where.lstrip('.')} cannot be {repr(value)[:40]}")


def _rebuild_union(choices: tuple[Any, ...], value: Any, where: str) -> Any:
    if value is None and NoneType in choices:
        return None
    errors = []
    for choice in choices:
        try:
            return rebuild(choice, value, where)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _rebuild_dataclass(kind: Any, stored: dict[str, Any], where: str) -> Any:
    annotations, values = _resolve_annotations(kind), {}
    for field in fields(kind):
        name, annotation = field.name, annotations[field.name]
        if not field.init:
            continue
        if name in stored:
            values[name] = rebuild(annotation, stored[name], f"{where}.{name}")
        elif field.default is field.default_factory is MISSING:
            values[name] = _fill_absent(annotation, f"{where}.{name}")
    return kind(**values)


def _fill_absent(annotation: Any, where: str) -> Any:
    """For a field that the release which stored the result did not have."""
    kind, parts = get_origin(annotation), get_args(annotation)
    if kind in (Union, UnionType) and NoneType in parts:
        return None
    if kind in (list, dict) or (kind is tuple and ... in parts):
        return kind()
    raise ValueError(f"it has no {where.lstrip('.')}")


_resolve_annotations = cache(get_type_hints)


@cache
def _find_results() -> dict[str, type[Result]]:
    """Each job's result, from the modules beside this one."""
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    members = [m for name in names for m in vars(import_module(f"{__package__}.{name}")).values()]
    results = [m for m in members if isinstance(m, type) and issubclass(m, Result)]
    return {result.job: result for result in results if "job" in vars(result)}
