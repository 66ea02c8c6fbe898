"""Turns a recorded game into an HTML page or a GIF, or prints it in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import PathLike, Saves, write_atomically
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser, given_rules
from zoobreak.train.console.outputs import check_outputs
from zoobreak.train.console.terminal import Terminal
from zoobreak.train.replays.gif import gif_bytes
from zoobreak.train.replays.page import page_text
from zoobreak.train.replays.story import Story, read_moments, tell

__all__ = ["replay"]


def replay(
    record: Mapping[str, Any] | PathLike,
    agent: Any = None,
    *,
    html: PathLike | None = None,
    gif: PathLike | None = None,
    seat: int | None = None,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
) -> None:
    """Writes a recorded game as a page or a GIF. With neither, it prints the game.

    Args:
        record: The record, as data or as a file.
        agent: A name or an object, whose probabilities are added at every seat's decisions,
            whoever played the game. An agent with memory keeps one for each seat.
        html: A file for one page that works offline.
        gif: A file for an animation, with a caption under each position.
        seat: Shows only what this seat knows. A page opens with that view, and holds the others.
        game: A record of another game is refused.
        rules: A record with other values for these options is refused.
    """
    found, options, moments = read_moments(record)
    _check_task(found, options, game, rules or {})
    if seat is not None:
        seat = whole_number("seat", seat, 0, options.num_players - 1)
    check_outputs([html, gif], inputs=[record, agent])
    story = tell(found, options, moments, agent, exact=html is not None or agent is not None)
    saves = Saves()
    for path, content in ((html, page_text), (gif, gif_bytes)):
        if path is not None:
            with saves.attempt():
                write_atomically(path, content(story, seat))
    saves.finish(None)
    if html is None and gif is None:
        _print(story, seat)


def _check_task(game: Game, options: Options, name: str | None, rules: Mapping[str, Any]) -> None:
    if name is not None and find_game(name).name != game.name:
        raise InputError(f"the record is of {game.name}, not {find_game(name).name}; drop --game")
    recorded = options.plain()
    asked = game.options.read(recorded | game.options.with_known_keywords(rules), game.name).plain()
    if other := [f"{k}={v}, not {asked[k]}" for k, v in recorded.items() if v != asked[k]]:
        raise InputError(f"the record has {'; '.join(other)}. It fixes its rules, so give none")


def _print(story: Story, viewer: int | None) -> None:
    terminal = Terminal(story.game)
    for step in range(len(story.moments)):
        terminal.say(story.events(step, viewer))
        terminal.say((f"  {line}" for line in story.opinion(step, viewer)), "dim")
    terminal.show_board(story.game.text(story.moments[-1].state, viewer))


def build_parser() -> Parser:
    parser = Parser("replay", __doc__)
    parser.add("record RECORD", "a JSON file with one game")
    parser.add_task_flags(
        "The record fixes the game, its rules and all chance. These flags only check it."
    )
    parser.add("--agent NAME", "show this agent's probabilities at each decision")
    parser.add("--html FILE", "write a page that works offline")
    parser.add("--gif FILE", "write an animation")
    parser.add("--seat N", "show only what this seat knows")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as arguments:
        html, gif = arguments.html, arguments.gif
        checked_seed(arguments.seed)
        task = {"game": arguments.game, "rules": given_rules(arguments)}
        replay(arguments.record, arguments.agent, html=html, gif=gif, seat=arguments.seat, **task)
        for path in filter(None, (html, gif)):
            print(f"Wrote {printable(path)}")


if __name__ == "__main__":
    main()
