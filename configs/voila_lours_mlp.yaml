# Voilà l'ours, for the plain network and for networks of your own.
game: voila_lours
network: mlp
steps: 10e6
width: 64
num_envs: 3072
batch_size: 4096
learning_rate: 0.02
entropy: 0.06
final_entropy: 0.02
gae_lambda: 0.5
chain: team
value_weight: 4
