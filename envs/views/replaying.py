"""Playing a record again."""

import warnings
from collections.abc import Iterator

from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError, within
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.aec import AECView
from zoobreak.envs.views.base import Setup
from zoobreak.envs.views.records import GameRecord, read_record


def positions(
    record: object, render_mode: str | None = None, history: bool = False
) -> Iterator[AECView]:
    """Yields one environment, at the record's first position and again after each action."""
    stored, source = read_record(record)
    with within(source):
        yield from _play(stored, render_mode, history)


def _play(record: GameRecord, render_mode: str | None, history: bool) -> Iterator[AECView]:
    game = find_game(record.game, record.version)
    games = GameBatch(game, game.options.read(record.options), 1)
    env = AECView(Setup(games, render_mode, history))
    env.reset(seed=0, options={"chance": record.chance})
    yield env
    for step, action in enumerate(record.actions):
        with within(f"step {step} (counted from 0)"):
            if games.turn()[1]:
                raise InputError("the game is already over")
            env.step(whole_number("the action", action, 0, game.rules.NUM_ACTIONS - 1))
            if games.field("draws")[0] > len(games.script):
                raise InputError("'chance' has no outcome left for it")
        yield env
    games.strict = False
    if forfeit := record.forfeit:
        with warnings.catch_warnings(action="ignore"):
            env.step(forfeit.action)
        if games.field("offender")[0] != (seat := forfeit.seat):
            raise InputError(f"forfeit: action {forfeit.action} is no forfeit by seat {seat}")
        yield env
