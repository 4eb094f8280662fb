"""One command, from its arguments to its exit code."""

import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from typing import Any

from gia_dist.cli import arguments
from gia_dist.cli.commands import Command
from gia_dist.errors import GiaError
from gia_dist.settings import Settings

ERROR = 2
AMPLE_MEMORY = 6_000_000_000
EXIT_CODES = {None: 0, "unchanged": 0, "changed": 1, "error": ERROR, "inconclusive": 3}


def run(argv: Sequence[str]) -> int:
    """Run a command in this process, and return its exit code. Every failure gives 2."""
    try:
        return _run(argv)
    # A library that calls `sys.exit(1)` must not pass for the verdict "changed".
    except BaseException as failure:
        if "--debug" in argv:
            with suppress(OSError):
                traceback.print_exception(failure)
        complain(_explain(failure))
        return ERROR


def complain(message: str) -> None:
    """Imports nothing and never fails, since a failed import may be what it reports."""
    inert = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    with suppress(Exception):
        sys.stderr.write(f"gia: error: {inert}\n")


def _explain(failure: BaseException) -> str:
    if isinstance(failure, GiaError):
        return str(failure)
    if isinstance(failure, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(failure, MemoryError):
        return "Out of memory. Try fewer --workers or a smaller --block-spins."
    return f"Unexpected {type(failure).__name__}: {failure}\nRun with --debug for the traceback."


def _run(argv: Sequence[str]) -> int:
    try:
        command, options = arguments.parse(argv)
    except arguments.Answered as answer:
        _print(answer.text)
        return 0
    except arguments.UsageError:
        if out := arguments.find_out_folder(argv):
            with suppress(GiaError):
                _withdraw(out, argv[0], argv)
        raise
    result = _work(command, options, argv)
    _show(command, result, options)
    code = EXIT_CODES[getattr(result, "verdict", None)]
    return 0 if options.exit_zero and code != ERROR else code


def _withdraw(out: str, job: str, argv: Sequence[str]) -> None:
    from gia_dist import report

    report.withdraw(out, job, _list_inputs(argv))


def _list_inputs(argv: Sequence[str]) -> list[str]:
    """Any word may name an input, even on a line that does not parse."""
    return [word.partition("=")[2] if word.startswith("--") else word for word in argv]


def _work(command: Command, options: Namespace, argv: Sequence[str]) -> Any:
    # A catalogue's workers divide the memory, and one with nothing to do must not wait for Dask.
    if command.name != "catalogue":
        _keep_pages(options)
    from gia_dist import report

    out = options.out
    if out is not None:
        _withdraw(out, command.name, argv)
    settings = arguments.given_settings(options, command.groups)
    Settings.parse(settings, command.groups)  # A slip is refused before the slow imports.
    if out is not None:
        report.prepare(out, command.name, _list_inputs(argv))
    with _precompile(command, settings), redirect_stdout(sys.stderr):
        result = command.job(options, settings)
    if out is not None:
        report.write(result, out)
    return result


def _keep_pages(options: Namespace) -> None:
    """Arrow's pool hands back its pages every second, and the next block faults them in again.

    Keeping them is an eighth faster, but needs memory to spare. Arrow reads this as it is imported.
    """
    if "pyarrow" in sys.modules:
        return
    from dask.utils import parse_bytes
    from distributed.system import MEMORY_LIMIT

    given = getattr(options, "memory", None)
    with suppress(ValueError, OverflowError):
        if min(parse_bytes(given or MEMORY_LIMIT), MEMORY_LIMIT) >= AMPLE_MEMORY:
            os.environ.setdefault("MIMALLOC_PURGE_DELAY", "10000")


def _precompile(command: Command, settings: dict[str, Any]) -> AbstractContextManager[None]:
    """Worth it only where this process will run the classifier, and has a second core."""
    if command.name not in ("demo", "sweep", "verify"):
        return nullcontext()
    from dask.system import CPU_COUNT

    from gia_dist.jobs.precompile import precompile_kernels

    parsed = Settings.parse(settings, command.groups)
    is_remote = parsed.scheduler or os.environ.get("DASK_SCHEDULER_ADDRESS")
    return nullcontext() if is_remote or (parsed.workers or CPU_COUNT) < 2 else precompile_kernels()


def _show(command: Command, result: Any, options: Namespace) -> None:
    from gia_dist import report

    if command.name == "simulate" and options.output == "-":
        return  # Standard output holds the run.
    if options.json:
        _print(report.json_text(result))
    elif not command.reports:
        _print(report.printable(result) + "\n")
    else:
        page = report.Folder(options.out).url(report.PAGE) if options.out else None
        _print(report.terminal_summary(result, sys.stdout, page))


def _print(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        raise GiaError(f"Cannot write to standard output: {error.strerror}.") from error
