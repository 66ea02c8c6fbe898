"""Times the logging, saving and loading of a million decisions of `scripted`, on one core."""

import tempfile
import time
from pathlib import Path

from zoobreak.train.selfplay import Batch, Rollouts

DECISIONS, TRIAL_GAMES = 1_000_000, 500


def timed(work, *arguments, **keywords):
    started = time.process_time()
    result = work(*arguments, **keywords)
    return result, time.process_time() - started


def table_row(game: str, path: Path) -> str:
    trial = Rollouts(game, TRIAL_GAMES, seed=0).collect("scripted", epsilon=0.2)  # It compiles.
    rollouts = Rollouts(game, DECISIONS * TRIAL_GAMES // len(trial), seed=0)
    batch, logging = timed(rollouts.collect, "scripted", epsilon=0.2)
    seconds = [logging, timed(batch.save, path)[1], timed(Batch.load, path)[1]]
    cells = [f"{figure:.1f} s" for figure in seconds] + [f"{path.stat().st_size / 1e6:.0f} MB"]
    return f"| {game} | {len(batch):,} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Game | Decisions | Logging | Saving | Loading | File |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("voila_lours", "pingvasion"):
            print(table_row(name, Path(folder) / "games.npz"))
