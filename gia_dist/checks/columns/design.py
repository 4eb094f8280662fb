"""Which tests the logged columns get, allowing for the players and for intended changes."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from gia_dist.checks.columns import pay_rules
from gia_dist.checks.columns.parts import CENT, Unit
from gia_dist.checks.columns.roles import Roles, Series
from gia_dist.checks.columns.samples import LoggedRun, column_of, numbers_of, take_steps
from gia_dist.checks.columns.testing import Difference, Tester
from gia_dist.checks.columns.variables import (
    Variable,
    categorize,
    cross,
    lag,
    mark_paying,
    number_categories,
    subtract,
)
from gia_dist.checks.levels import Levels
from gia_dist.lazy import cached
from gia_dist.profiles import grid
from gia_dist.runs.logged import BLANK
from gia_dist.runs.schema.vocabulary import Stage
from gia_dist.wording import join_and

# Up to so many columns, every pair is tested. Past it, each with its neighbours and the amounts.
ALL_PAIRS, NEIGHBOURS = 40, 2
DEPENDS = 0.001
STRONGLY = 0.02  # Phi squared.
STATE_CATEGORIES = 128
FEWEST_LINKED = 4
# A symbol of a strip is on the screen at so many adjacent stops, or more.
WINDOW, SHORTEST_REEL = 3, 16


@dataclass(frozen=True)
class Design:
    roles: Roles
    variables: dict[Series, Variable]  # A state's is its level.
    tester: Tester
    by: Variable | None
    follow_players: set[Series]  # Those whose counts depend on how the runs were played.

    @classmethod
    def of(
        cls,
        roles: Roles,
        levels: Levels | None = None,
        covariates: Collection[str] = (),
        by: str | None = None,
    ) -> "Design":
        """`covariates` are those over which the runs' players spread otherwise."""
        runs, suffix = roles.runs, "x" * roles.runs[0].run.in_stakes
        variables = {own: categorize(own, suffix * bool(own.unit)) for own in roles.series}
        tester = Tester(runs, [np.ones(run.rows, np.uint8) for run in runs])
        for variable in variables.values():
            tester.is_shared(variable)
        strata = None
        following: set[Series] = set()
        for name in covariates:
            assert levels is not None
            own = _stratify(runs, levels, name)
            moved = {s for s, v in variables.items() if tester.associate(own, v)[0] < 10 * DEPENDS}
            strata, following = cross(strata, own if moved else None), following | moved
        if strata:
            tester = Tester(runs, _equalize(strata), tester.shared)
        return cls(roles, variables, tester, _by_variable(runs, levels, by), following)

    @property
    def win(self) -> Series:
        return self.roles.series[-1]

    @cached
    def expected(self) -> list[Series]:
        return [own for own in self.roles.series if own.is_expected]

    def depends(self, first: Series, second: Series, strongly: bool = False) -> bool:
        if first not in self.variables or second not in self.variables:
            return True
        p_value, size = self.tester.associate(self.variables[first], self.variables[second])
        return p_value < DEPENDS and (size > STRONGLY or not strongly)

    def list_causes(self, series: Series, strongly: bool = False) -> list[Series]:
        """The expected changes that it may follow from. One part never follows from another."""
        return [
            own
            for own in self.expected
            if own is not series
            and own.stage <= series.stage
            and not own.kind == series.kind == "part"
            and (
                series.stage == Stage.TOTAL
                or self.depends(own, series, strongly or own.is_amount or own.is_state)
            )
        ]

    def is_free(self, series: Series) -> bool:
        """A cause that is drawn can be held fixed. An amount or a state cannot."""
        causes = self.list_causes(series)
        return series.is_expected or any(own.is_amount or own.is_state for own in causes)

    def test(self) -> Iterator[Difference]:
        earlier: list[Variable] = []
        remainder = self._remainder()
        variables = self.variables | ({remainder.series[0]: remainder} if remainder else {})
        for series, variable in variables.items():
            is_remainder = variable is remainder
            causes = self.list_causes(self.win if is_remainder else series)
            if not is_remainder and self.is_free(series):
                continue
            drawn = [self.variables[own] for own in causes if not (own.is_amount or own.is_state)]
            held = reduce(cross, drawn, None)
            tests = self._test_one(variable, held, earlier)
            if held and series is not self.win:
                # Holding an effect fixed would make its cause seem to change, so both must reject.
                plain = [own.p_value for own in self._test_one(variable, None, earlier)]
                least = min(1.0, min(plain, default=1.0) * len(plain))
                tests = [replace(own, p_value=max(own.p_value, least)) for own in tests]
            yield from tests
            earlier += [variable] * (series.stage < Stage.TOTAL and not series.is_state)
        yield from map(self.tester.test_pooled, self._pool_alike())

    def _is_plain(self, series: Series) -> bool:
        """Whether its counts over the whole runs can be compared as they stand."""
        is_moved = series in self.follow_players or self.tester.shared.get(series)
        return series.slot is not None and not is_moved

    def _pool_alike(self) -> Iterator[Variable]:
        """The places of a list, or columns such as `card1` and `card2`, taken as one."""
        families: dict[tuple[str, str], list[Series]] = {}
        for own in self.roles.series:
            is_drawn = not (own.is_amount or own.is_state or own.unit or own.is_expected)
            if is_drawn and self._is_plain(own) and not self.list_causes(own):
                families.setdefault((_find_stem(own), own.kind), []).append(own)
        for members in families.values():
            if len(members) > 1 and not self.tester.level_of(members):
                sources = tuple(dict.fromkeys(own.sources[0] for own in members))
                name = (
                    join_and(list(sources))
                    if len(sources) < 3
                    else f"{sources[0]} to {sources[-1]}"
                )
                pooled = replace(members[0], name=name, sources=sources, members=tuple(members))
                yield replace(self.variables[members[0]], name=name, series=(pooled,))

    def _test_one(
        self, variable: Variable, held: Variable | None, earlier: Sequence[Variable]
    ) -> list[Difference]:
        """`held` are the expected changes that it may follow from, which are held fixed."""
        if variable.series[0].is_state:
            tests = [self._test_state(variable, held)]
        else:
            tests = [*self._test_alone(variable, held), *self._test_given(variable, held, earlier)]
        return [own for own in tests if own]

    def _test_state(self, level: Variable, held: Variable | None) -> Difference | None:
        """A meter's levels hang together across sessions, so only its moves are tested."""
        series, follows = level.series[0], [run.follows for run in self.roles.runs]
        before = lag(categorize(series, most=STATE_CATEGORIES), follows)
        if level.is_ordered and len(level) > 8:
            steps = [take_steps(*own) for own in zip(series.columns, follows, strict=True)]
            level = replace(categorize(series, columns=steps), name=f"the step in {series.name}")
        # The level that a session starts at is no move, and is left by the session before.
        moves = [codes * has for codes, has in zip(level.codes, follows, strict=True)]
        return self.tester.test_samples("before", replace(level, codes=moves), cross(held, before))

    def _test_alone(self, variable: Variable, held: Variable | None) -> Iterator[Difference | None]:
        series, tester, runs = variable.series[0], self.tester, self.roles.runs
        if series is self.win and not held:
            return  # The other checks test it.
        is_plain = not held and self._is_plain(series)
        stakes = (
            {own for run in runs for own in series.unit.divisors(run)[:2]} if series.unit else {1}
        )
        is_counted = len(stakes) == 1 and all(
            len(run.stakes) == 1 or not series.unit for run in runs
        )
        if is_plain and is_counted:
            has_wins = not (self.expected or series.is_amount or self.win in self.follow_players)
            has_wins &= series.stage < Stage.TOTAL and not tester.shared.get(self.win)
            yield from tester.test_counts(variable, self.win if has_wins else None)
        is_finer = is_plain and (
            tester.level_of([series]) or (series.is_amount and not tester.is_whole)
        )
        if is_finer or not (is_plain and is_counted):
            yield tester.test_samples("values", variable, held)
        if series.is_amount:
            paying = replace(mark_paying(variable), series=())
            yield tester.test_samples("values", variable, cross(held, paying))
        if is_plain and series.kind == "part":
            yield from tester.test_part(series)

    def _test_given(
        self, variable: Variable, held: Variable | None, earlier: Sequence[Variable]
    ) -> Iterator[Difference | None]:
        series, tester = variable.series[0], self.tester
        if series.stage == Stage.TOTAL and self.roles.parts:
            return  # Its parts say more.
        is_few = len(self.variables) <= ALL_PAIRS or (series.is_amount and series.kind != "other")
        for other in earlier if is_few else earlier[-NEIGHBOURS:]:
            yield tester.test_samples("pair", variable, cross(held, other))
            if not held and series.is_amount and _is_reel(other):
                yield tester.test_samples("window", variable, other, WINDOW)
            if not held and _are_alike(variable, other):
                yield tester.test_samples("link", subtract(variable, other), None)
        if self.by:
            yield tester.test_samples("pair", variable, cross(held, self.by))
        if series.is_amount:
            known = [own for own in earlier if not own.series[0].is_amount]
            known = [own for own in [self.by, *known] if own]
            deciding = pay_rules.find_deciding(variable, known)
            # An intended change tells the runs apart, and so would seem to decide any new pay.
            if not deciding and held and len(held) <= 2**9:
                deciding = pay_rules.find_deciding(variable, [*known, held])
            if deciding:
                yield pay_rules.test_rule(tester, variable, deciding, held)
        if not held:
            yield from self._test_lags(variable, earlier)

    def _test_lags(
        self, variable: Variable, earlier: Sequence[Variable]
    ) -> Iterator[Difference | None]:
        """A reel may follow itself, the reel that was drawn just before it, or a win."""
        series, follows = variable.series[0], [run.follows for run in self.roles.runs]
        if series is self.win:
            return
        befores = [variable]
        if not any(_are_alike(variable, other) for other in earlier):
            alike = [own for own in self.variables.values() if _are_alike(variable, own)]
            befores += [
                own for own in alike[-1:] if own is not variable and not self.is_free(own.series[0])
            ]
        for other in befores:
            before = lag(other, follows)
            yield self.tester.test_samples("before", variable, before)
            if _are_alike(variable, other):
                yield self.tester.test_samples(
                    "before", _after_first(subtract(variable, before), follows), None
                )
        if not self.expected:
            yield self.tester.test_samples("before", variable, self._won_before)

    @cached
    def _won_before(self) -> Variable:
        won = mark_paying(self.variables[self.win])
        return lag(won, [run.follows for run in self.roles.runs])

    @cached
    def following_amounts(self) -> list[Series]:
        """The amounts within the win that were meant to change, or that follow from what was."""
        amounts = self.roles.parts or [
            own for own in self.roles.series if own.stage == Stage.AMOUNT and own.is_amount
        ]
        return [own for own in amounts if own.is_expected or self.list_causes(own, strongly=True)]

    def _remainder(self) -> Variable | None:
        """The win less its parts, which a cap makes other than 0; or less the free amounts."""
        parts = self.roles.parts
        amounts = [own for own in self.expected if own.stage == Stage.AMOUNT]
        if bool(parts) == bool(self.expected) or not (parts or amounts) or self.win.is_expected:
            return None
        columns = []
        for side, run in enumerate(self.roles.runs):
            rest = run.wins - sum(
                numbers_of(own.columns[side]) / (1 if own.unit else run.stakes)
                for own in parts or amounts
            )
            noise = len(parts) * CENT / run.stakes + 1e-5 * np.abs(run.wins)
            columns.append(column_of(np.where(np.abs(rest) <= noise, 0, rest.round(4))))
            if not parts and (rest < -noise - CENT).mean() > 0.001:
                return None
        name = "the win less " + (
            "its parts" if parts else " and ".join(own.name for own in amounts)
        )
        stage = Stage.TOTAL if parts else Stage.AMOUNT
        series = Series(name, self.win.sources, None, columns, "outcome", stage, Unit())
        return categorize(series, self.variables[self.win].categories.suffix)


