"""`pretrained`: the policies in agents/weights."""

from pathlib import Path
from typing import Any

from agents._neural import policy
from agents._neural.files import read_header
from envs._games import find_game
from envs._input.errors import InputError

WEIGHTS = Path(__file__).parent.parent / "weights"


def build(game: str, rules: dict[str, Any], greedy: object = None) -> policy.Policy:
    """Takes the file that was trained for this mode and number of players."""
    options = find_game(game).options
    wanted = options.read(rules)
    for path in sorted(WEIGHTS.glob(f"{game}*.safetensors")):
        header = read_header(path)
        same_mode = options.read(header.options).cooperative == wanted.cooperative
        if same_mode and wanted.num_players in header.player_counts:
            return policy.build(game, rules, str(path), greedy)
    raise InputError(f"this installation has no pretrained weights for {game} with these rules")
