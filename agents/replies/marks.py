"""Finding the marked answers in a reply, which is in lower case.

Each pattern is bounded or never backtracks, so that no reply takes more than linear time.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

_LONGEST_BOX = 2000  # characters
_MOST_MARKS = 50  # Only the last ones can matter.
_NOUN = r"(?:move|answer|action|choice|decision)"
_NAME = rf"(?:(?:final|best|chosen|selected|my|next)[ _-]?)?{_NOUN}(?:[ _-]?(?:number|name))?"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_MARK = re.compile(
    rf"""["']{_NAME}["']\s*+:\s*+(?P<field>{_STRING}|'[^'\n]*+'|\[[^\[\]]*+\]|[^,}}\n]*+)"""
    rf'|"[\w ]{{1,40}}+" *+:\s*+{_STRING}?'  # Another field's text is passed over.
    rf"|(?P<tag><{_NAME}>|\[answer\]|<\|begin_of_box\|>)"
    r"|(?P<box>\\(?:boxed|fbox) *+\{)"
    rf"|(?P<label>(?:(?<![a-z]){_NOUN}|(?<!re)move|answer)(?: is| number)?(?:[*_ }}]|</\w+>)*+[:=]"
    r"|final (?:answer|move) is\b[*_ ]*+:?"
    rf"|^#++[*_ ]*+{_NAME}[*_ ]*+$)",
    re.MULTILINE,
)
_FENCE = re.compile(r"```(?:[a-z]*+ *+\n(?!```))?\s*+(?:([\w .)*\"'-]{1,80}+)\s*+|(?s:(.*?)))```")
_TAG_END = re.compile(rf"</{_NAME}>|\[/answer\]|<\|end_of_box\|>|\Z")

# "Worst move: stop" and "not \boxed{2}" give no answer.
_OTHER_LABEL = re.compile(
    r"(?:\b(?:not|last|previous|earlier|other|alternate|alternative|each|every|this|that|his|her"
    r"|their|opponent's|possible|illegal|example|worst|worse|wrong|bad|incorrect|rejected)"
    r"|\b(?:for|behind|of|after|explain|confidence in)(?: the| my)?|second.best|runner.up"
    r"|\(\w+ ?\|)[*_ ]+$"
)
_OWN = r"(?:final|best|chosen|selected|correct(?:ed)?|revised|updated|my|the|so|new)\b"
_STANDS_ALONE = re.compile(rf"(?:^|[\n.,:;!?>{{])[\W\d_]*(?:{_OWN}[\W_]*)*\Z")
# "Risky move: stop" and "if so, my move: stop" replace no earlier answer.
_QUALIFIER = re.compile(rf"(?:\b(?!{_OWN})[a-z]+|-[a-z]+)[*_ ]+$|\bif\b[^.\n]*$")
_DENIAL = re.compile(r"(?:\b(?:not|never|than|avoid|instead of)|n't)(?: \w+){0,2}[ $*(\\]*$")
_BETWEEN_ALTERNATIVES = re.compile(r"[^\n]{0,60}\b(?:or|and)\W{0,10}")
_END_OF_JSON = re.compile(r"\}\s*+[^,}\]]")
_BLANK = re.compile(r"(?:[*_`$\\\[} ]|</\w+>)*+")
_REMARK = re.compile(r"(?<!\bor)(?<=[a-z]) (?!or )[a-z]|\d[./]\d|%")  # some words, or a figure
_CHANCE = re.compile(r"\\.*(?:\d[./]\d|%|frac)")  # in a box


class MarkedAnswer(NamedTuple):
    text: str  # a line, or a line's end and then a passage
    afterwards: str  # the rest of the reply
    has_rival: bool  # It does not replace the answer before it, and so must agree with that.
    may_be_remark: bool  # as are "why this is the best move: it is safe" and a chance in a box


def marked_answers(text: str) -> Iterator[MarkedAnswer]:
    """Yields the marked answers in their order, so the innermost last where they are nested."""
    # A fence with more than a few words holds code or a drawing, which is no answer.
    text = _FENCE.sub(lambda fence: f"\\boxed{{{fence[1]}}}" if fence[1] else fence[2] + "\n", text)
    earlier = None
    for mark in deque((mark for mark in _MARK.finditer(text) if mark.lastgroup), _MOST_MARKS):
        before, label = text[max(mark.start() - 40, 0) : mark.start()], mark["label"]
        if label and _OTHER_LABEL.search(before):
            continue
        content, afterwards = _content(mark, text[mark.end() :])
        is_embedded = label and not _STANDS_ALONE.search(before)
        is_remark = _REMARK.search(content) if is_embedded else _CHANCE.match(mark[0] + content)
        has_rival = (label and _QUALIFIER.search(before)) or (earlier and _are_peers(earlier, mark))
        content, earlier = "" if mark["box"] and _DENIAL.search(before) else content, mark
        yield MarkedAnswer(content, afterwards, bool(has_rival), bool(is_remark))


def _content(mark: re.Match[str], rest: str) -> tuple[str, str]:
    if mark["field"] is not None:
        return mark["field"], rest
    if mark["tag"]:
        inside, afterwards = _TAG_END.split(rest, 1)
        return f"\n{inside}", afterwards
    if mark["box"]:
        depths = accumulate((c == "{") - (c == "}") for c in rest[:_LONGEST_BOX])
        length = next((index for index, depth in enumerate(depths) if depth < 0), 0)
        return rest[:length].strip(), rest[length:]
    line, _, afterwards = rest.partition("\n")
    return (f"\n{afterwards}", "") if _BLANK.fullmatch(line) else (line, afterwards)


def _are_peers(earlier: re.Match[str], later: re.Match[str]) -> bool:
    """Says whether they are joined by "or", or are fields of one piece of JSON."""
    text, start, end = earlier.string, earlier.end(), later.start()
    if earlier.lastgroup == later.lastgroup == "field":
        return not _END_OF_JSON.search(text, start, end)
    return bool(_BETWEEN_ALTERNATIVES.fullmatch(text, start, end))
