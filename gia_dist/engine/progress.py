"""Progress by stage, on standard error: bars on a terminal, plain lines elsewhere."""

import sys
import time

LOG_SECONDS = 15  # Between the lines of a long stage.


class Progress:
    """Shows nothing."""

    shown = False

    def say(self, line: str) -> None:
        """A line that stays."""

    def log(self, line: str) -> None:
        """A line for logs alone: on a terminal the bar says as much."""

    def begin(self, stage: str) -> None:
        """A stage starts, or starts again."""

    def advance(self, stage: str, share: float, status: str = "") -> None:
        """This share of a stage is done. A `status` says more than a percentage can."""

    def end(self, stage: str, seconds: float) -> None:
        """A stage has succeeded."""

    def close(self) -> None:
        """The job is over."""


def open_display() -> Progress:
    return Bars() if sys.stderr.isatty() else LogLines()


class LogLines(Progress):
    shown = True

    def __init__(self) -> None:
        self._logged_at: dict[str, float] = {}

    def say(self, line: str) -> None:
        # One write, so that the lines of stages that run side by side never mix.
        sys.stderr.write(f"{line}\n")
        sys.stderr.flush()

    def log(self, line: str) -> None:
        self.say(line)

    def begin(self, stage: str) -> None:
        self._logged_at[stage] = time.monotonic()

    def advance(self, stage: str, share: float, status: str = "") -> None:
        if time.monotonic() - self._logged_at[stage] >= LOG_SECONDS:
            self._logged_at[stage] = time.monotonic()
            self.say(f"{stage}: {status or f'{share:.0%}'}")

    def end(self, stage: str, seconds: float) -> None:
        self.say(f"{stage}: done in {seconds:.1f} s")


class Bars(Progress):
    """One bar a stage, wiped when the job ends. rich honours NO_COLOR."""

    shown = True

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=5,
        )
        self._ids: dict[str, progress.TaskID] = {}
        self._bars.start()

    def say(self, line: str) -> None:
        self._bars.console.out(line, highlight=False)

    def begin(self, stage: str) -> None:
        if stage in self._ids:
            self._bars.reset(self._ids[stage])
        else:
            self._ids[stage] = self._bars.add_task(stage, total=1, status="")

    def advance(self, stage: str, share: float, status: str = "") -> None:
        self._bars.update(self._ids[stage], completed=share, status=status)

    def end(self, stage: str, seconds: float) -> None:
        self.advance(stage, 1)

    def close(self) -> None:
        self._bars.stop()
