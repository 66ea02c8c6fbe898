# Makes agents/weights/pingvasion.safetensors:
#   python -m train.ppo --config pretrained/pingvasion
game: pingvasion
rules: {num_players: 4}
player_counts: [3, 4, 5, 4]
opponents: [self, scripted, self, scripted, past]
seed: 1000
steps: 24e6
width: 64
depth: 3
num_envs: 1200
batch_size: 8192
learning_rate: 0.012
entropy: 0.03
final_entropy: 0.01
gae_lambda: 0.8
value_weight: 4
margin_weight: 0.015
threads: 1
