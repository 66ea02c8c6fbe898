tasks:
  - {name: Ring, game: voila_lours, rules: {num_players: 1, tiles: [4, 3, 2, 1]}}
methods:
  - {name: ppo, train: ppo}
  - {name: stopped, train: ppo}
  - {name: dqn, train: dqn, settings: {rollouts: 4}}
  - {name: mine, train: "mine:train", settings: {agent: scripted}}
settings: {steps: 300, width: 8, eval_games: 20, curve_games: 10, curve_points: 2}
seeds: 1
reference_games: 200
