"""Doing jobs on the user's Ray cluster, which shares no disk with the sweep."""

import logging
import os
import re
import socket
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from zoobreak.envs.inputs.errors import InputError, in_words, printable, quoted
from zoobreak.train.runs.code import Code
from zoobreak.train.runs.job import Job
from zoobreak.train.sweeps.workers import POLL_SECONDS, End, Report, remote

_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_ANSWER_SECONDS = 10
# Ray speaks gRPC, whose servers answer this greeting with a frame of settings.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_UP_TO_FRAME_TYPE, _SETTINGS_FRAME = 4, 4
_ATTEMPTS = 4  # for a job whose worker dies
_MOST_WAITING = 64  # tasks that the cluster has no room for yet, which make an autoscaling one grow


@contextmanager
def joined(address: str) -> Iterator[None]:
    """Joins the cluster at a host and port. Given anything else, Ray would find or start one."""
    address = address.strip()
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"]) < 1 << 16:
        raise InputError(
            f"--ray takes a running cluster's HOST:PORT, not {quoted(address)}; "
            "leave it out to work on this machine"
        )
    if find_spec("ray") is None:
        raise InputError("--ray needs Ray: pip install 'zoobreak[ray]'")
    try:
        greet(parts["host"].strip("[]"), int(parts["port"]))
    except (OSError, UnicodeError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {printable(error)}") from None
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR)
    except Exception as error:  # It has many kinds, for tokens, versions and connections.
        raise InputError(f"cannot join the Ray cluster at {address}: {in_words(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


def greet(host: str, port: int) -> None:
    """Checks that a cluster answers. Ray would try for many minutes, at a wrong port too."""
    with socket.create_connection((host, port), _ANSWER_SECONDS) as connection:
        if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
            return
        connection.sendall(_HTTP2_GREETING)
        with connection.makefile("rb") as answer:
            *_, frame_type = answer.read(_UP_TO_FRAME_TYPE) or [None]
        if frame_type != _SETTINGS_FRAME:
            raise ConnectionError("something else listens there; use the port of `ray start`")


class ClusterPool:
    """Makes a Ray task of each job. One whose worker dies goes on from the files last sent."""

    def __init__(self, workers: int | None) -> None:
        self._workers, self._deaths = workers, Counter[Job]()
        self._tasks: dict[Any, tuple[Job, ExitStack]] = {}  # each with the job's lock
        self.size = workers or _MOST_WAITING

    @contextmanager
    def opened(self, jobs: Sequence[Job]) -> Iterator[None]:
        import ray

        self._has_gpus = bool(ray.cluster_resources().get("GPU"))
        if not self._has_gpus and any(needs_gpu(job, False) for job in jobs):
            warnings.warn("the cluster has no GPU now, so runs on cuda wait for one", stacklevel=1)
        try:
            yield
        finally:
            for task, (_, lock) in self._tasks.items():
                ray.cancel(task, force=True)
                lock.close()

    def start(self, job: Job, code: Code) -> None:
        import ray

        cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        self.size = self._workers or sum(cores) + _MOST_WAITING
        cpus = min(job.request.threads, max(cores) or 1)  # More than any node has would never come.
        options = {"num_cpus": cpus, "num_gpus": int(needs_gpu(job, self._has_gpus))}
        with ExitStack() as lock:
            lock.enter_context(job.place.locked())
            job.settle(code)
            order = job.place.path, job.request, code, remote.needed_files(job)
            task = ray.remote(max_retries=0, **options)(remote.attempt).remote(*order)
            self._tasks[task] = job, lock.pop_all()

    def news(self) -> Iterator[tuple[Job, Report]]:
        import ray

        time.sleep(0 if self._tasks else POLL_SECONDS)
        for task in ray.wait(list(self._tasks), timeout=POLL_SECONDS)[0]:
            job, lock = self._tasks[task]
            try:
                files, report = ray.get(next(task))
                remote.store(files, job.place.root)
            except (ray.exceptions.RayError, OSError) as error:
                ray.cancel(task, force=True)
                report = End(in_words(error), died=isinstance(error, ray.exceptions.RayError))
            if isinstance(report, End):
                del self._tasks[task]
                lock.close()
                self._deaths[job] += report.died
                report = report._replace(again=report.died and self._deaths[job] < _ATTEMPTS)
            yield job, report


def needs_gpu(job: Job, has_gpus: bool) -> bool:
    """Says whether to reserve a GPU for the job. `auto` takes one only if the cluster has any."""
    return job.request.device.startswith("cuda") or (job.request.device == "auto" and has_gpus)
