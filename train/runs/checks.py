"""What a run needs beyond valid settings, checked before anything is written."""

import math
import warnings
from collections.abc import Sequence

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent, as_opponent, find_source, weights_hash
from zoobreak.agents.networks.files import BUILT_IN
from zoobreak.envs.engine.game import Options
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import normalised
from zoobreak.train.runs.settings import PAST, SELF, Settings

_QUESTIONS = 26_000_000  # for all exact gains of a run by default: four with two zones


def check_runnable(settings: Settings) -> None:
    game, rule_sets = settings.found_game, settings.rule_sets.each()
    with warnings.catch_warnings(action="ignore"):  # Training loads them again, and warns.
        for name in _fixed_opponents(settings):
            as_opponent(name, game, rule_sets)
    gain_points(settings, rule_sets)
    if settings.options.num_players == 1 and settings.opponents != (SELF,):
        warnings.warn("opponents has no effect in a game of one player", stacklevel=1)
    if settings.network not in BUILT_IN:
        from zoobreak.agents.networks.contract import (
            check_trainable,  # Torch takes seconds to import.
        )

        check_trainable(settings.header())
    if settings.device not in ("cpu", "auto"):
        _check_device(settings.device)


def gain_points(settings: Settings, rule_sets: Sequence[Options]) -> int:
    """Returns how many times a run computes the exact gain on these rules."""
    size = math.inf
    if not rule_sets[0].cooperative:
        size = sum(solving.response_size(settings.found_game, options) for options in rule_sets)
    if settings.gain_points is None:
        return min(settings.curve_points, int(_QUESTIONS / size))
    if settings.gain_points and size == math.inf:
        raise InputError(
            "gain_points needs a competitive game that is small enough for an exact best response"
        )
    return settings.gain_points


def opponent_hashes(settings: Settings) -> list[str | None]:
    """Returns the hash of each fixed opponent's weights, or None for one that has none."""
    game, options = settings.found_game, settings.rule_sets.each()[0]
    with warnings.catch_warnings(action="ignore"):  # Training loads them again, and warns.
        return [weights_hash(as_agent(name, game, options)) for name in _fixed_opponents(settings)]


def users_factories(settings: Settings) -> list[str]:
    """Lists the opponents for which a module would be imported."""
    sources = {name: find_source(name, settings.found_game) for name in _fixed_opponents(settings)}
    return [
        name
        for name, source in sources.items()
        if source.is_users or "network" in map(normalised, source.settings)
    ]


def _fixed_opponents(settings: Settings) -> list[str]:
    return [name for name in settings.opponents if name not in (SELF, PAST)]


def _check_device(device: str) -> None:
    import torch

    try:
        torch.ones(1, device=device).item()
    except Exception as error:  # Each backend has an error of its own.
        cause = str(error).strip().splitlines()[0][:160]
        raise InputError(
            f"torch cannot use the device {quoted(device)}; try cpu. {cause}"
        ) from None
