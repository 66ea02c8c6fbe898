"""Finding the move that sentences in lower case choose.

A clause chooses a move only if it says nothing else: all its other words must be on a list of
harmless ones. So "it is too early to stop" chooses nothing, however the objection is worded.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from zoobreak.envs.inputs.names import normalised

Spellings = Mapping[int, Sequence[str]]

_LONGEST_PROSE = 10_000  # characters; of a longer text only the last sentence counts
_NO_LEGAL_MOVE = -1  # A clause chooses an illegal move, or two at once.


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These lists are spelt as `_words` spells: "I'll" is "ill".
_SUBJECTS = _set(
    "i ill id im ive we well wed lets my our you best better safest safer optimal correct final"
    " answer decision recommend recommended chosen"
)
_HARMLESS = _SUBJECTS | _set(
    "will would shall should must am is are be it its heres here that this to us let choose chose"
    " pick select take make do go going with for opt decide decided prefer want like think believe"
    " say suggest option choice move action thing now just simply definitely clearly ok okay yes"
    " sure please wise wisest legal conclusion verdict response"
)
_HARMLESS_AFTER_A_NAME = _set("again once more one time flipping tokens card neighbour neighbor")
_INTERJECTIONS = _set("no nope wait actually hmm oops sorry correction")
_REASONS = _set("because since as given to which while before over rather instead")
_DOUBTS = _set(
    "not no never cannot cant dont wont wouldnt shouldnt isnt doesnt nor neither without avoid than"
    " if unless when whether or either otherwise then next later could might may maybe perhaps can"
    " too bad worse worst wrong mistake blunder poor risk risks risky dangerous foolish unwise"
    " premature early reject rejected against tempting but would lose loses instead except skip"
    " suboptimal inferior weaker waste wastes"
)
_CONDITIONS = _set("if unless when whether or either otherwise maybe perhaps suppose")
_CONCESSIONS = _set("but though although however yet")
_MOVE_SHAPED = re.compile(
    r"flip( token)?|stop"
    r"|((remove|pass|play) )?((?!not )[a-z]+ )?[-+]?\d+( ahead( of bear)?| to \w+)?"
)

_NOISE = re.compile(
    r"<\|\w+\|>|</\w+>|<(?:s|b|i|p|br|em|strong|code|eos|pad|end_of_turn)>"  # special tokens, HTML
    r"|\\(?:text[a-z]*|math[a-z]+|left|right|quad|displaystyle|[ ,;!()\[\]])|^```[a-z]*$(?=\n\S)"
    r"|\b(?:in )?this (?:case|position|situation|turn|time)\b|\bright now"
    r"|\bhave(?= decided| chosen)",
    re.MULTILINE,
)
# After a verb, "a 7" is some card of that value: not Antarctica 7, nor a number of the menu.
_ARTICLE_OF_A_NUMBER = re.compile(r"(?<=\w )(?:an?|the) (?=\**\d)")
_BABBLE = re.compile(r"\b(\w{1,30} )\1{7,}")
_LIST_NUMBER = re.compile(r"^([^\w\n]{0,8}\d{1,3})[*_]*[.)](?=[*_]* +\S)", re.MULTILINE)
_SENTENCE = re.compile(r"(?:[^.!?;\n]|[.](?=\w))++[.!?;]*+")
_CLAUSE_END = re.compile(
    r"(?<!\d),|,(?!\d)|[:()—→]|\s-++\s|[-=]>|\band\b|\b(?=so\b|therefore|thus)"
)
_WORD = re.compile(r"(?:(?<![\w-])[-+.])?\d+(?:[.,/]\d+)*|[^\W\d_]+(?:'[a-z]+)?|[/%=~≠❌✗🚫]")
_BOLD = re.compile(r"(?:\*\*|__)([^*_]{1,80})(?:\*\*|__|[.!]$)")
_JUDGED_IN_BOLD = re.compile(r"\b(\w+) to (?:\*\*|__)")  # as in "it is madness to **stop**"
_SECOND_THOUGHTS = re.compile(
    r"\b(?:no[,.!]|nope|wait|actually|second thought|my mind|scratch that|correction|kidding)"
    r"|^\W{0,4}(?:but|however)\b"
)
_PAUSE = re.compile(r"\bstop (?:and|to) (?:think|consider|reconsider|analy[sz]e|calculate)")
_LEADS_INTO_A_LIST = re.compile(r"(?:\b(?:moves|options|choices)\b[^:]{0,20}:|(?:\bnot|n't):?)\W*$")


class _Statement(NamedTuple):
    """What one sentence chooses."""

    move: int
    has_subject: bool = False  # "I will stop" is a decision, but "2) stop" may be a heading.
    has_remarks: bool = False


class Prose:
    """Reads sentences for one set of legal moves."""

    def __init__(self, spellings: Spellings) -> None:
        self._moves = {_spelt(form): move for move, forms in spellings.items() for form in forms}
        self._longest = max(map(len, self._moves))
        # What may follow a short form, as "to the left" follows "Jungle 7".
        self._endings = {
            move: _spelt(re.split(r"\d", forms[-1])[-1]) for move, forms in spellings.items()
        }

    def answer(self, line: str) -> int | None:
        """Returns the move that a marked answer begins with, unless the line chooses others."""
        choices = [self._sentence(sentence) for sentence in _sentences(line)]
        if not choices or choices[0] is None:
            return None
        return _legal(_agreed({choice.move for choice in choices if choice}))

    def choice(self, text: str) -> int | None:
        """Returns the move that the text chooses last, unless the text around it casts doubt."""
        is_whole = len(text := text.strip()) <= _LONGEST_PROSE
        text = _LIST_NUMBER.sub(r"\1", text if is_whole else f"cut {text[-_LONGEST_PROSE:]}")
        sentences = _sentences(_BABBLE.sub("\\1\n", text))
        choices = {i: found for i, one in enumerate(sentences) if (found := self._sentence(one))}
        if not choices:
            return None
        index, last = choices.popitem()
        earlier, later = {choice.move for choice in choices.values()}, sentences[index + 1 :]
        if (later and not is_whole) or any(self._contradicts(one, last.move) for one in later):
            return None
        if last.has_subject:
            return _legal(last.move)
        if index and _LEADS_INTO_A_LIST.search(sentences[index - 1][-80:]):
            return None
        caption = sentences[index - 1] if index else ""
        is_unrelated = earlier and not _HARMLESS.issuperset(_words(caption))
        if (later or is_unrelated) and caption.rstrip("* ").endswith(":"):
            return None  # It may be a figure under its caption.
        if later or last.has_remarks:
            return _legal(_agreed(earlier | {last.move}))
        ends_a_menu = index - 1 in choices and last.move not in earlier
        return None if ends_a_menu else _legal(last.move)

    def takes_back(self, text: str, move: int | None) -> bool:
        """Says whether the text after a marked answer goes on to choose another move."""
        text = text[-_LONGEST_PROSE:]
        return bool(_SECOND_THOUGHTS.search(text)) and any(
            ((choice := self._sentence(one)) and choice.move != move)
            or self._favours_another(one, move)
            for one in _sentences(text)
        )

    def _sentence(self, sentence: str) -> _Statement | None:
        if "?" in sentence or _PAUSE.search(sentence):
            return None
        moves: set[int] = set()
        has_subject = has_remarks = False
        for clause in filter(None, map(_words, _CLAUSE_END.split(sentence))):
            concludes = clause[0] in ("so", "therefore", "thus")
            words = clause[concludes:]
            if _INTERJECTIONS.issuperset(words):
                continue
            if words[0] in _CONDITIONS and not (moves and words[0] == "if" and len(words) > 3):
                return _Statement(_NO_LEGAL_MOVE) if moves else None
            if words[0] in _CONCESSIONS and moves and has_subject:
                return None
            is_objection = words[0] in ("is", "not") and not _DOUBTS.isdisjoint(words)
            if (
                moves
                and is_objection
                and all(map(str.isalpha, words))
                and not [*self._mentions(words)]
            ):
                return None
            move, rest = self._opening(words)
            is_personal = not _SUBJECTS.isdisjoint(words[: len(words) - len(rest)])
            is_named = not words[-1][-1].isdigit() or len(words) > 1
            if move is not None and (not rest or rest[0] in _REASONS):
                if moves or not has_remarks or is_personal or (concludes and is_named):
                    moves.add(move)
                    has_subject |= is_personal or concludes
            elif move is not None and moves and not words[0].isdigit() and _DOUBTS.isdisjoint(rest):
                moves.add(move)  # The number and the name in "1) stop the turn" disagree.
            has_remarks |= bool(rest)
        if moves:
            return _Statement(_agreed(moves), has_subject, has_remarks)
        return self._in_bold(sentence)

    def _opening(self, words: tuple[str, ...]) -> tuple[int | None, tuple[str, ...]]:
        """Returns the move that a clause begins with, and the words from the first other one on."""
        moves: set[int] = set()
        endings: set[str] = set()
        at = start = 0  # `start` is where the latest move began, or else the next word
        while at < len(words):
            move, length = self._spelt_at(words, at)
            start = at if move is not None or not moves else start
            if move is not None:
                moves.add(move)
                endings.update(self._endings[move])
                endings.update(() if words[at].isdigit() else _HARMLESS_AFTER_A_NAME)
            elif words[at] not in endings:
                if moves and words[at] in _REASONS:
                    break
                if words[at] not in _HARMLESS:
                    if any(_MOVE_SHAPED.fullmatch(" ".join(words[i:])) for i in (start, at)):
                        return _NO_LEGAL_MOVE, ()
                    break
            at += length
        return (_agreed(moves) if moves else None), words[at:]

    def _spelt_at(self, words: tuple[str, ...], at: int) -> tuple[int | None, int]:
        """Finds the longest spelling here, so the 7 of "Jungle 7" is never a number of the menu."""
        for length in range(min(self._longest, len(words) - at), 0, -1):
            if (move := self._moves.get(words[at : at + length])) is not None:
                return move, length
        return None, 1

    def _in_bold(self, sentence: str) -> _Statement | None:
        """A name in bold needs no harmless company, only none that casts doubt on it."""
        spans = [_words(span) for span in _BOLD.findall(sentence)]
        openings = [self._opening(span) for span in spans if not "".join(span).isdigit()]
        moves = {move for move, rest in openings if move is not None and not rest}
        if not moves or not _DOUBTS.isdisjoint(words := _words(sentence)):
            return None
        if not _HARMLESS.issuperset(_JUDGED_IN_BOLD.findall(sentence)):
            return None
        return _Statement(_agreed(moves | set(self._mentions(words))), has_remarks=True)

    def _contradicts(self, sentence: str, move: int) -> bool:
        return self._favours_another(sentence, move) or bool(_SECOND_THOUGHTS.search(sentence))

    def _favours_another(self, sentence: str, move: int | None) -> bool:
        words = _words(sentence)
        return _DOUBTS.isdisjoint(words) and any(one != move for one in self._mentions(words))

    def _mentions(self, words: tuple[str, ...]) -> Iterator[int]:
        for at, word in enumerate(words):
            move, _ = self._spelt_at(words, at)
            if move is None and word.endswith("pping"):  # as in "flipping"
                move = self._moves.get((word.removesuffix("ping"),))
            if move is not None and word.isalpha():
                yield move


def _sentences(text: str) -> list[str]:
    found = _SENTENCE.findall(_ARTICLE_OF_A_NUMBER.sub("some ", _NOISE.sub(" ", text)))
    return [sentence.strip() for sentence in found if _WORD.search(sentence)]


def _words(text: str) -> tuple[str, ...]:
    """Splits text into words, numbers and the signs that matter, and drops the articles."""
    found = _WORD.findall(text.lower().replace("player_0", "i"))
    words = [normalised(word) if word.replace("'", "").isalpha() else word for word in found]
    return tuple(
        word
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if word not in ("", "the", "another", "number") and (word != "a" or following.isdigit())
    )


_spelt = cache(_words)  # A game has only so many spellings.


def _agreed(moves: set[int]) -> int:
    return next(iter(moves)) if len(moves) == 1 else _NO_LEGAL_MOVE


def _legal(move: int) -> int | None:
    return None if move == _NO_LEGAL_MOVE else move
