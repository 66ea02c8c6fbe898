# The whole game, against an opponent that training never meets. Frozen: a change needs a new version.
format: 1
score: win_rate
tasks:
  - {name: 2 players, game: pingvasion, rules: {num_players: 2}, against: pretrained, steps: 1e6}
  - {name: 4 players, game: pingvasion, rules: {num_players: 4}, against: pretrained, steps: 1e6}
parts: {2 players: [0], 4 players: [1]}
eval_games: 3000
best_known: expert
