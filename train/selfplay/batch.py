"""The decisions of some whole games, their advantages, and their file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, printable, within
from zoobreak.envs.inputs.files import PathLike, atomic_file, check_writable
from zoobreak.envs.inputs.validation import Schema, check_format, real_number

FORMAT = 1
END = -1  # in place of the next decision
_KIND = "games"
_FOREIGN = "it is a foreign file, not logged games (an .npz from Batch.save)"
#: Each array's type and axes, by the letters of `Batch`.
_ARRAYS = {
    "observation": (np.float32, "RD"),
    "action_mask": (np.int8, "RA"),
    **dict.fromkeys(("action", "game", "seat", "next"), (np.int64, "R")),
    **dict.fromkeys(("log_prob", "value", "reward"), (np.float32, "R")),
    **dict.fromkeys(("final_rewards", "win_shares", "scores"), (np.float64, "NP")),
    "variant": (np.int64, "N"),
}


class Origin(Schema):
    """An origin holds the arguments of `Rollouts` that give a batch's arrays their meaning."""

    game: str
    version: int
    rules: dict[str, Any]  # every option
    variants: list[dict[str, Any]]  # each on top of `rules`
    observation: Literal["current", "history"]
    chain: Literal["seat", "team"]  # "team" only in a cooperative game

    def rule_sets(self) -> RuleSets:
        return read_rule_sets(find_game(self.game, self.version), self.rules, self.variants)


@dataclass(frozen=True)
class Batch:
    """The games of one rollout, as NumPy arrays with a row for each decision of the learner.

    A decision is a move that had more than one legal action, and `len(batch)` counts them. The R
    rows are in the order of play, so neighbours belong to different games: follow `next`.

    Attributes:
        observation: What the seat saw: (R, D) float32.
        action_mask: Which actions were legal: (R, A) int8.
        action: The action that was played: (R,) int64.
        log_prob: The log-probability with which it was drawn: (R,) float32.
        value: The module's value: (R,) float32.
        game: Which of the N games it was made in: (R,) int64.
        seat: Which of the P seats made it: (R,) int64.
        next: The row of the next decision of that seat or team, or -1 after its last: (R,) int64.
        reward: The final reward where `next` is -1, and else 0: (R,) float32.
        final_rewards: The rewards by game and seat: (N, P).
        win_shares: The shares of the win by game and seat: (N, P).
        scores: The points by game and seat: (N, P).
        variant: The index of each game's rules in `variants`, or 0: (N,) int64.
        origin: Under which rules the games were played, as its attributes `game`, `version`,
            `rules`, `variants`, `observation` and `chain`.
    """

    observation: Array
    action_mask: Array
    action: Array
    log_prob: Array
    value: Array
    game: Array
    seat: Array
    next: Array
    reward: Array
    final_rewards: Array
    win_shares: Array
    scores: Array
    variant: Array
    origin: Origin | None = None

    def __len__(self) -> int:
        return len(self.action)

    def advantages(self, gae_lambda: float = 0.8) -> Array:
        """Gives each row's generalised advantage estimate along `next`, with no discount.

        Args:
            gae_lambda: At 0 the estimates trust `value`, and at 1 the final reward.
        """
        gae_lambda = real_number("gae_lambda", gae_lambda, 0.0, 1.0)
        return _advantages(self.next, self.value, self.reward, gae_lambda)

    def save(self, path: PathLike) -> None:
        """Writes the batch as one .npz file, which `numpy.load` opens without pickles.

        Args:
            path: The file. One that exists is replaced, once the new one is whole.
        """
        if self.origin is None:
            raise InputError("this batch has no origin: save one that Rollouts has collected")
        about = {"zoobreak": _KIND, "format": FORMAT, "origin": self.origin.model_dump_json()}
        arrays: dict[str, Any] = about | _checked(vars(self), self.origin)
        check_writable(Path(path))
        # The lightest compression takes a quarter of the time of `numpy.savez_compressed`.
        with atomic_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as npz:
            for name, array in arrays.items():
                with npz.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a file that `save` has written.

        Args:
            path: The file.

        Raises:
            ValueError: If it is damaged, holds something else, or needs a newer Zoobreak.
        """
        with within(path):
            arrays = _read_arrays(Path(path))
            if str(arrays.get("zoobreak")) != _KIND:
                raise InputError(_FOREIGN)
            check_format({"format": str(arrays.get("format"))}, FORMAT, "logged games")
            origin = _read_origin(str(arrays.get("origin")))
            return cls(**_checked(arrays, origin), origin=origin)


@compiled
def _advantages(following: Array, values: Array, rewards: Array, gae_lambda: float) -> Array:
    advantages = np.empty(len(values), np.float32)
    for row in range(len(values) - 1, -1, -1):
        advantages[row] = rewards[row] - values[row]
        if following[row] != END:
            advantages[row] += values[following[row]] + gae_lambda * advantages[following[row]]
    return advantages


@compiled
def link_decisions(games: Array, seats: Array, final_rewards: Array) -> tuple[Array, Array]:
    """Gives a batch's `next` and `reward`."""
    following, rewards = np.empty(len(games), np.int64), np.zeros(len(games), np.float32)
    latest = np.full(final_rewards.shape, END)
    for row in range(len(games) - 1, -1, -1):
        player = games[row], seats[row]
        following[row], latest[player] = latest[player], row
        if following[row] == END:
            rewards[row] = final_rewards[player]
    return following, rewards


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    with file:
        if not b"PK".startswith(file.read(2)):  # So begins every .npz.
            raise InputError(_FOREIGN)
        try:
            with np.lib.npyio.NpzFile(file) as npz:
                return {name: np.asarray(npz[name]) for name in npz} if "zoobreak" in npz else {}
        except MemoryError:
            raise
        except Exception as error:  # Zip, zlib and NumPy raise errors of many classes.
            raise InputError(f"it is damaged or cut short ({printable(error)})") from None


