"""The policy files that a sweep starts from or plays against.

Each is copied into the sweep's folder and named by its hash. So a run's settings say which
weights it used, in words that hold on any machine.
"""

import hashlib
from pathlib import Path

from agents.loading import find_source, remembered_task
from agents.networks.files import POLICY_NAME
from envs.engine.game import Game
from envs.inputs.errors import InputError, printable
from envs.inputs.files import write_atomically

FOLDER = "_inputs"
_HASH_DIGITS = 16


class Inputs:
    def __init__(self) -> None:
        self._originals: dict[str, Path] = {}  # by the path of the copy
        self._copies: dict[str, str] = {}  # by the path that the user gave

    def file(self, given: str) -> str:
        """The copy's path within the sweep's folder, for a policy file or a run folder."""
        if given not in self._copies:
            path = Path(given, POLICY_NAME) if Path(given).is_dir() else Path(given)
            self._copies[given] = _copy_path(path.read_bytes())
            self._originals[self._copies[given]] = path
        return self._copies[given]

    def agent(self, name: str, game: Game) -> tuple[str, list[str]]:
        """The agent's name within the sweep's folder, and the files that it needs there."""
        if remembered_task(name) is None:
            return name, []
        given = find_source(name, game).settings["path"]
        return self.file(given) + name.removeprefix(given), [self.file(given)]

    def copy_to(self, root: Path) -> None:
        for copy, original in self._originals.items():
            content = original.read_bytes()
            if _copy_path(content) != copy:
                raise InputError(f"{printable(original)} changed while the sweep was starting")
            (root / FOLDER).mkdir(exist_ok=True)
            write_atomically(root / copy, content)


def _copy_path(content: bytes) -> str:
    return f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]}.safetensors"
