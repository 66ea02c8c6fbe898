# How much a method learns from few decisions. Frozen: a change needs a new version.
format: 1
score: regret
tasks:
  - {name: "paws, 10k", game: voila_lours, rules: &paws {num_players: 2, paws: 2}, steps: 1e4}
  - {name: "paws, 100k", game: voila_lours, rules: *paws, steps: 1e5}
  - {name: "paws, 1M", game: voila_lours, rules: *paws, steps: 1e6}
  - name: "turns, 10k"
    game: voila_lours
    rules: &turns {num_players: 2, tokens: 6, tiles: [4, 4, 4, 8]}
    steps: 1e4
  - {name: "turns, 100k", game: voila_lours, rules: *turns, steps: 1e5}
  - {name: "turns, 1M", game: voila_lours, rules: *turns, steps: 1e6}
parts: {10k: [0, 3], 100k: [1, 4], 1M: [2, 5]}
eval_games: 4000
best_known: optimal
