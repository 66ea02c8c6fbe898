"""Every setting of a run. Each is a key of a config and a flag of `train.ppo`."""

import os
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from agents.loading import agent_names
from agents.networks.files import MAX_DEPTH, MAX_WIDTH
from envs.engine.game import Game, Options
from envs.engine.registry import find_game
from envs.engine.rng import MAX_SEED
from envs.inputs.factories import is_factory, split_settings
from envs.inputs.names import normalised
from envs.inputs.validation import Schema, Switch, between, one_of

FORMAT = 1
SELF, PAST = "self", "past"
MAX_ROLLOUT_GAMES = 1 << 14
MAX_ACTIVATIONS = 1 << 26  # of a minibatch: its size times the network's width and depth
MAX_OPPONENTS = 64
_FREE = ("format", "eval_games", "checkpoint_seconds", "device")  # may change when a run resumes

Fraction = Annotated[float, between(0.0, 1.0)]
Weight = Annotated[float, between(0.0, 100.0)]
Chain = Literal["seat", "team"]


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | os.PathLike) else value or []


def _as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _opponent(value: object) -> object:
    name = _as_text(value)
    if (
        isinstance(name, str)
        and "/" not in name
        and normalised(name) in (SELF, PAST, *agent_names())
    ):
        return normalised(name)
    return name


def _device(value: object) -> object:
    return str(value).strip().lower()  # A `torch.device` reads as its name.


Opponent = Annotated[str, BeforeValidator(_opponent)]


def _setting(default: Any, purpose: str) -> Any:
    return Field(default, description=purpose)


class Settings(Schema):
    key_kind: ClassVar[str] = "setting"

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    game: str
    version: Annotated[int, between(0, 999)] = 0
    rules: dict[str, Any] = Field(default_factory=dict)
    seed: Annotated[int, between(0, MAX_SEED)] = 0

    steps: Annotated[int, between(1, 10**13)] = _setting(
        1_000_000, "decisions to learn from, rounded up to a whole rollout"
    )
    opponents: Annotated[tuple[Opponent, ...], BeforeValidator(_as_list)] = _setting(
        (SELF,), "who fills the other seats, in equal shares of the games: self, past or any agent"
    )
    init: Annotated[str | None, BeforeValidator(_as_text)] = _setting(
        None, "a policy or pretrained to start from; its network size then applies"
    )
    width: Annotated[int, between(1, MAX_WIDTH)] = _setting(64, "units in a hidden layer")
    depth: Annotated[int, between(1, MAX_DEPTH)] = _setting(2, "hidden layers")
    greedy: Switch = _setting(True, "the policy plays its likeliest action, or else samples")

    num_envs: Annotated[int, between(1, MAX_ROLLOUT_GAMES)] = _setting(
        512, "games in a rollout, each played to its end"
    )
    batch_size: Annotated[int, between(2, 1 << 16)] = _setting(2048, "decisions in a minibatch")
    epochs: Annotated[int, between(1, 100)] = _setting(1, "passes over each rollout")
    learning_rate: Annotated[float, between(0.0, 1e9)] = _setting(2e-3, "falls linearly to 0")
    entropy: Weight = _setting(0.02, "weight of the entropy bonus at the start")
    final_entropy: Weight = _setting(0.01, "and at the end")
    gae_lambda: Fraction = _setting(0.8, "0 trusts the critic, 1 the final reward")
    chain: Annotated[Chain, one_of(Chain)] = _setting(
        "seat", "chain advantages over a seat's decisions, or in cooperative play the team's"
    )
    margin_weight: Weight = _setting(0.0, "reward for each point of score margin; falls to 0")
    secret_critic: Switch = _setting(True, "the critic also sees the hidden cards")
    value_weight: Weight = _setting(0.5, "weight of the critic's loss")
    clip_range: Fraction = _setting(0.2, "PPO's clip on the ratio of probabilities")
    max_grad_norm: Weight = _setting(0.5, "clip on the gradient's norm")

    eval_games: Annotated[int, between(10, 10**9)] = _setting(
        20_000, "games against each baseline at the end"
    )
    curve_points: Annotated[int, between(1, 10_000)] = _setting(
        20, "times that the win rate is measured while training"
    )
    curve_games: Annotated[int, between(10, 10**6)] = _setting(1000, "games for each of those")
    checkpoint_seconds: Annotated[float, between(0.0, 60.0)] = _setting(
        20.0, "a checkpoint follows the first update after this time"
    )
    threads: Annotated[int, between(1, 256)] = _setting(2, "of torch; the weights depend on it")
    device: Annotated[str, BeforeValidator(_device)] = _setting("cpu", "passed to torch")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.opponents:
            raise ValueError("opponents must name at least one: self, past or an agent")
        if self.batch_size * self.width * self.depth > MAX_ACTIVATIONS:
            raise ValueError(f"batch_size × width × depth passes the limit of {MAX_ACTIVATIONS:,}")
        if len(self.opponents) > MAX_OPPONENTS:
            raise ValueError(f"opponents has a limit of {MAX_OPPONENTS} entries")
        self.__dict__["rules"] = self.options.plain()  # A stored config gives them as text.
        return self

    @property
    def found_game(self) -> Game:
        return find_game(self.game, self.version)

    @property
    def options(self) -> Options:
        return self.found_game.options.read(self.rules, "rules")

    def differences(self, other: "Settings") -> str:
        """In words, those that bear on the weights; empty if there is none."""
        mine, theirs = self._essentials(), other._essentials()
        names = [name for name in mine if mine[name] != theirs[name]]
        return "; ".join(f"{name} is {mine[name]}, not {theirs[name]}" for name in names)

    def _essentials(self) -> dict[str, Any]:
        """An opponent's file may move to another folder, since the checkpoint holds its hash."""
        kept = {name: value for name, value in self.plain().items() if name not in _FREE}
        names = [
            n if is_factory(split_settings(n)[0]) else PurePath(n).name for n in self.opponents
        ]
        return kept | {"opponents": names}
