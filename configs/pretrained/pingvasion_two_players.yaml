# Makes agents/weights/pingvasion_two_players.safetensors:
#   zoobreak ppo --config pretrained/pingvasion_two_players
game: pingvasion
rules: {num_players: 2}
seed: 1000
steps: 56e6
width: 64
depth: 3
num_envs: 768
batch_size: 3072
learning_rate: 0.01
entropy: 0.06
final_entropy: 0.015
gae_lambda: 0.65
value_weight: 2
margin_weight: 0.015
threads: 1
