"""One run, from its checkpoint or its beginning to its evaluation."""

import math
import time
from pathlib import Path

from agents.evaluation import evaluate, evaluation_document
from agents.networks.files import Header, read_policy, write_policy
from agents.networks.network import new_network, torch_threads
from agents.networks.policy import Policy
from agents.progress import progress_bar
from agents.registry import baselines
from envs.engine.rng import MAX_SEED
from envs.inputs.files import write_json
from train.runs.checkpoint import Pace, load_checkpoint, save_checkpoint
from train.runs.folder import RunFolder
from train.runs.log import Log
from train.runs.settings import SELF, Settings
from train.runs.signals import Signals, Stopped
from train.selfplay.ppo import SelfPlayPPO


def complete(folder: RunFolder, settings: Settings, signals: Signals, progress: bool) -> None:
    with torch_threads(settings.threads):
        network = new_network(settings.game, settings.width, settings.depth, settings.seed)
        model, rows = SelfPlayPPO(settings, network), None
        if folder.checkpoint.exists():
            rows = load_checkpoint(folder, model)
        elif settings.init:
            network.set_weights(read_policy(Path(settings.init)).weights)
        if folder.settings() != settings:  # Only now is a change known to fit the checkpoint.
            folder.write_settings(settings)
        log = Log(folder, rows)
        try:
            _learn(folder, model, log, signals, progress)
        except Stopped:
            save_checkpoint(folder, model, log.table())
            raise
        signals.stop_deferring()
        write_policy(folder.policy, _header(settings), network.weights())
        log.plot(_yardstick_words(settings))
        _evaluate(folder, settings, progress)


def _learn(
    folder: RunFolder, model: SelfPlayPPO, log: Log, signals: Signals, progress: bool
) -> None:
    settings, status = model.settings, "starting"
    pace = Pace(settings.checkpoint_seconds)
    began = time.monotonic() - (log.rows[-1]["seconds"] if log.rows else 0)

    def look_up(*_: object) -> None:
        signals.check()
        pace.warn_if_late()

    with progress_bar(status, settings.steps, progress) as advance:
        advance(model.num_timesteps)
        while not model.finished:
            signals.check()
            before, point = model.num_timesteps, _curve_point(model)
            losses, win_rate = model.iterate(look_up), math.nan
            if _curve_point(model) > point:
                win_rate = _win_rate(model)
                status = f"wins {win_rate:.3f} {_yardstick_words(settings)}"
            seconds = time.monotonic() - began
            log.add(
                losses | {"steps": model.num_timesteps, "seconds": seconds, "win_rate": win_rate}
            )
            if pace.is_due() or model.finished:
                save_checkpoint(folder, model, log.table())
            advance(model.num_timesteps - before, status)


def _curve_point(model: SelfPlayPPO) -> int:
    return int(model.num_timesteps * model.settings.curve_points // model.settings.steps)


def _win_rate(model: SelfPlayPPO) -> float:
    settings = model.settings
    policy = Policy(model.network, settings.greedy)
    seed = MAX_SEED - settings.seed  # other deals than those of the final evaluation
    return evaluate(
        policy, settings.game, None, settings.curve_games, seed, regret=False, **settings.rules
    ).win_rate


def _yardstick_words(settings: Settings) -> str:
    return (
        "as a team" if settings.options.cooperative else f"against {baselines(settings.game)[-1]}"
    )


def _header(settings: Settings) -> Header:
    return Header(
        game=settings.game,
        version=settings.version,
        options=settings.rules,
        width=settings.width,
        depth=settings.depth,
        greedy=settings.greedy,
        config=settings.plain(),
    )


def _evaluate(folder: RunFolder, settings: Settings, progress: bool) -> None:
    opponents = [SELF] * settings.options.cooperative + baselines(settings.game)
    document = evaluation_document(
        folder.policy,
        settings.game,
        opponents,
        settings.eval_games,
        settings.seed,
        progress=progress,
    )
    write_json(folder.evaluation, document)
