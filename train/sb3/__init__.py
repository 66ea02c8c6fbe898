"""Stable-Baselines3: a `VecEnv` of one seat against any agents, and a policy as an agent."""

from zoobreak.train.sb3.network_policy import NetworkPolicy
from zoobreak.train.sb3.policy_agent import PolicyAgent
from zoobreak.train.sb3.vec_env import SeatVecEnv

__all__ = ["NetworkPolicy", "PolicyAgent", "SeatVecEnv"]