def _read_origin(text: str) -> Origin:
    try:
        stated = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("its origin is missing, or is not JSON") from None
    return Origin.read(stated, "origin")


def _checked(given: Mapping[str, Any], origin: Origin) -> dict[str, Array]:
    """Gives the arrays in their own types, if they fit together. Compiled code checks no bounds."""
    game, sets = find_game(origin.game, origin.version), origin.rule_sets()
    sizes = {"D": game.layout(is_history(origin.observation)).size, "A": game.rules.NUM_ACTIONS}
    sizes["P"] = sets.shared.num_players
    arrays = {}
    for name, (kind, axes) in _ARRAYS.items():
        array = np.asarray(given.get(name))
        limits: Any = np.finfo if issubclass(kind, np.floating) else np.iinfo
        casts, most = np.can_cast(array, kind, "same_kind"), limits(kind).max
        if not (casts and -most <= array.min(initial=0) <= array.max(initial=0) <= most):
            raise InputError(f"{name} must be an array of finite numbers, as {kind.__name__}")
        sizes = dict(zip(axes, array.shape, strict=False)) | sizes
        if array.shape != (shape := tuple(sizes.get(axis, axis) for axis in axes)):
            raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
        arrays[name] = np.ascontiguousarray(array, kind)

    ends = {"action_mask": 2, "action": sizes["A"], "game": sizes["N"], "seat": sizes["P"]}
    for name, end in (ends | {"variant": len(sets.each())}).items():
        if arrays[name].size and not 0 <= arrays[name].min() <= arrays[name].max() < end:
            raise InputError(f"{name} must hold numbers from 0 to {end - 1}")
    if not arrays["action_mask"][np.arange(sizes["R"]), arrays["action"]].all():
        raise InputError("action holds one that action_mask forbids")
    players = arrays["seat"] * (origin.chain == "seat")
    if (
        arrays["next"] != link_decisions(arrays["game"], players, arrays["final_rewards"])[0]
    ).any():
        raise InputError(f"next must lead to the next decision of the same game and {origin.chain}")
    return arrays
