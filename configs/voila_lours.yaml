# Voilà l'ours, cooperative.
game: voila_lours
steps: 7e6
width: 48
num_envs: 3584
batch_size: 7168
learning_rate: 0.04
entropy: 0.1
final_entropy: 0.012
gae_lambda: 0.6
chain: team
value_weight: 4
