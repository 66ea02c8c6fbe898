# How well a method plays rules that it has never seen. Frozen: a change needs a new version.
format: 1
score: regret
tasks:
  - name: held-out rules
    game: voila_lours
    rules: {num_players: 2}
    variants: generalisation
    held_out: generalisation_held_out
    steps: 1e6
parts: {between: [0, 1, 2, 3], beyond: [4, 5, 6, 7]}
eval_games: 8000
best_known: optimal
