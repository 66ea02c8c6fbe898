# Pingvasion with two players, whose games are half as long.
game: pingvasion
rules: {num_players: 2}
steps: 4e6
width: 48
num_envs: 768
learning_rate: 0.02
entropy: 0.03
gae_lambda: 0.6
value_weight: 2
margin_weight: 0.02
