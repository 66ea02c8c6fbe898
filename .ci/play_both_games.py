"""Plays and shows a game of each kind with nothing but `zoobreak.envs`."""

from zoobreak import envs

for game in ("voila_lours", "pingvasion"):
    env = envs.make_single(game, illegal_action="raise", render_mode="ansi")
    env.reset(seed=0)
    terminated = False
    while not terminated:
        _, _, terminated, _, _ = env.step(env.action_masks().argmax())
    print(env.render().splitlines()[0])
