import json
import shutil
import subprocess
import sys
import threading

import pytest
import s3fs
from moto.server import ThreadedMotoServer

import gia_dist
from gia_dist import cli, engine
from gia_dist.engine.monitor import KilledWorkerError
from gia_dist.errors import GiaError, InputError
from gia_dist.jobs.catalogue import dispatch
from tests.processes import environment


def verdicts(result):
    return {name: game.verdict for name, game in result.games.items()}


def reused(result):
    return [name for name, game in result.games.items() if game.reused]


@pytest.fixture
def run(client, tmp_path):
    def run(*sources, out=tmp_path / "out", **settings):
        return gia_dist.catalogue(*sources, out=out, client=client, **settings)

    return run


@pytest.fixture
def s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    # Another client than the catalogue's, as another machine would be.
    files = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    files.mkdir("catalogue")
    yield files
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.mark.parametrize("small_bytes", [0, dispatch.SMALL_BYTES], ids=["as a graph", "whole"])
def test_a_game_gets_the_result_of_verify(
    run, manifest, tmp_path, monkeypatch, client, small_bytes
):
    monkeypatch.setattr(dispatch, "SMALL_BYTES", small_bytes or 1)
    settings = {"margin": "20%", "sample_spins": 20_000, "length": 500}
    result = run(manifest(fine="same", broken="bugged"), **settings)
    assert verdicts(result) == {"fine": "unchanged", "broken": "changed"}

    runs = [tmp_path / "runs" / f"{name}.parquet" for name in ("baseline", "bugged")]
    alone = gia_dist.verify(*runs, client=client, **settings).to_dict()
    game = result.games["broken"]
    stored = json.loads((tmp_path / "out" / game.result).read_text())
    assert stored["p_value"] == game.p_value == pytest.approx(alone["p_value"], rel=1e-6, abs=0)
    assert stored["classifier"]["auc"] == pytest.approx(alone["classifier"]["auc"])
    assert game.corrected_p_value == 2 * game.p_value
    assert "<html" in (tmp_path / "out" / game.report).read_text()


def test_bad_files_fail_their_own_games_and_leave_no_old_result(run, manifest, tmp_path):
    path = manifest(fine="same", cut="bugged", absent="absent")
    stale = tmp_path / "out" / run(path).games["cut"].result
    (tmp_path / "runs" / "bugged.parquet").write_bytes(b"PAR1")
    result = run(path)
    assert verdicts(result) == {"fine": "unchanged", "cut": "error", "absent": "error"}
    assert "bugged.parquet" in result.games["cut"].message
    assert "does not exist" in result.games["absent"].message
    assert not stale.exists()


def test_only_what_is_missing_or_stale_is_done_again(run, manifest, tmp_path):
    first = run(manifest(a="same", b="bugged"))
    assert reused(first) == []
    path = manifest(a="same", b="bugged", new="same")
    second = run(path)
    assert reused(second) == ["a", "b"]
    assert second.games["b"].corrected_p_value == 3 * first.games["b"].p_value

    shutil.copy(tmp_path / "runs" / "same.parquet", tmp_path / "runs" / "bugged.parquet")
    mended = run(path)
    assert (reused(mended), mended.verdict) == (["a", "new"], "unchanged")
    assert reused(run(path, seed=1)) == []


