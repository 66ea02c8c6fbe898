"""What users pass to `reset` and `step`, checked before it reaches compiled code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envs._engine.contract import Array
from envs._engine.core import NO_SCRIPT, Core
from envs._input.errors import InputError, quoted
from envs._input.names import folded


def one_action(action: Any, core: Core) -> int:
    if type(action) is not int and not isinstance(action, np.integer):
        array = _as_array(action)
        if array.shape or array.dtype.kind not in "iu":
            raise InputError(
                f"an action must be one integer, not {quoted(action)} "
                f"(shape {array.shape}, dtype {array.dtype})"
            )
    number = int(action)
    if not 0 <= number < core.game.rules.NUM_ACTIONS:
        last = core.game.rules.NUM_ACTIONS - 1
        raise InputError(f"action {quoted(number)} is outside the action space, 0 to {last}")
    return number


def many_actions(actions: Any, core: Core) -> Array:
    """The core checks their range."""
    array = _as_array(actions)
    if array.shape != core.rows.shape:
        raise InputError(
            f"actions must have shape {core.rows.shape}, one for each game, not {array.shape}"
        )
    if array.dtype.kind not in "iu":
        raise InputError(f"actions must have an integer dtype, not {array.dtype}")
    return array.astype(np.int64)


def reset_script(options: object, core: Core) -> Array:
    """The scripted chance among the options of `reset`."""
    if options is None:
        return NO_SCRIPT
    if not isinstance(options, Mapping):
        raise InputError(f"reset options must be a dict, not {quoted(options)}")
    rules = {folded(name) for name in core.game.options.model_fields}
    for key in options:
        if folded(key) in rules:
            raise InputError(f"{quoted(key)} is a rule: pass it to envs.make, not to reset")
    if options.get("chance") is None:
        return NO_SCRIPT
    return np.array(core.game.read_chance(options["chance"], core.options), np.int64)


def _as_array(value: Any) -> Array:
    try:
        return np.asarray(value)
    except ValueError:
        raise InputError(f"the actions have a ragged shape: {quoted(value)}") from None
