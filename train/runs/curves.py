"""The points of a learning curve: the win rate, and the regret or exact gain where that is known.

An agent is given as its matches, one for each set of rules. Its figures are their means.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from zoobreak.agents.evaluation.deals import LARGEST_CHUNK
from zoobreak.agents.evaluation.matches import Match
from zoobreak.agents.evaluation.scoring import Score
from zoobreak.agents.exact import solving
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.settings import Settings

#: How far an agent is from perfect play. Cooperative games have the first, and others the second.
LOSSES = REGRET, GAIN = "regret", "gain"
LOSS_TITLES = {REGRET: "regret", GAIN: "exact gain of a best response"}
WIN_RATE = "win_rate"
_QUESTIONS = 26_000_000  # for all exact gains of a run by default: four with two zones
_PATIENCE_HOURS = 0.25  # for a gain that nobody asked for


def passes_mark(before: int, now: int, points: int, steps: int) -> bool:
    """Whether these counts of decisions lie around one of `points` even marks up to `steps`."""
    return before * points // steps < now * points // steps


def sampled_point(
    matches: Sequence[Match], settings: Settings, threads: int = 1
) -> dict[str, float]:
    """As `agents.evaluate` gives them, but on other deals than those of the final score."""
    from zoobreak.agents.networks.runtime import on_threads

    seed, played = MAX_SEED - settings.seed, []
    solved = all(solving.is_solved(match.game, match.options) for match in matches)
    for index, match in enumerate(matches):
        if solved:
            solving.best_play(match.game, match.options)  # Or each thread would solve the game.
        count = match.deals_for(settings.curve_games, len(matches))
        numbers = np.arange(count) + index * count
        for some in np.array_split(numbers, math.ceil(count / LARGEST_CHUNK)):
            parts = np.array_split(some, min(threads, len(some)))
            played += on_threads([partial(Score(match, seed, solved).play, p) for p in parts])
    shares, regrets = zip(*played, strict=True)
    point = {WIN_RATE: float(np.concatenate(shares).mean())}
    return point | ({REGRET: float(np.concatenate(regrets).mean())} if solved else {})


def gain_points(settings: Settings, rule_sets: Sequence[Options]) -> int:
    """How many times a run computes the exact gain on these rules."""
    size = _response_size(settings.found_game, rule_sets)
    if settings.gain_points is None:
        return min(settings.curve_points, int(_QUESTIONS / size))
    if settings.gain_points and size == math.inf:
        raise InputError(
            "gain_points needs a competitive game that is small enough for an exact best response"
        )
    return settings.gain_points


def exact_gain(matches: Sequence[Match], required: bool) -> float | None:
    """Unless it is `required`, None for an agent that has memory, is slow or answers in words."""
    gains = []
    for match in matches:
        game, options, agent = match.game, match.options, match.lineup[0]
        try:
            if not required:
                if hasattr(agent, "replaced_replies"):  # Each question may cost money.
                    return None
                solving.check_best_response(game, options, agent, _PATIENCE_HOURS)
            gains.append(solving.exact_gains(game, options, agent).by_seat.mean())
        except InputError:
            if required:
                raise
            return None
    return float(np.mean(gains))


def losses_in_words(figures: Mapping[str, float | None]) -> list[str]:
    """For a progress bar."""
    return [f"{name} {value:.4f}" for name in LOSSES if (value := figures.get(name)) is not None]


def _response_size(game: Game, rule_sets: Sequence[Options]) -> float:
    if rule_sets[0].cooperative:
        return math.inf
    return sum(solving.response_size(game, options) for options in rule_sets)
