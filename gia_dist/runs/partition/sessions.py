"""Following sessions from piece to piece, by their edges alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from gia_dist.runs.partition.steps import SessionLink
from gia_dist.runs.partition.survey import Edge, Survey


@dataclass(frozen=True)
class Fragment:
    part: int
    edge: Edge


@dataclass(frozen=True)
class Linked(Fragment):
    steps: int
    link: SessionLink


@dataclass(frozen=True)
class Sessions:
    """A run whose sessions are known to lie in order across its parts."""

    surveys: list[Survey]
    chains: list[list[Linked]]  # The fragments of each session at an edge, in order.

    @cached_property
    def count(self) -> int:
        """Of the sessions that have a step."""
        inner = sum(int(survey.inner_counts.sum()) for survey in self.surveys)
        return inner + sum(chain[0].link.total > 0 for chain in self.chains)

    @cached_property
    def steps(self) -> int:
        inner = sum(int(survey.inner_lengths @ survey.inner_counts) for survey in self.surveys)
        return inner + sum(chain[0].link.total for chain in self.chains)

    @property
    def rows(self) -> int:
        return sum(survey.rows for survey in self.surveys)

    @property
    def stranded(self) -> int:
        """Rows that come before their session's first step."""
        at_edges = (f.edge.lead_rows for chain in self.chains for f in chain if not f.link.before)
        return sum(at_edges) + sum(survey.stranded for survey in self.surveys)


def chains_of(surveys: Sequence[Survey]) -> list[list[Fragment]]:
    chains = defaultdict(list)
    for part, survey in enumerate(surveys):
        for edge in survey.edges:
            chains[edge.code].append(Fragment(part, edge))
    return [sorted(chain, key=lambda f: (f.edge.first, f.part)) for chain in chains.values()]


def neighbours(chains: list[list[Fragment]]) -> Iterator[tuple[Fragment, Fragment]]:
    return (pair for chain in chains for pair in pairwise(chain))


def carries_on(a: Fragment, b: Fragment, is_numbered: bool) -> bool:
    if a.edge.last != b.edge.first:
        return a.edge.last < b.edge.first
    starts_free = b.edge.lead_rows and b.edge.first_step != b.edge.first
    return a.part < b.part and (not is_numbered or bool(starts_free))


def inner_codes_are_apart(surveys: Sequence[Survey]) -> bool:
    """Whether ranges alone show that only edges share sessions, as they do for rising ids."""
    edges = {(edge.code, edge.code) for survey in surveys for edge in survey.edges}
    ranges = sorted([*edges, *(survey.inner_codes for survey in surveys if survey.inner_codes)])
    return all(a[1] < b[0] for a, b in pairwise(ranges))


def linked(surveys: Sequence[Survey], is_balance: bool) -> Sessions:
    return Sessions(list(surveys), [_linked(chain, is_balance) for chain in chains_of(surveys)])


def _linked(chain: list[Fragment], is_balance: bool) -> list[Linked]:
    edges = [fragment.edge for fragment in chain]
    previous = [(0, 0.0), *((edge.last, edge.last_amount) for edge in edges[:-1])]
    steps, late_wins = [edge.steps for edge in edges], [0.0] * len(edges)
    spinner = None
    for index, (edge, (time, _)) in enumerate(zip(edges, previous, strict=True)):
        if is_balance:
            # The survey took each fragment for the start of its session.
            steps[index] += (edge.first == time + 1) - (edge.first == 1)
        elif spinner is not None:
            late_wins[spinner] += edge.lead_amount
        spinner = index if edge.steps else spinner
    result, before, total = [], 0, sum(steps)
    for fragment, count, late, last in zip(chain, steps, late_wins, previous, strict=True):
        result.append(
            Linked(fragment.part, fragment.edge, count, SessionLink(before, total, late, *last))
        )
        before += count
    return result
