# Pingvasion with three players or more.
game: pingvasion
steps: 6e6
learning_rate: 0.02
margin_weight: 0.02
