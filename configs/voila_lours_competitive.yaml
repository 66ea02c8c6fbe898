# Voilà l'ours, competitive.
game: voila_lours
rules: {mode: competitive}
steps: 8e6
width: 48
num_envs: 4096
batch_size: 8192
learning_rate: 0.04
entropy: 0.08
final_entropy: 0.02
gae_lambda: 0.5
value_weight: 2
