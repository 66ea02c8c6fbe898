# The candidates for the offline baselines. One setting serves all datasets: the best by mean regret.
# The seed is none of the benchmark's.
format: 1
tasks:
  - name: random
    game: voila_lours
    rules: &paws {num_players: 2, paws: 2}
    data: {agent: random, games: 5000}
  - {name: noisy novice, game: voila_lours, rules: *paws, data: {agent: novice, epsilon: 0.1, games: 5000}}
  - {name: scripted, game: voila_lours, rules: *paws, data: {agent: scripted, games: 500}}
  - {name: noisy scripted, game: voila_lours, rules: *paws, data: {agent: scripted, epsilon: 0.2, games: 5000}}
  - {name: noisy optimal, game: voila_lours, rules: *paws, data: {agent: optimal, epsilon: 0.05, games: 500}}
seeds: [100]
settings: {eval_games: 2000, curve_points: 1, curve_games: 100}
reference_games: 1000
methods:
  - name: cql
    train: cql,batch_size=384,depth=2
    grid: {learning_rate: [0.015, 0.03], width: [32, 64], temperature: [0.15, 0.4], penalty: [300, 700]}
  - name: iql
    train: iql,batch_size=320,depth=2
    grid: {learning_rate: [0.008, 0.02], width: [32, 64], temperature: [0.01, 0.04], expectile: [0.5, 0.65]}
  - name: no penalty
    train: cql,penalty=0,batch_size=384
    grid: {learning_rate: [0.008, 0.025], width: [32, 64], temperature: [0.04, 0.3], depth: [2, 3]}
  - name: bc
    train: bc
    grid: {learning_rate: [0.005, 0.02], width: [32, 64], batch_size: [320, 512], depth: [2, 3]}
