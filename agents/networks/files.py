"""Weights on disk: safetensors with a checked header. Nothing here unpickles."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.game import Array, Game
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, printable, quoted, within
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.envs.inputs.validation import Schema, between, check_format

FORMAT = 1
WEIGHTS = Path(__file__).parent.parent / "weights"  # of `pretrained`
POLICY_NAME = "policy.safetensors"
BUILT_IN = DEFAULT, MLP, SB3 = "default", "mlp", "sb3"  # networks
MAX_WIDTH, MAX_DEPTH = 2048, 8
MAX_POLICY_BYTES = 1 << 29  # holds the largest network
_LENGTH_BYTES = 8  # a safetensors file begins with the length of its JSON header
_MAX_HEADER_BYTES = 10**8  # the format's own limit


class Header(Schema):
    """A header holds what a policy file says about its weights."""

    game: str
    version: int
    options: dict[str, Any]
    width: Annotated[int, between(1, MAX_WIDTH)]
    depth: Annotated[int, between(1, MAX_DEPTH)]
    greedy: bool  # plays its likeliest action, or else samples
    config: dict[str, Any]  # of the run that made it; only ever shown
    #: A built-in one, a user's module:function with its settings, or else the module's class.
    network: str = DEFAULT
    observation: Literal["current", "history"] = "current"
    variants: list[dict[str, Any]] = []  # each on top of `options`
    lookahead: bool = False  # plans one move ahead by its values, and has no use for its logits

    def rule_sets(self) -> RuleSets:
        return read_rule_sets(find_game(self.game, self.version), self.options, self.variants)

    def other_game(self, game: Game) -> str | None:
        """Says how the policy's game differs from this one, or gives None if it does not."""
        if self.game != game.name:
            return f"another game: {self.game}, not {game.name}"
        if self.version != game.version:
            return f"another version of {game.name}: {self.version}, not {game.version}"
        return None

    @property
    def is_built_in(self) -> bool:
        return self.network in BUILT_IN

    def check_start(self, network: Mapping[str, Any]) -> None:
        """Refuses a `width`, `depth` or `observation` that could not start from these weights."""
        can_gain_history = self.is_built_in and network.get("observation") == "history"
        sizes = ["width", "depth"] if self.is_built_in else []
        for key in sizes if can_gain_history else [*sizes, "observation"]:
            if (own := getattr(self, key)) != network.get(key, own):
                raise InputError(f"init needs {key}={own}, as it has, not {network[key]}")

    def trusted(self, named: object, advice: str) -> str:
        """Gives the network to build. A file never imports code, so the user must name a factory.

        `advice` says how, up to the factory's name. The file supplies the factory's settings.
        """
        own = split_settings(self.network)[0]
        if self.is_built_in:
            if named not in (None, self.network):
                raise InputError(f"its network is {self.network!r}, not {quoted(named)}")
            return self.network
        if not isinstance(named, str) or not is_factory(split_settings(named)[0]):
            if not is_factory(own):
                raise InputError(
                    f"its network is a {printable(own)} that no factory built. Write a function "
                    f"factory(game, rules) that returns one like it, and {advice}module:function"
                )
            raise InputError(
                f"its network comes from {quoted(own)}, and a file never imports code by itself. "
                f"If you trust that module, {advice}{printable(own)}"
            )
        return named if split_settings(named)[1] else named.strip() + self.network.removeprefix(own)


class PolicyFile(NamedTuple):
    header: Header
    weights: dict[str, Array]
    sha256: str  # of the whole file

    @property
    def is_pretrained(self) -> bool:
        """Whether these are the weights of `pretrained`, under whatever path or header."""
        return _checksum("", self.weights) in _pretrained_checksums()


def write_policy(path: Path, header: Header, weights: Mapping[str, Array]) -> None:
    write_tensors(path, "policy", header.plain(), weights)


