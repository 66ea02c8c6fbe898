"""The settings that every run has, and those that choose the network of a built-in method."""

import os
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, MAX_DEPTH, MAX_WIDTH
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.engine.threads import MAX_THREADS
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import Schema, between, is_list, one_of

FORMAT = 1
MAX_BUDGET = 10**13  # decisions
#: The keys that say what is to be learned.
TASK = ("format", "game", "version", "rules", "variants", "seed", "data")
#: The settings that hold for every method, whether or not it takes them.
COMMON = ("steps", "eval_games", "curve_points", "curve_games", "gain_points", "threads", "device")

Form = Literal["current", "history"]


def as_list(value: object) -> list[Any]:
    return list(value) if is_list(value) else [] if value is None else [value]


def as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def network_name(value: object) -> str:
    """Returns a built-in network's name, or a function's with its settings, in one spelling."""
    head, settings = split_settings(value) if isinstance(value, str) else (value, {})
    if not (isinstance(head, str) and is_factory(head)):
        head = choose(head, BUILT_IN, "network", "or module:function")
    return ",".join([head.strip(), *(f"{key}={value}" for key, value in settings.items())])


def setting(default: Any, purpose: str) -> Any:
    return Field(default, description=purpose)


class RunSettings(Schema):
    """The task, the seed, and how the run is measured."""

    key_kind: ClassVar[str] = "setting"

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    game: str
    version: Annotated[int, between(0, 999)] = 0
    rules: dict[str, Any] = {}
    seed: Annotated[int, between(0, MAX_SEED)] = 0
    steps: Annotated[int, between(1, MAX_BUDGET)] = setting(
        1_000_000, "The budget, in decisions. The preset of the task gives the default."
    )
    variants: Annotated[list[Any], BeforeValidator(as_list)] = setting(
        [], "Sets of rules, of which each game draws one: a file or a preset's name."
    )
    eval_games: Annotated[int, between(10, 10**9)] = setting(
        20_000, "Games against each opponent at the end."
    )
    curve_points: Annotated[int, between(1, 10_000)] = setting(
        20, "How many times win rate and regret are measured during training."
    )
    curve_games: Annotated[int, between(10, 10**6)] = setting(
        1000, "Games for each of those measurements."
    )
    gain_points: Annotated[int, between(0, 10_000)] | None = setting(
        None, "How many times exploitability is computed. By default, as often as is cheap."
    )
    threads: Annotated[int, between(1, MAX_THREADS)] = setting(
        2, "Cores to use: by default 2 for ppo, and else 1. The weights depend on it by rounding."
    )
    device: Annotated[str, BeforeValidator(lambda name: str(name).strip().lower())] = setting(
        "cpu", "Where torch runs the network: cpu, cuda, or auto for cuda if there is one."
    )

    @model_validator(mode="after")
    def _spell_out_rules(self) -> Self:
        sets = self.rule_sets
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


class NetworkSettings(Schema):
    """These mean the same in every built-in method that has them."""

    init: Annotated[str | None, BeforeValidator(as_text)] = setting(
        None, "A policy to start from, or pretrained. The run takes over its network and size."
    )
    network: Annotated[str, BeforeValidator(network_name)] = setting(
        DEFAULT, "The network: default, mlp, or your own as module:function."
    )
    observation: Annotated[Form, one_of(Form)] = setting(
        "current", "What the network sees: current, or history for perfect recall."
    )
    width: Annotated[int, between(1, MAX_WIDTH)] = setting(64, "Units in a hidden layer.")
    depth: Annotated[int, between(1, MAX_DEPTH)] = setting(2, "Number of hidden layers.")
