"""A Kubernetes API server, its controllers and the Dask operator, as processes on 127.0.0.1."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

LOOPBACK = "127.0.0.1"
CONTROLLERS = "deployment,replicaset,job,garbagecollector,serviceaccount,namespace"
CRDS = "operator/deployment/helm/dask-kubernetes-operator/crds"


def free_port(port: int = 0) -> int:
    """A port that nothing listens on. Given one, it raises unless that one is free."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((LOOPBACK, port))
        return probe.getsockname()[1]


def wait_for(what: str, condition: Callable[[], Any], seconds: float = 300) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(1)
    return value


class Processes:
    """Starts programs with a bare environment, so that none finds a real cluster or account."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "KUBECONFIG": str(folder / "kubeconfig"),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self._started: list[subprocess.Popen] = []

    def start(self, name: str, command: list[str], **environment: str) -> subprocess.Popen:
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                command,
                env=self.environment | environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def stop(self, process: subprocess.Popen) -> None:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def close(self) -> None:
        for process in reversed(self._started):
            self.stop(process)


class ControlPlane:
    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._folder = processes.folder

    def kubectl(self, *arguments: str, given: Any = None, check: bool = True) -> Any:
        done = subprocess.run(
            ["kubectl", "--namespace=gia", *arguments],
            input=None if given is None else json.dumps(given),
            env=self._processes.environment,
            capture_output=True,
            text=True,
        )
        if check and done.returncode:
            raise SystemExit(f"kubectl {' '.join(arguments)}: {done.stderr}")
        return done

    def get(self, *what: str) -> Any:
        return json.loads(self.kubectl("get", *what, "--output=json").stdout)

    def start(self) -> None:
        self._start_api_server(self._start_etcd())
        wait_for("the API server", self._is_ready)
        package = Path(find_spec("dask_kubernetes").origin).parent
        self.kubectl("apply", "--server-side", "-f", str(package / CRDS))
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")
        options = {
            "kubeconfig": self._folder / "kubeconfig",
            "secure-port": 0,
            "leader-elect": "false",
            "controllers": CONTROLLERS,
        }
        self._start("kube-controller-manager", options)
        operator = ["-m", "dask_kubernetes.operator.controller", "--all-namespaces", "--standalone"]
        self._processes.start("operator", [sys.executable, "-m", "kopf", "run", *operator])

    def _is_ready(self) -> bool:
        return self.kubectl("get", "--raw=/readyz", check=False).returncode == 0

    def _start(self, program: str, options: dict[str, Any]) -> None:
        self._processes.start(program, [program, *(f"--{k}={v}" for k, v in options.items())])

    def _start_etcd(self) -> str:
        clients, peers = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
        options = {
            "data-dir": self._folder / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        self._start("etcd", options)
        return clients

    def _start_api_server(self, etcd: str) -> None:
        port, token = free_port(), secrets.token_hex(16)
        tokens, key = self._folder / "tokens.csv", self._folder / "accounts.key"
        tokens.write_text(f"{token},admin,admin,system:masters\n")
        key.write_bytes(_new_key())
        self._write_kubeconfig(port, token)
        options = {
            "etcd-servers": etcd,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "cert-dir": self._folder / "certificates",
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.96.0.0/24",
            "service-account-issuer": f"https://{LOOPBACK}:{port}",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
        }
        self._start("kube-apiserver", options)

    def _write_kubeconfig(self, port: int, token: str) -> None:
        cluster = {
            "server": f"https://{LOOPBACK}:{port}",
            "certificate-authority": str(self._folder / "certificates" / "apiserver.crt"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "trial",
            "clusters": [{"name": "trial", "cluster": cluster}],
            "users": [{"name": "trial", "user": {"token": token}}],
            "contexts": [{"name": "trial", "context": {"cluster": "trial", "user": "trial"}}],
        }
        (self._folder / "kubeconfig").write_text(json.dumps(config))


def _new_key() -> bytes:
    return rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
