"""A command or a function as a run, and the playing of one shard of it."""

import os
import pickle
import re
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle

from gia_dist.errors import InputError, SettingError, SimulatorError
from gia_dist.results.base import Shard
from gia_dist.runs.formats.pipes import Pipe
from gia_dist.runs.sources import redact
from gia_dist.settings.simulating import parse_command
from gia_dist.simulators.process import Process, ShardError

HOST = str(Path(__file__).with_name("host.py"))
OUTPUT = "its output"
IDLE_SECONDS = 10  # For which a function's process is kept for the next shard.
_SECRET = r"[\w.-]*(?:pass|pwd|secret|token|key|auth|credential|licen[cs]e)[\w.-]*"

_lock = threading.Lock()
_idle: dict[Process, tuple[str, str]] = {}  # With the job and the run that each serves.


@dataclass(frozen=True)
class Assignment:
    """What a worker is asked to play."""

    job: str
    run: str  # "baseline", "candidate" or "run".
    shard: Shard
    seconds: float  # The time limit.
    is_cancelled: Callable[[], bool] = bool


@dataclass
class Output:
    source: Any  # A pipe, a path or a frame.
    last_byte: Callable[[], bytes] = lambda: b"\n"  # Once it has been read.
    ending: str = ""  # A command's exit code and standard error, once it has ended.


