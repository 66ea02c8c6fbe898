"""Plays every agent against every other, or with it in cooperative play, and rates them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.deals import MAX_GAMES
from zoobreak.agents.evaluation.matches import Roster
from zoobreak.agents.loaded import name_of
from zoobreak.agents.loading import AgentLike
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.files import PathLike, Saves, write_atomically, write_json
from zoobreak.envs.inputs.folders import results_folder
from zoobreak.envs.inputs.validation import is_list, whole_number
from zoobreak.train.console.arguments import Parser, chosen_task
from zoobreak.train.console.outputs import report
from zoobreak.train.tournaments.matches import Tournament, play_tournament
from zoobreak.train.tournaments.tables import as_csv, as_markdown, print_tournament

__all__ = ["Tournament", "print_tournament", "tournament"]

_DEFAULT_GAMES = 2400
_MAX_ENTRANTS = 64
_RESULTS = ["tournament.*", "ratings.csv"]


def tournament(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    game: str,
    games: int = _DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    out: PathLike | None = None,
    progress: bool = False,
    **rules: Any,
) -> Tournament:
    """Plays each agent among copies of each other agent, and rates them.

    Args:
        agents: A list of names or objects, or a dict from the names to show to the agents.
        game: The name of the game.
        games: The number of games for each pair.
        seed: The seed of the deals, which all pairs share. None takes a fresh one.
        out: A folder that gets the results as JSON, CSV, Markdown and a heat map.
        progress: Whether to show a progress bar.
        **rules: The game's options, such as `num_players`.

    Returns:
        JSON data, which prints as the command's tables.
    """
    given = list(agents.values()) if isinstance(agents, Mapping) else agents
    if not is_list(given) or not 2 <= len(given) <= _MAX_ENTRANTS:
        raise InputError(f"a tournament needs a list of 2 to {_MAX_ENTRANTS} agents")
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    roster = Roster(game, rules, given)
    if roster.options.num_players == 1:
        raise InputError("a tournament needs 2 players or more; evaluate each agent instead")
    loaded = [roster.load(agent) for agent in given]
    names = list(map(str, agents) if isinstance(agents, Mapping) else map(name_of, loaded))
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"two entrants are called {quoted(name)}; enter each agent once, "
                "or in Python give a dict from names to agents"
            )
    entrants = dict(zip(names, given, strict=True))
    if out is None:
        return play_tournament(roster, entrants, games, seed, progress)
    with results_folder(Path(out), "tournament", _RESULTS):
        document = play_tournament(roster, entrants, games, seed, progress)
        _save(document, Path(out))
    return document


def _save(document: Tournament, folder: Path) -> None:
    saves = Saves()
    with saves.attempt():
        write_json(folder / "tournament.json", document)
        write_atomically(folder / "tournament.csv", as_csv(document["results"]))
        write_atomically(folder / "ratings.csv", as_csv(document["ratings"]))
        write_atomically(folder / "tournament.md", as_markdown(document))
        from zoobreak.train.tournaments.heat_map import heat_map  # Even its import can fail.

        write_atomically(folder / "tournament.png", heat_map(document))
    saves.finish(document)


def build_parser() -> Parser:
    parser = Parser("tournament", __doc__)
    parser.add(
        "agents AGENT", "names, policy files, run folders or package.module:function", nargs="+"
    )
    parser.add_task_flags()
    parser.add("--games N", "games for each pair (default: %(default)s)", default=_DEFAULT_GAMES)
    parser.add("--out DIR", "save the results as JSON, CSV, Markdown and a heat map")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        game, rules = chosen_task(given, given.agents)
        seed = 0 if given.seed is None else given.seed
        work = partial(tournament, given.agents, game, given.games, seed, out=given.out, **rules)
        report(partial(work, progress=True), print_tournament)


if __name__ == "__main__":
    main()
