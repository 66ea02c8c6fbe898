# Pingvasion, for the plain network and for networks of your own.
game: pingvasion
network: mlp
steps: 10e6
width: 96
num_envs: 768
batch_size: 4096
learning_rate: 0.015
entropy: 0.03
gae_lambda: 0.6
value_weight: 2
margin_weight: 0.05
