"""Doing jobs on the user's Ray cluster, which shares no disk with the sweep."""

import logging
import os
import re
import socket
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from envs.inputs.errors import InputError, printable, quoted
from train.sweeps.jobs import Job, Outcome, in_words, threads_for
from train.sweeps.remote import Remote, pack, unpack

_ADDRESS = re.compile(r"(ray://)?(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_ANSWER_SECONDS = 10
# Ray speaks gRPC, whose servers answer this greeting with a frame of settings.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_UP_TO_FRAME_TYPE, _SETTINGS_FRAME = 4, 4
_ATTEMPTS = 4  # for a job whose worker dies


@contextmanager
def joined(address: str) -> Iterator[None]:
    """Given anything but a host and a port, Ray would search for a cluster or start one."""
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
        _greet(parts["host"].strip("[]"), int(parts["port"]))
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


def _greet(host: str, port: int) -> None:
    """Ray would keep trying for many minutes, also at a wrong port such as its dashboard's."""
    with socket.create_connection((host, port), _ANSWER_SECONDS) as connection:
        if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
            return
        connection.sendall(_HTTP2_GREETING)
        with connection.makefile("rb") as answer:
            *_, frame_type = answer.read(_UP_TO_FRAME_TYPE) or [None]
        if frame_type != _SETTINGS_FRAME:
            raise ConnectionError("something else listens there; use the port of `ray start`")


def do_on_cluster(
    jobs: Sequence[Job], root: Path, workers: int | None
) -> Generator[tuple[Job, Outcome], None, None]:
    """Gives each job as it ends. One whose worker dies goes on from the checkpoint last sent."""
    import ray

    nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cpus = min(threads_for(jobs), max(nodes) or 1)  # More than any node has would never come.
    count = workers or max(sum(node // cpus for node in nodes), 1)
    new_worker = ray.remote(num_cpus=cpus)(Remote).remote
    waiting, deaths = deque(jobs), Counter[Job]()
    running: dict[Any, tuple[Any, Job]] = {}
    idle: list[Any] = []
    while waiting or running:
        while waiting and len(running) < count:
            worker, job = idle.pop() if idle else new_worker(), waiting.popleft()
            running[worker.begin.remote(job, pack(job, root))] = worker, job
        while idle:  # A job whose node is lost may be waiting for these CPUs.
            ray.kill(idle.pop())
        for answer in ray.wait(list(running), timeout=1)[0]:
            worker, job = running.pop(answer)
            try:
                files, outcome = ray.get(answer)
                unpack(job, files, root)
            except (ray.exceptions.RayError, OSError, InputError) as error:
                ray.kill(worker)
                deaths[job] += 1
                if isinstance(error, ray.exceptions.RayError) and deaths[job] < _ATTEMPTS:
                    waiting.appendleft(job)
                else:
                    yield job, Outcome(in_words(error))
                continue
            if outcome is None:
                running[worker.news.remote()] = worker, job
            else:
                idle.append(worker)
                yield job, outcome
