"""Reading a puzzle and a completion, in the forms that data sets and trainers give them."""

import math
import re
from collections.abc import Container, Mapping
from typing import Any

from zoobreak.agents.asking import checked_text
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.validation import is_list

_QUOTED = re.compile(r"""['"](.*?)['"]""")
_NUMBER = re.compile(r"(?<![\w.])-?[\d.]+(?:e[-+]?\d+)?")  # but not the 64 of np.float64(0.5)
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_NOT_SPEECH = re.compile(r"think|reason|analysis|tool|image|audio|refusal")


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
    return list(names), chances


def text_of(completion: Any) -> str:
    """Returns text as it is, and of chat messages what the model said last."""
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not (is_list(messages) and all(isinstance(one, Mapping) for one in messages)):
        return checked_text(completion)
    said = [one for one in messages if one.get("role", "assistant") in ("assistant", "model")]
    if not said or not any(key == "content" or _NOT_SPEECH.search(key) for key in said[-1]):
        raise InputError(f"no message has the assistant's 'content' in {quoted(completion)}")
    content = None if said[-1].get("channel") == "analysis" else said[-1].get("content")
    parts = content if is_list(content) else [] if content is None else [content]
    # A parser that took the reasoning out has left no tag to show that it ended.
    is_parsed = any(isinstance(said[-1].get(key), str) for key in _REASONING_KEYS)
    return "</think>" * is_parsed + "".join(map(_text_of_part, parts))


def _text_of_part(part: Any) -> str:
    if not isinstance(part, Mapping):
        return checked_text(part)
    kind = str(part.get("type"))
    if _NOT_SPEECH.search(kind):
        return ""
    if not kind.endswith("text"):
        raise InputError(f"a message has a part of the unknown type {quoted(kind)}")
    return checked_text(part.get("text"))


def prompt_of(row: Any) -> str:
    """Returns the text that a reply goes on from: of a chat, a reply that is begun."""
    prompt = row.get("prompt")
    if is_list(prompt) and len(prompt) and isinstance(last := prompt[-1], Mapping):
        prompt = last.get("content") if last.get("role") == "assistant" else None
    return prompt if isinstance(prompt, str) else ""
