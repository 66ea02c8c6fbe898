import csv

#: Settings for a run of a few updates.
TINY = {
    "game": "pingvasion",
    "rules": {"num_players": 3, "rounds": 2},
    "steps": 1000,
    "num_envs": 32,
    "batch_size": 256,
    "width": 32,
    "eval_games": 30,
    "curve_games": 30,
    "curve_points": 2,
    "threads": 1,
}


def weights_of(folder):
    from agents.networks.files import read_policy

    return {name: array.tobytes() for name, array in read_policy(folder).weights.items()}


def log_of(folder):
    """The rows of progress.csv but for their times."""
    with (folder / "progress.csv").open() as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]
