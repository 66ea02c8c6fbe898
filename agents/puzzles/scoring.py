"""The regret of replies to puzzles."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from functools import cache
from typing import Any, NamedTuple, TypedDict

import numpy as np

from zoobreak.agents.asking import Prompter, Reply, checked_text
from zoobreak.agents.evaluation.display import shown, table_lines
from zoobreak.agents.evaluation.statistics import Sample, loss_interval, share_interval
from zoobreak.agents.loading import load
from zoobreak.agents.puzzles.positions import DIFFICULTIES, KINDS, Row, test_set
from zoobreak.agents.replies import read_move
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import is_list
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import MAX_TILES
from zoobreak.envs.voila_lours.rules import STATE, Phase
from zoobreak.envs.words import Moves

_TIE = 1e-9
_QUOTED = re.compile(r"""['"](.*?)['"]""")
_NUMBER = re.compile(r"(?<![\w.])-?[\d.]+(?:e[-+]?\d+)?")  # but not the 64 of np.float64(0.5)
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_NOT_SPEECH = re.compile(r"think|reason|analysis|tool|image|audio|refusal")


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
        row: A puzzle. It needs only `moves` and `values`. If its `prompt` ends by opening
            reasoning, as with `<think>`, the reply must close that.
        reply: The model's text.
    """
    return grade(row, reply).regret


def reward(completions: Sequence[Any], **columns: Any) -> list[float | None]:
    """Returns the negated regret of each completion, as a reward function of TRL does.

    A row whose `moves` name none of this game's is another task's, and gets None.

    Args:
        completions: Each is text, or a list of chat messages of which the model's last is read.
        **columns: The dataset's columns, with an entry for each completion. `moves` and `values`
            are needed, and `prompts` are used as in `score`.
    """
    given: Row = {key: columns.get(key) for key in ("moves", "values")} | {"reply": completions}
    given |= {} if columns.get("prompts") is None else {"prompt": columns["prompts"]}
    sizes = {len(c) if isinstance(c, Sized) else None for c in given.values()}
    if isinstance(completions, str) or None in sizes or len(sizes) > 1:
        raise InputError(
            "reward needs a list of completions, and the puzzles' columns 'moves' and 'values' "
            "with one entry for each. Keep those columns in the dataset"
        )
    rows = (dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True))
    return [0.0 - score(row, text_of(row["reply"])) if _is_ours(row) else None for row in rows]


def _is_ours(row: Row) -> bool:
    return any(name in str(row["moves"]) for name in _spellings() if name != "stop")


def report(rows: Sequence[Row], replies: Sequence[str]) -> PuzzleReport:
    """Scores replies that you already have. The result is a dict that prints as a table.

    Args:
        rows: The puzzles. One that comes several times, with its `id`, counts once by its mean.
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
        return report(rows, prompter.ask([field(row, "prompt") for row in rows]))
    if batched or concurrency is not None:
        raise InputError("batched and concurrency are for a function, not for an agent's name")
    rows, agents, grades = test_set() if rows is None else rows, {}, []
    for row in rows:
        if not isinstance(rules := field(row, "rules"), dict):
            raise InputError("an agent needs a puzzle's 'rules' as a dict; save rows as JSON")
        if str(rules) not in agents:
            agents[str(rules)] = load(player, GAME.name, seed=0, **rules)
        seen = {key: np.array(field(row, key)) for key in ("observation", "action_mask")}
        chances = agents[str(rules)].probabilities(seen)[field(row, "actions")]
        regrets = np.max(values := field(row, "values")) - values
        grades.append(Grade(chances @ regrets, chances @ (regrets < _TIE), 0))
    return summary(rows, grades)


def grade(row: Mapping[str, Any], reply: str) -> Grade:
    moves, values = moves_and_values(row, _spellings())
    spellings = {place: _spellings()[name] for place, name in enumerate(moves)}
    place = read_move(checked_text(reply), spellings, prompt_of(row))
    regret = max(values) - (min(values) if place is None else values[place])
    return Grade(regret, float(regret < _TIE), float(place is None))


