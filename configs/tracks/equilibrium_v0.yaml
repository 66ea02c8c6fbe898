# How hard a method's policy is to exploit. Frozen: a change needs a new version.
format: 1
score: gain
tasks:
  - name: one zone
    game: pingvasion
    rules: {num_players: 2, rounds: 1, zones: 1}
    steps: 1e6
    gain_points: 10
  - name: two zones
    game: pingvasion
    rules: {num_players: 2, rounds: 1, zones: 2}
    steps: 1e6
    gain_points: 1  # Each can take over a minute.
parts: {one zone: [0], two zones: [1]}
eval_games: 2000
best_known: equilibrium
