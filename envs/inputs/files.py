"""Reading JSON and YAML as editors save them, within limits, and writing files whole."""

import hashlib
import json
import os
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import yaml

from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.names import normalised

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 1 << 20
MAX_RESULTS_BYTES = 1 << 28
MAX_NESTING = 20
MAX_VALUES = 100_000  # in one file, with YAML aliases expanded
_TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING}"
_TOO_MANY = f"with aliases expanded it passes the limit of {MAX_VALUES:,} values"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The one in C is far faster.
_DRAFT_STEM = 56  # characters of a name that its draft repeats, so that the draft's name fits
_YAML_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "seq", "map", "merge", "value"}


def read_json(path: PathLike) -> Any:
    """Reads JSON that a person may have written, in which no key may come twice, however spelt."""
    return _read_json(path, MAX_TEXT_BYTES, _without_doubles)


def read_results(path: PathLike) -> Any:
    """Reads JSON that we wrote. It may be large, and have keys that are nearly alike."""
    return _read_json(path, MAX_RESULTS_BYTES, partial(_without_doubles, spelling_of=str))


def read_yaml(path: PathLike) -> Any:
    """Scalars stay text (or None), so that each field reads them by its own type."""
    content = b""
    try:
        content = _read_bytes(path, MAX_TEXT_BYTES)
        _check_events(content)
        root = yaml.compose(content, _LOADER)
        return None if root is None else _YamlReader().value(root, depth=0)
    except (ValueError, yaml.YAMLError) as error:
        raise _unreadable(path, "YAML", error, content) from None


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """Gives a draft that replaces the file in one step, so a crash leaves the old file whole."""
    path = Path(path)
    draft = path.with_name(f".{path.name[:_DRAFT_STEM]}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        about_us = error.errno and not isinstance(error, ConnectionError | TimeoutError)
        if not about_us or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: Path) -> None:
    """Makes the file's folder, and refuses a place where `atomic_file` would fail."""
    try:
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"cannot write {printable(path)}: it is {kind}; name a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {printable(path)}: {error.strerror}") from None


def write_atomically(path: PathLike, content: bytes | str) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: PathLike, data: object) -> None:
    write_atomically(path, json.dumps(data, indent=1, allow_nan=False) + "\n")


@cache
def written_files() -> set[Path]:
    """Returns a set that gains each file which Python opens for writing from now on."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.add(Path(str(arguments[0])).absolute())

    written: set[Path] = set()
    sys.addaudithook(note)
    return written


class NotSaved(OSError):
    """The work is done and its `result` is here, but some of its files could not be written."""

    result: Any
    failures: list[OSError]


class Saves:
    """Lets work go on past a file that cannot be written, and tells of it at the end."""

    def __init__(self) -> None:
        self.failures: list[OSError] = []

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failures.append(error)

    def finish(self, result: object) -> None:
        """Raises `NotSaved` if any attempt failed."""
        if self.failures:
            causes = (f"cannot write {e.filename}: {e.strerror or e}" for e in self.failures)
            error = NotSaved("; ".join(causes))
            error.errno = self.failures[0].errno
            error.result, error.failures = result, self.failures
            raise error


def _read_json(path: PathLike, max_bytes: int, mapping: Callable[[Any], Any]) -> Any:
    try:
        data = json.loads(_read_bytes(path, max_bytes), object_pairs_hook=mapping)
        _check_nesting(data)
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, "JSON", error) from None
    return data


def _read_bytes(path: PathLike, max_bytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(content) > max_bytes:
        raise InputError(f"it is larger than the limit of {max_bytes:,} bytes")
    return content


def _unreadable(path: PathLike, syntax: str, error: Exception, content: bytes = b"") -> InputError:
    if isinstance(error, RecursionError) or "maximum nesting depth" in str(error):  # of libyaml
        cause = _TOO_DEEP
    elif isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, UnicodeDecodeError | yaml.reader.ReaderError):
        cause = f"it is not plain text in UTF-8 or UTF-16 ({error.reason}); save it as UTF-8"
    elif isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        lines = content.splitlines()[: error.problem_mark.line + 1]
        shown = quoted(lines[-1].decode(errors="replace"))  # It reveals a tab or a no-break space.
        cause = f"not valid YAML at line {len(lines)}: {error.problem}, in {shown}"
    else:
        cause = f"not valid {syntax}: {' '.join(str(error).split())}"
    return InputError(printable(f"{path}: {cause}"))


def _without_doubles(
    pairs: Iterable[tuple[Any, Any]], spelling_of: Callable[[Any], str] = normalised
) -> dict[Any, Any]:
    mapping, seen = {}, set()
    for key, value in pairs:
        spelling = spelling_of(key) or key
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


def _check_events(content: bytes) -> None:
    """Refuses deep nesting and too many values before the composer spends anything on them."""
    depth = values = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        values += isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent | yaml.AliasEvent)
        if values > 2 * MAX_VALUES:  # Keys are among these.
            raise InputError(_TOO_MANY)
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)


class _YamlReader:
    """Expands a YAML tree, counting values so that aliases cannot blow it up."""

    def __init__(self) -> None:
        self._count = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise InputError(_TOO_MANY)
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


def file_hash(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
