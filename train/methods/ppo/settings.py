"""PPO's settings, and how the presets fill them in."""

import warnings
from collections.abc import Container, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from zoobreak.agents.loading import spelt
from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, Header
from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.validation import Switch, between, one_of
from zoobreak.train.runs.config import default_preset, read_settings
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.settings import NetworkSettings, RunSettings, as_list, as_text, setting
from zoobreak.train.selfplay.rollouts import SELF

MAX_ROLLOUT_GAMES = 1 << 14
MAX_ACTIVATIONS = 1 << 26  # of a minibatch: its size times the network's width and depth
MAX_OPPONENTS = 64
_BATCH_EXPONENT, _EPOCHS_EXPONENT = 0.75, -0.25
_SMALLEST_BATCH, _MOST_EPOCHS = 64, 4

Fraction = Annotated[float, between(0.0, 1.0)]
Weight = Annotated[float, between(0.0, 100.0)]
Chain = Literal["seat", "team"]
Optimizer = Literal["muon", "adam"]
Opponent = Annotated[str, BeforeValidator(lambda name: spelt(as_text(name)))]


class Settings(NetworkSettings, RunSettings):
    """PPO's own settings, beside those of its run."""

    opponents: Annotated[tuple[Opponent, ...], BeforeValidator(as_list)] = setting(
        (SELF,), "Who fills the other seats: self, past or any agent. Each gets an equal share."
    )
    greedy: Switch = setting(True, "If true, the finished policy plays its likeliest action.")
    num_envs: Annotated[int, between(1, MAX_ROLLOUT_GAMES)] = setting(
        512, "Games in a rollout. Each is played to its end."
    )
    batch_size: Annotated[int, between(2, 1 << 16)] = setting(2048, "Decisions in a minibatch.")
    epochs: Annotated[int, between(1, 100)] = setting(1, "Passes over each rollout.")
    optimizer: Annotated[Optimizer, one_of(Optimizer)] = setting("muon", "Either muon or adam.")
    learning_rate: Annotated[float, between(0.0, 1e9)] = setting(
        2e-3, "The learning rate at the start. It falls linearly to 0."
    )
    entropy: Weight = setting(0.02, "Weight of the entropy bonus at the start of training.")
    final_entropy: Weight = setting(0.01, "Weight of the entropy bonus at the end of training.")
    gae_lambda: Fraction = setting(0.8, "At 0 advantages trust the critic, at 1 the final reward.")
    chain: Annotated[Chain, one_of(Chain)] = setting(
        "seat", "Advantages follow the decisions of one seat, or of the team in cooperative play."
    )
    margin_weight: Weight = setting(0.0, "Reward for each point of lead. It falls linearly to 0.")
    secret_critic: Switch = setting(True, "If true, the default network's critic sees all cards.")
    value_weight: Weight = setting(0.5, "Weight of the critic's loss.")
    clip_range: Fraction = setting(0.2, "PPO's clip on the ratio of probabilities.")
    max_grad_norm: Weight = setting(0.5, "Clip on the norm of the gradient.")
    checkpoint_seconds: Annotated[float, between(0.0, 60.0)] = setting(
        20.0, "A checkpoint is saved after the first update that ends this long after the last."
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not self.opponents:
            raise ValueError("opponents must name at least one: self, past or an agent")
        if self.batch_size * self.width * self.depth > MAX_ACTIVATIONS:
            raise ValueError(f"batch_size × width × depth passes the limit of {MAX_ACTIVATIONS:,}")
        if len(self.opponents) > MAX_OPPONENTS:
            raise ValueError(f"opponents has a limit of {MAX_OPPONENTS} entries")
        return self

    @classmethod
    def completed(
        cls, given: Mapping[str, Any], preset: Mapping[str, Any], stated: Container[str]
    ) -> Self:
        """Lays what is given over the presets, and fits what is not `stated` to the budget."""
        preset = default_preset(given, given.get("network", DEFAULT)) | dict(preset)
        whole = cls.read(preset | {key: given[key] for key in ("game", "rules", "variants")})
        settings = cls.read(preset | dict(given))
        changes = _scaled(whole, settings.steps, stated) | _idle(settings, given)
        return settings.model_copy(update=changes)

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


def resolve(config: PathLike | None, overrides: Mapping[str, Any]) -> Settings:
    """Lays the overrides over the config, and that over a preset which is fitted to the budget."""
    return Settings.read(
        read_settings(Method("ppo"), Settings.with_known_keywords(overrides), config)
    )


def _scaled(preset: Settings, steps: int, stated: Container[str]) -> dict[str, Any]:
    """Returns the settings that change for a run that is shorter than the preset's.

    The run makes as many rollouts as the preset does, so its last passes the budget by as small a
    share. Smaller batches are noisier and take smaller steps, and scarce decisions are used again.
    """
    share = steps / preset.steps
    if share >= 1:
        return {}
    changes: dict[str, Any] = {"num_envs": max(round(preset.num_envs * share), 1)}
    if "batch_size" not in stated:
        size = max(round(preset.batch_size * share**_BATCH_EXPONENT), _SMALLEST_BATCH)
        rate = preset.learning_rate * (size / preset.batch_size) ** 0.5
        epochs = min(round(preset.epochs * share**_EPOCHS_EXPONENT), _MOST_EPOCHS)
        changes |= {"batch_size": size, "learning_rate": float(f"{rate:.2g}"), "epochs": epochs}
    return {name: value for name, value in changes.items() if name not in stated}


def _idle(settings: Settings, given: Container[str]) -> dict[str, Any]:
    """Returns fixed values for the settings that its network ignores, and warns of given ones."""
    idle: dict[str, Any] = {} if settings.network == DEFAULT else {"secret_critic": False}
    if settings.network not in BUILT_IN:
        idle |= {name: Settings.model_fields[name].default for name in ("width", "depth")}
    for name in (name for name in idle if name in given and getattr(settings, name) != idle[name]):
        warnings.warn(
            f"{name} has no effect on the network {printable(settings.network)}. Your own "
            "takes its settings after commas, as in mine:build,width=128",
            stacklevel=1,
        )
    if settings.options.num_players == 1 and settings.opponents != (SELF,):
        warnings.warn("opponents has no effect in a game of one player", stacklevel=1)
    return idle
