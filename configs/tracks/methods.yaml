# The built-in methods' settings for each task. `python -m benchmarks.tune` writes them.
"ppo":
  efficiency_v0:
    "paws, 10k": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 16, batch_size: 128, epochs: 2, learning_rate: 0.02, entropy: 0.08, gae_lambda: 0.2}
    "paws, 100k": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005, entropy: 0.2, gae_lambda: 0.5}
    "paws, 1M": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 2, learning_rate: 0.01, entropy: 0.08, gae_lambda: 0.5}
    "turns, 10k": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 16, batch_size: 128, epochs: 2, learning_rate: 0.02, entropy: 0.08, gae_lambda: 0.2}
    "turns, 100k": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005, entropy: 0.2, gae_lambda: 0.5}
    "turns, 1M": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 2, learning_rate: 0.01, entropy: 0.08, gae_lambda: 0.5}
  generalisation_v0:
    "held-out rules": {width: 48, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 2, learning_rate: 0.01, entropy: 0.08, gae_lambda: 0.5}
  equilibrium_v0:
    "one zone": {num_envs: 1152, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.01, entropy: 0.15, final_entropy: 0.02}
    "two zones": {num_envs: 1152, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.01, entropy: 0.15, final_entropy: 0.02}
  full_v0:
    "2 players": {num_envs: 128, batch_size: 2048, epochs: 2, learning_rate: 0.012, gae_lambda: 0.6, margin_weight: 0.02}
    "4 players": {num_envs: 128, batch_size: 2048, epochs: 2, learning_rate: 0.012, gae_lambda: 0.6, margin_weight: 0.02}
"ppo,network=mlp":
  efficiency_v0:
    "paws, 10k": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 16, batch_size: 128, epochs: 2, learning_rate: 0.02, entropy: 0.15, gae_lambda: 0.5}
    "paws, 100k": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005, entropy: 0.15, gae_lambda: 0.5}
    "paws, 1M": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 3, learning_rate: 0.005, entropy: 0.06, gae_lambda: 0.2}
    "turns, 10k": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 16, batch_size: 128, epochs: 2, learning_rate: 0.02, entropy: 0.15, gae_lambda: 0.5}
    "turns, 100k": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 64, batch_size: 256, epochs: 3, learning_rate: 0.005, entropy: 0.15, gae_lambda: 0.5}
    "turns, 1M": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 3, learning_rate: 0.005, entropy: 0.06, gae_lambda: 0.2}
  generalisation_v0:
    "held-out rules": {width: 64, final_entropy: 0.02, chain: team, value_weight: 4, num_envs: 512, batch_size: 1024, epochs: 3, learning_rate: 0.005, entropy: 0.06, gae_lambda: 0.2}
  equilibrium_v0:
    "one zone": {num_envs: 768, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: true, learning_rate: 0.005, entropy: 0.4, final_entropy: 0.02}
    "two zones": {num_envs: 768, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: true, learning_rate: 0.005, entropy: 0.4, final_entropy: 0.02}
  full_v0:
    "2 players": {num_envs: 128, batch_size: 2048, epochs: 2, learning_rate: 0.015, gae_lambda: 0.6, margin_weight: 0.3}
    "4 players": {num_envs: 128, batch_size: 2048, epochs: 2, learning_rate: 0.015, gae_lambda: 0.6, margin_weight: 0.3}
"mmd":
  efficiency_v0:
    "paws, 10k": {batch_size: 128, epochs: 2, learning_rate: 0.006, gae_lambda: 0.6, magnet_weight: 0.05}
    "paws, 100k": {batch_size: 256, epochs: 1, learning_rate: 0.004, gae_lambda: 0.2, magnet_weight: 0.15}
    "paws, 1M": {num_envs: 500, batch_size: 1024, epochs: 1, learning_rate: 0.012, gae_lambda: 0.6, magnet_weight: 0.15}
    "turns, 10k": {batch_size: 128, epochs: 2, learning_rate: 0.006, gae_lambda: 0.6, magnet_weight: 0.05}
    "turns, 100k": {batch_size: 256, epochs: 1, learning_rate: 0.004, gae_lambda: 0.2, magnet_weight: 0.15}
    "turns, 1M": {num_envs: 500, batch_size: 1024, epochs: 1, learning_rate: 0.012, gae_lambda: 0.6, magnet_weight: 0.15}
  generalisation_v0:
    "held-out rules": {num_envs: 500, batch_size: 1024, epochs: 1, learning_rate: 0.012, gae_lambda: 0.6, magnet_weight: 0.15}
  equilibrium_v0:
    "one zone": {num_envs: 500, width: 32, epochs: 1, greedy: false, learning_rate: 0.012, clip: 0.1, magnet_weight: 0.06}
    "two zones": {num_envs: 500, width: 32, epochs: 1, greedy: false, learning_rate: 0.012, clip: 0.1, magnet_weight: 0.06}
  full_v0:
    "2 players": {num_envs: 192, width: 32, epochs: 1, batch_size: 512, learning_rate: 0.012, gae_lambda: 0.85, kl_weight: 0.5, magnet_weight: 0.05}
    "4 players": {num_envs: 192, width: 32, epochs: 1, batch_size: 512, learning_rate: 0.012, gae_lambda: 0.85, kl_weight: 0.5, magnet_weight: 0.05}
