"""Apply cluster/ to a real API server with the real Dask operator, and run a small catalogue.

There are no containers: each Pod's command runs as a local process, and everything listens on
127.0.0.1. It needs etcd, kube-apiserver, kube-controller-manager and kubectl on the PATH, and
dask-kubernetes and the project's `test` extra in this Python.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import s3fs

from scripts.kubernetes_trial.control_plane import (
    LOOPBACK,
    ControlPlane,
    Processes,
    free_port,
    wait_for,
)
from scripts.kubernetes_trial.kubelet import Kubelet

CLUSTER = Path(__file__).resolve().parents[2] / "cluster"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")
BUCKET = "my-bucket"  # As in cluster/shared/kustomization.yaml.
# What the Dockerfile sets.
IMAGE = {
    "NUMBA_CPU_NAME": "x86-64-v3" if os.uname().machine == "x86_64" else "generic",
    "NUMBA_CPU_FEATURES": "",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
GAMES = {"dice": ("dice", []), "dice-bugged": ("dice", ["--fault", "thesis"]), "slot": ("slot", [])}
SIMULATED = """
[defaults]
baseline_command = "coin {seed} {spins} 0.48"
simulator_version = "1"
min_spins = 500_000

[games.coin]
candidate_command = "coin {seed} {spins} 0.48"

