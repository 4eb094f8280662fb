"""The settings as keywords of the public functions. A test holds the two together."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from gia_dist.settings import list_fields

Function = TypeVar("Function", bound=Callable[..., Any])


def collect_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """From a function's `locals()`. Its `unknown` keywords are kept, to be refused with a hint."""
    names = arguments.keys() & {setting.name for setting in list_fields()}
    return {name: arguments[name] for name in sorted(names)} | arguments["unknown"]


def document_settings(function: Function) -> Function:
    """Add each setting in the signature to the docstring, in the words of its option's help."""
    parameters, lines = inspect.signature(function).parameters, []
    text = inspect.cleandoc(function.__doc__ or "")
    for setting in list_fields():
        parameter = parameters.get(setting.name)
        if parameter and f"\n{setting.name} : " not in text:
            choices = setting.metadata["choices"]
            kind = inspect.formatannotation(parameter.annotation).replace("collections.abc.", "")
            kind = "{" + ", ".join(map(repr, choices)) + "}" if choices else kind
            default = "optional" if parameter.default is None else f"default {parameter.default!r}"
            help = re.sub(r"--([\w-]+)", _name_keyword, setting.metadata["help"])
            lines.append(f"{setting.name} : {kind.removesuffix(' | None')}, {default}")
            lines += textwrap.wrap(f"    {help[0].upper()}{help[1:]}.", subsequent_indent="    ")
    section = "\n".join(["Other Parameters", "----------------", *lines, "", "Examples\n"])
    function.__doc__ = text.replace("Examples\n", section, 1)
    return function


def _name_keyword(option: re.Match[str]) -> str:
    return f"`{option[1].replace('-', '_')}`"
