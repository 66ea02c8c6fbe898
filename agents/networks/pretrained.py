"""`pretrained`: the policies in agents/weights."""

from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import WEIGHTS, read_header
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import read_keywords
from zoobreak.envs.engine.variants import seats_alike
from zoobreak.envs.inputs.errors import InputError


def build(game: str, rules: dict[str, Any], greedy: object = None) -> Any:
    from zoobreak.agents.networks.policy import load_policy  # Finding a file needs no torch.

    found, options = read_keywords(game, rules)
    return load_policy(found, str(pretrained_file(found, options)), greedy)


def pretrained_file(game: Game, options: Options) -> Path:
    """Finds the policy that was trained for this version, mode and number of players."""
    for path in WEIGHTS.glob(f"{game.name}*.safetensors"):
        header = read_header(path)
        if not header.other_game(game) and seats_alike(game.options.read(header.options), options):
            return path
    raise InputError(
        f"this installation has no pretrained weights for {game.name} with these rules"
    )
