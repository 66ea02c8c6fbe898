"""The names that later releases keep. The API reference shows these, and no others."""

from importlib import import_module

#: Each promises the names in its `__all__`.
MODULES = [
    f"zoobreak.{name}"
    for name in (
        *("envs", "agents", "agents.networks", "agents.puzzles"),
        *("train.run", "train.ppo", "train.methods", "train.selfplay", "train.sb3"),
        *("train.sweep", "train.benchmark", "train.report", "train.evaluate"),
        *("train.tournament", "train.exploit", "train.play", "train.replay"),
    )
]

_ONE_GAME = "state record information_state resample render"
#: The classes that are promised only as what a function returns, with their promised members.
#: An environment also has the interface of its base class in PettingZoo or Gymnasium.
RETURNED = {
    "zoobreak.envs.views.aec.AECView": _ONE_GAME,
    "zoobreak.envs.views.parallel.ParallelView": f"{_ONE_GAME} observe",
    "zoobreak.envs.views.single.SingleView": f"{_ONE_GAME} action_masks others seat",
    "zoobreak.envs.views.vector.VectorView": "state render action_masks others seat",
    "zoobreak.envs.views.batch.BatchView": "reset step state render",
    "zoobreak.envs.views.batch.BatchStep": "",
}

#: The promised methods and properties of the classes in `MODULES`. A docstring names attributes.
MEMBERS = {
    "zoobreak.train.methods.Task": "log checkpoint stop_if_asked",
    "zoobreak.agents.ExactValues": "v q visits decisions",
    "zoobreak.envs.Simulator": "start sample step apply resolve",
    "zoobreak.envs.States": "seat terminated awaits_chance chance observation action_mask "
    "rewards win_shares scores",
    "zoobreak.agents.Agent": "probabilities",
    "zoobreak.agents.AgentWithMemory": "initial_state step",
    "zoobreak.agents.LoadedAgent": "act",
    "zoobreak.agents.TextAgent": "probabilities",
    "zoobreak.agents.networks.ModuleAgent": "probabilities",
    "zoobreak.agents.networks.LookaheadAgent": "probabilities expected_rewards values",
    "zoobreak.train.selfplay.Rollouts": "collect episode opponents",
    "zoobreak.train.selfplay.Batch": "advantages save load",
    "zoobreak.train.sb3.PolicyAgent": "probabilities",
    "zoobreak.train.sb3.SeatVecEnv": "seed set_options get_attr set_attr env_method get_images",
}

#: The classes that users make themselves. The other classes' arguments are private.
CONSTRUCTED = {
    *("zoobreak.agents.TextAgent", "zoobreak.agents.networks.ModuleAgent"),
    "zoobreak.train.selfplay.Rollouts",
    *("zoobreak.train.sb3.PolicyAgent", "zoobreak.train.sb3.SeatVecEnv"),
}


def sections() -> dict[str, dict[str, list[str]]]:
    """Returns, under the title of each section of the reference, its names and their members."""
    exported = {
        module: [f"{module}.{name}" for name in import_module(module).__all__] for module in MODULES
    }
    return {
        title: {name: (RETURNED | MEMBERS).get(name, "").split() for name in names}
        for title, names in (exported | {"What the functions return": [*RETURNED]}).items()
    }
