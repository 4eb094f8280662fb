import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from gia_dist.errors import InputError
from gia_dist.jobs.catalogue.correction import adjust_holm, summarise_games
from gia_dist.jobs.catalogue.manifest import GameEntry
from gia_dist.jobs.catalogue.store import GameFigures, GamePlan, ResultStore, describe_failure
from gia_dist.settings import Settings


def game(p_value, otherwise="unchanged", exact=False, alpha=0.01):
    verdict = "changed" if p_value < alpha else otherwise
    reason = "too_few_spins" if verdict == "inconclusive" else None
    figures = GameFigures(verdict, reason, "Because.", p_value, alpha, exact, 0.96, 0.96, 1.0)
    return ResultStore(None).keep(
        GamePlan(GameEntry("", "a", "b", Settings()), 0, None), figures, {}
    )


def catalogue_of(*outcomes):
    return summarise_games(
        {str(index): outcome for index, outcome in enumerate(outcomes)}, {}, {}, []
    )


@pytest.mark.parametrize("count", [1, 2, 50])
def test_holm_agrees_with_statsmodels(count):
    p_values = np.random.default_rng(count).random(count).round(1) ** 4
    assert adjust_holm(list(p_values)) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_300_unchanged_games_raise_an_alarm_once_in_100_catalogues():
    catalogues = np.random.default_rng(0).random((3000, 300))
    alarms = sum(min(adjust_holm(p_values)) < 0.01 for p_values in catalogues.tolist())
    assert (catalogues.min(axis=1) < 0.01).mean() > 0.9
    assert 15 <= alarms <= 46  # 30 expected, within three deviations.


def test_a_game_that_only_the_correction_clears_is_inconclusive():
    result = catalogue_of(game(1e-9), game(0.006), game(0.005), game(0.5))
    games = list(result.games.values())
    assert [g.verdict for g in games] == ["changed", "inconclusive", "inconclusive", "unchanged"]
    assert [g.reason for g in games] == [None, "suspect", "suspect", None]
    assert [g.own_verdict for g in games[:3]] == ["changed"] * 3
    assert [g.corrected_p_value for g in games] == pytest.approx([4e-9, 0.015, 0.015, 0.5])
    assert result.suspects == ["1", "2"]
    assert games[1].p_value == 0.006


def test_a_change_that_rests_on_no_p_value_is_never_a_suspect():
    assert catalogue_of(game(0.3, "changed"), game(0.5)).games["0"].verdict == "changed"


def test_only_an_inconclusive_catalogue_has_a_reason():
    short, suspect = game(0.5, "inconclusive"), game(0.008)
    catalogues = [(short, short), (suspect, game(0.5)), (short, suspect), (short, game(0.0))]
    reasons = [catalogue_of(*games).reason for games in catalogues]
    assert reasons == ["too_few_spins", "suspect", "several", None]


def test_exact_evidence_is_neither_corrected_nor_counted():
    result = catalogue_of(game(0.009, exact=True), game(1.0, exact=True), game(0.009))
    assert [g.verdict for g in result.games.values()] == ["changed", "unchanged", "changed"]


def test_each_game_is_held_to_its_own_alpha():
    result = catalogue_of(game(0.008, alpha=0.05), game(0.008))
    assert [g.verdict for g in result.games.values()] == ["changed", "inconclusive"]


def test_mending_a_game_in_error_clears_no_other():
    broken = catalogue_of(game(0.004), describe_failure(InputError("Bad.")))
    mended = catalogue_of(game(0.004), game(0.9))
    assert broken.games["0"] == mended.games["0"]


def test_the_worst_verdict_is_the_catalogue_s():
    games = [game(0.5), game(0.5, "inconclusive"), game(0.0), describe_failure(InputError("Bad."))]
    verdicts = [catalogue_of(*games[:count]).verdict for count in range(1, 5)]
    assert verdicts == ["unchanged", "inconclusive", "changed", "error"]
