# Pingvasion with two players, whose games are half as long.
game: pingvasion
rules: {num_players: 2}
steps: 8e6
width: 32
num_envs: 1152
batch_size: 4096
learning_rate: 0.015
entropy: 0.05
final_entropy: 0.015
gae_lambda: 0.6
value_weight: 2
margin_weight: 0.02