"sb3":
  efficiency_v0:
    "paws, 10k": {batch_size: 128, epochs: 2, learning_rate: 0.002, entropy: 0.05, gae_lambda: 0.4}
    "paws, 100k": {batch_size: 512, epochs: 2, learning_rate: 0.005, entropy: 0.01, gae_lambda: 0.4}
    "paws, 1M": {num_envs: 768, batch_size: 1024, epochs: 2, learning_rate: 0.004, entropy: 0.04, gae_lambda: 0.4}
    "turns, 10k": {batch_size: 128, epochs: 2, learning_rate: 0.002, entropy: 0.05, gae_lambda: 0.4}
    "turns, 100k": {batch_size: 512, epochs: 2, learning_rate: 0.005, entropy: 0.01, gae_lambda: 0.4}
    "turns, 1M": {num_envs: 768, batch_size: 1024, epochs: 2, learning_rate: 0.004, entropy: 0.04, gae_lambda: 0.4}
  generalisation_v0:
    "held-out rules": {num_envs: 768, batch_size: 1024, epochs: 2, learning_rate: 0.004, entropy: 0.04, gae_lambda: 0.4}
  equilibrium_v0:
    "one zone": {num_envs: 768, epochs: 2, batch_size: 2048, greedy: true, learning_rate: 0.006, entropy: 0.2, gae_lambda: 0.95}
    "two zones": {num_envs: 768, epochs: 2, batch_size: 2048, greedy: true, learning_rate: 0.006, entropy: 0.2, gae_lambda: 0.95}
  full_v0:
    "2 players": {num_envs: 768, epochs: 2, batch_size: 2048, learning_rate: 0.002, entropy: 0.04, gae_lambda: 0.8}
    "4 players": {num_envs: 768, epochs: 2, batch_size: 2048, learning_rate: 0.002, entropy: 0.04, gae_lambda: 0.8}
"dqn":
  efficiency_v0:
    "paws, 10k": {rollouts: 28, batch_size: 128, learning_rate: 0.007, advantage_weight: 2.0, replays: 2, trace: 0.6}
    "paws, 100k": {rollouts: 80, batch_size: 256, learning_rate: 0.004, advantage_weight: 1.5, replays: 1, temperature: 0.03}
    "paws, 1M": {rollouts: 100, replays: 1, batch_size: 1024, learning_rate: 0.012, advantage_weight: 0.5, temperature: 0.04, trace: 0.5}
    "turns, 10k": {rollouts: 28, batch_size: 128, learning_rate: 0.007, advantage_weight: 2.0, replays: 2, trace: 0.6}
    "turns, 100k": {rollouts: 80, batch_size: 256, learning_rate: 0.004, advantage_weight: 1.5, replays: 1, temperature: 0.03}
    "turns, 1M": {rollouts: 100, replays: 1, batch_size: 1024, learning_rate: 0.012, advantage_weight: 0.5, temperature: 0.04, trace: 0.5}
  generalisation_v0:
    "held-out rules": {rollouts: 100, replays: 1, batch_size: 1024, learning_rate: 0.012, advantage_weight: 0.5, temperature: 0.04, trace: 0.5}
  equilibrium_v0:
    "one zone": {rollouts: 100, replays: 1, batch_size: 1024, trace: 0.8, width: 32, greedy: true, learning_rate: 0.012, advantage_weight: 0.2, temperature: 0.08}
    "two zones": {rollouts: 100, replays: 1, batch_size: 1024, trace: 0.8, width: 32, greedy: true, learning_rate: 0.012, advantage_weight: 0.2, temperature: 0.08}
  full_v0:
    "2 players": {rollouts: 60, replays: 1, width: 32, batch_size: 512, learning_rate: 0.004, advantage_weight: 2.0, temperature: 0.03, trace: 0.8}
    "4 players": {rollouts: 60, replays: 1, width: 32, batch_size: 512, learning_rate: 0.004, advantage_weight: 2.0, temperature: 0.03, trace: 0.8}
