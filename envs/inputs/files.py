"""Reading JSON and YAML as editors save them, within limits, and writing files whole."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import yaml

from envs.inputs.errors import InputError, printable, quoted
from envs.inputs.names import normalised

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 20
MAX_VALUES = 100_000  # in one file, with YAML aliases expanded
_TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING}"
_YAML_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "seq", "map", "merge", "value"}


def read_json(path: PathLike) -> Any:
    try:
        data = json.loads(_read_text(path), object_pairs_hook=_without_doubles)
        _check_nesting(data)
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, "JSON", error) from None
    return data


def read_yaml(path: PathLike) -> Any:
    """Scalars stay text (or None), so that each field reads them by its own type."""
    try:
        text = _read_text(path)
        _check_events(text)
        root = yaml.compose(text, yaml.SafeLoader)
        return None if root is None else _YamlReader().value(root, depth=0)
    except (ValueError, yaml.YAMLError) as error:
        raise _unreadable(path, "YAML", error) from None


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """A draft that replaces the file in one step, so a crash leaves the old file whole."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename not in (None, str(draft)):  # It is about another file.
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: PathLike, content: bytes | str) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: PathLike, data: object) -> None:
    write_atomically(path, json.dumps(data, indent=1, allow_nan=False) + "\n")


def make_folder(folder: Path, taken_by: list[str]) -> None:
    """Makes a folder for results, unless it holds files that match these patterns."""
    taken = [path.name for pattern in taken_by for path in sorted(folder.glob(pattern))]
    if taken:
        raise InputError(
            f"{printable(folder)} already holds results ({printable(taken[0])}); "
            "name another folder, or move them away"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {printable(folder)}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in the folder {printable(folder)}; name another")


def _read_text(path: PathLike) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES:,} bytes")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 or UTF-16 text; save it as UTF-8") from None


def _unreadable(path: PathLike, syntax: str, error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        cause = _TOO_DEEP
    elif isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        cause = f"not valid YAML at line {error.problem_mark.line + 1}: {error.problem}"
    else:
        cause = f"not valid {syntax}: {' '.join(str(error).split())}"
    return InputError(printable(f"{path}: {cause}"))


def _without_doubles(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping, seen = {}, set()
    for key, value in pairs:
        spelling = normalised(key) or key
        if spelling in seen:
            raise InputError(f"the key {quoted(key)} is given twice; keep one")
        seen.add(spelling)
        mapping[key] = value
    return mapping


def _check_nesting(data: object, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise InputError(_TOO_DEEP)
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            _check_nesting(item, depth + 1)


def _check_events(text: str) -> None:
    """Refuses deep nesting before the composer recurses into it."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)


class _YamlReader:
    """Expands a YAML tree, counting values so that aliases cannot blow it up."""

    def __init__(self) -> None:
        self._count = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise InputError(f"with aliases expanded it passes the limit of {MAX_VALUES:,} values")
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)
        if node.tag.removeprefix(_YAML_TAG) not in _PLAIN_TAGS:
            raise InputError(f"the YAML tag {quoted(node.tag)} is not allowed")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        return None if node.tag == _YAML_TAG + "null" else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            raise InputError(f"a key near line {node.start_mark.line + 1} is not a name")
        own = _without_doubles((key.value, self.value(item, depth)) for key, item in node.value)
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError("'<<' must merge mappings")
            own = defaults | own
        return own
