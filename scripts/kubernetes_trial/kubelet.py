"""In place of a node: runs each Pod's own command and environment as a local process."""

import base64
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from scripts.kubernetes_trial.control_plane import LOOPBACK, ControlPlane, Processes, free_port

SERVICE_ADDRESS = re.compile(r"tcp://([a-z0-9-]+)\.gia\.svc\.cluster\.local:(\d+)")
UNITS = {"Mi": 2**20, "Gi": 2**30}


class Kubelet:
    def __init__(
        self,
        plane: ControlPlane,
        processes: Processes,
        entrypoint: Path,
        images: dict[str, dict[str, str]],
    ) -> None:
        self._plane = plane
        self._processes = processes
        self._entrypoint = entrypoint
        self._images = images  # The environment of each.
        self._running: dict[str, subprocess.Popen] = {}
        self._seen: set[str] = set()

    def reconcile(self) -> None:
        pods = {pod["metadata"]["name"]: pod for pod in self._plane.get("pods")["items"]}
        for name, process in list(self._running.items()):
            if name not in pods:
                self._processes.stop(self._running.pop(name))
            elif process.poll() is not None:
                del self._running[name]
                self._report(name, "Failed" if process.returncode else "Succeeded")
        self._seen &= pods.keys()
        for name in sorted(pods.keys() - self._seen):
            self._start(name, pods)

    def _start(self, name: str, pods: dict[str, Any]) -> None:
        [container] = pods[name]["spec"]["containers"]
        variables = self._variables(container)
        if service := SERVICE_ADDRESS.fullmatch(variables.get("DASK_SCHEDULER_ADDRESS", "")):
            port = self._port_behind(service[1], int(service[2]), pods)
            if port is None:
                return
            variables["DASK_SCHEDULER_ADDRESS"] = f"tcp://{LOOPBACK}:{port}"
        for port in container.get("ports", []):
            free_port(port["containerPort"])
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], argument)
            for argument in container["args"]
        ]
        # Each Pod's own empty /tmp.
        scratch = self._processes.folder / name
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        own = {"TMPDIR": str(scratch), "NUMBA_CACHE_DIR": str(scratch / "kernels")}
        command = ["sh", str(self._entrypoint), *arguments]
        image = self._images[container["image"]]
        self._running[name] = self._processes.start(name, command, **image | own | variables)
        self._seen.add(name)
        self._report(name, "Running")

    def _variables(self, container: dict[str, Any]) -> dict[str, str]:
        variables = {}
        for source in container.get("envFrom", []):
            if "configMapRef" in source:
                variables |= self._plane.get("configmap", source["configMapRef"]["name"])["data"]
            else:
                secret = self._plane.get("secret", source["secretRef"]["name"])["data"]
                variables |= {key: base64.b64decode(text).decode() for key, text in secret.items()}
        for variable in container.get("env", []):
            variables[variable["name"]] = _value(variable, container)
        return variables

    def _port_behind(self, name: str, port: int, pods: dict[str, Any]) -> int | None:
        """Where the Service's selector and target port lead, once that Pod is running."""
        for service in self._plane.get("services", f"--field-selector=metadata.name={name}")[
            "items"
        ]:
            [target] = [p["targetPort"] for p in service["spec"]["ports"] if p["port"] == port]
            for pod in map(pods.get, self._running):
                if service["spec"]["selector"].items() <= pod["metadata"]["labels"].items():
                    ports = pod["spec"]["containers"][0]["ports"]
                    return next(p["containerPort"] for p in ports if p["name"] == target)
        return None

    def _report(self, name: str, phase: str) -> None:
        print(f"  Pod {name}: {phase}", flush=True)
        patch = json.dumps({"status": {"phase": phase}})
        self._plane.kubectl("patch", "pod", name, "--subresource=status", "--patch", patch)


def _value(variable: dict[str, Any], container: dict[str, Any]) -> str:
    match variable:
        case {"value": value}:
            return value
        case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
            return LOOPBACK
        case {"valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}}:
            limit = container["resources"]["limits"]["memory"]
            return str(int(limit[:-2]) * UNITS[limit[-2:]])
    raise SystemExit(f"The trial cannot supply the variable {variable}.")