[games.coin-bugged]
candidate_command = "coin {seed} {spins} 0.479"
"""
# The two workers and the two processes that a small machine can hold.
TWO_WORKERS = [("DaskJob", "replace", "/spec/cluster/spec/worker/replicas", 2)]
SMALL = {
    "base": TWO_WORKERS,
    "simulated": TWO_WORKERS,
    "plain-job": [("Job", "add", "/spec/template/spec/containers/0/args/-", "--workers=2")],
    "long-lived": [],
}


class Trial:
    def __init__(self, processes: Processes) -> None:
        self.processes = processes
        self.folder = processes.folder
        self.kernels = self.folder / "kernels"
        self.plane = ControlPlane(processes)
        image = IMAGE | {"GIA_KERNELS": str(self.kernels)}
        programs = self.folder / "simulator"
        programs.mkdir()
        shutil.copy(Path(__file__).with_name("simulator.py"), programs / "coin")
        (programs / "coin").chmod(0o755)
        path = f"{programs}{os.pathsep}{processes.environment['PATH']}"
        images = {"gia-dist": image, "gia-simulator": image | {"PATH": path}}
        self.kubelet = Kubelet(self.plane, processes, CLUSTER / "entrypoint.sh", images)
        self.endpoint = f"http://{LOOPBACK}:{free_port()}"
        self.s3 = s3fs.S3FileSystem(
            key="dummy", secret="dummy", endpoint_url=self.endpoint, use_listings_cache=False
        )

    def run(self) -> None:
        for step in (
            self.compile_kernels,
            self.fill_bucket,
            self.start_kubernetes,
            self.run_dask_job,
            self.run_plain_job,
            self.run_simulated_games,
            self.apply_long_lived_cluster,
        ):
            print(step.__doc__, flush=True)
            step()
        print("The trial passed.")

    def compile_kernels(self) -> None:
        """Compiling the kernels, as the image's build does"""
        self._finish("compile", [sys.executable, str(CLUSTER / "compile_kernels.py")])

    def fill_bucket(self) -> None:
        """Putting three games in a mock S3 bucket"""
        port = self.endpoint.rpartition(":")[2]
        self.processes.start(
            "moto", [sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", port]
        )
        wait_for("moto", lambda: "Running on" in (self.folder / "moto.log").read_text())
        self.s3.mkdir(BUCKET)
        manifest = ""
        for name, (game, fault) in GAMES.items():
            manifest += f"[games.{name}]\n"
            for role, options in (("baseline", ["--seed=1"]), ("candidate", ["--seed=2", *fault])):
                file = f"{name}-{role}.parquet"
                self._finish(file, ["gia", "simulate", game, "-o", file, "--spins=2e5", *options])
                self.s3.put_file(str(self.folder / file), f"{BUCKET}/{file}")
                manifest += f'{role} = "{file}"\n'
        self.s3.pipe_file(f"{BUCKET}/catalogue.toml", manifest.encode())

    def start_kubernetes(self) -> None:
        """Starting etcd, the API server, the controllers and the operator"""
        self.plane.start()
        self.plane.kubectl("apply", "-k", str(CLUSTER / "shared"))
        keys = {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_ENDPOINT_URL": self.endpoint,
        }
        literals = [f"--from-literal={name}={value}" for name, value in keys.items()]
        self.plane.kubectl("create", "secret", "generic", "gia-storage", *literals)
        wait_for("a service account", lambda: self.plane.get("serviceaccounts")["items"])
        refusal = self.plane.kubectl("run", "lax", "--image=none", "--dry-run=server", check=False)
        _expect("the namespace refuses an unrestricted Pod", "PodSecurity" in refusal.stderr)

    def run_dask_job(self) -> None:
        """Running the DaskJob"""
        self._finish_dask_job("base")
        self._check_results("dice-bugged", reused=0)

    def run_plain_job(self) -> None:
        """Running the plain Job, with one game's result taken away"""
        self.s3.rm(f"{BUCKET}/results/{self._games()['slot']['result']}")
        self._apply("plain-job")
        _expect("the Job completes", self._wait_for_end("job/gia-plain", "succeeded") == 1)
        self._check_results("dice-bugged", reused=2)

    def run_simulated_games(self) -> None:
        """Running the DaskJob whose workers' image holds a simulator"""
        self.s3.pipe_file(f"{BUCKET}/catalogue.toml", SIMULATED.encode())
        self._finish_dask_job("simulated")
        self._check_results("coin-bugged", reused=0)
        stops = [(game["verdict"], game["spins"]) for game in self._games().values()]
        _expect("each game stops by itself", stops == [("unchanged", 5e5), ("changed", 1e5)])

    def apply_long_lived_cluster(self) -> None:
        """Applying the long-lived cluster"""
        # Its Pods stay pending: once they ran, the autoscaler would look for the cluster's DNS.
        self._apply("long-lived")
        selector = "--selector=dask.org/cluster-name=gia"
        wait_for("its Pods", lambda: len(self.plane.get("pods", selector)["items"]) == 3)
        print("  ok: its scheduler and two workers are admitted")
        wait_for(
            "the autoscaler",
            lambda: self.plane.get("daskautoscaler/gia")["metadata"].get("ownerReferences"),
        )
        print("  ok: the operator adopts its autoscaler")

    def _finish(self, name: str, command: list[str]) -> None:
        process = self.processes.start(name, command, **IMAGE, NUMBA_CACHE_DIR=str(self.kernels))
        if process.wait():
            raise SystemExit((self.folder / f"{name}.log").read_text())

    def _apply(self, name: str) -> None:
        overlay = self.folder / name
        overlay.mkdir()
        patches = [
            {
                "target": {"kind": kind},
                "patch": json.dumps([{"op": op, "path": at, "value": value}]),
            }
            for kind, op, at, value in SMALL[name]
        ]
        resources = [os.path.relpath(CLUSTER / name, overlay)]
        (overlay / "kustomization.yaml").write_text(
            json.dumps({"resources": resources, "patches": patches})
        )
        self.plane.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", str(overlay))

    def _finish_dask_job(self, name: str) -> None:
        def count_pods() -> int:
            return len(self.plane.get("pods")["items"])

        before = count_pods()
        self._apply(name)
        status = self._wait_for_end("daskjob/gia-catalogue", "jobStatus")
        _expect("the DaskJob ends Successful", status == "Successful")
        wait_for("the cluster's removal", lambda: count_pods() == before + 1)
        _expect("its cluster is removed", not self.plane.get("daskclusters")["items"])
        self.plane.kubectl("delete", "daskjob", "gia-catalogue")
        wait_for("the runner's removal", lambda: count_pods() == before)
        self.kubelet.reconcile()

    def _wait_for_end(self, job: str, field: str) -> str | int | None:
        def final_status() -> dict | None:
            self.kubelet.reconcile()
            status = self.plane.get(job).get("status", {})
            return status if status.keys() & {"endTime", "succeeded", "failed"} else None

        return wait_for(job, final_status).get(field)

    def _games(self) -> dict:
        return json.loads(self.s3.cat_file(f"{BUCKET}/results/result.json"))["games"]

    def _check_results(self, bugged: str, reused: int) -> None:
        games = self._games()
        changed = [name for name, game in games.items() if game["verdict"] == "changed"]
        _expect("the bugged game alone has changed", changed == [bugged])
        _expect(f"{reused} games are reused", sum(g["reused"] for g in games.values()) == reused)
        reports = [f"{BUCKET}/results/{game['report']}" for game in games.values()]
        _expect("every game's report is in the bucket", all(map(self.s3.exists, reports)))
        ahead = {file.relative_to(self.kernels) for file in self.kernels.rglob("*.kernel")}
        late = {
            file.relative_to(cache)
            for cache in self.folder.glob("gia-*/kernels")
            for file in cache.rglob("*.kernel")
        }
        _expect("no Pod has had to compile a kernel", bool(ahead) and late == ahead)


def _expect(claim: str, holds: bool) -> None:
    if not holds:
        raise SystemExit(f"  FAILED: {claim}")
    print(f"  ok: {claim}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, help="an empty folder to work in, which is kept")
    options = parser.parse_args()
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        raise SystemExit(f"Not on the PATH: {', '.join(missing)}.")
    if Path("/var/run/secrets/kubernetes.io").exists():
        raise SystemExit("Run this outside Kubernetes: the operator would log in to that cluster.")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.logs or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        with closing(Processes(folder)) as processes:
            Trial(processes).run()


if __name__ == "__main__":
    main()