def read_policy(path: Path) -> PolicyFile:
    """Reads a policy file, or the one in a run folder."""
    if path.is_dir():
        if not (path / POLICY_NAME).exists():
            raise InputError(f"{printable(path)} holds no {POLICY_NAME}: no finished run saved one")
        path /= POLICY_NAME
    about, weights, sha256 = read_tensors(path, "policy", MAX_POLICY_BYTES)
    header = Header.read(about, path)
    with within(path):
        header.rule_sets()
    # A user's network may hold infinities on purpose, in a mask for attention.
    sound = (np.isfinite(a) if header.is_built_in else ~np.isnan(a) for a in weights.values())
    if not all(map(np.all, sound)):
        raise InputError(f"{printable(path)}: its weights are not finite")
    file = PolicyFile(header, weights, sha256)
    if file.is_pretrained:
        touch("pretrained")
    return file


def split_path(name: str) -> tuple[str, dict[str, str]]:
    """Splits off the settings. A path that exists is kept whole, even if a part looks like one."""
    for end in [len(name), *(i for i in reversed(range(len(name))) if name[i] == ",")]:
        if os.path.exists(name[:end]):  # noqa: PTH110
            rest, settings = split_settings(name[end:])
            if not rest:
                return name[:end], settings
    return split_settings(name)


def read_header(path: Path) -> Header:
    return read_policy(path).header


def write_tensors(
    path: Path, kind: str, about: Mapping[str, Any], tensors: Mapping[str, Array]
) -> None:
    text = json.dumps(about, sort_keys=True)
    metadata = {"format": str(FORMAT), "zoobreak": kind, "about": text}
    metadata["checksum"] = _checksum(text, tensors)
    in_order = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    content = safetensors.numpy.save(in_order, metadata)  # It takes the bytes as they lie.
    # The library orders metadata at random; sorted, equal weights give equal files.
    end = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    entries = json.loads(content[_LENGTH_BYTES:end])
    header = json.dumps(entries, sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)  # so that the tensors are aligned
    write_atomically(path, len(header).to_bytes(_LENGTH_BYTES, "little") + header + content[end:])


def read_tensors(path: Path, kind: str, max_bytes: int) -> tuple[Any, dict[str, Array], str]:
    """Gives what `write_tensors` was told about the tensors, the tensors, and the file's hash."""

    def refusal(cause: str) -> InputError:
        return InputError(printable(f"{path}: {cause}"))

    try:
        if path.stat().st_size > max_bytes:
            raise refusal(f"it is larger than the limit of {max_bytes:,} bytes")
        if not path.is_file():
            raise refusal("it is not a regular file")
        content = path.read_bytes()
    except OSError as error:
        raise refusal(f"cannot read this {kind} file: {error.strerror}") from None

    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    header = content[_LENGTH_BYTES : _LENGTH_BYTES + length]
    foreign = refusal(f"it is a foreign file, not a Zoobreak {kind}")
    if header and (length > _MAX_HEADER_BYTES or not header.startswith(b"{")):
        raise foreign
    if not header or len(header) < length:
        raise refusal("it is cut short; copy it again")
    try:
        entries = json.loads(header)
        metadata = dict(entries.pop("__metadata__", None) or {})
        size = max((int(entry["data_offsets"][1]) for entry in entries.values()), default=0)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise refusal("its header is damaged") from None
    if "zoobreak" not in metadata or "format" not in metadata:
        raise foreign
    check_format(metadata, FORMAT, path)
    if metadata["zoobreak"] != kind:
        raise refusal(f"it is not a {kind} but a {str(metadata['zoobreak'])[:20]} file")
    if len(content) < _LENGTH_BYTES + length + size:
        raise refusal("it is cut short; copy it again")
    try:
        tensors = safetensors.numpy.load(content)
        if metadata["checksum"] == _checksum(metadata["about"], tensors):
            return json.loads(metadata["about"]), tensors, hashlib.sha256(content).hexdigest()
    except (SafetensorError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        pass
    raise refusal("it is damaged: its content does not match its checksum")


@cache
def _pretrained_checksums() -> set[str]:
    paths = WEIGHTS.glob("*.safetensors")
    return {_checksum("", safetensors.numpy.load(path.read_bytes())) for path in paths}


def _checksum(about: str, tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(about.encode())
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
