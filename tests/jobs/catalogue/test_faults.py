"""Whole jobs on real processes that are killed, replaced or kept from writing."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import contextmanager

import dask
import psutil
import pytest

import gia_dist
from gia_dist.engine.cluster import start_in_background
from gia_dist.errors import ClusterError
from tests.processes import GIA, ROOT, Cluster, environment, wait_until

# A worker dies as it starts a task that a file in traps/ names. NAME.once catches the first task
# of that name, and TEXT.always catches every task that carries the text.
TRAPPED = """
import os, pathlib, signal
import cloudpickle
from distributed import WorkerPlugin

class Traps(WorkerPlugin):
    def setup(self, worker):
        self.worker = worker

    def transition(self, key, start, finish, **_):
        for trap in pathlib.Path("traps").iterdir() if finish == "executing" else []:
            if trap.suffix == ".once" and key.startswith(trap.stem):
                trap.unlink()
            elif trap.suffix == ".once" or trap.stem.encode() not in self.pickled(key):
                continue
            os.kill(os.getpid(), signal.SIGKILL)

    def pickled(self, key):
        return cloudpickle.dumps(self.worker.state.tasks[key].run_spec)

async def dask_setup(worker):
    await worker.plugin_add(plugin=Traps())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "traps").mkdir()
    (folder / "trapped.py").write_text(TRAPPED)
    with Cluster(folder, env={"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}) as running:
        running.add_worker("--preload", "trapped.py", nanny=True)
        yield running


def figures(result):
    return {
        "overall": result.p_value,
        **{check.name: check.p_value for check in result.checks if check.p_value is not None},
        "auc": result.classifier.auc,
        "control": result.classifier.control.auc,
        "rtp": result.candidate.rtp,
    }


def stored(out):
    return len(list(out.glob("games/*/record.json")))


@contextmanager
def command(*arguments):
    with subprocess.Popen(
        [*GIA, "catalogue", *map(str, arguments)],
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "task", ["_load", "_extract_features", "_train_and_score"], ids=["reading", "features", "folds"]
)
def test_a_killed_worker_changes_nothing(cluster, simulated, client, task):
    runs = simulated / "baseline.parquet", simulated / "bugged.parquet"
    settings = {"length": 250, "block_spins": 8000, "trees": 20}
    undisturbed = gia_dist.verify(*runs, client=client, **settings)
    trap = cluster.folder / "traps" / f"{task}.once"
    trap.touch()
    disturbed = gia_dist.verify(*runs, scheduler=cluster.address, **settings)
    assert not trap.exists()
    assert disturbed.verdict == undisturbed.verdict
    assert figures(disturbed) == pytest.approx(figures(undisturbed), rel=1e-6, abs=0)


def test_a_game_that_always_kills_its_worker_fails_alone(cluster, manifest, tmp_path):
    os.link(tmp_path / "runs" / "bugged.parquet", tmp_path / "runs" / "venom.parquet")
    trap = cluster.folder / "traps" / "venom.always"
    trap.touch()
    try:
        path = manifest(fine="same", poisoned="venom", broken="bugged")
        games = gia_dist.catalogue(path, scheduler=cluster.address).games
    finally:
        trap.unlink()
    assert [game.verdict for game in games.values()] == ["unchanged", "error", "changed"]
    assert "died" in games["poisoned"].message


def test_our_own_workers_are_replaced_whenever_they_die(manifest, tmp_path, monkeypatch):
    os.link(tmp_path / "runs" / "bugged.parquet", tmp_path / "runs" / "venom.parquet")
    (tmp_path / "traps").mkdir()
    (tmp_path / "traps" / "venom.always").touch()
    monkeypatch.chdir(tmp_path)
    config = {
        "distributed.worker.preload": [TRAPPED],
        "distributed.scheduler.allowed-failures": 0,
        # As if the worker were down again when Dask looks, 15 seconds after a death.
        "distributed.deploy.lost-worker-timeout": "1ms",
    }
    with dask.config.set(config):
        path = manifest(poisoned="venom", fine="same")
        games = gia_dist.catalogue(path, processes=True, workers=1, timeout=60).games
    assert [game.verdict for game in games.values()] == ["error", "unchanged"]


def test_every_worker_is_replaced(manifest, tmp_path, client):
    path = manifest(**{f"game{index}": ("same", "bugged")[index % 2] for index in range(12)})
    out = tmp_path / "out"
    with Cluster(tmp_path, workers=2) as own:
        running = start_in_background(
            lambda: gia_dist.catalogue(path, out=out, scheduler=own.address)
        )
        wait_until(lambda: stored(out))
        for worker in own.workers:
            own.kill(worker)
        assert stored(out) < 12
        own.add_worker()
        games = list(running.result(timeout=300).games.values())
    undisturbed = gia_dist.catalogue(manifest(a="same", b="bugged"), client=client).games.values()
    expected = [game.p_value for game in undisturbed] * 6
    assert [game.p_value for game in games] == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_cluster_with_no_workers_is_one_error_not_one_a_game(manifest, tmp_path):
    with Cluster(tmp_path) as own, pytest.raises(ClusterError, match="no running worker"):
        gia_dist.catalogue(manifest(a="same", b="same"), scheduler=own.address, timeout=1)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_process_and_resumes(manifest, tmp_path, client, blow):
    path, out = manifest(**{f"game{index}": "same" for index in range(16)}), tmp_path / "out"
    with command(path, "--out", out, "--workers", 1) as process:
        wait_until(lambda: stored(out) or process.poll() is not None)
        workers = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if blow == signal.SIGINT else os.kill)(process.pid, blow)
        # The workers share the command's pipes, so this also waits for them.
        output, errors = process.communicate(timeout=60)
    assert workers
    assert (process.returncode, output) == (-9 if blow == signal.SIGKILL else 2, "")
    assert not (out / "result.json").exists()
    if blow != signal.SIGKILL:
        assert errors.endswith("gia: error: Interrupted.\n")
        assert "Traceback" not in errors

    done = stored(out)
    games = gia_dist.catalogue(path, out=out, client=client).games.values()
    assert 0 < sum(game.reused for game in games) == done < 16
    assert {game.verdict for game in games} == {"unchanged"}, games


def test_a_read_only_file_system(manifest, tmp_path):
    """As in a Pod: the code, the home and the runs are read-only, and only TMPDIR is not."""
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("this system does not let a user make a mount namespace")
    (tmp_path / "tiny").mkdir()
    for side, wins in (("v1", "0\n2\n"), ("v2", "2\n0\n0\n")):
        (tmp_path / "tiny" / side).mkdir()
        (tmp_path / "tiny" / side / "coin.csv").write_text("win\n" + wins * 20)
    scratch, frozen = tmp_path / "scratch", tmp_path / "tiny"
    scratch.mkdir()
    freeze = 'for d in "$1" "$2"; do mount --bind "$d" "$d"; mount -o remount,bind,ro "$d"; done'

    def run(out):
        gia = shlex.join([*GIA, "catalogue", "v1", "v2", "--stake=1", "--json", f"--out={out}"])
        script = f'set -e; {freeze}; cd "$2"; exec {gia}'
        env = environment(HOME=str(frozen), XDG_CACHE_HOME=str(frozen), TMPDIR=str(scratch))
        env.pop("NUMBA_CACHE_DIR", None)
        arguments = ["unshare", "-rm", "sh", "-c", script, "sh", ROOT, frozen]
        return subprocess.run(arguments, env=env, capture_output=True, text=True)

    refused = run("out")
    assert refused.returncode == 2
    assert "Read-only file system" in refused.stderr
    done = run(scratch / "out")
    assert done.returncode == 3, done.stderr
    assert json.loads(done.stdout)["games"]["coin"]["verdict"] == "inconclusive"