def test_a_run_with_nothing_to_do_loads_no_heavy_library(run, manifest, tmp_path):
    path = manifest(a="same")
    run(path)
    script = (
        "import sys; from gia_dist import cli; code = cli.run(sys.argv[1:]); "
        "sys.exit(code or ' '.join({'dask', 'numba', 'numpy'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", script, "catalogue", path, "--out", tmp_path / "out"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_names_stay_text_and_the_worst_verdict_is_the_exit_code(run, manifest, tmp_path, capsys):
    path = manifest(**{"../../<b>up": "same", "/tmp/A": "bugged", "/tmp/a": "same"})
    run(path)
    command = ["catalogue", str(path), "--out", str(tmp_path / "out"), "--json"]
    assert cli.run(command) == 1
    assert list(json.loads(capsys.readouterr().out)["games"]) == ["../../<b>up", "/tmp/A", "/tmp/a"]
    assert len(list(tmp_path.glob("out/games/*/result.json"))) == 3
    assert cli.run([*command, "--exit-zero"]) == 0
    path.write_text(path.read_text().replace("bugged", "absent"))
    assert cli.run(command) == cli.run([*command, "--exit-zero"]) == 2


def test_a_bad_manifest_or_output_folder_is_found_before_any_work(manifest, tmp_path, monkeypatch):
    monkeypatch.delattr(dispatch, "verify_all")
    path = manifest(a="same")
    with pytest.raises(GiaError, match="Cannot write to the folder"):
        gia_dist.catalogue(path, out=path / "out")
    path.write_text(path.read_text() + "[games.last]\n")
    with pytest.raises(InputError, match="'last'"):
        gia_dist.catalogue(path, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_games_in_flight_are_bounded_and_fill_the_bound(run, manifest, monkeypatch):
    bound, flying, most = 6, set(), []
    full = threading.Barrier(bound, timeout=60)

    def verify(self, game, whole, share):
        flying.add(game.entry.name)
        most.append(len(flying))
        full.wait()
        flying.remove(game.entry.name)
        return dispatch.describe_failure(InputError("Not run."))

    monkeypatch.setattr(dispatch.Dispatcher, "_verify", verify)
    result = run(manifest(**{f"game{index}": "same" for index in range(5 * bound)}))
    assert (max(most), len(result.games)) == (bound, 5 * bound)


def test_a_game_whose_workers_died_gets_all_the_memory(manifest, monkeypatch, client):
    asked, verify = [], dispatch.Dispatcher._verify

    def connect(settings, _, processes):
        asked.append(processes)
        return engine.connect(settings, client)

    def verify_if_roomy(self, game, whole, share):
        if game.entry.name == "large" and (asked[-1], share) != (1, 1):
            raise KilledWorkerError("Out of memory.")
        return verify(self, game, whole, share)

    monkeypatch.setattr(dispatch, "connect", connect)
    monkeypatch.setattr(dispatch.Dispatcher, "_verify", verify_if_roomy)
    result = gia_dist.catalogue(manifest(large="bugged", small="same"), processes=True)
    assert (asked, verdicts(result)) == ([2, 1], {"large": "changed", "small": "unchanged"})


def test_two_folders_on_s3_resume_and_see_another_client_s_change(run, s3, simulated):
    for name, candidate in {"a": "same", "b": "bugged"}.items():
        s3.put_file(simulated / "baseline.parquet", f"catalogue/v1/{name}.parquet")
        s3.put_file(simulated / f"{candidate}.parquet", f"catalogue/v2/{name}.parquet")
    s3.put_file(simulated / "same.parquet", "catalogue/v2/new.parquet")
    folders = "s3://catalogue/v1", "s3://catalogue/v2"
    options = {"out": "s3://catalogue/out", "margin": "20%", "sample_spins": 1000}

    first = run(*folders, **options)
    assert verdicts(first) == {"a": "unchanged", "b": "changed", "new": "error"}
    assert json.loads(s3.cat(f"catalogue/out/{first.games['b'].result}"))["verdict"] == "changed"
    s3.put_file(simulated / "same.parquet", "catalogue/v2/b.parquet")
    second = run(*folders, **options)
    assert (reused(second), second.games["b"].verdict) == (["a"], "unchanged")


def test_a_game_s_page_has_its_name_its_tables_and_today_s_labels(manifest, tmp_path, client):
    path = manifest(sevens="bugged")
    path.write_text(path.read_text() + 'label = {studio = "north"}\n')
    for label, reused in (({"build": "b-17"}, False), (["build=b-18"], True), (None, True)):
        result = gia_dist.catalogue(path, out=tmp_path / "out", client=client, label=label)
        game, build = result.games["sevens"], result.settings["label"] or {}
        page = tmp_path / "out" / game.report
        assert game.reused == reused
        assert gia_dist.load(page.parent).settings["label"] == build | {"studio": "north"}
        text = page.read_text()
        assert [own for own in ("b-17", "b-18") if own in text] == list(build.values())
        assert "sevens" in text
        assert 'href="../../report.html"' in text
        assert list(page.parent.glob("report-tables/*.csv"))
