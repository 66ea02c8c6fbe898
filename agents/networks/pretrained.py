"""`pretrained`: the policies in agents/weights."""

from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import WEIGHTS, read_header
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError


def build(game: str, rules: dict[str, Any], greedy: object = None) -> Any:
    from zoobreak.agents.networks.policy import load_policy  # Finding a file needs no torch.

    return load_policy(game, str(pretrained_file(game, rules)), greedy)


def pretrained_file(game: str, rules: dict[str, Any]) -> Path:
    """Finds the policy that was trained for this mode and number of players."""
    read = find_game(game).options.read
    wanted = read(rules)
    for path in WEIGHTS.glob(f"{game}*.safetensors"):
        trained = read(read_header(path).options)
        if (trained.cooperative, trained.num_players) == (wanted.cooperative, wanted.num_players):
            return path
    raise InputError(f"this installation has no pretrained weights for {game} with these rules")
