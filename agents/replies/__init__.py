"""The one reader of a model's replies. docs/words.md states its order of reading."""

from zoobreak.agents.replies.marks import marked_answers
from zoobreak.agents.replies.prose import Prose, Spellings
from zoobreak.agents.replies.reasoning import open_reasoning, without_reasoning

# Unicode's own normal forms take quadratic time on long runs of accents, and turn ½ into digits.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}  # full width
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\xad", "")
    | dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n")
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u3002": "."}
)


def read_move(reply: str, spellings: Spellings, prompt: str = "") -> int | None:
    """Returns the legal move that a reply chooses, or None in any doubt. It takes linear time."""
    text = open_reasoning(prompt.translate(_PLAIN)) + reply.translate(_PLAIN)
    text, prose = without_reasoning(text).lower(), Prose(spellings)
    read = [(answer, prose.answer(answer.text)) for answer in marked_answers(text)]
    read = [(answer, move) for answer, move in read if move is not None or not answer.may_be_remark]
    if not read:
        return prose.choice(text)
    last, move = read[-1]
    move = prose.choice(last.text) if last.text.startswith("\n") else move
    while read.pop()[0].has_rival and read:
        if read[-1][1] != move:
            return None
    return None if prose.takes_back(last.afterwards, move) else move
