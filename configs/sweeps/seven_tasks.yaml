# The seven tasks, from easy to hard. Training takes each task's default preset.
format: 1
tasks:
  - {name: "Voilà l'ours, 1 keeper", game: voila_lours, rules: {num_players: 1}}
  - {name: "Voilà l'ours, 4 keepers", game: voila_lours, rules: {num_players: 4}}
  - {name: "Voilà l'ours, two paws", game: voila_lours, rules: {num_players: 4, paws: 2}}
  - {name: "Voilà l'ours, three tokens", game: voila_lours, rules: {num_players: 4, tokens: 3}}
  - name: "Voilà l'ours, 3 competing"
    game: voila_lours
    rules: {num_players: 3, mode: competitive}
  - {name: "Pingvasion, 2 players", game: pingvasion, rules: {num_players: 2}}
  - {name: "Pingvasion, 4 players", game: pingvasion, rules: {num_players: 4}}
seeds: 5
settings:
  curve_games: 2000  # only measures, and leaves the weights as they are
reference_games: 60_000
references:
  - random
  - novice
  - scripted
  - {agent: search, games: 200}
  - agent: pretrained
    tasks:  # those with default rules
      - "Voilà l'ours, 1 keeper"
      - "Voilà l'ours, 4 keepers"
      - "Voilà l'ours, 3 competing"
      - "Pingvasion, 2 players"
      - "Pingvasion, 4 players"
