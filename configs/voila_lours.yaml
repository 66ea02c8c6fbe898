# Voilà l'ours, cooperative.
game: voila_lours
steps: 8e6
width: 48
num_envs: 4096
batch_size: 8192
learning_rate: 0.04
entropy: 0.08
final_entropy: 0.02
gae_lambda: 0.5
chain: team
value_weight: 4
