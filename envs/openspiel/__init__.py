"""Importing this registers `zoobreak_voila_lours` and `zoobreak_pingvasion` with OpenSpiel."""

try:
    import pyspiel
except ModuleNotFoundError as error:
    error.add_note("This needs Zoobreak's extra `openspiel`: pip install open_spiel")
    raise

from ._games import SpielPingvasion, SpielVoilaLours

for _game in (SpielVoilaLours, SpielPingvasion):
    pyspiel.register_game(_game.game_type(_game.engine.options.read({})), _game)
