"""When an agent flips and when it stops, beside best play in the same positions."""

from typing import TYPE_CHECKING, Any

import numpy as np

from zoobreak.agents.exact.limits import sample_games
from zoobreak.agents.exact.solving import Optimal
from zoobreak.agents.voila_lours.solver.ring import masks_of, vectors_of
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, STATE, Phase

if TYPE_CHECKING:
    from zoobreak.envs.art.charts import Axes, Figure

_GAMES = 2048
_TURNS_PER_DISTANCE = 64
_NEAREST = 2  # From one tile behind, the first shoe catches the bear, so there is no choice.
_TITLE_LETTERS = 48


def draw_choices(options: VoilaOptions, agent: Any) -> "Figure":
    from zoobreak.envs.art.charts import Figure

    maps = flip_maps(options, [agent, Optimal(GAME, options)])
    name = printable(agent.provenance["name"])
    titles = [name if len(name) <= _TITLE_LETTERS else "…" + name[-_TITLE_LETTERS:], "best play"]
    figure = Figure(figsize=(12, 4.4), dpi=130, layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for parts in zip(panels, maps, titles, strict=True):
        _draw(*parts)
    panels[0].set_ylabel("shoes flipped so far")
    figure.colorbar(panels[0].images[0], ax=panels, label="flips again (%)")
    figure.suptitle(
        f"Flip or stop? The same turns, from games of best play (keepers: {options.num_players}, "
        f"tokens: {options.tokens}, paws: {options.paws})"
    )
    return figure


def flip_maps(options: VoilaOptions, agents: list[Any]) -> Array:
    """Returns the mean chance to flip, as (agents, shoes - 1, distance - 2); NaN for no turn."""
    turns = _sample_turns(options)
    distances = _distances(turns)
    most_shoes = min(options.tokens - options.paws, distances.max() - 1)
    maps = np.full((len(agents), most_shoes, distances.max() - _NEAREST + 1), np.nan)
    for distance in np.unique(distances[distances >= _NEAREST]):
        states = turns[distances == distance][:_TURNS_PER_DISTANCE]
        for shoes in range(1, min(most_shoes, distance - 1) + 1):
            states.view(STATE)["shoes"] = shoes
            for flips, agent in zip(maps, agents, strict=True):
                batch = {"observation": vectors_of(states), "action_mask": masks_of(states)}
                flips[shoes - 1, distance - _NEAREST] = agent.probabilities(batch)[:, FLIP].mean()
    return maps


def _sample_turns(options: VoilaOptions) -> Array:
    """Returns the states in which turns of best play begin, shuffled."""
    games, optimal, turns = sample_games(GAME, options, _GAMES), Optimal(GAME, options), []
    while len(rows := np.flatnonzero(~games.field("over"))):
        begins = (games.field("phase") == Phase.TOKENS) & (games.field("shoes") == 0)
        turns.append(games.states[rows[begins[rows]]])
        vectors, masks = games.observe(rows)
        choices = optimal.probabilities({"observation": vectors, "action_mask": masks})
        games.step(rows, choices.argmax(axis=1))
    return np.random.default_rng(0).permutation(np.concatenate(turns))


def _distances(states: Array) -> Array:
    """Returns how far the mover is behind the bear."""
    games = states.view(STATE)[:, 0]
    gaps = games["gaps"][np.arange(len(games)), games["seat"]]
    return (games["ring"] - gaps).astype(np.int64)  # type: ignore[no-any-return]


def _draw(panel: "Axes", flips: Array, title: str) -> None:
    height, width = flips.shape
    panel.imshow(100 * flips, "cividis", vmin=0, vmax=100, origin="lower", aspect="auto")
    for row, column in np.argwhere(~np.isnan(flips)):
        share = flips[row, column]
        ink = "black" if share > 0.5 else "white"
        panel.text(column, row, f"{100 * share:.0f}", color=ink, ha="center", va="center", size=8)
    panel.set_xticks(range(width), map(str, range(_NEAREST, _NEAREST + width)))
    panel.set_yticks(range(height), map(str, range(1, height + 1)))
    panel.set_xlabel("tiles behind the bear when the turn began")
    panel.set_title(title, parse_math=False)
