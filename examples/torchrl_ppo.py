"""TorchRL's PPO learns a short Pingvasion by self-play on the parallel view."""

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper, RewardScaling
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

from zoobreak import agents, envs

GAME, RULES = "pingvasion", {"num_players": 4, "rounds": 2, "zones": 2}
FRAMES, FRAMES_PER_BATCH, EPOCHS, MARGIN_SCALE = 3000, 200, 8, 5

# TorchRL stacks all seats in the group "player", so one network plays them all.
OBSERVATION, MASK = ("player", "observation", "observation"), ("player", "action_mask")
LOGITS, VALUE = ("player", "logits"), ("player", "state_value")


class Agent:
    def __init__(self, network):
        self.network = network

    @torch.no_grad()
    def probabilities(self, observation):
        logits = self.network(torch.as_tensor(observation["observation"]))
        mask = torch.as_tensor(observation["action_mask"], dtype=torch.bool)
        return MaskedCategorical(logits=logits, mask=mask).probs


def learn():
    torch.manual_seed(0)
    # The score margin teaches faster than the win alone.
    game = envs.make_parallel(GAME, illegal_action="raise", reward="margin", **RULES)
    env = PettingZooWrapper(game, use_mask=True, seed=0)
    env = env.append_transform(RewardScaling(0, 1 / MARGIN_SCALE, in_keys=[env.reward_key]))
    inputs, actions = env.observation_spec[OBSERVATION].shape[-1], game.action_space("player_0").n
    network, value_network = (
        MLP(inputs, outputs, num_cells=[64], activation_class=nn.Tanh)
        for outputs in (int(actions), 1)
    )
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [LOGITS]),
        in_keys={"logits": LOGITS, "mask": MASK},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, TensorDictModule(value_network, [OBSERVATION], [VALUE]))
    loss.set_keys(
        action=env.action_key,
        reward=env.reward_key,
        value=VALUE,
        done=("player", "done"),
        terminated=("player", "terminated"),
    )
    loss.make_value_estimator(ValueEstimators.GAE, gamma=1.0, lmbda=0.9)
    optimizer = torch.optim.Adam(loss.parameters(), lr=3e-3)
    collector = Collector(
        env,
        actor,
        frames_per_batch=FRAMES_PER_BATCH,
        total_frames=FRAMES,
        auto_register_policy_transforms=True,
    )
    for batch in collector:
        with torch.no_grad():
            loss.value_estimator(batch, params=loss.critic_network_params)
        for _ in range(EPOCHS):
            terms = loss(batch)
            optimizer.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimizer.step()
    return network


if __name__ == "__main__":
    learned, chance = (
        agents.evaluate(player, GAME, against="random", games=4000, seed=0, **RULES)
        for player in (Agent(learn()), "random")
    )
    for name, score in ("learned", learned), ("random", chance):
        print(f"{name}: wins {score.win_rate:.3f} ({score.ci95[0]:.3f} to {score.ci95[1]:.3f})")
    if learned.ci95[0] <= chance.ci95[1]:
        raise SystemExit("The policy is not clearly better than random play.")
