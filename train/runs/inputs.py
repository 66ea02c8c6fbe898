"""The policy files that a sweep starts from or plays against.

Each is copied into the sweep's folder and named by its hash. So a run's settings say which
weights it used, in words that hold on any machine.
"""

import hashlib
import warnings
from pathlib import Path
from typing import NamedTuple

from zoobreak.agents.evaluation.matches import SELF, Roster
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import find_source, policy_header, weights_hash
from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.engine.game import Game
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import write_atomically

FOLDER = "_inputs"
_HASH_DIGITS = 16


class PinnedAgent(NamedTuple):
    """An agent by its name within the sweep's folder, tied to the weights that the sweep saw."""

    name: str
    sha256: str | None = None
    inputs: tuple[str, ...] = ()

    def load(self, roster: Roster, root: Path) -> LoadedAgent | str:
        if self.name == SELF:
            return SELF
        with warnings.catch_warnings(action="ignore"):  # The sweep has loaded it, and warned.
            agent = roster.load(f"{root}/{self.name}" if self.inputs else self.name)
        if weights_hash(agent) != self.sha256:
            raise InputError(f"the worker has other weights for {self.name} than the sweep has")
        return agent


class Inputs:
    def __init__(self) -> None:
        self._originals: dict[str, Path] = {}  # by the path of the copy
        self._copies: dict[str, str] = {}  # by the path that the user gave

    def file(self, given: str) -> str:
        """Returns the copy's path within the sweep's folder, for a policy file or a run folder."""
        if given not in self._copies:
            path = Path(given, POLICY_NAME) if Path(given).is_dir() else Path(given)
            self._copies[given] = _copy_path(path.read_bytes())
            self._originals[self._copies[given]] = path
        return self._copies[given]

    def agent(self, name: str, game: Game) -> tuple[str, list[str]]:
        """Returns the agent's name within the sweep's folder, and the files that it needs."""
        if policy_header(name) is None:
            return name, []
        given = find_source(name, game).settings["path"]
        return self.file(given) + name.removeprefix(given), [self.file(given)]

    def pin(self, name: str, roster: Roster) -> PinnedAgent:
        sha256 = weights_hash(roster.load(name))
        within, files = self.agent(name, roster.game)
        return PinnedAgent(within, sha256, tuple(files))

    def copy_to(self, root: Path) -> None:
        for copy, original in self._originals.items():
            content = original.read_bytes()
            if _copy_path(content) != copy:
                raise InputError(f"{printable(original)} changed while the sweep was starting")
            (root / FOLDER).mkdir(exist_ok=True)
            write_atomically(root / copy, content)


def _copy_path(content: bytes) -> str:
    return f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]}.safetensors"
