"""Doing jobs on the user's Ray cluster, which shares no disk with the sweep."""

import logging
import os
import re
import socket
import warnings
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.train.sweeps.jobs import Job, JobEnd, Report, in_words, needs_gpu, threads_for
from zoobreak.train.sweeps.workers import remote

_ADDRESS = re.compile(r"(ray://)?(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_ANSWER_SECONDS = 10
# Ray speaks gRPC, whose servers answer this greeting with a frame of settings.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_UP_TO_FRAME_TYPE, _SETTINGS_FRAME = 4, 4
_ATTEMPTS = 4  # for a job whose worker dies
_MOST_REQUESTS = 64  # for workers that the cluster has no room for yet


@contextmanager
def joined(address: str) -> Iterator[None]:
    """Joins the cluster at a host and port. Given anything else, Ray would find or start one."""
    address = address.strip()
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"]) < 1 << 16:
        raise InputError(
            f"--ray takes a running cluster's HOST:PORT or ray://HOST:PORT, not {quoted(address)}; "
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


class _Call(NamedTuple):
    """The call that one of Ray's actors is busy with. Without a job, it has yet to start."""

    actor: Any
    gpu: bool
    job: Job | None


def do_on_cluster(
    jobs: Sequence[Job], root: Path, workers: int | None
) -> Generator[tuple[Job, Report], None, None]:
    """Gives the jobs' reports as they come. One whose worker dies goes on from the files last sent.

    A worker is requested for each job that waits, which is what makes an autoscaling cluster
    grow. Jobs go only to workers that have started, so none waits for a node that never comes.
    """
    import ray

    new_actor = ray.remote(num_cpus=_cpus_for_a_worker(jobs))(remote.Remote)
    has_gpus = bool(ray.cluster_resources().get("GPU"))
    waiting = {
        gpu: deque(job for job in jobs if needs_gpu(job, has_gpus) == gpu) for gpu in (False, True)
    }
    if waiting[True] and not has_gpus:
        warnings.warn("the cluster has no GPU now, so the runs on cuda wait for one", stacklevel=1)
    calls: dict[Any, _Call] = {}  # by the answer that each will give
    deaths = Counter[Job]()

    def request_workers() -> None:
        for gpu, queue in waiting.items():
            starting = [key for key, call in calls.items() if call.gpu == gpu and not call.job]
            wanted = min(len(queue), _MOST_REQUESTS)
            for answer in starting[wanted:]:
                ray.kill(calls.pop(answer).actor)
            for _ in range(min(wanted - len(starting), (workers or len(jobs)) - len(calls))):
                actor = new_actor.options(num_gpus=int(gpu)).remote()
                calls[actor.start.remote()] = _Call(actor, gpu, None)

    def assign(actor: Any, gpu: bool) -> None:
        if waiting[gpu]:
            job = waiting[gpu].popleft()
            calls[actor.begin.remote(remote.pack(job, root))] = _Call(actor, gpu, job)
        else:
            ray.kill(actor)

    request_workers()
    while calls:
        for answer in ray.wait(list(calls), timeout=1)[0]:
            actor, gpu, job = call = calls.pop(answer)
            try:
                news = ray.get(answer)
                report = remote.unpack(job, news, root) if job else None
            except (ray.exceptions.RayError, OSError, InputError) as error:
                ray.kill(actor)
                report = JobEnd(in_words(error), died=isinstance(error, ray.exceptions.RayError))
                # A worker that cannot start counts against a job, or the sweep would never end.
                job = job or (waiting[gpu].popleft() if waiting[gpu] else None)
            else:
                if job and not isinstance(report, JobEnd):
                    calls[actor.news.remote()] = call
                else:
                    assign(actor, gpu)
            if not job or report is None:
                continue
            if isinstance(report, JobEnd) and report.died and deaths[job] + 1 < _ATTEMPTS:
                deaths[job] += 1
                waiting[gpu].appendleft(job)
            else:
                yield job, report
        request_workers()


def _cpus_for_a_worker(jobs: Sequence[Job]) -> int:
    import ray

    nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    return min(threads_for(jobs), max(nodes) or 1)  # More than any node has would never come.
