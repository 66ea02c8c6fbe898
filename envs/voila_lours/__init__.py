"""Voilà l'ours!, push your luck. Reach it through `envs.make`."""

from collections.abc import Sequence

from zoobreak.envs.engine.game import Drawing, Game
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import is_list
from zoobreak.envs.voila_lours import observation, possible, rules
from zoobreak.envs.voila_lours.display import text
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import MAX_STEPS, Outcome

_OUTCOME_NAMES = [outcome.name.lower() for outcome in Outcome]


class VoilaLours(Game):
    name = "voila_lours"
    title = "Voilà l'ours!"
    options = VoilaOptions
    rules = rules
    encoding = observation
    is_forced = staticmethod(rules.is_forced)
    is_possible = staticmethod(possible.is_possible)
    rule_fields = possible.RULE_FIELDS

    commentary = text
    action_name = staticmethod(text.action_name)
    text = staticmethod(text.text)
    has_pictures = True

    @property
    def drawing(self) -> Drawing:
        from zoobreak.envs.voila_lours.display import drawing

        return drawing

    def read_chance(self, chance: object, options: VoilaOptions) -> list[int]:
        """Reads scripted chance: every outcome in order, by name.

        It refuses what no actions could make possible. The rest is checked as it falls.
        """
        if not is_list(chance) or len(chance) > MAX_STEPS:
            raise InputError(f"chance must list up to {MAX_STEPS} outcomes, not {quoted(chance)}")
        names = [choose(name, _OUTCOME_NAMES, "outcome of chance") for name in chance]
        for back, tiles in zip(_OUTCOME_NAMES, options.tiles, strict=False):
            if names.count(back) > tiles:
                raise InputError(f"impossible chance: the ring has only {tiles} {back!r} tiles")
        if names and names[0] not in ("shoe", "paw"):
            raise InputError("impossible chance: a game begins with 'shoe' or 'paw'")
        return [_OUTCOME_NAMES.index(name) for name in names]

    def write_chance(self, outcomes: Sequence[int], options: VoilaOptions) -> list[str]:
        return [_OUTCOME_NAMES[outcome] for outcome in outcomes]


GAME = VoilaLours()
