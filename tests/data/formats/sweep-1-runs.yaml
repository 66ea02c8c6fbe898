tasks:
  - {name: Duel, game: pingvasion, rules: {num_players: 2, rounds: 2}}
settings:
  {steps: 1000, width: 4, num_envs: 32, eval_games: 20, curve_games: 10, checkpoint_seconds: 0}
seeds: 2
reference_games: 200
