# What the track generalisation_v0 trains on. It is frozen with that track.
- {num_players: 2}
- {num_players: 2, tokens: 5}
- {num_players: 2, paws: 2, tiles: [6, 4, 2, 2]}
