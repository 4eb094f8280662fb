"""The policy, as a table: no run is simulated."""

import re
from itertools import combinations
from pathlib import Path

import pytest

from gia_dist.verdict.rules import RULES, first_rule

CASES = """
-                                              | unchanged    within_margin
finding margin_not_met                         | changed      finding
finding above_max_win                          | changed      above_max_win
identical above_max_win expect_identical       | changed      above_max_win
identical                                      | unchanged    within_margin
identical margin_not_met                       | inconclusive margin_not_met
identical margin_not_met expect_identical      | unchanged    identical
identical margin_not_met same_table            | unchanged    same_table
identical margin_not_met same_table expect_rtp | inconclusive margin_not_met
identical expect_identical no_odds             | inconclusive no_odds
no_odds finding                                | changed      finding
unknown_column identical expect_identical      | inconclusive unknown_column
unknown_column finding                         | changed      finding
outcomes_differ                                | inconclusive outcomes_differ
outcomes_differ expect_change                  | inconclusive outcomes_differ
outcomes_differ expect_rng_change              | unchanged    within_margin
spins_differ expect_change                     | unchanged    within_margin
not_identical                                  | unchanged    within_margin
not_identical expect_identical                 | changed      not_identical
not_identical runs_part                        | inconclusive runs_part
not_identical runs_part expect_identical       | changed      not_identical
runs_part margin_not_met                       | inconclusive runs_part
runs_part expect_rng_change                    | unchanged    within_margin
runs_part expect_rng_change margin_not_met     | inconclusive margin_not_met
runs_part expect_rng_change finding            | changed      finding
spins_differ margin_not_met                    | inconclusive spins_differ
spins_differ expect_rng_change                 | unchanged    within_margin
spins_differ expect_rtp                        | unchanged    within_margin
candidate_short too_few_units margin_not_met   | inconclusive candidate_short
too_few_units too_few_wins margin_not_met      | inconclusive too_few_units
baseline_too_small max_spins margin_not_met    | inconclusive baseline_too_small
max_spins margin_not_met                       | inconclusive max_spins
too_few_wins margin_not_met                    | inconclusive too_few_wins
short_range large_rounding                     | inconclusive short_range
large_rounding rounded_table                   | inconclusive large_rounding
rounded_table margin_not_met                   | inconclusive rounded_table
hidden_stops                                   | inconclusive hidden_stops
hidden_stops pairs_agree                       | unchanged    within_margin
hidden_stakes confounded                       | inconclusive hidden_stakes
other_units confounded                         | inconclusive other_units
unmatched_levels pairs_agree                   | inconclusive unmatched_levels
confounded margin_not_met                      | inconclusive confounded
replayed_sessions identical                    | inconclusive replayed_sessions
shared_draws                                   | inconclusive shared_draws
abnormal_sessions margin_not_met               | inconclusive abnormal_sessions
"""
ROWS = [[part.split() for part in line.split("|")] for line in CASES.strip().splitlines()]


def rule_for(facts):
    return first_rule(dict.fromkeys([*facts, "within_margin"], ""))


@pytest.mark.parametrize(("facts", "expected"), ROWS, ids=" ".join)
def test_the_first_rule_that_applies_decides(facts, expected):
    rule = rule_for(facts)
    assert [rule.verdict, rule.code] == expected


def test_every_rule_has_a_case():
    assert {code for _, (_, code) in ROWS} == {rule.code for rule in RULES}


def test_nothing_outweighs_a_finding():
    names = {name for rule in RULES for name in (rule.code, *rule.needs, *rule.unless)}
    assert {rule_for(["finding", *others]).verdict for others in combinations(names, 3)} == {
        "changed"
    }


def test_each_reason_says_what_would_settle_it_and_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "verdict.md").read_text()
    reasons = [rule for rule in RULES if rule.verdict == "inconclusive"]
    assert all(bool(rule.advice) != rule.more_spins_help for rule in reasons)
    listed = re.findall(r"^\| `inconclusive` \| `(\w+)`", manual, re.M)
    assert listed == [rule.code for rule in reasons]
