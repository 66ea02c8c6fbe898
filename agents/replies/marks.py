"""Finding the reasoning and the marked final answer in a reply, which is in lower case.

Each pattern is bounded or never backtracks, so that no reply takes more than linear time.
"""

import re
from collections import deque
from itertools import accumulate
from typing import NamedTuple

_LONGEST_ANSWER = 2000  # characters
_MOST_MARKS = 50  # Only the last ones can matter.

_THINK = r"(?:seed:)?(?:think(?:ing)?|thoughts?|reasoning|analysis|reflection|scratchpad)"
_THINK_TAG = re.compile(
    rf"(?P<open>[<◁] ?{_THINK}(?: [^<>\n]{{0,80}})?[>▷]|\[think\]|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis)"
    rf"|[<◁] ?/ ?{_THINK} ?[>▷]|\[/think\]|<\|end_of_thought\|>|<\|channel\|>final"
)

_NOUN = r"(?:move|answer|action|choice|decision)"
_NAME = rf"(?:(?:final|best|chosen|selected|my|next)[ _-]?)?{_NOUN}(?:[ _-]?(?:number|name))?"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_MARK = re.compile(
    rf"""["']{_NAME}["']\s*+:\s*+(?P<field>{_STRING}|'[^'\n]*+'|\[[^\[\]]*+\]|[^,}}\n]*+)"""
    rf'|"[\w ]{{1,40}}+" *+:\s*+{_STRING}?'  # Another field's text is passed over.
    rf"|(?P<tag><{_NAME}>|\[answer\]|<\|begin_of_box\|>)"
    r"|(?P<box>\\(?:boxed|fbox) *+\{)"
    rf"|(?P<label>(?:(?<![a-z]){_NOUN}|(?<!re)move|answer)(?: is| number)?[*_ }}]*+[:=]"
    r"|final (?:answer|move) is\b[*_ ]*+:?"
    rf"|^#++[*_ ]*+{_NAME}[*_ ]*+$)",
    re.MULTILINE,
)
_FENCE = re.compile(r"```(?:[a-z]*+ *+\n(?!```))?\s*+(?P<word>[\w .)*\"'-]{1,80}+\s*+(?=```))?")
_TAG_END = re.compile(rf"</{_NAME}>|\[/answer\]|<\|end_of_box\|>|```")

# "Worst move: stop" and "not \boxed{2}" give no answer.
_OTHER_LABEL = re.compile(
    r"(?:\b(?:not|last|previous|earlier|other|alternate|alternative|each|every|this|that|his|her"
    r"|their|opponent's|possible|illegal|example|worst|worse|wrong|bad|incorrect|rejected)"
    r"|\b(?:(?:reasons?|reasoning|explanation) (?:for|behind)|of|after) (?:the|my))[*_ ]+$"
)
# "Risky move: stop" and "if so, my move: stop" replace no earlier answer.
_QUALIFIER = re.compile(
    r"(?:\b(?!(?:final|best|chosen|selected|correct|my|the|so|new)\b)[a-z]+|-[a-z]+)[*_ ]+$"
    r"|\bif\b[^.\n]*$"
)
_DENIAL = re.compile(r"(?:\b(?:not|never|than|avoid|instead of)|n't)(?: \w+){0,2}[ $*(\\]*$")
_BETWEEN_ALTERNATIVES = re.compile(r"[^\n]{0,60}\b(?:or|and)\W{0,10}")
_END_OF_JSON = re.compile(r"\}\s*+[^,}\]]")


class Answer(NamedTuple):
    """A marked answer."""

    text: str
    is_one_line: bool
    afterwards: str  # the rest of the reply
    rivals: tuple[str, ...] = ()  # answers that it does not replace, and so must agree with


def without_reasoning(text: str) -> str:
    """Drops all that stands in think tags, closed or not."""
    kept, depth, start = [], 0, 0
    for tag in _THINK_TAG.finditer(text):
        if not depth:
            kept.append(text[start : tag.start()])
        if tag["open"]:
            depth += 1
        elif depth:
            depth -= 1
        else:  # Chat templates put the opening tag into the prompt.
            kept.clear()
        start = tag.end()
    return "\n".join([*kept, "" if depth else text[start:]])


def final_answer(text: str) -> Answer | None:
    """Returns the last marked answer, which is the innermost where they are nested."""
    found = deque((mark for mark in _MARK.finditer(text) if mark.lastgroup), _MOST_MARKS)
    marks = [m for m in found if not (m["label"] and _OTHER_LABEL.search(_before(m)))]
    fence = _last_fenced_answer(text)
    if fence and (not marks or fence.start() > marks[-1].start()):
        return Answer(fence["word"], True, text[fence.end() :])
    if not marks:
        return None
    rivals = []
    for earlier, later in zip(marks[-2::-1], marks[::-1], strict=False):
        is_qualified = later["label"] and _QUALIFIER.search(_before(later))
        if not (is_qualified or _are_alternatives(earlier, later)):
            break
        rivals.append(_content(earlier).text)
    return _content(marks[-1])._replace(rivals=tuple(rivals))


def _last_fenced_answer(text: str) -> re.Match[str] | None:
    """A fence with more than a few words holds code or a drawing, which is no answer."""
    openings = (fence for number, fence in enumerate(_FENCE.finditer(text)) if number % 2 == 0)
    return next(iter(deque((fence for fence in openings if fence["word"]), 1)), None)


def _content(mark: re.Match[str]) -> Answer:
    rest = mark.string[mark.end() :]
    if mark["field"] is not None:
        return Answer(mark["field"][:_LONGEST_ANSWER], True, rest)
    if mark["tag"]:
        end = _TAG_END.search(rest)
        return Answer(rest[: end.start()], False, rest[end.end() :]) if end else _all_of(rest)
    if mark["box"]:
        depths = accumulate((c == "{") - (c == "}") for c in rest[:_LONGEST_ANSWER])
        length = next((index for index, depth in enumerate(depths) if depth < 0), 0)
        return Answer("" if _DENIAL.search(_before(mark)) else rest[:length], True, rest[length:])
    line, _, afterwards = rest.partition("\n")
    if not line.strip("*_`$\\[ "):
        return _all_of(afterwards)
    return Answer(line[:_LONGEST_ANSWER], True, afterwards)


def _all_of(text: str) -> Answer:
    return Answer(text, False, "")


def _before(mark: re.Match[str]) -> str:
    return mark.string[max(mark.start() - 40, 0) : mark.start()]


def _are_alternatives(earlier: re.Match[str], later: re.Match[str]) -> bool:
    """Says whether they are joined by "or", or are fields of one piece of JSON."""
    text, start, end = earlier.string, earlier.end(), later.start()
    if earlier.lastgroup == later.lastgroup == "field":
        return not _END_OF_JSON.search(text, start, end)
    return bool(_BETWEEN_ALTERNATIVES.fullmatch(text, start, end))
