"""Simulators that go wrong, and jobs that end early: all on real processes."""

import shlex
import signal
import subprocess
import time
from functools import partial

import psutil
import pytest

import gia_dist
from gia_dist import Simulator, cli
from gia_dist.engine.cluster import start_in_background
from gia_dist.errors import SettingError, SimulatorError
from tests.blocks import figures
from tests.processes import GIA, Cluster, environment, wait_until
from tests.simulators.coin import command, list_starts

SIZE = {"min_spins": 250_000, "max_spins": 250_000}


@pytest.fixture
def summarize(client):
    return partial(gia_dist.summary, client=client, **SIZE)


def list_survivors(log):
    def is_alive(process_id):
        try:
            return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [own for start in list_starts(log) for own in start[2:] if is_alive(own)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fault": "crash"}, ["failed", "exit code was 7", "reel 6 is missing"]),
        ({"fault": "crash", "beyond": 50_000}, ["exit code was 7"]),
        ({"fault": "crash", "output": "{output}"}, ["exit code was 7", "reel 6 is missing"]),
        ({"fault": "segfault"}, ["signal 11", "loading the reels"]),
        ({"fault": "garbage"}, ["not a run", "exit code was 0", "loading the reels"]),
        ({"fault": "chatter"}, ["not a run", "loading the reels"]),
        ({"fault": "silent"}, ["not a run", "exit code was 0"]),
        ({"fault": "cut"}, ["stopped within a row"]),
        ({"times": 0.1}, ["gave only 5,000"]),
        ({"fault": "clock"}, ["ignores its seed", "asked again"]),
        ({"fault": "constant"}, ["ignores its seed", "exit code was 0", "loading the reels"]),
    ],
    ids=str,
)
def test_a_fault_is_an_error_that_says_what_happened(summarize, options, words):
    with pytest.raises(SimulatorError) as raised:
        summarize(command=command(**options))
    assert [own for own in words if own not in str(raised.value)] == []


def test_a_simulator_that_seeds_itself_from_the_clock_is_an_error(client, tmp_path):
    clock = Simulator(command(fault="clock"))
    with pytest.raises(SimulatorError, match=r"candidate's simulator .* ignores its seed"):
        gia_dist.verify(Simulator(command()), clock, client=client, **SIZE)
    with pytest.raises(SimulatorError, match="ignores its seed"):
        gia_dist.profile(clock, tmp_path / "clock.gia", client=client)
    assert list(tmp_path.iterdir()) == []


def test_a_stalled_simulator_is_an_error_and_is_ended_with_its_child(summarize, tmp_path):
    with pytest.raises(SimulatorError, match=r"stalled.*--timeout"):
        summarize(command=command(fault="hang", log=tmp_path / "log"), timeout=1)
    assert list_starts(tmp_path / "log")
    assert list_survivors(tmp_path / "log") == []


def test_a_child_left_by_a_sound_simulator_is_ended(summarize, tmp_path):
    result = summarize(command=command(fault="orphan", log=tmp_path / "log"))
    assert (result.run.spins, list_survivors(tmp_path / "log")) == (250_000, [])


def test_a_missing_program_exits_2(capsys):
    assert cli.run(["summary", "--command", "./absent {seed} {spins}"]) == 2
    assert "could not be started: No such file" in capsys.readouterr().err


def test_a_function_s_exception_is_shown(summarize):
    with pytest.raises(SimulatorError, match=r"(?s)exit code was 1.*ZeroDivisionError"):
        summarize(Simulator(lambda seed, spins: 1 / 0))


def test_a_command_never_meets_a_shell(summarize, tmp_path):
    stream = f"$(touch {tmp_path}/a);touch {tmp_path}/b"
    assert summarize(command=shlex.join(command(stream=stream))).run.spins == 250_000
    assert list(tmp_path.iterdir()) == []


def test_a_command_without_its_placeholders_is_refused():
    with pytest.raises(SettingError, match=r"\{seed\} and \{spins\}"):
        Simulator("./sim --spins {spins}")


def test_a_secret_stays_out_of_the_error(summarize):
    with pytest.raises(SimulatorError) as raised:
        summarize(command=command(api_key="hunter2"))
    assert "hunter2" not in str(raised.value)


def kill_job(number, log, *options):
    """Its exit code, after a signal that comes while its simulator hangs."""
    words = [*GIA, "summary", "--command", shlex.join(command(fault="hang", log=log)), *options]
    with subprocess.Popen(words, env=environment()) as job:
        try:
            wait_until(lambda: list_survivors(log))
        finally:
            job.send_signal(number)
    return job.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_simulator_or_child_outlives_the_job(number, tmp_path):
    assert kill_job(number, tmp_path / "log") == (-number if number == signal.SIGKILL else 2)
    wait_until(lambda: not list_survivors(tmp_path / "log"), 20)


def test_a_cluster_replays_a_lost_worker_s_shard_and_drops_a_lost_client_s(summarize, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"
    words = command(fault="hang", beyond=50_000, gate=gate, log=log)
    with Cluster(tmp_path, workers=1) as cluster:
        job = start_in_background(
            lambda: gia_dist.summary(command=words, scheduler=cluster.address, **SIZE)
        )
        [hung] = wait_until(lambda: [own for own in list_starts(log) if len(own) > 3])
        time.sleep(0.3)  # So that part of the shard has been read.
        gate.touch()
        cluster.kill(cluster.workers[0])
        cluster.add_worker()
        result = job.result(120)

        # The workers outlive this client, and must notice that it has gone.
        orphans = tmp_path / "orphans"
        kill_job(signal.SIGKILL, orphans, "--scheduler", cluster.address)
        wait_until(lambda: not list_survivors(orphans), 20)
    assert [own[:2] for own in list_starts(log)].count(hung[:2]) == 2
    assert figures(result) == figures(summarize(command=command()))
    wait_until(lambda: not list_survivors(log), 20)
