"""Voilà l'ours!, push your luck. Reach it through `envs.make`."""

from envs.engine.game import Game
from envs.voila_lours import chance, observation, rules
from envs.voila_lours.display import commentary, text
from envs.voila_lours.options import VoilaOptions

GAME = Game(
    name="voila_lours",
    title="Voilà l'ours!",
    other_names=(),
    version=0,
    options=VoilaOptions,
    rules=rules,
    encoding=observation,
    redraw_hidden=rules.redraw_hidden,
    read_chance=chance.read_chance,
    write_chance=chance.write_chance,
    action_name=text.action_name,
    text=text.text,
    commentary=commentary,
    has_scores=False,
)
