# Makes agents/weights/voila_lours_three_keepers.safetensors:
#   zoobreak ppo --config pretrained/voila_lours_three_keepers
game: voila_lours
rules: {num_players: 3}
seed: 1000
steps: 20e6
width: 96
depth: 2
num_envs: 3072
batch_size: 4096
learning_rate: 0.01
entropy: 0.1
final_entropy: 0.02
gae_lambda: 0.5
chain: team
value_weight: 5
threads: 1
