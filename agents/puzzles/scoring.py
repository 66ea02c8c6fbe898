"""The regret of replies to puzzles."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypedDict

import numpy as np

from zoobreak.agents.asking import Prompter, Reply, checked_text
from zoobreak.agents.evaluation.statistics import Sample, loss_interval, share_interval
from zoobreak.agents.loading import load
from zoobreak.agents.puzzles.positions import DIFFICULTIES, KINDS, Row, test_set
from zoobreak.agents.replies import read_move
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_TILES
from zoobreak.envs.voila_lours.rules import STATE, Phase
from zoobreak.envs.words import Moves

_TIE = 1e-9


class PuzzleScores(TypedDict):
    """The scores on some puzzles. Each `ci95` is a 95% interval over puzzles.

    Attributes:
        puzzles: Their number.
        regret: The mean chance to win that the moves lose against the best ones.
        best: The share of puzzles in which a best move was chosen.
        no_move: The share of replies that named no legal move. They count as the worst move.
    """

    puzzles: int
    regret: float
    regret_ci95: list[float]
    best: float
    best_ci95: list[float]
    no_move: float


class PuzzleReport(PuzzleScores):
    """The scores on all puzzles, and on those of each kind and of each difficulty."""

    by_kind: dict[str, PuzzleScores]
    by_difficulty: dict[str, PuzzleScores]


class Grade(NamedTuple):
    """The result of one puzzle."""

    regret: float
    best: float
    no_move: float


def score(row: Mapping[str, Any], reply: str) -> float:
    """Returns the regret of the move that a reply names, or of the worst move if it names none.

    Args:
        row: A puzzle. Only its `moves` and `values` are used.
        reply: The model's text.
    """
    return grade(row, reply).regret


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Returns the negated regret of each completion, as a reward function of TRL does.

    Args:
        completions: Each is text, or a list of chat messages of which the model's last is read.
        **columns: The dataset's columns, with an entry for each completion. Only `moves` and
            `values` are used.
    """
    moves, values = columns.get("moves", ()), columns.get("values", ())
    if isinstance(completions, str) or not len(completions) == len(moves) == len(values):
        raise InputError(
            "reward needs a list of completions, and the puzzles' columns 'moves' and 'values' "
            "with one entry for each. Keep those columns in the dataset"
        )
    return [
        0.0 - score({"moves": names, "values": chances}, _text_of(completion))
        for completion, names, chances in zip(completions, moves, values, strict=True)
    ]


def report(rows: Sequence[Row], replies: Sequence[str]) -> PuzzleReport:
    """Scores replies that you already have.

    Args:
        rows: The puzzles.
        replies: The model's text for each.
    """
    if isinstance(replies, str) or len(rows) != len(replies):
        raise InputError(f"replies must be a list with one text for each of the {len(rows)} rows")
    return summary(rows, list(map(grade, rows, replies)))


def evaluate(
    player: Reply | str,
    rows: Sequence[Row] | None = None,
    *,
    batched: bool = False,
    concurrency: int | None = None,
) -> PuzzleReport:
    """Asks a model or an agent about each puzzle once, and scores its answers.

    Args:
        player: A function as `TextAgent` takes it, or a name for `agents.load`. An agent that
            mixes its moves gets the mean over its probabilities.
        rows: The puzzles, by default the test set.
        batched: Whether the function takes a list of prompts, and returns a list.
        concurrency: The most prompts that are under way at once, as for `TextAgent`.
    """
    if not isinstance(player, str):
        prompter = Prompter(player, batched, concurrency)
        rows = test_set() if rows is None else rows
        return report(rows, prompter.ask([row["prompt"] for row in rows]))
    if batched or concurrency is not None:
        raise InputError("batched and concurrency are for a function, not for an agent's name")
    rows, agents, grades = test_set() if rows is None else rows, {}, []
    for row in rows:
        if (rules := str(row["rules"])) not in agents:
            agents[rules] = load(player, GAME.name, seed=0, **row["rules"])
        chances = agents[rules].probabilities(row)[row["actions"]]
        regrets = np.max(row["values"]) - row["values"]
        grades.append(Grade(chances @ regrets, chances @ (regrets < _TIE), 0))
    return summary(rows, grades)


def grade(row: Mapping[str, Any], reply: str) -> Grade:
    spellings = {place: _spellings()[name] for place, name in enumerate(row["moves"])}
    place, values = read_move(checked_text(reply), spellings), row["values"]
    regret = float(max(values) - (min(values) if place is None else values[place]))
    return Grade(regret, float(regret < _TIE), float(place is None))


def summary(rows: Sequence[Row], grades: Sequence[Grade]) -> PuzzleReport:
    if not len(rows):
        raise InputError("there are no puzzles to score")

    def by(key: str, names: Sequence[str]) -> dict[str, PuzzleScores]:
        groups: dict[str, list[Grade]] = {name: [] for name in names}
        for row, one in zip(rows, grades, strict=True):
            groups[row[key]].append(one)
        return {name: _figures(group) for name, group in groups.items() if group}

    return {
        **_figures(grades),
        "by_kind": by("kind", KINDS),
        "by_difficulty": by("difficulty", list(DIFFICULTIES)),
    }


def _figures(grades: Sequence[Grade]) -> PuzzleScores:
    regret, best, no_move = map(Sample, zip(*grades, strict=True))
    return {
        "puzzles": regret.count,
        "regret": regret.mean,
        "regret_ci95": list(loss_interval(regret)),
        "best": best.mean,
        "best_ci95": list(share_interval(best)),
        "no_move": no_move.mean,
    }


def _text_of(completion: Any) -> Any:
    if not isinstance(completion, list) or not all(isinstance(m, Mapping) for m in completion):
        return completion
    said = [m.get("content") for m in completion if m.get("role", "assistant") == "assistant"]
    if said and isinstance(said[-1], list):  # Its parts may be pictures or reasoning too.
        parts = ({"type": "text", "text": p} if isinstance(p, str) else p for p in said[-1])
        return "".join(part["text"] for part in parts if part.get("type") == "text")
    return (said[-1] if said else None) or ""  # A call of a tool has no content.


@cache
def _spellings() -> dict[str, tuple[str, ...]]:
    """Returns the ways to write every move of the game, by its name."""
    s = np.zeros(1, STATE).view(np.recarray)[0]
    s.ring, s.shoes = MAX_TILES, 1
    by_name: dict[str, tuple[str, ...]] = {}
    for phase in Phase.TOKENS, Phase.TILE:
        s.phase = phase
        by_name |= {forms[-1]: forms for forms in Moves(GAME, s).spellings.values()}
    return by_name
