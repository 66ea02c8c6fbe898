"""The files that a request names.

Policies and logged games are copied into `_inputs/`, and named by their hashes. So a request says
which weights it means, in words that hold on any machine. Of other files it holds the hash alone.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoobreak.agents.loading import agent_names
from zoobreak.agents.networks.files import POLICY_NAME, split_path
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.factories import parts_of, texts_in, with_texts
from zoobreak.envs.inputs.files import file_hash, write_atomically

FOLDER = "_inputs"
_HASH_DIGITS = 16


def pinned(value: Any, originals: dict[str, str], suffix: str = ".safetensors") -> Any:
    """Names each file within the value by its copy, and notes the original of each copy."""

    def pin(name: str) -> str:
        path = split_path(name)[0]
        if path in ("self", "past", *agent_names()) or not (file := _file_at(path)):
            return name
        copy = copy_name(file_hash(file), suffix)
        originals[copy] = str(file.absolute())
        return copy + name.removeprefix(path)

    return with_texts(pin, value)


def copy_name(sha256: str, suffix: str = ".safetensors") -> str:
    return f"{FOLDER}/{sha256[:_HASH_DIGITS]}{suffix}"


def store_copies(originals: Mapping[str, str], root: Path) -> None:
    for copy, original in originals.items():
        if not (root / copy).exists():
            content = Path(original).read_bytes()
            if copy_name(hashlib.sha256(content).hexdigest(), Path(copy).suffix) != copy:
                raise InputError(f"{printable(original)} changed while the command was starting")
            (root / FOLDER).mkdir(parents=True, exist_ok=True)
            write_atomically(root / copy, content)


def located(value: Any, folder: Path) -> Any:
    """Gives each copy within the value its whole path. It lies in this folder, or in one above."""

    def locate(name: str) -> str:
        if not name.startswith(f"{FOLDER}/"):
            return name
        places = (folder.absolute(), *folder.absolute().parents)
        return next((f"{p}/{name}" for p in places if (p / name.split(",")[0]).exists()), name)

    return with_texts(locate, value)


def named_files(value: Any) -> dict[str, str]:
    """Returns the hash of each file that a text within the value names, also after its commas."""
    names = (name for text in texts_in(value) for name in parts_of(text))
    files = ((name, _file_at(name)) for name in names if not name.startswith(f"{FOLDER}/"))
    return {name: file_hash(file) for name, file in files if file}


def _file_at(name: str) -> Path | None:
    """A run folder stands for its policy."""
    places = (name, f"{name}/{POLICY_NAME}") if name else ()
    return next(map(Path, filter(os.path.isfile, places)), None)