class Simulator:
    """A run that gia simulates for itself, in shards, until the verdict is known.

    Parameters
    ----------
    command_or_function : str, sequence of str or callable
        A command, as a list of words or as a string that is split like a shell's line. It never
        meets a shell. ``{seed}`` and ``{spins}`` are filled in, and it writes a run to standard
        output, or to the path that replaces ``{output}``. Or a function that takes `seed` and
        `spins`, and returns a data frame. It is pickled, and runs in a process of its own.
    cwd : str or path, optional
        The folder that it runs in, on workers that have it. The default is the current one.

    Examples
    --------
    >>> candidate = gia_dist.Simulator("./sim --seed {seed} --spins {spins}")
    >>> gia_dist.verify("released.gia", candidate).verdict  # doctest: +SKIP
    'unchanged'
    """

    def __init__(
        self,
        command_or_function: str | Sequence[str | os.PathLike[str]] | Callable[..., Any],
        *,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        if os.name != "posix":
            raise SettingError("Simulators can be run on Linux and macOS only. Give files instead.")
        self.cwd = os.path.abspath(cwd or ".")
        self.words: tuple[str, ...] = ()
        self._pickled = b""
        if callable(command_or_function):
            self._pickled, self.name = _pickle_function(command_or_function)
            self._paths = [os.path.abspath(path) for path in sys.path]
            return
        try:
            self.words = parse_command(command_or_function)
        except ValueError as error:
            raise SettingError(f"A simulator must be a function, or {error}.") from None
        self.name = " ".join(_quote(self._hide_secrets(word)) for word in self.words)

    def __repr__(self) -> str:
        return f"Simulator({self.name!r})"

    @contextmanager
    def play(self, assignment: Assignment) -> Iterator[Output]:
        """The shard's output, to be read within the block. A fault there is the simulator's."""
        with (self._run_command if self.words else self._call_function)(assignment) as output:
            yield output

    @contextmanager
    def _run_command(self, assignment: Assignment) -> Iterator[Output]:
        writes_file = any("{output}" in word for word in self.words)
        folder = tempfile.mkdtemp(prefix="gia-shard-") if writes_file else ""
        path, shard = os.path.join(folder, "run.parquet"), assignment.shard
        values = {"{seed}": str(shard.seed), "{spins}": str(shard.asked), "{output}": path}
        fill = partial(re.sub, r"\{(?:seed|spins|output)\}", lambda match: values[match[0]])
        try:
            process = Process(assignment.job, list(map(fill, self.words)), self.cwd, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        with self._watch(process, assignment, folder):
            if folder:
                process.require_success()
                output = _find_output(folder)
            else:
                output = Output(Pipe(OUTPUT, process.open_output), lambda: process.last_byte)
            yield output
            process.require_success()
        output.ending = process.close()

    @contextmanager
    def _call_function(self, assignment: Assignment) -> Iterator[Output]:
        requests: list[Any] = [(assignment.shard.seed, assignment.shard.asked)]
        owner = assignment.job, assignment.run
        with _lock:
            process = next((own for own in _idle if _idle[own] == owner), None)
            if process:
                del _idle[process]
        if process is None:
            process = Process(assignment.job, [sys.executable, "-P", HOST], self.cwd, "", True)
            requests.insert(0, (self._paths, self._pickled))
        with self._watch(process, assignment):
            with suppress(BrokenPipeError):
                process.input.write(b"".join(map(pickle.dumps, requests)))
                process.input.flush()
            try:
                frame = pickle.load(process.open_output())
            except (EOFError, pickle.UnpicklingError):
                raise ShardError("exited, and did not return a frame.") from None
            yield Output(frame)
        _keep_idle(process, owner)

    @contextmanager
    def _watch(self, process: Process, assignment: Assignment, folder: str = "") -> Iterator[None]:
        """Close the process on any fault, and explain those that are the simulator's."""
        process.allow(assignment.seconds, assignment.is_cancelled)
        try:
            yield
        except BaseException as error:
            ending = process.close()
            if not isinstance(error, InputError | ShardError):
                raise
            fault = str(error)
            if isinstance(error, InputError):
                fault = f"gave something that is not a run of spins: {fault}"
                fault = fault.replace(folder, "{output}") if folder else fault
                fault = re.sub(r"(?i)(s)ave the run to a file", r"\1end the run to {output}", fault)
            raise self.blame(assignment.run, assignment.shard, f"{fault} {ending}") from None

    def blame(self, run: str, shard: Shard, fault: str) -> SimulatorError:
        whose = "The simulator" if run == "run" else f"The {run}'s simulator"
        asked = f"asked for {shard.asked:,} spins with seed {shard.seed}"
        fault = self._hide_secrets(fault).rstrip()
        return SimulatorError(f"{whose} ({self.name}), {asked}, {fault}")

    def _hide_secrets(self, text: str) -> str:
        """The values of options such as --api-key, and the credentials in URLs."""
        line = "\0".join(self.words)
        for value in re.findall(rf"(?i)(?:\0--?{_SECRET}\0|\b{_SECRET}[=:] ?)([^\0]+)", line):
            if not re.search(r"^--|\{(seed|spins|output)\}", value):
                text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", "***", text)
        return redact(text)


def _quote(word: str) -> str:
    return word if re.fullmatch(r"[\w{}*@%+=:,./-]+", word) else shlex.quote(word)


def _find_output(folder: str) -> Output:
    """The program may have added a suffix to the name."""
    if not (names := os.listdir(folder)):
        raise ShardError("wrote nothing to {output}.")
    path = os.path.join(folder, "run.parquet" if "run.parquet" in names else min(names))
    if not os.path.isfile(path):
        return Output(path)
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 1, 0))
        last = file.read()
    return Output(path, lambda: last)


def _keep_idle(process: Process, owner: tuple[str, str]) -> None:
    """The job's end stops it too, but a client that is killed never tells us."""

    def close() -> None:
        with _lock:
            if _idle.get(process) is not owner:
                return
            del _idle[process]
        process.close()

    with _lock:
        _idle[process] = owner
    timer = threading.Timer(IDLE_SECONDS, close)
    timer.daemon = True
    timer.start()


def _pickle_function(function: Callable[..., Any]) -> tuple[bytes, str]:
    """Also its name. A module that another process could not import travels with it."""
    inner = getattr(function, "func", function)
    name = f"the function {getattr(inner, '__name__', type(inner).__name__)}"
    module = sys.modules.get(getattr(inner, "__module__", None) or "")
    travels = (
        module is not None
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        and not PathFinder.find_spec(module.__name__.partition(".")[0])
    )
    with _lock:
        if travels:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(function), name
        except Exception as error:
            raise SettingError(
                f"A simulator runs in another process, and {name} cannot be pickled for it: "
                f"{error}. Open files, locks and connections inside the function."
            ) from None
        finally:
            if travels:
                cloudpickle.unregister_pickle_by_value(module)
