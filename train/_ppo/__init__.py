"""Private: self-play PPO, and the folder in which a run lives."""
