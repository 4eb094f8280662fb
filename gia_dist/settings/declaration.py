"""How one setting is declared."""

from dataclasses import field
from typing import Any

from gia_dist.parsers import Parser, one_of


def setting(
    group: str,
    default: Any,
    parse: Parser | tuple[str, ...],
    help: str,
    metavar: str | None = None,
    *,
    repeats: bool = False,
    is_secret: bool = False,
) -> Any:
    """A dataclass field. The parser of an option that `repeats` gets a list of what was typed.

    One that `is_secret` is kept out of results and messages.
    """
    choices = parse if isinstance(parse, tuple) else None
    parse = one_of(parse) if isinstance(parse, tuple) else parse
    metadata: dict[str, Any] = {"group": group, "parse": parse, "choices": choices, "help": help}
    metadata |= {"metavar": metavar, "repeats": repeats, "is_secret": is_secret}
    return field(default=default, metadata=metadata)
