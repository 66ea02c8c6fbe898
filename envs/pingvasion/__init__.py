"""Pingvasion, card drafting. Reach it through `envs.make`."""

from envs.engine.game import Game
from envs.pingvasion import chance, hidden, observation, rules
from envs.pingvasion.display import commentary, text
from envs.pingvasion.options import PingvasionOptions

GAME = Game(
    name="pingvasion",
    title="Pingvasion",
    other_names=("Zany Penguins",),
    version=0,
    options=PingvasionOptions,
    rules=rules,
    encoding=observation,
    redraw_hidden=hidden.redraw_hidden,
    read_chance=chance.read_chance,
    write_chance=chance.write_chance,
    action_name=text.action_name,
    text=text.text,
    commentary=commentary,
    has_scores=True,
)
