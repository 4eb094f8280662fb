import pytest

from gia_dist.errors import SettingError
from gia_dist.settings import SUMMARY, Settings


@pytest.mark.parametrize("typed", ["94%", " 94 %", "0.94", 0.94])
def test_an_rtp_is_a_percentage_or_a_fraction(typed):
    assert Settings.parse({"expect-rtp": typed}).expect_rtp == pytest.approx(0.94)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rtp", 94),
        ("margin", "1"),
        ("alpha", "nan"),
        ("alpha", 0),
        ("trees", 2.5),
        ("trees", True),
        ("series", "all"),
        ("column", "prize=Win"),
        ("label", ["build"]),
        ("label", 7),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(SettingError, match=f"--{name} must be"):
        Settings.parse({name: value})


def test_a_misspelt_or_misplaced_setting_is_refused():
    with pytest.raises(SettingError, match="Did you mean 'alpha'"):
        Settings.parse({"alfa": 0.05})
    with pytest.raises(SettingError, match="no setting 'trees'"):
        Settings.parse({"trees": 5}, SUMMARY)


def test_typed_values_equal_passed_ones():
    typed = {"sample-spins": "5e6", "column": ["win=Paid", "stake=a=b"], "tune": "true"}
    passed = {"sample_spins": 5_000_000, "column": {"win": "Paid", "stake": "a=b"}, "tune": True}
    typed["label"], passed["label"] = ["build=7", "note=a=b"], {"build": 7, "note": "a=b"}
    assert Settings.parse(typed) == Settings.parse(passed)
