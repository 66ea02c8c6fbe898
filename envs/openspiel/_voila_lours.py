"""Voilà l'ours for OpenSpiel."""

from zoobreak.envs import voila_lours
from zoobreak.envs.voila_lours.options import MAX_KEEPERS
from zoobreak.envs.voila_lours.rules import Outcome

from ._game import SpielGame


class SpielVoilaLours(SpielGame):
    engine, players = voila_lours.GAME, (1, MAX_KEEPERS)

    @staticmethod
    def outcome_name(outcome: int) -> str:
        return Outcome(outcome).name.lower()