"fvi":
  efficiency_v0:
    "paws, 10k": {num_envs: 32, batch_size: 128, width: 48, learning_rate: 0.006, replays: 8, temperature: 0.08}
    "paws, 100k": {num_envs: 128, batch_size: 256, width: 64, learning_rate: 0.008, replays: 5, temperature: 0.08}
    "paws, 1M": {num_envs: 512, batch_size: 512, width: 64, learning_rate: 0.007, replays: 1, temperature: 0.06}
    "turns, 10k": {num_envs: 32, batch_size: 128, width: 48, learning_rate: 0.006, replays: 8, temperature: 0.08}
    "turns, 100k": {num_envs: 128, batch_size: 256, width: 64, learning_rate: 0.008, replays: 5, temperature: 0.08}
    "turns, 1M": {num_envs: 512, batch_size: 512, width: 64, learning_rate: 0.007, replays: 1, temperature: 0.06}
  generalisation_v0:
    "held-out rules": {num_envs: 512, batch_size: 512, width: 64, learning_rate: 0.007, replays: 1, temperature: 0.06}
"ppo,observation=history":
  equilibrium_v0:
    "one zone": {num_envs: 1152, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.01, entropy: 0.15, final_entropy: 0.02}
    "two zones": {num_envs: 1152, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.01, entropy: 0.15, final_entropy: 0.02}
"ppo,network=mlp,observation=history":
  equilibrium_v0:
    "one zone": {num_envs: 768, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.015, entropy: 0.15, final_entropy: 0.02}
    "two zones": {num_envs: 768, batch_size: 1024, epochs: 2, margin_weight: 0, greedy: false, learning_rate: 0.015, entropy: 0.15, final_entropy: 0.02}
"mmd,observation=history":
  equilibrium_v0:
    "one zone": {num_envs: 500, width: 32, epochs: 1, greedy: true, learning_rate: 0.012, clip: 0.1, magnet_weight: 0.2}
    "two zones": {num_envs: 500, width: 32, epochs: 1, greedy: true, learning_rate: 0.012, clip: 0.1, magnet_weight: 0.2}
"bc":
  offline_v0:
    "random": {learning_rate: 0.02, width: 32, batch_size: 512, depth: 2}
    "noisy novice": {learning_rate: 0.02, width: 32, batch_size: 512, depth: 2}
    "scripted": {learning_rate: 0.02, width: 32, batch_size: 512, depth: 2}
    "noisy scripted": {learning_rate: 0.02, width: 32, batch_size: 512, depth: 2}
    "noisy optimal": {learning_rate: 0.02, width: 32, batch_size: 512, depth: 2}
"cql":
  offline_v0:
    "random": {batch_size: 384, depth: 2, learning_rate: 0.015, width: 32, temperature: 0.15, penalty: 300}
    "noisy novice": {batch_size: 384, depth: 2, learning_rate: 0.015, width: 32, temperature: 0.15, penalty: 300}
    "scripted": {batch_size: 384, depth: 2, learning_rate: 0.015, width: 32, temperature: 0.15, penalty: 300}
    "noisy scripted": {batch_size: 384, depth: 2, learning_rate: 0.015, width: 32, temperature: 0.15, penalty: 300}
    "noisy optimal": {batch_size: 384, depth: 2, learning_rate: 0.015, width: 32, temperature: 0.15, penalty: 300}
"cql,penalty=0":
  offline_v0:
    "random": {batch_size: 384, learning_rate: 0.025, width: 64, temperature: 0.04, depth: 2}
    "noisy novice": {batch_size: 384, learning_rate: 0.025, width: 64, temperature: 0.04, depth: 2}
    "scripted": {batch_size: 384, learning_rate: 0.025, width: 64, temperature: 0.04, depth: 2}
    "noisy scripted": {batch_size: 384, learning_rate: 0.025, width: 64, temperature: 0.04, depth: 2}
    "noisy optimal": {batch_size: 384, learning_rate: 0.025, width: 64, temperature: 0.04, depth: 2}
"iql":
  offline_v0:
    "random": {batch_size: 320, depth: 2, learning_rate: 0.02, width: 64, temperature: 0.04, expectile: 0.65}
    "noisy novice": {batch_size: 320, depth: 2, learning_rate: 0.02, width: 64, temperature: 0.04, expectile: 0.65}
    "scripted": {batch_size: 320, depth: 2, learning_rate: 0.02, width: 64, temperature: 0.04, expectile: 0.65}
    "noisy scripted": {batch_size: 320, depth: 2, learning_rate: 0.02, width: 64, temperature: 0.04, expectile: 0.65}
    "noisy optimal": {batch_size: 320, depth: 2, learning_rate: 0.02, width: 64, temperature: 0.04, expectile: 0.65}
