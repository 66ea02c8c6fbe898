# What the track generalisation_v0 is scored on. It is frozen with that track.
# Between: every option lies within its range in training.
- {num_players: 2, tokens: 7}
- {num_players: 2, tokens: 8, paws: 2, tiles: [8, 5, 2, 3]}
- {num_players: 2, tokens: 6, tiles: [7, 5, 2, 2]}
- {num_players: 2, tokens: 7, paws: 2, tiles: [7, 5, 3, 2]}
# Beyond: fewer tokens, more tokens and paws, a faster bear, and a small ring that often turns.
- {num_players: 2, tokens: 3}
- {num_players: 2, tokens: 12, paws: 4}
- {num_players: 2, tiles: [3, 6, 8, 3]}
- {num_players: 2, tokens: 5, tiles: [2, 2, 1, 5]}
