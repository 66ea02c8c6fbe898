# Makes agents/weights/pingvasion.safetensors:
#   python -m train.ppo --config pretrained/pingvasion
game: pingvasion
rules: {num_players: 4}
player_counts: [3, 4, 5, 4]
seed: 1000
steps: 40e6
width: 64
depth: 3
num_envs: 384
batch_size: 3072
learning_rate: 0.01
entropy: 0.04
final_entropy: 0.01
gae_lambda: 0.65
value_weight: 2
margin_weight: 0.015
threads: 1
