# How well a method learns from logged games alone. Frozen: a change needs a new version.
format: 1
score: regret
tasks:
  - name: random
    game: voila_lours
    rules: &paws {num_players: 2, paws: 2}
    data: {agent: random, games: 5000}
  - {name: noisy novice, game: voila_lours, rules: *paws, data: {agent: novice, epsilon: 0.1, games: 5000}}
  - {name: scripted, game: voila_lours, rules: *paws, data: {agent: scripted, games: 500}}
  - {name: noisy scripted, game: voila_lours, rules: *paws, data: {agent: scripted, epsilon: 0.2, games: 5000}}
  - {name: noisy optimal, game: voila_lours, rules: *paws, data: {agent: optimal, epsilon: 0.05, games: 500}}
parts: {random: [0], noisy novice: [1], scripted: [2], noisy scripted: [3], noisy optimal: [4]}
eval_games: 4000
best_known: optimal
