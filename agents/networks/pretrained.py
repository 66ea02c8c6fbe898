"""Finding a policy: in a file, in a run folder, or as `pretrained` in agents/weights."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import WEIGHTS, read_header, split_path
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import read_keywords
from zoobreak.envs.engine.variants import seats_alike
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose, normalised


def build(game: str, rules: dict[str, Any], greedy: object = None) -> Any:
    from zoobreak.agents.networks.policy import load_policy  # Finding a file needs no torch.

    found, options = read_keywords(game, rules)
    return load_policy(found, str(pretrained_file(found, options)), greedy)


def find_policy(
    name: object, game: str | None, rules: Mapping[str, Any]
) -> tuple[Path, str | None]:
    """Gives the policy's path, and the function that `,network=` names after it, if any."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"name a policy file, a run folder or pretrained, not {quoted(name)}")
    head, settings = split_path(os.fspath(name))
    named = {choose(key, ["network"], "setting of a policy"): v for key, v in settings.items()}
    if isinstance(name, str) and normalised(head) == "pretrained" and "/" not in head:
        if game is None:
            raise InputError("pretrained needs a game, as in load('pretrained', 'voila_lours')")
        return pretrained_file(*read_keywords(game, rules)), named.get("network")
    return Path(head), named.get("network")


def pretrained_file(game: Game, options: Options) -> Path:
    """Finds the policy that was trained for this version, mode and number of players."""
    for path in WEIGHTS.glob(f"{game.name}*.safetensors"):
        header = read_header(path)
        if not header.other_game(game) and seats_alike(game.options.read(header.options), options):
            return path
    raise InputError(
        f"this installation has no pretrained weights for {game.name} with these rules"
    )
