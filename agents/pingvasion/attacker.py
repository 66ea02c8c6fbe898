"""The attacker that searches for a best response: its budget, and which agents it can ask."""

from typing import Any

from zoobreak.agents.exact.limits import sample_games, time_obstacle
from zoobreak.envs.engine.agent import has_memory
from zoobreak.envs.engine.game import wants_history
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.options import PingvasionOptions

_SIMULATIONS = 400
_SEAT_ROUNDS = 8000  # in all games together, which fixes how long they take
# In the smallest games the gains to find are small, but positions repeat and are searched once.
_SMALL_GAME_SIMULATIONS = 1000
_SMALL_GAME_GAMES = {1: 20_000, 2: 10_000}  # by the number of zones
_CHOICES_A_ROUND, _ROUNDS_A_PLAYOUT = 3, 2


def budget(options: PingvasionOptions, simulations: object = None) -> tuple[int, int]:
    from zoobreak.agents.pingvasion.planning.planner import MAX_SIMULATIONS  # It loads torch.

    if (options.num_players, options.rounds) == (2, 1) and options.zones in _SMALL_GAME_GAMES:
        usual, games = _SMALL_GAME_SIMULATIONS, _SMALL_GAME_GAMES[options.zones]
    else:
        usual, games = _SIMULATIONS, _SEAT_ROUNDS // (options.num_players * options.rounds)
    simulations = usual if simulations is None else simulations
    return whole_number("simulations", simulations, 1, MAX_SIMULATIONS), games


def obstacle(options: PingvasionOptions, agent: Any, simulations: int, games: int) -> str | None:
    if has_memory(agent):
        return f"{agent!r} has memory, so its play depends on more than the position"
    # A long search is refused only if the agent is too slow, and not for being asked for.
    playouts = min(_playouts(options, simulations, games), _playouts(options, *budget(options)))
    rounds = playouts * min(options.rounds, _ROUNDS_A_PLAYOUT)
    batch = sample_games(GAME, options)
    sample = batch.observe(batch.rows, history=wants_history(agent))
    return time_obstacle(agent, rounds * _CHOICES_A_ROUND * (options.num_players - 1), *sample)


def build(options: PingvasionOptions, guide: Any, agent: Any, simulations: int) -> object:
    from zoobreak.agents.pingvasion.planning.planner import Attacker, Planner

    if agent is None:
        return Planner(guide, guide, options, simulations)
    return Attacker(guide, agent, options, simulations)


def _playouts(options: PingvasionOptions, simulations: int, games: int) -> int:
    from zoobreak.agents.pingvasion.planning.planner import playouts_for_move

    by_round = (playouts_for_move(simulations, left + 1) for left in range(options.rounds))
    return games * _CHOICES_A_ROUND * sum(by_round)
