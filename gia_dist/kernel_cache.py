"""Compiled kernels on disk, each named by a digest of all that it was compiled from.

A file is thus never stale, and a folder that is full, read-only or shared does no harm.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from gia_dist import private_api
from gia_dist.atomic import replace_file

# Parsing the files would add a tenth of a second to every command.
IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
COMMENT = re.compile("#.*")


class KernelCache:
    """The compiled forms of one function. numba calls these methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._file = Path(function.__code__.co_filename).absolute()
        # Read now: an upgrade may replace the files before this process compiles what it imported.
        self._sources = digest_sources(function.__module__, self._file)

    @property
    def cache_path(self) -> str:
        return str(self._folders()[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._name(signature, context)
        for folder in self._folders():
            # Whatever is wrong with a file, compiling again mends it.
            with suppress(Exception):
                return private_api.load_kernel((folder / name).read_bytes(), context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if (data := private_api.dump_kernel(compiled)) is None:
            return
        name = self._name(signature, compiled.target_context)
        for folder in self._folders():
            with suppress(OSError):
                replace_file(folder / name, data)
                return

    def _name(self, signature: Any, context: Any) -> str:
        function = self._function
        key = (
            self._sources,
            function.__module__,
            function.__code__.co_firstlineno,
            str(signature),
            private_api.describe_processor(context),
            (sys.implementation.cache_tag, numba.__version__, np.__version__),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return f"{function.__name__.strip('<>')}-{digest[:32]}.kernel"

    def _folders(self) -> list[Path]:
        """A kernel is read from any of these, and written to the first that takes it."""
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        first = Path(chosen, "gia-dist") if chosen else self._file.parent / "__pycache__"
        return [first, Path(home, "gia-dist")] if os.path.isabs(home) else [first]


@cache
def digest_sources(module: str, file: Path) -> str:
    """A digest of the module's file and of all that it imports from its package, at any remove.

    A kernel holds copies of the kernels and constants that it uses, so any of these may change it.
    """
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    package = module.partition(".")[0]
    found, unread = {file}, [file]
    while unread:
        imported = _read_module(unread.pop(), root, package)[1] - found
        found |= imported
        unread += imported
    digests = (_read_module(path, root, package)[0] for path in sorted(found))
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _read_module(file: Path, root: Path, package: str) -> tuple[bytes, set[Path]]:
    """The file's digest, and the package's files that it imports."""
    source = file.read_bytes()
    imported = set()
    for origin, names in IMPORT.findall(COMMENT.sub("", source.decode())):
        for name in re.findall(r"[\w.]+", names):
            parts = f"{origin}.{name}".strip(".").split(".")
            if parts[0] == package:
                # The name is either a module or something in one.
                imported.add(_find_module(root, *parts) or _find_module(root, *parts[:-1]) or file)
    return hashlib.sha256(source).digest(), imported


@cache
def _find_module(root: Path, *parts: str) -> Path | None:
    path = root.joinpath(*parts)
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)
