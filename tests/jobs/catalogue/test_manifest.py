import fsspec
import pytest

from gia_dist.errors import InputError, SettingError
from gia_dist.jobs.catalogue.manifest import MOST_BYTES, read_manifest
from gia_dist.runs.sources import list_files

RUNS = 'baseline = "a.csv"\ncandidate = "b.csv"\n'


def read(folder, text, **overrides):
    (folder / "games.toml").write_text(text, encoding="utf-8")
    manifest = read_manifest(str(folder / "games.toml"), overrides)
    return manifest.settings, manifest.games


def test_a_game_s_settings_beat_the_command_s_which_beat_the_defaults(tmp_path):
    text = (
        '[defaults]\nalpha = 0.05\nmargin = "1%"\nseed = 1\nworkers = 3\n'
        f'[games.own]\n{RUNS}seed = 3\nexpect-rtp = "94%"\ncolumn = {{ win = "Pay" }}\n'
        f"[games.plain]\n{RUNS}"
    )
    shared, (own, plain) = read(tmp_path, text, seed=2, alpha=None)
    assert (own.settings.seed, plain.settings.seed) == (3, 2)
    assert (own.settings.expect_rtp, own.settings.column) == (0.94, {"win": "Pay"})
    assert (plain.settings.alpha, plain.settings.margin, shared.workers) == (0.05, 0.01, 3)


def test_paths_start_at_the_manifest_and_urls_stay(tmp_path):
    text = '[games.a]\nbaseline = "v1/a.csv"\ncandidate = "s3://b/a.csv"\ncontrol = "c.csv"'
    _, [entry] = read(tmp_path, text)
    assert entry.baseline == str(tmp_path / "v1" / "a.csv")
    assert entry.candidate == "s3://b/a.csv"
    assert entry.settings.control == str(tmp_path / "c.csv")


def test_the_manifest_s_own_folder_is_never_a_pattern(tmp_path):
    folder = tmp_path / "release [2]"
    folder.mkdir()
    (folder / "part-1.csv").write_text("win\n1\n")
    _, [entry] = read(folder, '[games.a]\nbaseline = "part-*.csv"\ncandidate = "part-1.csv"')
    assert list_files(entry.baseline).size == list_files(entry.candidate).size == 6


def test_a_manifest_at_a_url(tmp_path):
    text = b'[games.a]\nbaseline = "../v1/a.csv"\ncandidate = "a.csv"'
    fsspec.filesystem("memory").pipe_file(f"{tmp_path.name}/v2/games.toml", text)
    [entry] = read_manifest(f"memory://{tmp_path.name}/v2/games.toml", {}).games
    assert entry.baseline == f"memory://{tmp_path.name}/v1/a.csv"


def test_every_problem_is_named_at_once(tmp_path):
    text = (
        "[default]\n"
        f"[games.typo]\n{RUNS}alpah = 0.1\n"
        f"[games.bare]\n{RUNS}margin = 2\n"
        f"[games.greedy]\n{RUNS}workers = 2\n"
        f"[games.v1.2]\n{RUNS}"
        '[games.half]\nbaseline = "a.csv"\n'
        "[games.numeric]\nbaseline = 1\ncandidate = 2\n"
    )
    with pytest.raises(InputError) as raised:
        read(tmp_path, text)
    lines = str(raised.value).splitlines()[1:]
    expected = ["'default'", "'alpha'?", "% sign", "[defaults]", "quotes", "no candidate", "got 1"]
    assert len(lines) == len(expected)
    assert all(part in line for part, line in zip(expected, lines, strict=True))


@pytest.mark.parametrize(
    "text",
    ["", "games = 3", "defaults = 3", "[games]\na = 1", "[[games]]", "[games.a", "a=" + "[" * 5000],
    ids=range(7),
)
def test_what_is_no_manifest(tmp_path, text):
    with pytest.raises(InputError, match=r"games\.toml"):
        read(tmp_path, text)


def test_a_huge_file_a_missing_one_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="over 16 MB"):
        read(tmp_path, "#" * (MOST_BYTES + 1))
    with pytest.raises(InputError, match="No such file"):
        read_manifest(str(tmp_path / "absent.toml"), {})
    with pytest.raises(InputError, match="two folders"):
        read_manifest(str(tmp_path), {})


def test_the_caller_s_slip_is_not_blamed_on_the_manifest(tmp_path):
    with pytest.raises(SettingError, match="--alpha"):
        read(tmp_path, f"[games.a]\n{RUNS}", alpha=3)
