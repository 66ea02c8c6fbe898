# Voilà l'ours, cooperative.
game: voila_lours
steps: 6e6
width: 96
num_envs: 2048
gae_lambda: 0.5
learning_rate: 0.006
