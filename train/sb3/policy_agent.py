"""A MaskablePPO policy as an agent."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

import zoobreak.agents.networks.runtime  # noqa: F401  # It keeps torch from hanging in a forked worker.
from zoobreak.agents.networks.copying import frozen_copy
from zoobreak.agents.networks.state import weights_of
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.registry import GAMES
from zoobreak.envs.inputs.errors import InputError, quoted


class PolicyAgent:
    """A frozen copy of a MaskablePPO model or policy, which further training does not change.

    The model must have been trained on `SeatVecEnv` or `make_single`, and is shown the form of
    observation that it had there. The agent never touches the global random generators.

    Args:
        model: A `MaskablePPO` model or its policy, for flat observations and discrete actions.
        deterministic: If true, it plays its likeliest action. Otherwise it samples.
        vec_normalize: Observations are scaled as this scales them now. By default it is the
            model's own `VecNormalize`, if it has one. Pass it for a bare policy, or for a model
            that was loaded without its environment.
    """

    def __init__(
        self,
        model: MaskablePPO | MaskableActorCriticPolicy,
        *,
        deterministic: bool = False,
        vec_normalize: VecNormalize | None = None,
    ) -> None:
        if isinstance(model, MaskablePPO):
            vec_normalize = vec_normalize or model.get_vec_normalize_env()
            model = model.policy
        self._policy = _frozen(model)
        self._deterministic = deterministic
        (self._size,) = self._policy.observation_space.shape or ()
        usual_size = {game.layout(True).size: game.layout(False).size for game in GAMES.values()}
        recalls = usual_size.get(self._size, self._size) != self._size
        self.observation = "history" if recalls else "current"
        self._sizes_to_cut = [size for size, usual in usual_size.items() if usual == self._size]
        self._scaling = _scaling(vec_normalize)
        digest = hashlib.sha256(b"".join(np.asarray(part).tobytes() for part in self._scaling))
        for weights in weights_of(self._policy, loose=False).values():
            digest.update(weights.tobytes())
        self.provenance = {
            "settings": {"deterministic": deterministic},
            "sha256": digest.hexdigest(),
        }

    def probabilities(self, observation: Mapping[str, Any]) -> Array:
        """Gives a distribution over actions, which is 0 where they are masked.

        Args:
            observation: The `observation` and `action_mask` of one seat, or of a batch.
        """
        vectors, masks = self._checked(observation)
        if self._scaling:
            mean, deviation, limit = self._scaling
            vectors = np.clip((vectors - mean) / deviation, -limit, limit)
        inputs = torch.tensor(np.atleast_2d(vectors).astype(np.float32), device=self._policy.device)
        with torch.no_grad(), torch.autocast(inputs.device.type, enabled=False):
            masked: Any = self._policy.get_distribution(inputs, np.atleast_2d(masks))
        probabilities = masked.distribution.probs.cpu().numpy().reshape(masks.shape)
        if np.isnan(probabilities).any():  # With torch's own checks off, argmax would hide it.
            raise InputError("the policy gives NaN probabilities: has its training diverged?")
        if self._deterministic:
            return np.eye(masks.shape[-1])[probabilities.argmax(axis=-1)]  # type: ignore[no-any-return]
        return probabilities.astype(np.float64)  # type: ignore[no-any-return]

    def _checked(self, observation: Mapping[str, Any]) -> tuple[Array, Array]:
        if not isinstance(observation, Mapping) or {"observation", "action_mask"} - {*observation}:
            raise InputError("an observation is a dict with the keys 'observation', 'action_mask'")
        vectors = np.asarray(observation["observation"])
        masks = np.array(observation["action_mask"], bool)
        size, actions = (self._size,), self._policy.action_net.out_features
        if vectors.ndim and vectors.shape[-1] in self._sizes_to_cut:
            vectors = vectors[..., : self._size]
        batch = vectors.shape[:-1]
        if len(batch) > 1 or vectors.shape[-1:] != size or masks.shape != (*batch, actions):
            raise InputError(
                f"this policy takes observations of shape {size} and masks of shape ({actions},), "
                f"or a batch of them, not {vectors.shape} and {masks.shape}. "
                f"Was it trained for another game? It needs observation={self.observation!r}."
            )
        if not masks.any(axis=-1).all():  # sb3-contrib would silently play any action.
            raise InputError("the action mask is all zero: this seat is not to move")
        return vectors, masks


def _frozen(policy: object) -> MaskableActorCriticPolicy:
    policy = getattr(policy, "_orig_mod", policy)  # `torch.compile` wraps it.
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise InputError(f"PolicyAgent takes a MaskablePPO model or policy, not {quoted(policy)}")
    inputs, actions = policy.observation_space, policy.action_space
    if not (isinstance(inputs, Box) and len(inputs.shape) == 1 and isinstance(actions, Discrete)):
        raise InputError(
            "PolicyAgent needs the flat observations and discrete actions of SeatVecEnv or "
            f"envs.make_single, not {quoted(inputs)} and {quoted(actions)}"
        )
    frozen = frozen_copy(policy, without=[policy.optimizer])
    frozen.set_training_mode(False)
    return frozen.float()  # Stable-Baselines3 feeds float32, whatever torch's default is.


def _scaling(normalizer: VecNormalize | None) -> tuple[Any, ...]:
    """Gives the mean, deviation and clipping limit of observations, or nothing."""
    if normalizer is None or not normalizer.norm_obs:
        return ()
    moments: Any = normalizer.obs_rms
    return moments.mean.copy(), np.sqrt(moments.var + normalizer.epsilon), normalizer.clip_obs
