"""The settings of intended changes and of declared figures."""

from dataclasses import dataclass

from gia_dist.errors import SettingError
from gia_dist.parsers import Patterns, patterns
from gia_dist.settings.declaration import setting
from gia_dist.settings.par import ParSheet, parse_par


@dataclass(frozen=True)
class OutcomeSettings:
    expect_change: Patterns | None = setting(
        "comparison",
        None,
        patterns,
        "this outcome or part of the win was meant to change, and the rest still gates; a name or "
        "a glob",
        "COLUMN",
        repeats=True,
    )
    par: ParSheet | None = setting(
        "summary", None, parse_par, "a TOML file of declared figures to test", "FILE"
    )

    def __post_init__(self) -> None:
        """A PAR sheet's figures stand in for the options that say the same."""
        if self.expect_change and getattr(self, "expect_identical", False):
            raise SettingError("Give one of --expect-identical and --expect-change, not both.")
        for name in ("rtp", "max_win") if self.par else ():
            declared, given = getattr(self.par, name), getattr(self, name)
            if declared and given and declared != given:
                flag = "--" + name.replace("_", "-")
                raise SettingError(f"{flag} is {given}, but {self.par} has {declared}. Give one.")
            object.__setattr__(self, name, declared or given)
        if self.par and self.par.columns:
            named = dict.fromkeys([*(vars(self)["outcome"] or ()), *self.par.columns])
            object.__setattr__(self, "outcome", Patterns(named))
