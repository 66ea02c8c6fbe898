"""Pingvasion, card drafting. Reach it through `envs.make`."""

from collections import Counter
from collections.abc import Sequence

from zoobreak.envs.engine.game import Drawing, Game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.validation import is_list, whole_number
from zoobreak.envs.pingvasion import hidden, history, observation, possible, rules, simulated
from zoobreak.envs.pingvasion.cards import COPIES, NUM_VALUES
from zoobreak.envs.pingvasion.display import text
from zoobreak.envs.pingvasion.options import PingvasionOptions


class Pingvasion(Game):
    name = "pingvasion"
    other_names = ("Zany Penguins",)
    options = PingvasionOptions
    rules = rules
    encoding = observation
    has_scores = True
    is_forced = staticmethod(rules.is_forced)

    redraw_hidden = staticmethod(hidden.redraw_hidden)
    is_possible = staticmethod(possible.is_possible)
    is_possible_history = staticmethod(possible.is_possible_history)
    rule_fields = possible.RULE_FIELDS
    history = history
    simulated = simulated
    information_state = staticmethod(text.information_state)
    state_layout = observation.FULL_STATE
    write_full_state = staticmethod(observation.write_full_state)

    commentary = text
    action_name = staticmethod(text.action_name)
    describe = staticmethod(text.describe)
    text = staticmethod(text.text)
    has_pictures = True

    @property
    def drawing(self) -> Drawing:
        from zoobreak.envs.pingvasion.display import drawing

        return drawing

    def read_chance(self, chance: object, options: PingvasionOptions) -> list[int]:
        """Reads scripted chance: each seat's pile as card numbers, front first."""
        piles = _items(chance, options.num_players, "piles")
        last = options.zones * NUM_VALUES - 1
        cards = [
            whole_number(f"chance: a card of pile {seat}", card, 0, last)
            for seat, pile in enumerate(piles)
            for card in _items(pile, options.pile_size, f"cards in pile {seat}")
        ]
        for card, count in Counter(cards).items():
            if count > COPIES[card]:
                raise InputError(
                    f"impossible chance: card {card} is dealt {count} times, "
                    f"but the deck has {COPIES[card]}"
                )
        return cards

    def write_chance(self, outcomes: Sequence[int], options: PingvasionOptions) -> list[list[int]]:
        size = options.pile_size
        return [list(outcomes[first : first + size]) for first in range(0, len(outcomes), size)]


def _items(value: object, count: int, what: str) -> list[object]:
    if not is_list(value) or len(value) != count:
        raise InputError(f"impossible chance: it must list {count} {what}")
    return list(value)


GAME = Pingvasion()
