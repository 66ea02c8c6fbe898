# Pingvasion with three players or more.
game: pingvasion
steps: 5e6
width: 32
num_envs: 768
batch_size: 4096
learning_rate: 0.025
entropy: 0.03
gae_lambda: 0.75
value_weight: 2
margin_weight: 0.12
