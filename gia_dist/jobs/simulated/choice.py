"""Which of a job's runs are simulators, and the sizes that then apply."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gia_dist.errors import SettingError
from gia_dist.settings import Settings
from gia_dist.settings.simulating import RUN_COMMANDS, USUAL_SIZES
from gia_dist.simulators.simulator import Simulator


def choose_runs(settings: Settings, **given: Any) -> tuple[list[Any], Settings]:
    """Each run, or a simulator of its command; and settings with the sizes, but no command."""
    runs = []
    for name, run in given.items():
        command, flag = getattr(settings, RUN_COMMANDS[name]), RUN_COMMANDS[name].replace("_", "-")
        if run is None and command is None:
            raise SettingError(f"The {name} is missing. Give it, or a simulator with --{flag}.")
        if run is not None and command is not None:
            raise SettingError(f"Give the {name} or --{flag}, not both.")
        runs.append(Simulator(command) if command else run)
    sizes: dict[str, Any] = dict.fromkeys([*USUAL_SIZES, *RUN_COMMANDS.values()])
    for name, usual in USUAL_SIZES.items() if has_simulator(runs) else ():
        sizes[name] = usual if getattr(settings, name) is None else getattr(settings, name)
    return runs, replace(settings, **sizes)


def has_simulator(runs: Sequence[Any]) -> bool:
    return any(isinstance(run, Simulator) for run in runs)


def note_unused_sizes(given: Settings, chosen: Settings) -> list[str]:
    return [
        f"--{name.replace('_', '-')} was not used, as no run is a simulator."
        for name in USUAL_SIZES
        if getattr(given, name) and getattr(chosen, name) is None
    ]
