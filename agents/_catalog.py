"""The table of named agents. Each is a factory, imported only when it is asked for."""

_EVERY_GAME = {
    "random": "agents._baselines:build_random",
    "pretrained": "agents._neural.pretrained:build",
}

FACTORIES = {
    "voila_lours": {
        **_EVERY_GAME,
        "novice": "agents.voila_lours.novice:build",
        "scripted": "agents.voila_lours.scripted:build",
        "search": "agents.voila_lours.search:build",
        "optimal": "agents.voila_lours.optimal:build",
    },
    "pingvasion": {
        **_EVERY_GAME,
        "novice": "agents.pingvasion.novice:build",
        "scripted": "agents.pingvasion.scripted:build",
        "search": "agents.pingvasion.search:build",
    },
}

#: For each game, the module with its network.
NETWORKS = {
    "voila_lours": "agents.voila_lours.network",
    "pingvasion": "agents.pingvasion.network",
}

NAMES = ("random", "novice", "scripted", "search", "optimal", "pretrained")
BASELINES = ("random", "novice", "scripted")
