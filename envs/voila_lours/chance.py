"""Chance as users write it: every outcome in order, by name."""

from collections.abc import Sequence

from envs.inputs.errors import InputError, quoted
from envs.inputs.names import choose
from envs.inputs.validation import is_list
from envs.voila_lours.options import VoilaOptions
from envs.voila_lours.rules import MAX_STEPS, Outcome

_NAMES = [outcome.name.lower() for outcome in Outcome]


def read_chance(chance: object, options: VoilaOptions) -> list[int]:
    """Refuses what no actions could make possible; the rest is checked as it falls."""
    if not is_list(chance) or len(chance) > MAX_STEPS:
        raise InputError(f"chance must list up to {MAX_STEPS} outcomes, not {quoted(chance)}")
    outcomes = [_NAMES.index(choose(name, _NAMES, "outcome of chance")) for name in chance]
    for back, tiles in enumerate(options.tiles):
        if outcomes.count(back) > tiles:
            raise InputError(f"impossible chance: the ring has only {tiles} {_NAMES[back]!r} tiles")
    if outcomes and outcomes[0] not in (Outcome.SHOE, Outcome.PAW):
        raise InputError("impossible chance: a game begins with 'shoe' or 'paw'")
    return outcomes


def write_chance(outcomes: Sequence[int], options: VoilaOptions) -> list[str]:
    return [_NAMES[outcome] for outcome in outcomes]
