"""Which columns count, by their names and by how their values behave."""

import numpy as np
import pytest

from gia_dist.runs.schema.vocabulary import Stage, find_exclusion, find_stage
from tests.logged_games import busy_slot, compare, crash, slot

NAMES = {
    Stage.DRAW: "stop1 reelStops REEL_STOP_3 result.reelStops dealerCard second_card die2 ball",
    Stage.SCREEN: "scatter_count isBonusTriggered HAND_RANK symbol_id playerTotal count outcome",
    Stage.FEATURE: "freeSpinsAwarded running_multiplier meter",
    Stage.AMOUNT: "base_win freeGameWins lineWinAmount",
    None: "bet_type bonus_buy autoCashout spin_number rng_draws walze",
}


@pytest.mark.parametrize("stage", NAMES)
def test_usual_names(stage):
    names = NAMES[stage].split()
    assert {name: (find_stage(name), find_exclusion(name)) for name in names} == dict.fromkeys(
        names, (stage, None)
    )


def test_names_that_are_never_outcomes():
    names = "seed buildVersion host triggered_at responseMs cumulative_win result.requestId row"
    assert [name for name in names.split() if not find_exclusion(name)] == []


def test_each_column_is_listed_with_how_it_was_taken():
    def run(seed):
        frame, random = busy_slot(8000, seed), np.random.default_rng(seed)
        codes = [f"{number:x}" for number in random.integers(2**60, size=len(frame))]
        return frame.assign(engine=f"v{seed}", receipt=codes, bonus_id=codes, copy=frame.win)

    result = compare(run(1), run(2))
    kinds = {own.name: own.kind for own in result.columns if own.kind != "outcome"}
    assert kinds == {
        **dict.fromkeys(["base_win", "free_win", "meter_win"], "part"),
        **dict.fromkeys(["device", "ticket", "engine", "receipt", "bonus_id"], "left out"),
        "lag": "other",
    }
    reasons = {own.name: own.reason for own in result.columns}
    assert reasons["copy"] == "it equals the win"
    assert "carries over" in reasons["meter"]
    assert not result.findings


def test_figures_that_outlive_the_sessions_raise_no_alarm():
    def run(seed):
        frame, random = slot(30_000, seed), np.random.default_rng(seed)
        return frame[["session", "bet", "win"]].assign(
            hit_share=((frame.win > 0).cumsum() / (frame.index + 1)).round(4),
            biggest_win=frame.win.cummax(),
            bonus_level=(3 * seed + np.cumsum(random.random(len(frame)) < 0.0002)) % 7,
        )

    result = compare(run(1), run(2))
    assert [own.name for own in result.columns if own.kind == "outcome"] == ["bonus_level"]
    assert not result.findings


def test_a_target_that_equals_only_the_wins_is_not_the_win():
    result = compare(crash(5000, 1), crash(5000, 2))
    assert {own.name: own.kind for own in result.columns}["autoCashout"] == "other"


def test_what_is_not_compared_gets_a_note():
    def run(seed):
        screens = np.random.default_rng(seed).integers(0, 9, (3000, 70))
        return slot(3000, seed).assign(grid=["".join(map(str, own)) + "x" for own in screens])

    notes = compare(run(1), run(2).drop(columns="scatters")).notes
    assert [note.split()[2] for note in notes if "not compared" in note] == ["scatters", "grid"]


def test_a_run_without_columns_keeps_all_of_alpha():
    runs = [slot(8000, 1), slot(8000, 2, "trigger")]
    plain = [run[["session", "bet", "win"]] for run in runs]
    harmless = [run.assign(build=side, lag=run.index * 7919 % 13) for side, run in enumerate(plain)]
    assert compare(*harmless).p_value == compare(*plain).p_value < 1
