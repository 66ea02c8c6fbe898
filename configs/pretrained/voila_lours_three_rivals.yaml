# Makes agents/weights/voila_lours_three_rivals.safetensors:
#   zoobreak ppo --config pretrained/voila_lours_three_rivals
game: voila_lours
rules: {mode: competitive, num_players: 3}
seed: 1000
steps: 9e6
width: 96
depth: 2
num_envs: 2048
batch_size: 3072
learning_rate: 0.01
entropy: 0.08
final_entropy: 0.02
gae_lambda: 0.5
value_weight: 2
threads: 1
