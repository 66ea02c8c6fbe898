"""Voilà l'ours for OpenSpiel."""

from envs import voila_lours
from envs.voila_lours.options import MAX_KEEPERS
from envs.voila_lours.rules import Outcome

from ._game import SpielGame


class VoilaLours(SpielGame):
    engine, players = voila_lours.GAME, (1, MAX_KEEPERS)

    @staticmethod
    def outcome_name(outcome: int) -> str:
        return Outcome(outcome).name.lower()
