# The built-in methods' settings for each track and task. `python -m train.sweep tuning` chose them.
"ppo":
  efficiency_v0:
    "paws, 10k": &ppo_10k {num_envs: 16, batch_size: 128, epochs: 2, learning_rate: 0.02}
    "paws, 100k": &ppo_100k {num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005}
    "paws, 1M": &ppo_1m {width: 48, entropy: 0.08, final_entropy: 0.02, gae_lambda: 0.5, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 2, learning_rate: 0.01}
    "turns, 10k": *ppo_10k
    "turns, 100k": *ppo_100k
    "turns, 1M": *ppo_1m
  generalisation_v0:
    held-out rules: *ppo_1m
  equilibrium_v0:
    one zone: &ppo_equilibrium
      {num_envs: 1152, batch_size: 1024, epochs: 2, learning_rate: 0.03, entropy: 0.4, final_entropy: 0.02, margin_weight: 0}
    two zones: *ppo_equilibrium
  full_v0:
    2 players: &ppo_full {num_envs: 128, batch_size: 2048, learning_rate: 0.025}
    4 players: *ppo_full
"ppo,network=mlp":
  efficiency_v0:
    "paws, 10k": &mlp_10k {num_envs: 16, batch_size: 128, epochs: 6, learning_rate: 0.005}
    "paws, 100k": &mlp_100k {num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005}
    "paws, 1M": &mlp_1m {num_envs: 512, batch_size: 1024, epochs: 2, learning_rate: 0.01}
    "turns, 10k": *mlp_10k
    "turns, 100k": *mlp_100k
    "turns, 1M": *mlp_1m
  generalisation_v0:
    held-out rules: *mlp_1m
  equilibrium_v0:
    one zone: &mlp_equilibrium
      {num_envs: 768, batch_size: 1024, epochs: 2, learning_rate: 0.015, entropy: 0.4, final_entropy: 0.02, margin_weight: 0}
    two zones: *mlp_equilibrium
  full_v0:
    2 players: &mlp_full {num_envs: 128, batch_size: 2048, learning_rate: 0.015}
    4 players: *mlp_full
"mmd":
  efficiency_v0:
    "paws, 10k": &mmd_10k {batch_size: 128, epochs: 6, learning_rate: 0.002}
    "paws, 100k": &mmd_100k {batch_size: 256, epochs: 1, learning_rate: 0.008}
    "paws, 1M": &mmd_1m {num_envs: 500, batch_size: 1024, epochs: 2, learning_rate: 0.012}
    "turns, 10k": *mmd_10k
    "turns, 100k": *mmd_100k
    "turns, 1M": *mmd_1m
  generalisation_v0:
    held-out rules: *mmd_1m
  equilibrium_v0:
    one zone: &mmd_equilibrium
      {num_envs: 500, width: 32, epochs: 1, learning_rate: 0.012, magnet_weight: 0.2}
    two zones: *mmd_equilibrium
  full_v0:
    2 players: &mmd_full {num_envs: 192, width: 32, epochs: 1, batch_size: 512, learning_rate: 0.012}
    4 players: *mmd_full
"sb3":
  efficiency_v0:
    "paws, 10k": &sb3_10k {batch_size: 128, epochs: 2, learning_rate: 0.004}
    "paws, 100k": &sb3_100k {batch_size: 512, epochs: 2, learning_rate: 0.002}
    "paws, 1M": &sb3_1m {num_envs: 768, batch_size: 1024, epochs: 2, learning_rate: 0.002}
    "turns, 10k": *sb3_10k
    "turns, 100k": *sb3_100k
    "turns, 1M": *sb3_1m
  generalisation_v0:
    held-out rules: *sb3_1m
  equilibrium_v0:
    one zone: &sb3_equilibrium
      {num_envs: 768, epochs: 2, batch_size: 2048, learning_rate: 0.006, entropy: 0.2}
    two zones: *sb3_equilibrium
  full_v0:
    2 players: &sb3_full {num_envs: 768, epochs: 2, batch_size: 2048, learning_rate: 0.002}
    4 players: *sb3_full