def _after_first(difference: Variable, follows: Sequence[np.ndarray]) -> Variable:
    """A first spin has nothing to differ from. It gets a value by its row, which is no outcome."""
    codes = [
        np.where(has, own, np.cumsum(~has) % len(difference)).astype(np.uint16)
        for own, has in zip(difference.codes, follows, strict=True)
    ]
    return replace(difference, codes=codes)


def _are_alike(first: Variable, second: Variable) -> bool:
    """As two reels or two cards are."""
    own = first.series[0], second.series[0]
    if min(len(first), len(second)) < FEWEST_LINKED or any(s.is_amount or s.is_state for s in own):
        return False
    stems = set(map(_find_stem, own))
    return len(stems) == 1 or np.array_equal(first.categories.low, second.categories.low)


def _find_stem(series: Series) -> str:
    return re.sub(r"\d+", "", series.name)


def _is_reel(variable: Variable) -> bool:
    low = variable.categories.low[variable.categories.low > BLANK]
    is_drawn = variable.series[0].stage == Stage.DRAW and variable.is_ordered
    return is_drawn and len(low) >= SHORTEST_REEL and bool((np.diff(low) == 1).all())


def _stratify(runs: Sequence[LoggedRun], levels: Levels, covariate: str) -> Variable:
    if covariate == "position":
        edges = grid.POSITION_EDGES
        codes = [np.searchsorted(edges, run.block.positions, "right") for run in runs]
    else:
        bets = [levels.bets_of(run.block).expand(run.rows) for run in runs]
        codes = [np.divmod(own, len(levels.values))[covariate == "by"] for own in bets]
    size = max(int(own.max()) for own in codes) + 1
    return Variable("", (), [own.astype(np.uint16) for own in codes], number_categories(size))


def _by_variable(
    runs: Sequence[LoggedRun], levels: Levels | None, by: str | None
) -> Variable | None:
    if by is None or levels is None or len(levels.values) < 2:
        return None
    labels = {float(at): repr(value) for at, value in enumerate(levels.values.tolist())}
    series = Series(by, (by,), None, [], "outcome", Stage.SCREEN)
    categories = replace(number_categories(len(labels)), labels=labels)
    return Variable(by, (series,), _stratify(runs, levels, "by").codes, categories)


def _equalize(strata: Variable) -> list[np.ndarray]:
    """Rows drawn at random, so that each stratum has one share of both samples."""
    shares = np.array([np.bincount(own, minlength=len(strata)) / len(own) for own in strata.codes])
    chances = shares.min(axis=0) / np.maximum(shares, 1e-300)
    random = np.random.default_rng(0)
    return [
        (random.random(len(codes)) < own.take(codes)).astype(np.uint8)
        for own, codes in zip(chances, strata.codes, strict=True)
    ]
