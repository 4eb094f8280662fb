"""The volatile slot, the logged outcomes, and faults in the configuration."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from gia_dist.errors import SettingError
from gia_dist.games import play, play_rows
from gia_dist.games.config_faults import CONFIG_FAULTS
from gia_dist.games.configs import FAIR, SYMBOL_NAMES
from gia_dist.games.names import ALL_GAMES
from tests.games import exact

VOLATILE = "volatile-slot"
CONFIG = FAIR[VOLATILE]
STOPS = [f"stop{reel}" for reel in range(1, 6)]


def log_spins(game, fault=None, spins=300_000, **setup):
    return play_rows(game, spins, 1, fault, log_outcomes=True, **setup).to_pandas()


log_fair = cache(log_spins)


def assert_rate(flags, chance):
    assert stats.binomtest(int(flags.sum()), len(flags), chance).pvalue > 1e-4


def test_the_volatile_slot_has_the_figures_in_its_documentation():
    figures = exact.compute_figures(CONFIG)
    assert round(figures["rtp"], 4) == 0.9619
    assert round(figures["deviation"], 1) == 19.9
    shows = np.array([3 * strip.count("S") / len(strip) for strip in CONFIG.strips])
    assert figures["trigger_rate"] == pytest.approx(stats.poisson_binom.sf(2, shows))
    variant = CONFIG_FAULTS["low-variant"].edit(CONFIG)
    assert round(exact.compute_figures(variant)["rtp"], 2) == 0.94


@pytest.mark.parametrize("fault", [None, "low-cap", "extra-scatter", "base-strips-reused"])
def test_the_volatile_slot_pays_as_its_strips_imply(fault):
    config = CONFIG_FAULTS[fault].edit(CONFIG) if fault else CONFIG
    chances, figures = exact.tabulate_wins(config), exact.compute_figures(config)
    tenths = np.rint(10 * (play(VOLATILE, 6_000_000, 1, fault).net + 1)).astype(int)
    edges = [0, 1, 5, 6, 10, 20, 50, 100, 200, 500, 1000, 2000, 4000, len(chances) - 1]
    seen = np.add.reduceat(np.bincount(tenths, minlength=len(chances)), edges)
    assert stats.chisquare(seen, len(tenths) * np.add.reduceat(chances, edges)).pvalue > 1e-3
    error = figures["deviation"] / np.sqrt(len(tenths))
    assert tenths.mean() / 10 == pytest.approx(figures["rtp"], abs=4 * error)


def test_the_volatile_slot_logs_its_features_at_their_exact_rates():
    rows, figures = log_spins(VOLATILE, spins=1_000_000), exact.compute_figures(CONFIG)
    assert_rate(rows.feature_triggered, figures["trigger_rate"])
    assert rows.base_win.mean() == pytest.approx(figures["base_rtp"], abs=4 * rows.base_win.sem())
    features = rows[rows.feature_triggered]
    for multiplier, weight in zip(CONFIG.multipliers, CONFIG.weights, strict=True):
        assert_rate(features.multiplier == multiplier, weight / sum(CONFIG.weights))
    extra = features.free_spins - np.array(CONFIG.free_spins)[features.scatters]
    assert {0, 5} <= set(extra) <= set(range(0, 100, 5))
    assert (rows.feature_win[~rows.feature_triggered] == 0).all()


@pytest.mark.parametrize("game", ["slot", VOLATILE])
def test_a_slot_logs_what_its_stops_show(game):
    config = FAIR[game]
    pays = {symbol: (0, 0, 0, *amounts) for symbol, *amounts in config.pays}
    for row in log_fair(game)[:3000].itertuples():
        stops = [getattr(row, name) for name in STOPS]
        screen = list(map(exact.read_window, config.strips, stops))
        wins = [(0, "none", 0)]
        for line in config.lines:
            shown = [screen[reel][int(place)] for reel, place in enumerate(line)]
            count = next((n for n in range(5) if shown[n] not in (shown[0], "W")), 5)
            if shown[0] in pays and pays[shown[0]][count]:
                wins.append((pays[shown[0]][count], SYMBOL_NAMES[shown[0]], count))
        scatters = sum("S" in reel or "B" in reel for reel in screen)
        scatter_pay = config.scatter_pays[scatters] if game == VOLATILE else 0
        assert (max(wins)[0], row.symbol, row.count) in wins
        assert (row.scatters, row.feature_triggered) == (scatters, scatters >= 3)
        assert row.base_win == pytest.approx(sum(win[0] for win in wins) / 10 + scatter_pay)


@pytest.mark.parametrize("game", ALL_GAMES)
def test_logging_changes_no_spin_and_the_parts_add_up(game):
    setup = {"staking": "chase", "loss_limit": 90, "jackpot": 70, "jackpot_odds": 999}
    rows, plain = log_spins(game, spins=50_001, **setup), play_rows(game, 50_001, 1, **setup)
    assert rows[plain.column_names].equals(plain.to_pandas())
    assert set(rows.jackpot_win / rows.stake) == {0, 70}
    if "slot" in game:
        np.testing.assert_allclose(rows.base_win + rows.feature_win + rows.jackpot_win, rows.win)


def test_the_table_games_log_what_decides_the_win():
    dice, wheel, cards = map(log_fair, ("dice", "roulette", "blackjack"))
    faces = dice.filter(like="die").to_numpy()
    assert (dice.groupby("hand", observed=True).win.nunique() == 1).all()
    assert ((dice.hand == "five_sixes") == (faces == 6).all(axis=1)).all()
    assert_rate(dice.hand == "full_house", 300 / 6**5)
    assert (wheel.groupby(["bet_type", "pocket"], observed=True).win.nunique() == 1).all()
    on_red = wheel[wheel.bet_type == "red"]
    assert (on_red.win == 2 * (on_red.colour == "red")).all()
    assert ((cards.result == "natural") == (cards.win == 12.5)).all()
    assert ((cards.result == "loss") == (cards.win < 5)).all()
    stood = cards[~cards.split & (cards.player_total <= 21) & (cards.dealer_total <= 21)]
    assert (np.sign(stood.player_total - stood.dealer_total) == np.sign(stood.win - 5)).all()
    assert set(cards.win[cards.doubled & ~cards.split]) == {-5, 5, 15}


@pytest.mark.parametrize("name", [name for name in CONFIG_FAULTS if name != "no-cap"])
def test_a_fault_in_the_configuration_changes_the_log(name):
    fault = CONFIG_FAULTS[name]
    fair, faulty = log_fair(fault.game), log_spins(fault.game, name)
    assert set(fault.columns) <= set(fair)
    assert not fair.equals(faulty)


def test_without_its_cap_the_slot_differs_only_above_it():
    fair, faulty = (play(VOLATILE, 2_000_000, 1, fault).net + 1 for fault in (None, "no-cap"))
    assert faulty.max() > fair.max() == 5000
    assert np.array_equal(fair, np.minimum(faulty, 5000))


@pytest.mark.parametrize(
    ("name", "reel", "position", "edit"),
    [
        ("wrong-symbol", 3, 10, "KQ"),
        ("swapped-symbols", 2, 12, "LKKL"),
        ("lost-wild", 2, 22, "WT"),
        ("extra-scatter", 4, 9, "TS"),
    ],
)
def test_an_edited_strip_changes_only_the_spins_that_show_the_edit(name, reel, position, edit):
    size = len(edit) // 2
    strips = CONFIG.strips[reel - 1], CONFIG_FAULTS[name].edit(CONFIG).strips[reel - 1]
    assert "".join(strip[position : position + size] for strip in strips) == edit
    fair, faulty = log_fair(VOLATILE), log_spins(VOLATILE, name)
    assert fair[STOPS].equals(faulty[STOPS])
    shown = set(range(position, position + size + 2))
    assert set(fair[f"stop{reel}"][fair.win != faulty.win]) == shown


def test_the_faulty_generators_go_wrong_at_their_stated_rates():
    assert set(log_spins(VOLATILE, "last-stop").stop5) == set(range(41))
    assert_rate(log_spins(VOLATILE, "modulo-bias").stop1 < 1024 % 40, 24 * 26 / 1024)
    assert len(log_spins(VOLATILE, "short-seed").drop_duplicates(STOPS)) <= 2**16
    stale = log_spins(VOLATILE, "stale-stop")
    assert_rate(stale.stop1.diff()[stale.spin > 1] == 0, 0.01 + 0.99 / 40)
    fair, linked = log_fair(VOLATILE), log_spins(VOLATILE, "linked-reels")
    moved = linked.stop4 != fair.stop4
    assert_rate(moved, 0.02 * 47 / 48)
    assert (abs(linked.stop4 / 48 - linked.stop3 / 44)[moved] < 1 / 44).all()
    assert_rate(log_spins("roulette", "double-zero").pocket == 0, 2 / 38)


def test_faults_add_up():
    both = log_spins(VOLATILE, "four-kings,no-top-multiplier,pay-scale=100%")
    assert both.base_win[(both.symbol == "king") & (both["count"] == 4)].min() == 2.5
    assert both.multiplier.max() == 25
    np.testing.assert_allclose(both.win, 2 * (both.base_win + both.feature_win))


@pytest.mark.parametrize(
    ("game", "fault", "setup", "message"),
    [
        ("dice", "four-kings", {}, "Only volatile-slot"),
        (VOLATILE, "four-kings=2", {}, "takes no size"),
        (VOLATILE, "thesis", {}, "no bug for it"),
        ("dice", "drift,periodic", {}, "only one of drift and periodic"),
        ("dice", "hit-rate=0,5", {}, "got '0,5'"),
        ("dice", None, {"log_outcomes": True, "layout": "thesis"}, "--layout rounds"),
        ("dice", "missing-prize=7", {}, "no such prize .* nearest is 5 stakes"),
        ("dice", "missing-prize=4,full-house", {}, "no such prize"),
        ("slot", "missing-prize=0.3", {}, "no such prize"),
        ("blackjack", "capped-wins=5", {}, "no win above 5 stakes"),
        (VOLATILE, "capped-wins=5000", {}, "no win above 5000 stakes"),
        ("blackjack", "no-aces=1%", {}, "rounds to none"),
        ("dice", "pity-timer=1000", {}, "sessions of 1,001 spins"),
        ("dice", "periodic", {"session_spins": 49}, "sessions of 50 spins"),
        ("dice", "after-win", {"session_spins": 1}, "sessions of 2 spins"),
        (VOLATILE, "stale-stop", {"session_spins": 1}, "sessions of 2 spins"),
    ],
)
def test_a_fault_that_cannot_act_is_refused(game, fault, setup, message):
    with pytest.raises(SettingError, match=message):
        play_rows(game, 10, 0, fault, **setup)
