# Voilà l'ours, competitive.
game: voila_lours
rules: {mode: competitive}
steps: 6e6
num_envs: 1536
learning_rate: 0.01
entropy: 0.08
final_entropy: 0.02
gae_lambda: 0.5
value_weight: 2
