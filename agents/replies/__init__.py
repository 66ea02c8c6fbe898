"""The one reader of a model's replies. docs/words.md states its order of reading."""

from zoobreak.agents.replies.marks import final_answer, without_reasoning
from zoobreak.agents.replies.prose import Prose, Spellings

# Unicode's own normal forms take quadratic time on long runs of accents, and turn ½ into digits.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}  # full width
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\xad", "")
    | dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n")
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | {"\u3002": "."}
)


def read_move(reply: str, spellings: Spellings) -> int | None:
    """Returns the legal move that a reply chooses, or None if there is any doubt.

    It takes linear time, and raises for no text.

    Args:
        reply: What the model wrote.
        spellings: All the ways to write each legal move, with its full name last.
    """
    text = without_reasoning(reply.translate(_PLAIN).lower())
    prose, answer = Prose(spellings), final_answer(text)
    if answer is None:
        return prose.choice(text)
    move = prose.answer(answer.text) if answer.is_one_line else prose.choice(answer.text)
    if any(prose.answer(rival) != move for rival in answer.rivals):
        return None
    return None if prose.takes_back(answer.afterwards, move) else move