def summary(rows: Sequence[Row], grades: Sequence[Grade]) -> PuzzleReport:
    """Several replies to one puzzle count as their mean, since they add no puzzle to the sample."""
    if not len(rows):
        raise InputError("there are no puzzles to score")
    replies = defaultdict(list)
    for number, (row, one) in enumerate(zip(rows, grades, strict=True)):
        kind = choose(field(row, "kind"), KINDS, "kind")
        difficulty = choose(field(row, "difficulty"), DIFFICULTIES, "difficulty")
        name = row["id"] if isinstance(row.get("id"), str) else number
        replies[kind, difficulty, name].append(one)
    means = {puzzle: np.mean(group, axis=0) for puzzle, group in replies.items()}

    def by(names: Iterable[str]) -> dict[str, PuzzleScores]:
        groups = {name: [means[key] for key in means if name in key[:2]] for name in names}
        return {name: _figures(group) for name, group in groups.items() if group}

    whole = _figures(list(means.values()))
    result: PuzzleReport = {**whole, "by_kind": by(KINDS), "by_difficulty": by(DIFFICULTIES)}
    return shown(result, _lines)


def _lines(report: PuzzleReport) -> list[str]:
    cells = "{puzzles:,}|{regret:.4f}|{regret_ci95[0]:.4f} to {regret_ci95[1]:.4f}|{best:.3f}"
    cells += "|{best_ci95[0]:.3f} to {best_ci95[1]:.3f}|{no_move:.3f}"
    parts = {"all": report, **report["by_kind"], **report["by_difficulty"]}
    rows = [[name, *cells.format_map(part).split("|")] for name, part in parts.items()]
    header = ["", "puzzles", "regret", "95% interval", "best", "95% interval", "no move"]
    return table_lines(header, rows)


def _figures(grades: Sequence[Array]) -> PuzzleScores:
    regret, best, no_move = map(Sample, zip(*grades, strict=True))
    return {
        "puzzles": regret.count,
        "regret": regret.mean,
        "regret_ci95": list(loss_interval(regret)),
        "best": best.mean,
        "best_ci95": list(share_interval(best)),
        "no_move": no_move.mean,
    }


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


def field(row: Any, key: str) -> Any:
    """Returns one entry of a puzzle, with lists in place of arrays and tensors."""
    try:
        return _plain(row[key])
    except (LookupError, TypeError):
        raise InputError(f"a puzzle is a dict with {key!r}, not {quoted(row)}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(_plain, value)) if is_list(value) else value


def moves_and_values(row: Any, known: Container[str]) -> tuple[list[str], list[float]]:
    """Also reads the text to which a CSV file has turned these two lists."""
    moves, values = field(row, "moves"), field(row, "values")
    names = _QUOTED.findall(moves) if isinstance(moves, str) else moves
    if not (is_list(names) and names and all(str(name) in known for name in names)):
        raise InputError(f"'moves' must list the names of a puzzle's moves, not {quoted(moves)}")
    try:
        chances = list(map(float, _NUMBER.findall(values) if isinstance(values, str) else values))
    except (TypeError, ValueError):
        chances = []
    if len(chances) != len(names) or not all(map(math.isfinite, chances)):
        raise InputError(f"'values' must list a chance for each of 'moves', not {quoted(values)}")
    return list(map(str, names)), chances


def text_of(completion: Any) -> str:
    """Returns text as it is, and of chat messages what the model said last."""
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not (is_list(messages) and all(isinstance(one, Mapping) for one in messages)):
        return checked_text(completion)
    said = [one for one in messages if one.get("role", "assistant") in ("assistant", "model")]
    last = _plain(said[-1]) if said else {}
    if "content" not in last and not any(_NOT_SPEECH.search(key) for key in last if last[key]):
        raise InputError(f"no message has the assistant's 'content' in {quoted(completion)}")
    content = None if last.get("channel") == "analysis" else last.get("content")
    parts = content if is_list(content) else [] if content is None else [content]
    # A parser that took the reasoning out has left no tag to show that it ended.
    is_parsed = any(isinstance(last.get(key), str) for key in _REASONING_KEYS)
    return "</think>" * is_parsed + "\n".join(map(_text_of_part, parts))


def _text_of_part(part: Any) -> str:
    if not isinstance(part, Mapping):
        return checked_text(part)
    kind = str(part.get("type"))
    if _NOT_SPEECH.search(kind):
        return "</think>" * kind.startswith(("think", "reason"))
    if not kind.endswith("text"):
        raise InputError(f"a message has a part of the unknown type {quoted(kind)}")
    return checked_text(part.get("text"))


def prompt_of(row: Any) -> str:
    """Returns the text that a reply goes on from: of a chat, a reply that is begun."""
    prompt = row.get("prompt")
    if is_list(prompt) and len(prompt) and isinstance(last := prompt[-1], Mapping):
        prompt = text_of(last) if last.get("role") == "assistant" else None
    return prompt if isinstance(prompt, str) else ""
