format: 1
tasks:
  - name: Duel
    game: pingvasion
    rules: {num_players: 2, rounds: 2}
    settings: {width: 8}
settings: {steps: 600, num_envs: 32, eval_games: 20, curve_games: 10, curve_points: 2}
grid:
  learning_rate: [1e-3, 1e-2]
seeds: [0, 1]
reference_games: 200
references:
  - random
  - {agent: novice, name: rule of thumb, games: 100, tasks: [Duel]}
