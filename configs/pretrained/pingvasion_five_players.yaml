# Makes agents/weights/pingvasion_five_players.safetensors:
#   zoobreak ppo --config pretrained/pingvasion_five_players
game: pingvasion
rules: {num_players: 5}
opponents: [self, scripted]
seed: 1000
steps: 50e6
width: 64
depth: 3
num_envs: 850
batch_size: 4096
learning_rate: 0.012
entropy: 0.05
final_entropy: 0.015
gae_lambda: 0.75
value_weight: 3
margin_weight: 0.02
threads: 1
