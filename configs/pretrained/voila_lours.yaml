# Makes agents/weights/voila_lours.safetensors:
#   python -m train.ppo --config pretrained/voila_lours
game: voila_lours
rules: {num_players: 4}
player_counts: [4, 1, 3, 4, 2, 3]
seed: 1000
steps: 40e6
width: 96
depth: 2
num_envs: 2048
batch_size: 3072
learning_rate: 0.008
entropy: 0.08
final_entropy: 0.02
gae_lambda: 0.5
chain: team
value_weight: 5
threads: 1
