"""Doing jobs on the user's Ray cluster, which shares no disk with the sweep."""

import logging
import os
import re
import socket
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from zoobreak.envs.inputs.errors import InputError, in_words, printable, quoted
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.envs.inputs.folders import InUseError
from zoobreak.envs.inputs.modules import Code
from zoobreak.train.runs.job import Job, Place
from zoobreak.train.sweeps.workers.local import LocalWorkers
from zoobreak.train.sweeps.workers.server import End

Files = dict[str, bytes | None]  # by their paths within the sweep's folder; None if deleted
_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_ANSWER_SECONDS = 10
# Ray speaks gRPC, whose servers answer this greeting with a frame of settings.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_UP_TO_FRAME_TYPE, _SETTINGS_FRAME = 4, 4
_ATTEMPTS = 4  # for a job whose worker dies


class RayWorkers:
    """Makes a Ray task of each job. One whose worker dies goes on from the files last sent."""

    def __init__(self, address: str) -> None:
        """Joins the cluster at a host and port. Given anything else, Ray would start one."""
        parts = _ADDRESS.fullmatch(address := address.strip())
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
            raise InputError(f"cannot join the cluster at {address}: {in_words(error)}") from None
        self._ray, self._is_closed, self._tasks = ray, False, set[Any]()
        self._has_gpus = bool(ray.cluster_resources().get("GPU"))

    def attempt(self, job: Job, code: Code) -> End:
        end = End()
        try:
            with job.place.locked():
                job.settle(code)
                for _ in range(_ATTEMPTS):
                    if self._is_closed or not (end := self._follow(job, code)).died:
                        break
        except InUseError:
            return End(is_taken=True)
        return end

    def close(self) -> None:
        self._is_closed = True
        for task in list(self._tasks):
            self._ray.cancel(task, force=True)
        self._ray.shutdown()

    def _follow(self, job: Job, code: Code) -> End:
        ray, root, device = self._ray, job.place.root, job.request.device
        gpus = int(device.startswith("cuda") or (device == "auto" and self._has_gpus))
        if gpus and not self._has_gpus:
            warnings.warn("the cluster has no GPU now, so runs on cuda wait for one", stacklevel=1)
        cores = max(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
        cpus = min(job.request.threads, cores or 1)  # More than any node has would never come.
        files = _read([*map(root.joinpath, job.request.inputs), *_versions(job.place)], root)
        remote = ray.remote(num_cpus=cpus, num_gpus=gpus, max_retries=0)(_attempt_elsewhere)
        self._tasks.add(task := remote.remote(job, code, files))
        end = None
        try:
            while not (end or self._is_closed):
                if ray.wait([task], timeout=1)[0]:
                    files, end = ray.get(next(task))
                    _store(files, root)
        except (ray.exceptions.RayError, OSError) as error:
            ray.cancel(task, force=True)
            end = End(in_words(error), died=isinstance(error, ray.exceptions.RayError))
        self._tasks.remove(task)
        return end or End()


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


def _attempt_elsewhere(job: Job, code: Code, files: Files) -> Iterator[tuple[Files, End | None]]:
    """Does a job in a scratch folder, and yields the files that have changed, once a second."""
    with (
        tempfile.TemporaryDirectory(prefix="zoobreak-") as scratch,
        ThreadPoolExecutor(1) as thread,
        closing(LocalWorkers()) as workers,
    ):
        place, end = Place(Path(scratch), job.place.path), None
        _store(files, place.root)
        sent = _versions(place)
        attempt = thread.submit(workers.attempt, Job(place, job.request), code)
        while not end:
            end = attempt.result() if wait([attempt], timeout=1).done else None
            before, sent = sent, _versions(place)
            changed = [path for path in sent | before if sent.get(path) != before.get(path)]
            yield _read(changed, place.root), end


def _versions(place: Place) -> dict[Path, tuple[int, int]]:
    """Returns the time and the size of each file but the hidden ones. The record comes last."""
    versions = {}
    for top in (place.held_out_file, *place.contents()):
        for path in (top, *top.rglob("*")):
            with suppress(FileNotFoundError):  # The method may be deleting it.
                if path.is_file() and "/." not in f"/{path.relative_to(place.root).as_posix()}":
                    versions[path] = path.stat().st_mtime_ns, path.stat().st_size
    return versions


def _read(paths: Iterable[Path], root: Path) -> Files:
    files: Files = {}
    for path in paths:
        files[name := path.relative_to(root).as_posix()] = None
        with suppress(FileNotFoundError):
            files[name] = path.read_bytes()
    return files


def _store(files: Files, root: Path) -> None:
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        elif "tfevents" in name and path.exists() and content.startswith(old := path.read_bytes()):
            with path.open("ab") as file:  # TensorBoard would not notice a file that was replaced.
                file.write(content[len(old) :])
        else:
            write_atomically(path, content)
