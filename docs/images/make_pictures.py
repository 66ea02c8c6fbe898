"""Remakes the picture of each game: `python docs/images/make_pictures.py`."""

from pathlib import Path

from PIL import Image

from zoobreak import agents, envs

#: The seed and the step of a game between `scripted` players that shows most of the art.
POSITIONS = {"voila_lours": (36, 17), "pingvasion": (36, 74)}

for game, (seed, steps) in POSITIONS.items():
    env = envs.make(game, render_mode="rgb_array")
    agent = agents.load("scripted", game, seed=seed)
    env.reset(seed=seed)
    for _ in range(steps):
        env.step(agent.act(env.last()[0]))
    Image.fromarray(env.render()).save(Path(__file__).with_name(f"{game}.png"), optimize=True)
