"""Every setting of a run. Each is a key of a config and a flag of `zoobreak ppo`."""

import os
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from zoobreak.agents.loading import agent_names
from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, MAX_DEPTH, MAX_WIDTH, Header
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.engine.threads import MAX_THREADS
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.validation import Schema, Switch, between, one_of

FORMAT = 1
SELF, PAST = "self", "past"
MAX_BUDGET = 10**13  # decisions
MAX_ROLLOUT_GAMES = 1 << 14
MAX_ACTIVATIONS = 1 << 26  # of a minibatch: its size times the network's width and depth
MAX_OPPONENTS = 64
#: The settings that hold for every method, whether or not it takes them.
COMMON = ("steps", "eval_games", "curve_points", "curve_games", "gain_points", "threads", "device")
_FREE = ("format", "eval_games", "checkpoint_seconds", "device")  # may change when a run resumes

Fraction = Annotated[float, between(0.0, 1.0)]
Weight = Annotated[float, between(0.0, 100.0)]
Chain = Literal["seat", "team"]
Form = Literal["current", "history"]
Optimizer = Literal["muon", "adam"]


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


def network_name(value: object) -> str:
    """Returns a built-in network's name, or a factory's with its settings, in one spelling."""
    head, settings = split_settings(value) if isinstance(value, str) else (value, {})
    if not (isinstance(head, str) and is_factory(head)):
        try:
            head = choose(head, BUILT_IN, "network")
        except InputError as error:
            raise InputError(f"{error}, or module:factory") from None
    return ",".join([head.strip(), *(f"{key}={value}" for key, value in settings.items())])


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

    steps: Annotated[int, between(1, MAX_BUDGET)] = _setting(
        1_000_000,
        "Decisions to learn from, rounded up to a whole rollout. With fewer than the preset's, "
        "its num_envs, batch_size, epochs and learning_rate are fitted to them.",
    )
    opponents: Annotated[tuple[Opponent, ...], BeforeValidator(_as_list)] = _setting(
        (SELF,), "Who fills the other seats: self, past or any agent. Each gets an equal share."
    )
    variants: Annotated[list[Any], BeforeValidator(_as_list)] = _setting(
        [], "Sets of rules, of which each game draws one: a list, a file or a preset's name."
    )
    init: Annotated[str | None, BeforeValidator(_as_text)] = _setting(
        None, "A policy to start from, or pretrained. The run takes over its network and size."
    )
    network: Annotated[str, BeforeValidator(network_name)] = _setting(
        DEFAULT, "The network: default, mlp, or your own as module:factory."
    )
    observation: Annotated[Form, one_of(Form)] = _setting(
        "current", "What the network sees: current, or history for perfect recall."
    )
    width: Annotated[int, between(1, MAX_WIDTH)] = _setting(64, "Units in a hidden layer.")
    depth: Annotated[int, between(1, MAX_DEPTH)] = _setting(2, "Number of hidden layers.")
    greedy: Switch = _setting(True, "If true, the finished policy plays its likeliest action.")

    num_envs: Annotated[int, between(1, MAX_ROLLOUT_GAMES)] = _setting(
        512, "Games in a rollout. Each is played to its end."
    )
    batch_size: Annotated[int, between(2, 1 << 16)] = _setting(2048, "Decisions in a minibatch.")
    epochs: Annotated[int, between(1, 100)] = _setting(1, "Passes over each rollout.")
    optimizer: Annotated[Optimizer, one_of(Optimizer)] = _setting("muon", "Either muon or adam.")
    learning_rate: Annotated[float, between(0.0, 1e9)] = _setting(
        2e-3, "The learning rate at the start. It falls linearly to 0."
    )
    entropy: Weight = _setting(0.02, "Weight of the entropy bonus at the start of training.")
    final_entropy: Weight = _setting(0.01, "Weight of the entropy bonus at the end of training.")
    gae_lambda: Fraction = _setting(0.8, "At 0 advantages trust the critic, at 1 the final reward.")
    chain: Annotated[Chain, one_of(Chain)] = _setting(
        "seat", "Advantages follow the decisions of one seat, or of the team in cooperative play."
    )
    margin_weight: Weight = _setting(0.0, "Reward for each point of lead. It falls linearly to 0.")
    secret_critic: Switch = _setting(True, "If true, the default network's critic sees all cards.")
    value_weight: Weight = _setting(0.5, "Weight of the critic's loss.")
    clip_range: Fraction = _setting(0.2, "PPO's clip on the ratio of probabilities.")
    max_grad_norm: Weight = _setting(0.5, "Clip on the norm of the gradient.")

    eval_games: Annotated[int, between(10, 10**9)] = _setting(
        20_000, "Games against each baseline at the end."
    )
    curve_points: Annotated[int, between(1, 10_000)] = _setting(
        20, "How many times win rate and regret are measured during training."
    )
    curve_games: Annotated[int, between(10, 10**6)] = _setting(
        1000, "Games for each of those measurements."
    )
    gain_points: Annotated[int, between(0, 10_000)] | None = _setting(
        None, "How many times the exact gain is computed. By default, as often as is cheap."
    )
    checkpoint_seconds: Annotated[float, between(0.0, 60.0)] = _setting(
        20.0, "A checkpoint is saved after the first update that ends this long after the last."
    )
    threads: Annotated[int, between(1, MAX_THREADS)] = _setting(
        2, "Cores to use. The weights depend on it, through rounding."
    )
    device: Annotated[str, BeforeValidator(_device)] = _setting(
        "cpu", "Where torch runs the network, such as cpu or cuda."
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.opponents:
            raise ValueError("opponents must name at least one: self, past or an agent")
        if self.batch_size * self.width * self.depth > MAX_ACTIVATIONS:
            raise ValueError(f"batch_size × width × depth passes the limit of {MAX_ACTIVATIONS:,}")
        if len(self.opponents) > MAX_OPPONENTS:
            raise ValueError(f"opponents has a limit of {MAX_OPPONENTS} entries")
        sets = self.rule_sets  # A stored config gives them as text.
        self.__dict__.update(rules=sets.shared.plain(), variants=sets.variants)
        return self

    @property
    def found_game(self) -> Game:
        return find_game(self.game, self.version)

    @property
    def options(self) -> Options:
        return self.found_game.options.read(self.rules, "rules")

    @property
    def rule_sets(self) -> RuleSets:
        return read_rule_sets(self.found_game, self.rules, self.variants, "rules")

    @property
    def shards(self) -> int:
        """The number of threads that share the games. A user's module may not be safe for two."""
        return min(self.threads, self.num_envs) if self._is_sharded else 1

    @property
    def torch_threads(self) -> int:
        return 1 if self._is_sharded else self.threads

    @property
    def _is_sharded(self) -> bool:
        return self.network in BUILT_IN and self.device == "cpu"

    def header(self) -> Header:
        """Returns the header of the policy that these settings train."""
        shared = {key: getattr(self, key) for key in Header.model_fields.keys() & vars(self)}
        return Header(**shared, options=self.rules, config=self.plain())

    def differences(self, other: "Settings") -> str:
        """Says which differences bear on the weights. The text is empty if none does."""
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
