"""What users pass to `reset` and `step`, checked before it reaches compiled code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zoobreak.envs.engine.batch import NO_SCRIPT, GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import normalised


def one_action(action: Any, games: GameBatch) -> int:
    if type(action) is not int and not isinstance(action, np.integer):
        array = _as_array(action)
        if array.shape or array.dtype.kind not in "iu":
            raise InputError(
                f"an action must be one integer, not {quoted(action)} "
                f"(shape {array.shape}, dtype {array.dtype})"
            )
    number = int(action)
    if not 0 <= number < games.game.rules.NUM_ACTIONS:
        last = games.game.rules.NUM_ACTIONS - 1
        raise InputError(f"action {quoted(number)} is outside the action space, 0 to {last}")
    return number


def one_integer_each(name: str, values: Any, count: int, owner: str) -> Array:
    array = _as_array(values)
    if array.shape != (count,):
        raise InputError(
            f"{name} must have shape {(count,)}, one for each {owner}, not {array.shape}"
        )
    if count and array.dtype.kind not in "iu":
        raise InputError(f"{name} must have an integer dtype, not {array.dtype}")
    return array.astype(np.int64)


def reset_script(options: object, games: GameBatch) -> Array:
    """Returns the scripted chance among the options of `reset`."""
    if options is None:
        return NO_SCRIPT
    if not isinstance(options, Mapping):
        raise InputError(f"reset options must be a dict, not {quoted(options)}")
    rules = {normalised(name) for name in games.game.options.model_fields}
    for key in options:
        if normalised(key) in rules:
            raise InputError(f"{quoted(key)} is a rule: pass it to envs.make, not to reset")
    if options.get("chance") is None:
        return NO_SCRIPT
    scripts = [games.game.read_chance(options["chance"], one) for one in games.variants]
    return np.array(scripts[0], np.int64)  # It reads alike in all variants that accept it.


def reset_rows(options: Mapping[str, Any] | None, games: GameBatch, dealt: bool) -> Array:
    """Returns the games that `reset` deals: those in the option `reset_mask`, or else all."""
    if options is None or options.get("reset_mask") is None:
        return games.rows
    mask = _as_array(options["reset_mask"])
    if mask.shape != games.rows.shape or mask.dtype != bool:
        raise InputError(
            f"reset_mask must be booleans of shape {games.rows.shape}, "
            f"not {mask.dtype} of shape {mask.shape}"
        )
    if not dealt and not mask.all():
        raise RuntimeError("the first reset() must deal all games, whatever its reset_mask")
    if options.get("chance") is not None and games.field("scripted")[~mask].any():
        raise InputError("the games share one scripted chance, which one outside reset_mask uses")
    return np.flatnonzero(mask)


def _as_array(value: Any) -> Array:
    try:
        return np.asarray(value)
    except ValueError:
        raise InputError(f"{quoted(value)} has a ragged shape") from None
