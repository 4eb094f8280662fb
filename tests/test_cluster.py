"""cluster/, as far as it can be checked without an API server: see scripts/kubernetes_trial."""

import os
import re
import subprocess
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from gia_dist.cli import arguments
from tests.processes import ROOT

CLUSTER = ROOT / "cluster"


def pod_specs(node):
    if isinstance(node, dict) and "containers" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from pod_specs(child)


@pytest.fixture(scope="module")
def pods():
    files = sorted(CLUSTER.rglob("*.yaml"))
    found = list(pod_specs([list(yaml.safe_load_all(file.read_text())) for file in files]))
    assert len(found) == 6
    return found


def test_every_pod_is_restricted_and_has_limits(pods):
    for pod in pods:
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        for container in pod["containers"]:
            assert container["resources"]["limits"].keys() == {"cpu", "memory"}
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }


def test_runners_have_commands_that_parse_and_an_end(pods):
    runners = [pod for pod in pods if pod["containers"][0]["args"][0] == "gia"]
    assert len(runners) == 2
    for pod in runners:
        _, options = arguments.parse(pod["containers"][0]["args"][1:])
        assert options.exit_zero
        assert pod["restartPolicy"] == "Never"


def test_the_pins_satisfy_the_project():
    lines = (CLUSTER / "requirements.txt").read_text().splitlines()
    pins = dict(re.fullmatch(r"([\w-]+)==([\w.]+)", x).groups() for x in lines if x[0] != "#")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for needed in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["s3"]
    ):
        assert pins[needed.name.lower()] in needed.specifier


def test_the_entrypoint_copies_the_kernels_and_keeps_the_exit_code(tmp_path):
    (tmp_path / "image").mkdir()
    (tmp_path / "image" / "kernel.nbc").touch()
    env = {"GIA_KERNELS": str(tmp_path / "image"), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = ["sh", CLUSTER / "entrypoint.sh", "sh", "-c", "exit 3"]
    assert subprocess.run(command, env=os.environ | env).returncode == 3
    assert (tmp_path / "cache" / "kernel.nbc").exists()
