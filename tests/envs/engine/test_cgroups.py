"""A container's or a batch job's limits count, wherever above the process they are set."""

import os
from pathlib import Path

import pytest

from zoobreak.agents.exact.limits import usable_memory
from zoobreak.envs.engine.threads import usable_cores

V1 = "5:memory:/slurm/job/step\n3:cpu,cpuacct:/docker/1f\n1:name=systemd:/other\n0::/other"
V2 = "0::/slurm/job/step"


@pytest.fixture
def system(monkeypatch):
    """Shows the given groups and files, on a machine of 64 cores."""

    def show(groups, files):
        shown = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}
        shown |= {"/proc/self/cgroup": groups} if groups else {}

        def read_text(path):
            if path.as_posix() not in shown:
                raise FileNotFoundError(path)
            return shown[path.as_posix()] + "\n"

        monkeypatch.setattr(Path, "read_text", read_text)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)

    return show


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (None, {}, 64),
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        (V2, {"slurm/job/step/cpu.max": "max 100000", "slurm/cpu.max": "250000 100000"}, 3),
        (V2, {"slurm/another/cpu.max": "100000 100000"}, 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "50000"}, 4),
        (V1, {"cpu/docker/1f/cpu.cfs_quota_us": "20", "cpu/docker/1f/cpu.cfs_period_us": "10"}, 2),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_cores_are_those_that_a_quota_leaves(system, groups, files, cores):
    system(groups, files)
    assert usable_cores() == cores


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (None, {"memory.max": "4096"}),
        (V2, {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": "4096"}),
        (V2, {"slurm/job/step/memory.max": "8192", "slurm/memory.max": "4096"}),
        (V1, {"memory/slurm/job/memory.limit_in_bytes": "4096"}),
        (V1, {"memory/memory.limit_in_bytes": "4096"}),
    ],
)
def test_the_memory_is_the_tightest_limit(system, groups, files):
    system(groups, files)
    assert usable_memory() == 4096
