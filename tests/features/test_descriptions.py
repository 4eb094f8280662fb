import re

from gia_dist.features import FEATURE_NAMES, describe_feature
from gia_dist.features.descriptions import POINT_SPINS
from gia_dist.runs.block import THESIS_STEP_SPINS


def test_every_feature_has_a_phrase_of_its_own_in_words():
    phrases = [describe_feature(name) for name in FEATURE_NAMES]
    assert len(set(phrases)) == 783
    pattern = r"(the|how|whether) [A-Za-z0-9 ',.%()-]+"
    assert [phrase for phrase in phrases if not re.fullmatch(pattern, phrase)] == []


def test_points_are_told_in_spins():
    assert POINT_SPINS == THESIS_STEP_SPINS
    name = 'agg_linear_trend__attr_"slope"__chunk_len_5__f_agg_"max"'
    expected = "the slope of the trend in the balance's maximum over each 50 spins"
    assert describe_feature(name) == expected
