"""A run against its PAR sheet or its prize table, and the spins that a comparison will need."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gia_dist
from gia_dist.errors import SettingError
from gia_dist.settings.par import parse_par
from tests.par_sheets import (
    DICE_SHEET,
    DICE_TABLE,
    ROULETTE_SHEET,
    ROUNDED_TABLE,
    VOLATILE,
    log_spins,
    make_volatile_sheet,
    make_volatile_table,
    pay_in_cents,
    share_draws,
    summarize,
)
from tests.studies import verify_frames


@cache
def dice():
    return log_spins("dice", 200_000, 1)


@cache
def slot():
    return log_spins(VOLATILE, 200_000, 1)


def find(result, name):
    return next(figure for figure in result.declared if figure.name == name)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("1 in 140", 1 / 140.5, 1 / 139.5),
        ("1 in 3.70", 1 / 3.705, 1 / 3.695),
        ("1 in 12,000", 1 / 12000.5, 1 / 11999.5),
        ("27%", 0.265, 0.275),
        ("0.710 %", 0.007095, 0.007105),
        ("0.0%", 0, 0.0005),
        (0.5, 0.495, 0.505),
        ("1/37", 1 / 37, 1 / 37),
        (0, 0, 0),
    ],
)
def test_a_figure_stands_for_what_rounds_to_it(text, low, high):
    rate = parse_par({"hit_rate": text}).hit_rate
    assert (rate.low, rate.high) == pytest.approx((low, high))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('hitrate = "27%"', "Did you mean 'hit_rate'"),
        ('RTP = "96%"', "Did you mean 'rtp'"),
        ("rtp = 96.02", "rtp must be a percentage"),
        ("rtp = 96%", "need quotes"),
        ("rtp = nan", "rtp must be"),
        ("hit_rate = 3.71", "must be a chance"),
        ('hit_rate = "1 in 3,71"', "must be a chance"),
        ('hit_rate = "1 in 0.5"', "must be a chance"),
        ("max_win = true", "number of stakes"),
        ("uniform = [3]", "names of columns"),
        ('[rtp_of]\nbase_win = "57%"\nmax_win = 9', "Move it above"),
        ('[chance]\nhand = "1 in 9"', r"write \[chance.hand\]"),
        ("[chance.hand]", "with figures in it"),
        ('[chance.multiplier]\n2.5 = "1%"', "needs quotes"),
        ('[chance.hand]\npair = "60%"\nnothing = "50%"', "more than 100%"),
        ("", "No figure"),
        ('uniform = ["dice1"]', "Did you mean 'die1'"),
        ('[chance.hnad]\npair = "46%"', "Did you mean 'hand'"),
        ('[chance.hand]\nfull_huose = "3.9%"', "Did you mean 'full_house'"),
        ('[chance.hand]\nPair = "46%"', "Did you mean 'pair'"),
        ('[chance.hand]\ntrue = "46%"', "its values are texts"),
        ('[chance.die1]\nsix = "1/6"', "its values are numbers"),
        ('[chance."die*"]\n6 = "1/6"', "is a glob"),
        ('[chance.win]\n2 = "15%"', "not a logged outcome"),
        ('[rtp_of]\nhand = "5%"', "does not hold amounts"),
    ],
)
def test_a_slip_in_the_sheet_is_refused(text, message, tmp_path):
    (tmp_path / "par.toml").write_text(text)
    with pytest.raises(SettingError, match=message) as refusal:
        summarize(dice()[:5000], par=tmp_path / "par.toml")
    assert not str(refusal.value).startswith("--par")


def test_a_true_sheet_passes_from_a_file_and_from_its_profile(tmp_path, client):
    dice().to_parquet(tmp_path / "run.parquet")
    gia_dist.profile(tmp_path / "run.parquet", tmp_path / "run.gia", client=client)
    raw, stored = (
        gia_dist.summary(tmp_path / name, par=DICE_SHEET, client=client)
        for name in ("run.parquet", "run.gia")
    )
    assert raw.verdict == stored.verdict == "unchanged"
    assert (raw.declared, raw.spins_needed) == (stored.declared, stored.spins_needed)
    assert len(json.loads(json.dumps(raw.to_dict()))["declared"]) == 12
    assert find(raw, "chance that hand is straight").observed == (dice().hand == "straight").mean()


def test_a_chance_gets_the_exact_binomial_test():
    hits = int((dice().hand == "straight").sum())
    result = summarize(dice(), par={"chance": {"hand": {"straight": "1/31"}}})
    expected = 2 * stats.binom.cdf(hits, len(dice()), 1 / 31)
    # The design effect is estimated, and never below 1.
    assert expected * 0.999 <= result.p_value < 10 * expected


@pytest.mark.parametrize(
    ("fault", "columns", "words"),
    [
        ("linked-reels", ["stop3", "stop4"], "equally far along their ranges"),
        ("modulo-bias", None, "is not uniform"),
        ("extra-scatter", ["feature_triggered"], "against the declared 1 in 136.154"),
        ("three-tens", ["base_win"], "below the declared 57.4091%"),
        ("no-top-multiplier", ["multiplier"], "multiplier is never 100 in 400,000 spins"),
    ],
)
def test_a_game_that_departs_from_its_sheet_is_changed(fault, columns, words):
    result = summarize(log_spins(VOLATILE, 400_000, 1, fault), par=make_volatile_sheet())
    assert result.verdict == "changed"
    assert any(words in own.message and columns in (None, own.columns) for own in result.findings)


def test_the_volatile_slot_fits_its_exact_figures():
    result = summarize(slot(), par=make_volatile_sheet())
    assert (result.verdict, result.reason) == ("inconclusive", "margin_not_met")
    assert find(result, "RTP of base_win").observed == pytest.approx(slot().base_win.mean())


def test_without_a_declared_rtp_the_margin_is_that_of_the_least_certain_part():
    result = summarize(slot(), par={"rtp_of": make_volatile_sheet()["rtp_of"]})
    assert "the RTP of feature_win could be off by" in result.message


def test_a_short_run_that_lacks_the_top_prizes_fits_its_true_rtp():
    table, random = make_volatile_table(), np.random.default_rng(1)
    counts = random.multinomial(5000, table.weight / table.weight.sum(), 100)
    runs = [pd.DataFrame({"multiplier": table.win, "count": own})[own > 0] for own in counts]
    assert sum(summarize(run, rtp="96.19%").verdict == "changed" for run in runs) <= 3


def test_a_stop_that_never_comes_is_found_inside_the_range_and_by_its_chance_at_the_end():
    inside = summarize(slot()[slot().stop5 != 17].drop(columns="spin"), par={"uniform": "stop*"})
    assert "stop5 is not uniform: the value furthest off is 17, on no spin" in inside.message
    short = slot()[slot().stop5 != 41].drop(columns="spin")
    assert "stop5, 0 to 40" in summarize(short, par={"uniform": "stop5"}).notes[-1]
    assert summarize(short, par={"chance": {"stop5": {41: "1/42"}}}).verdict == "changed"


def test_one_reel_that_is_a_stop_shorter_than_the_rest_needs_a_word_in_the_sheet():
    run = dice().assign(die5=np.random.default_rng(1).integers(1, 6, len(dice())))
    result = summarize(run, par={"uniform": "die*"})
    assert (result.verdict, result.reason) == ("inconclusive", "short_range")
    assert result.message.startswith("the column die5 is never 6")
    for chance, verdict in ((0, "unchanged"), ("1/6", "changed")):
        sheet = {"uniform": "die*", "chance": {"die5": {6: chance}}}
        assert summarize(run, par=sheet).verdict == verdict


DRAWS = {
    "sparse values": lambda random, n: random.choice([1, 2, 5, 50], n),
    "texts": lambda random, n: random.choice(list("xyz"), n),
    "a grid": lambda random, n: random.integers(700, size=n) / 700,
    "a fine grid": lambda random, n: random.integers(3000, size=n) / 3000,
    "reals": lambda random, n: random.random(n),
    "words": lambda random, n: random.integers(2**32, size=n),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_any_kind_of_draw_can_be_uniform(kind):
    random = np.random.default_rng(2)
    run = dice()[["session", "stake", "win"]]
    run = run.assign(a=DRAWS[kind](random, len(run)), b=DRAWS[kind](random, len(run)))
    sheet = {"uniform": ["a", "b"]}
    assert summarize(run, par=sheet).verdict == "unchanged"
    some = random.random(len(run)) < 0.05
    linked = summarize(run.assign(b=run.b.mask(some, run.a)), par=sheet)
    assert linked.message.startswith("the columns a and b are not independent")
    biased = summarize(
        run.assign(a=run.a.mask(some, np.minimum(run.a, run.b))), par={"uniform": "a"}
    )
    assert biased.message.startswith("the column a is not uniform")


def test_a_list_of_stops_is_tested_place_by_place():
    stops = slot().filter(like="stop").to_numpy().copy()
    stops[::20, 1] = 7
    run = slot()[["session", "stake", "win"]].assign(stops=list(stops))
    assert summarize(run, par={"uniform": "stops"}).message.startswith(
        "the column stops[2] is not uniform"
    )


def test_a_draw_that_many_players_share_counts_once():
    results = [summarize(share_draws(40_000, 40, seed), par=ROULETTE_SHEET) for seed in range(5)]
    assert not any(result.findings for result in results)


def test_a_column_that_was_not_counted_does_not_pass(tmp_path, client):
    gia_dist.profile(dice()[:5000], tmp_path / "run.gia", ignore="die2", client=client)
    with pytest.raises(SettingError, match="die2"):
        summarize(tmp_path / "run.gia", par=DICE_SHEET)


@pytest.mark.parametrize(
    ("sheet", "verdict"),
    [
        ({"rtp": "97%", "hit_rate": "1 in 2.1"}, "unchanged"),
        ({"rtp": "97.09%", "hit_rate": "48%", "max_win": "100x"}, "unchanged"),
        ({"max_win": 100}, "unchanged"),
        ({"rtp": "97.0%"}, "changed"),
        ({"hit_rate": "1 in 2.11"}, "changed"),
        ({"max_win": 50}, "changed"),
    ],
)
def test_an_exact_table_must_round_to_each_figure(sheet, verdict):
    assert summarize(DICE_TABLE, par=sheet).verdict == verdict


def test_a_run_against_a_table_lists_every_prize():
    run = dice()[["stake", "win"]]
    result = verify_frames(DICE_TABLE, run)
    assert result.verdict == "unchanged"
    assert {own.win: own.observed for own in result.prizes} == run.win.value_counts().to_dict()
    expected = [own.expected for own in result.prizes]
    assert expected == pytest.approx(DICE_TABLE.weight * len(run) / 7776)


@pytest.mark.parametrize("rounding", [np.floor, np.rint, np.ceil, lambda won: np.floor(won + 0.5)])
@pytest.mark.parametrize("stakes", [[10], [10, 25, 64, 160], range(10, 400)])
def test_wins_may_be_rounded_to_a_cent(rounding, stakes):
    run = pay_in_cents(200_000, 1, stakes, rounding) / 100
    result = verify_frames(ROUNDED_TABLE, run)
    assert result.verdict == "unchanged"
    assert "whole multiples of 0.01" in result.notes[0]
    assert sum(own.observed for own in result.prizes if own.expected) == len(run)


@pytest.mark.parametrize(
    ("stakes", "old", "new"),
    [
        ([100], 0.25, 0.24),  # Rounding has nothing to do at this stake.
        ([100], [0.15, 0.25, 0.75, 1.35, 12.25], [0.1, 0.2, 0.7, 1.3, 12.2]),  # No coin is a tenth.
        ([10], 0.25, 0.1),  # More than a coin.
        ([10], 0.25, 0.3),  # One prize goes up, where the rest go down.
        ([10, 100], 0.25, 0.2),  # Right at one stake alone.
        (range(10, 400), 0.25, 0.24),
    ],
)
def test_rounding_excuses_no_change_of_a_prize(stakes, old, new):
    table = ROUNDED_TABLE.assign(win=ROUNDED_TABLE.win.replace(old, new))
    run = pay_in_cents(50_000, 1, stakes, table=table) / 100
    assert verify_frames(ROUNDED_TABLE, run).verdict == "changed"


def test_whole_wins_at_a_stake_of_one_are_no_rounding():
    assert verify_frames(ROUNDED_TABLE, pay_in_cents(50_000, 1, [1])).verdict == "changed"


def test_a_costly_rounding_to_whole_amounts_needs_the_unit():
    run = pay_in_cents(200_000, 1, [5])
    assert verify_frames(ROUNDED_TABLE, run).reason == "large_rounding"
    assert verify_frames(ROUNDED_TABLE, run, candidate_unit=0.01).verdict == "unchanged"
    assert verify_frames(run, ROUNDED_TABLE, baseline_unit=0.01).verdict == "unchanged"


def test_the_spins_for_a_shift_follow_the_two_sample_formula():
    plan = summarize(DICE_TABLE).spins_needed
    variance = np.cov(DICE_TABLE.win, fweights=DICE_TABLE.weight, ddof=0)
    z = stats.norm.isf(0.01 * 0.05 / 2) + stats.norm.ppf(0.8)
    assert [own.shift for own in plan.shifts] == [0.01, 0.005, 0.001]
    for own in plan.shifts:
        assert own.spins == pytest.approx(2 * variance * (z / own.shift) ** 2, rel=0.05)
    assert 1 <= summarize(dice()[["stake", "win"]]).spins_needed.unchanged / plan.unchanged < 1.5


def test_the_spins_for_unchanged_settle_most_pairs_and_a_quarter_of_them_do_not():
    spins, random = summarize(DICE_TABLE).spins_needed.unchanged, np.random.default_rng(1)

    def count_settled(size):
        counts = random.multinomial(size, DICE_TABLE.weight / 7776, (20, 2))
        pairs = [
            [pd.DataFrame({"win": DICE_TABLE.win, "count": own}) for own in two] for two in counts
        ]
        return sum(verify_frames(*pair).verdict == "unchanged" for pair in pairs)

    assert count_settled(spins) >= 16
    assert count_settled(spins // 4) <= 8


def test_a_tiny_pilot_gives_no_plan_and_says_why():
    result = summarize(dice()[:100])
    assert result.spins_needed is None
    assert "too short to say how many spins" in result.notes[-1]
