"""sb3-contrib's MaskablePPO learns one seat of Pingvasion against random players."""

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from zoobreak import agents
from zoobreak.train.sb3 import PolicyAgent, SeatVecEnv

GAME, RULES = "pingvasion", {"num_players": 4}
STEPS = 65_536


def learn():
    # The score margin teaches faster than the win alone.
    env = SeatVecEnv(GAME, 256, others="random", reward="margin", **RULES)
    env = VecNormalize(env, norm_obs=False)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=512,
        n_epochs=2,
        learning_rate=2e-3,
        gamma=1.0,
        seed=0,
        device="cpu",
    )
    return model.learn(STEPS)


if __name__ == "__main__":
    learned, chance = (
        agents.evaluate(player, GAME, against="random", games=4000, seed=0, **RULES)
        for player in (PolicyAgent(learn()), "random")
    )
    for name, score in ("learned", learned), ("random", chance):
        print(f"{name}: wins {score.win_rate:.3f} ({score.ci95[0]:.3f} to {score.ci95[1]:.3f})")
    if learned.ci95[0] <= chance.ci95[1]:
        raise SystemExit("The policy is not clearly better than random play.")
