"""Real workers, killed in the middle of a run, end with the results of an unbroken sweep."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.ray_cluster import ray_cluster
from tests.train.sweeps import tiny
from tests.train.tiny import log_of
from zoobreak.train.sweep import main, sweep
from zoobreak.train.sweeps.workers.local import LocalWorkers

RUN = "duel/ppo/seed-0"


class Bench:
    def __init__(self, folder, policies=None):
        """Policy files show that files travel, but cost the sweep's own process torch's import."""
        settings, references = tiny.SETTINGS | {"checkpoint_seconds": 0}, []
        settings["opponents"] = ["tests.train.sweeps.tiny:Opponent"]
        if policies:
            settings["opponents"].append(f"{policies[1]},greedy=false")
            settings["init"] = str(policies[0].parent)
            references.append({"agent": str(policies[0]), "name": "start", "games": 4})
        self.folder, self.config, self.out = folder, folder / "config.yaml", folder / "out"
        self.config.write_text(
            yaml.safe_dump(tiny.config(settings=settings, references=references))
        )
        self.unbroken = sweep(self.config, folder / "unbroken")
        self.trap = tiny.Trap(folder)

    @contextlib.contextmanager
    def caught_midway(self, *flags, environment=None):
        """Gives the sweep's process, and the id of the worker that is held in `RUN`."""
        self.trap.arm()
        command = [sys.executable, "-m", "train.sweep", self.config, "--out", self.out, *flags]
        with subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True
        ) as running:
            try:
                yield running, self.held_worker(lambda: running.poll() is not None)
            finally:
                self.trap.release()
                running.kill()

    def held_worker(self, has_ended):
        worker = self.trap.caught(has_ended)
        for name in ("checkpoint.safetensors", "progress.csv"):  # On Ray they have to travel.
            tiny.wait_until((self.out / RUN / name).exists)
        self._first_row = self._rows()[0]
        return worker

    def stored(self):
        return json.loads((self.out / "sweep.json").read_text())

    def check_as_unbroken(self):
        stored = self.stored()
        for results in (stored, self.unbroken):  # In this process, the tests count as its code.
            for run in results["tasks"][0]["ppo"][0]["runs"]:
                del run["audit"]["source_sha256"]
        assert stored == self.unbroken and not self.unbroken["failures"]
        unbroken = self.folder / "unbroken"
        for file in (f"{RUN}/policy.safetensors", "duel/ppo/seed-1/evaluation.json"):
            assert (self.out / file).read_bytes() == (unbroken / file).read_bytes()
        # The row holds a time, so a run that began again would have another.
        assert self._rows()[0] == self._first_row

    def _rows(self):
        return (self.out / RUN / "progress.csv").read_text().splitlines()[1:]


@pytest.fixture
def folder(tmp_path, done, monkeypatch):
    monkeypatch.setenv(tiny.TRAP, str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tiny.ROOT), prepend=os.pathsep)
    return tmp_path


@pytest.mark.slow
def test_a_killed_worker_fails_its_own_run_alone(folder, policies, monkeypatch):
    bench = Bench(folder, policies)
    bench.trap.arm()
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr("zoobreak.train.sweeps.work.LocalWorkers", LocalWorkers)
        command = [str(bench.config), "--out", str(bench.out), "--workers", "2"]
        running = thread.submit(main, command)
        try:
            os.kill(bench.held_worker(running.done), signal.SIGKILL)
        finally:
            bench.trap.release()
        with pytest.raises(SystemExit, match="1 failed"):
            running.result(tiny.PATIENCE)
    assert bench.stored()["failures"] == [
        {"path": RUN, "error": "its worker was killed by signal 9"}
    ]
    sweep(bench.config, bench.out)
    bench.check_as_unbroken()


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
@pytest.mark.slow
def test_workers_end_with_their_sweep(folder, number, status):
    bench = Bench(folder)
    with bench.caught_midway("--workers", "1") as (running, _):
        running.send_signal(number)
        bench.trap.release()
        # The worker shares this pipe, which therefore closes only when it too has ended.
        _, said = running.communicate(timeout=tiny.PATIENCE)
    assert running.returncode == status and "Traceback" not in said
    assert not (bench.out / "duel/ppo/seed-1").exists()
    sweep(bench.config, bench.out)
    bench.check_as_unbroken()


@pytest.mark.slow
@pytest.mark.skipif(find_spec("ray") is None, reason="needs the extra `ray`")
def test_two_ray_nodes_survive_a_killed_worker_while_tensorboard_follows(folder, policies):
    bench = Bench(folder, policies)
    with (
        ray_cluster(nodes=2) as cluster,
        bench.caught_midway("--ray", cluster.address, environment=cluster.environment) as caught,
    ):
        running, worker = caught
        board = EventAccumulator(str(bench.out / RUN))
        tiny.wait_until(lambda: "train/entropy" in board.Reload().Tags()["scalars"])
        early = len(board.Scalars("train/entropy"))
        os.kill(worker, signal.SIGKILL)
        _, said = running.communicate(timeout=tiny.PATIENCE)
    assert running.returncode == 0, said
    steps = [str(event.step) for event in board.Reload().Scalars("train/entropy")]
    assert steps == [row["steps"] for row in log_of(bench.out / RUN)] and len(steps) > early
    bench.check_as_unbroken()
