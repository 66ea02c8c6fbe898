"""A throwaway Ray cluster on loopback: `python -m tests.ray_cluster COMMAND...` runs a client.

With its defaults, Ray queries cloud metadata addresses and reports to its makers' server, even
when usage statistics are off. All that is set here keeps it from doing so.
"""

import argparse
import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

LOOPBACK = "127.0.0.1"

# Ray swaps 127.0.0.1 for the machine's outer address, which it finds by connecting a socket to a
# public name server. With this variable at 0 it stays on loopback, but refuses a second node. So
# the `ray` command alone runs without it, and is told the address instead.
OUTER_ADDRESSES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
RAY = (
    sys.executable,
    "-c",
    f"""
import os, unittest.mock
os.environ["{OUTER_ADDRESSES}"] = "1"
from ray.scripts.scripts import main
os.environ["{OUTER_ADDRESSES}"] = "0"
lookup = "ray._private.services.node_ip_address_from_perspective"
with unittest.mock.patch(lookup, return_value="{LOOPBACK}"):
    main()
""",
)
OBJECT_STORE_BYTES = 200_000_000
START_SECONDS, STOP_SECONDS = 180, 20


class Cluster(NamedTuple):
    address: str
    #: The whole environment for a client process: its HOME holds the cluster's token.
    environment: dict[str, str]
    #: Each node's `ray start --block`, head first. Each leads a process group of its own.
    nodes: list[subprocess.Popen]
    #: Starts one more node, with further flags of `ray start` if any are given.
    add_node: Callable[..., None]


@contextlib.contextmanager
def ray_cluster(nodes: int = 1, cpus: int = 1) -> Iterator[Cluster]:
    """Starts `nodes` nodes with `cpus` CPUs each, and ends them by their process ids."""
    with contextlib.ExitStack() as stack:
        # A short name, since the paths of Ray's Unix sockets may have only 107 bytes.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray")))
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # Skips the metadata queries.
        report_port = stack.enter_context(_held_port())
        environment = _environment(home, report_port)
        subprocess.run(
            [*RAY, "get-auth-token", "--generate"], env=environment, check=True, capture_output=True
        )

        def add_node(*flags: str) -> None:
            role = [f"--address={cluster.address}"] if cluster.nodes else head
            log = home / f"node_{len(cluster.nodes)}.log"
            node = _node([*role, f"--num-cpus={cpus}", *flags], environment, log)
            cluster.nodes.append(stack.enter_context(node))

        with _held_port() as port:
            cluster = Cluster(f"{LOOPBACK}:{port}", environment, [], add_node)
        head = ["--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={home}"]
        for _ in range(nodes):
            add_node()
        yield cluster


def kill_node(node: subprocess.Popen) -> None:
    """Ends a node and its process group at once, as the loss of its machine would."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(node.pid, signal.SIGKILL)
    node.wait()


def _environment(home: Path, report_port: int) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": f"http://{LOOPBACK}:{report_port}",
        "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
        OUTER_ADDRESSES: "0",
    }


@contextlib.contextmanager
def _held_port() -> Iterator[int]:
    with socket.socket() as holder:
        holder.bind((LOOPBACK, 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def _node(flags: list[str], environment: dict[str, str], log: Path) -> Iterator[subprocess.Popen]:
    command = [
        *RAY,
        "start",
        "--block",
        f"--node-ip-address={LOOPBACK}",
        f"--object-store-memory={OBJECT_STORE_BYTES}",
        # Free ports instead of fixed ones, so that nodes and clusters can share a machine.
        "--min-worker-port=0",
        "--max-worker-port=0",
        "--dashboard-agent-listen-port=0",
        *flags,
    ]
    with log.open("wb") as output:
        node = subprocess.Popen(
            command,
            env=environment | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while "Ray runtime started" not in (said := log.read_text(errors="replace")):
            if node.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"a Ray node did not start. It said:\n{said}")
            time.sleep(0.1)
        yield node
    finally:
        if node.returncode is None:  # Once it has been waited for, its id may be another's.
            node.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                node.wait(STOP_SECONDS)
            kill_node(node)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs with RAY_ADDRESS set")
    arguments = parser.parse_args()
    if not arguments.command or arguments.nodes < 1:
        parser.error("give a command, and at least one node")
    for number in (signal.SIGTERM, signal.SIGHUP):  # These too must end the nodes.
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with ray_cluster(arguments.nodes) as cluster:
        environment = cluster.environment | {"RAY_ADDRESS": cluster.address}
        return subprocess.run(arguments.command, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
