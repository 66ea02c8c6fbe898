# The candidates for ../tracks/methods.yaml, among which `python -m benchmarks.tune` chooses.
# The seed is none of the benchmark's. No task here has held-out rules or the test opponent.
format: 1
tasks:
  - {name: 10k, game: voila_lours, rules: &paws {num_players: 2, paws: 2}, settings: {steps: 1e4}}
  - {name: 100k, game: voila_lours, rules: *paws, settings: {steps: 1e5}}
  - {name: 1M, game: voila_lours, rules: *paws, settings: {steps: 1e6}}
  - name: equilibrium
    game: pingvasion
    rules: {num_players: 2, rounds: 1, zones: 1}
    settings: {steps: 1e6}
  - {name: full, game: pingvasion, rules: {num_players: 4}, settings: {steps: 1e6}}
seeds: [100]
settings: {eval_games: 3000, curve_points: 1, curve_games: 100}
reference_games: 1000
methods:
  - name: ppo 10k
    train: ppo,width=48,final_entropy=0.02,chain=team,value_weight=4,num_envs=16,batch_size=128
    grid: {learning_rate: [0.005, 0.02], epochs: [2, 6], entropy: [0.08, 0.2], gae_lambda: [0.2, 0.5]}
    tasks: 10k
  - name: mlp 10k
    train: ppo,network=mlp,width=64,final_entropy=0.02,chain=team,value_weight=4,num_envs=16,batch_size=128
    grid: {learning_rate: [0.005, 0.02], epochs: [2, 6], entropy: [0.06, 0.15], gae_lambda: [0.2, 0.5]}
    tasks: 10k
  - name: mmd 10k
    train: mmd,batch_size=128
    grid: {learning_rate: [0.002, 0.006], epochs: [2, 6], magnet_weight: [0.05, 0.15], gae_lambda: [0.2, 0.6]}
    tasks: 10k
  - name: sb3 10k
    train: sb3,batch_size=128
    grid: {learning_rate: [0.002, 0.004], epochs: [2, 6], entropy: [0.01, 0.05], gae_lambda: [0.4, 0.8]}
    tasks: 10k
  - name: dqn 10k
    train: dqn,rollouts=28,batch_size=128
    grid: {learning_rate: [0.007, 0.014], advantage_weight: [1, 2], replays: [2, 3], trace: [0.4, 0.6]}
    tasks: 10k
  - name: fvi 10k
    train: fvi,num_envs=32,batch_size=128
    grid: {learning_rate: [0.006, 0.018], replays: [3, 8], width: [32, 48], temperature: [0.03, 0.08]}
    tasks: 10k

  - name: ppo 100k
    train: ppo,width=48,final_entropy=0.02,chain=team,value_weight=4,num_envs=64,batch_size=256
    grid: {learning_rate: [0.005, 0.015], epochs: [1, 3], entropy: [0.08, 0.2], gae_lambda: [0.2, 0.5]}
    tasks: 100k
  - name: mlp 100k
    train: ppo,network=mlp,width=64,final_entropy=0.02,chain=team,value_weight=4,num_envs=64,batch_size=256
    grid: {learning_rate: [0.005, 0.015], epochs: [1, 3], entropy: [0.06, 0.15], gae_lambda: [0.2, 0.5]}
    tasks: 100k
  - name: mmd 100k
    train: mmd,batch_size=256
    grid: {learning_rate: [0.004, 0.008], epochs: [1, 3], magnet_weight: [0.05, 0.15], gae_lambda: [0.2, 0.6]}
    tasks: 100k
  - name: sb3 100k
    train: sb3,batch_size=512
    grid: {learning_rate: [0.002, 0.005], epochs: [2, 4], entropy: [0.01, 0.05], gae_lambda: [0.4, 0.8]}
    tasks: 100k
  - name: dqn 100k
    train: dqn,rollouts=80,batch_size=256
    grid: {learning_rate: [0.004, 0.01], temperature: [0.03, 0.06], replays: [1, 2], advantage_weight: [0.5, 1.5]}
    tasks: 100k
  - name: fvi 100k
    train: fvi,num_envs=128,batch_size=256
    grid: {learning_rate: [0.008, 0.02], replays: [2, 5], width: [32, 64], temperature: [0.03, 0.08]}
    tasks: 100k

  - name: ppo 1M
    train: ppo,width=48,final_entropy=0.02,chain=team,value_weight=4,num_envs=512,batch_size=1024
    grid: {learning_rate: [0.005, 0.01], epochs: [1, 2], entropy: [0.08, 0.2], gae_lambda: [0.2, 0.5]}
    tasks: 1M
  - name: mlp 1M
    train: ppo,network=mlp,width=64,final_entropy=0.02,chain=team,value_weight=4,num_envs=512,batch_size=1024
    grid: {learning_rate: [0.005, 0.01], epochs: [2, 3], entropy: [0.06, 0.15], gae_lambda: [0.2, 0.5]}
    tasks: 1M
  - name: mmd 1M
    train: mmd,num_envs=500,batch_size=1024
    grid: {learning_rate: [0.005, 0.012], epochs: [1, 2], magnet_weight: [0.05, 0.15], gae_lambda: [0.2, 0.6]}
    tasks: 1M
  - name: sb3 1M
    train: sb3,num_envs=768,batch_size=1024
    grid: {learning_rate: [0.002, 0.004], epochs: [1, 2], entropy: [0.01, 0.04], gae_lambda: [0.4, 0.8]}
    tasks: 1M
  - name: dqn 1M
    train: dqn,rollouts=100,replays=1,batch_size=1024
    grid: {learning_rate: [0.005, 0.012], temperature: [0.015, 0.04], trace: [0.2, 0.5], advantage_weight: [0.2, 0.5]}
    tasks: 1M
  - name: fvi 1M
    train: fvi,num_envs=512,batch_size=512
    grid: {learning_rate: [0.007, 0.016], replays: [0, 1], width: [48, 64], temperature: [0.06, 0.15]}
    tasks: 1M

  - name: ppo equilibrium
    train: ppo,num_envs=1152,batch_size=1024,epochs=2,margin_weight=0
    grid: {learning_rate: [0.01, 0.03], entropy: [0.15, 0.4], final_entropy: [0.02, 0.06], greedy: [true, false]}
    tasks: equilibrium
  - name: mlp equilibrium
    train: ppo,network=mlp,num_envs=768,batch_size=1024,epochs=2,margin_weight=0
    grid: {learning_rate: [0.005, 0.015], entropy: [0.15, 0.4], final_entropy: [0.02, 0.06], greedy: [true, false]}
    tasks: equilibrium
  - name: mmd equilibrium
    train: mmd,num_envs=500,width=32,epochs=1
    grid: {learning_rate: [0.004, 0.012], magnet_weight: [0.06, 0.2], clip: [null, 0.1], greedy: [true, false]}
    tasks: equilibrium
  - name: sb3 equilibrium
    train: sb3,num_envs=768,epochs=2,batch_size=2048
    grid: {learning_rate: [0.002, 0.006], entropy: [0.06, 0.2], gae_lambda: [0.6, 0.95], greedy: [true, false]}
    tasks: equilibrium
  - name: dqn equilibrium
    train: dqn,rollouts=100,replays=1,batch_size=1024,trace=0.8,width=32
    grid: {learning_rate: [0.004, 0.012], temperature: [0.03, 0.08], advantage_weight: [0.2, 1], greedy: [true, false]}
    tasks: equilibrium
  - name: ppo history
    train: ppo,observation=history,num_envs=1152,batch_size=1024,epochs=2,margin_weight=0
    grid: {learning_rate: [0.01, 0.03], entropy: [0.15, 0.4], final_entropy: [0.02, 0.06], greedy: [true, false]}
    tasks: equilibrium
  - name: mlp history
    train: ppo,network=mlp,observation=history,num_envs=768,batch_size=1024,epochs=2,margin_weight=0
    grid: {learning_rate: [0.005, 0.015], entropy: [0.15, 0.4], final_entropy: [0.02, 0.06], greedy: [true, false]}
    tasks: equilibrium
  - name: mmd history
    train: mmd,observation=history,num_envs=500,width=32,epochs=1
    grid: {learning_rate: [0.004, 0.012], magnet_weight: [0.06, 0.2], clip: [null, 0.1], greedy: [true, false]}
    tasks: equilibrium

  - name: ppo full
    train: ppo,num_envs=128,batch_size=2048
    grid: {learning_rate: [0.012, 0.025], epochs: [1, 2], gae_lambda: [0.6, 0.75], margin_weight: [0.02, 0.12]}
    tasks: full
  - name: mlp full
    train: ppo,network=mlp,num_envs=128,batch_size=2048
    grid: {learning_rate: [0.015, 0.03], epochs: [1, 2], gae_lambda: [0.6, 0.8], margin_weight: [0.05, 0.3]}
    tasks: full
  - name: mmd full
    train: mmd,num_envs=192,width=32,epochs=1,batch_size=512
    grid: {learning_rate: [0.006, 0.012], magnet_weight: [0.015, 0.05], kl_weight: [0.1, 0.5], gae_lambda: [0.6, 0.85]}
    tasks: full
  - name: sb3 full
    train: sb3,num_envs=768,epochs=2
    grid: {learning_rate: [0.002, 0.004], batch_size: [1024, 2048], entropy: [0.01, 0.04], gae_lambda: [0.5, 0.8]}
    tasks: full
  - name: dqn full
    train: dqn,rollouts=60,replays=1,width=32,batch_size=512
    grid: {learning_rate: [0.004, 0.012], temperature: [0.01, 0.03], trace: [0.5, 0.8], advantage_weight: [0.5, 2]}
    tasks: full
