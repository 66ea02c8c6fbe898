"""Finding the move that sentences in lower case choose.

A clause chooses a move only if it says nothing else: all its other words must be on a list of
harmless ones. So "it is too early to stop" chooses nothing, however the objection is worded.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from zoobreak.envs.inputs.names import normalised

Spellings = Mapping[int, Sequence[str]]  # all the ways to write each move, with its full name last

_LONGEST_ANSWER = 500  # characters
_LONGEST_PROSE = 10_000  # characters; of a longer text only the last sentence counts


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
    " sure please wise wisest legal conclusion verdict response actually strategy"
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
    r"</?(?!(?:f|flip|stop|[a-z]+-?\d)>)[a-z][\w:-]{0,40}+ ?/?>|\[/\w+\]|&nbsp;|(?<=[}:*a-z])~(?!~)"
    r"|\\(?:(?:text|math)[a-z]*|left|right|q?quad|displaystyle|bf|emph|mbox|large|[ ,:;!()\[\]])"
    r"|\\hspace\{\w*\}|\b(?:in )?this (?:case|position|situation|turn|time)\b|\bright now"
    r"|\bhave(?= decided| chosen)"
)
# After a verb, "a 7" is some card of that value: not Antarctica 7, nor a number of the menu.
_ARTICLE_OF_A_NUMBER = re.compile(r"(?<=\w )(?:an?|the) (?=\**\d)")
_ARTICLE = re.compile(r"(?<![^\W_])(?:the|another|number|a(?!\W*\d))(?![^\W\d_])")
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
    r"\b(?:no[,.!]|nope|wait\b|(?<!\w )actually|second thought|my mind|scratch that|kidding|oops"
    r"|correction|edit\b|i meant?\b|i mis|reconsider|on reflection|sorry|take that back"
    r"|th(?:at|is)(?:'s| is| was) (?:wrong|a mistake))|^\W{0,4}(?:but|however)\b"
)
_VERDICT = re.compile(
    r"\b(?:i(?:'ll| will| choose| pick| go with|'d rather)|(?:we|keeper) (?:should|must)"
    r"|hence|thus|therefore|conclusion|verdict|final(?=:)|ultimately|overall)\b[,:*]*"
    r"|(?<!second.)\b(?:best|correct|optimal|better|right) (?:move|answer|play|option|choice) is\b"
)
_NO_VERDICT = re.compile(r"\b(?:then\b.*i choose|next|later|afterward|after th(?:at|is)\b|safer)")
_GERUND = re.compile(r"(?<!stop )\b(flip|stop)ping\b")
# A short ending in another script, such as the Japanese for "it is", unless it is a negation.
_SUFFIX = re.compile(r"(?<=\d) ?(?!\w{0,6}(?:ない|ません|不|아니|не))[^\W\x00-\u024f]{1,9}\b")
_PAUSE = re.compile(r"\bstop (?:and|to) (?:think|consider|reconsider|analy[sz]e|calculate)")
_LEADS_INTO_A_LIST = re.compile(r"(?:\b(?:moves|options|choices)\b[^:]{0,20}:|(?:\bnot|n't):?)\W*$")


class _Statement(NamedTuple):
    """What one sentence chooses."""

    move: int | None  # None for an illegal move, or two at once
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
        choices = list(map(self._sentence, _sentences(_SUFFIX.sub("", line[:_LONGEST_ANSWER]))))
        return _agreed({one.move for one in choices if one}) if any(choices[:1]) else None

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
        doubts = (_SECOND_THOUGHTS.search(s) or self._favours_another(s, last.move) for s in later)
        if (later and not is_whole) or any(doubts):
            return None
        if last.has_subject:
            return last.move
        caption = sentences[index - 1] if index else ""
        is_unrelated = earlier and not _HARMLESS.issuperset(_words(caption))
        is_figure = (later or is_unrelated) and caption.rstrip("* ").endswith(":")
        if is_figure or _LEADS_INTO_A_LIST.search(caption[-80:]):
            return None
        if later or last.has_remarks:
            return _agreed(earlier | {last.move})
        ends_a_menu = index - 1 in choices and last.move not in earlier
        return None if ends_a_menu else last.move

    def takes_back(self, text: str, move: int | None) -> bool:
        """Says whether the text after a marked answer goes on to choose another move."""
        text, verdict = _VERDICT.sub(", i choose", text[-_LONGEST_PROSE:]), move
        has_second_thoughts = _SECOND_THOUGHTS.search(text)
        for one in _sentences(_GERUND.sub(r"\1", text).replace(" than ", " over ")):
            choice = self._sentence(one) or _Statement(move)
            if has_second_thoughts and (choice.move != move or self._favours_another(one, move)):
                return True
            if choice.has_subject and choice.move is not None and not _NO_VERDICT.search(one):
                verdict = choice.move
        return verdict != move

    def _sentence(self, sentence: str) -> _Statement | None:
        if "?" in sentence or _PAUSE.search(sentence):
            return None
        moves: set[int | None] = set()
        has_subject = has_remarks = False
        for clause in filter(None, map(_words, _CLAUSE_END.split(sentence))):
            concludes = clause[0] in ("so", "therefore", "thus")
            words = clause[concludes:]
            if _INTERJECTIONS.issuperset(words):
                continue
            if words[0] in _CONDITIONS and not (moves and words[0] == "if" and len(words) > 3):
                return _Statement(None) if moves else None
            if words[0] in _CONCESSIONS and moves and has_subject:
                return None
            is_objection = words[0] in ("is", "not") and not _DOUBTS.isdisjoint(words)
            if moves and is_objection and "".join(words).isalpha() and not self._mentions(words):
                return None
            named, rest = self._opening(words)
            is_personal = not _SUBJECTS.isdisjoint(words[: len(words) - len(rest)])
            is_named = not words[-1][-1].isdigit() or len(words) > 1
            if named and (not rest or rest[0] in _REASONS):
                if moves or not has_remarks or is_personal or (concludes and is_named):
                    moves |= named
                    has_subject |= is_personal or concludes
            elif moves and not words[0].isdigit() and _DOUBTS.isdisjoint(rest):
                moves |= named  # The number and the name in "1) stop the turn" disagree.
            has_remarks |= bool(rest)
        statement = _Statement(_agreed(moves), has_subject, has_remarks)
        return statement if moves else self._in_bold(sentence)

    def _opening(self, words: tuple[str, ...]) -> tuple[set[int | None], tuple[str, ...]]:
        """Returns the moves that a clause begins with, and the words from the first other on."""
        moves: set[int | None] = set()
        endings: set[str] = set()
        at = start = 0  # `start` is where the latest move began, or else the next word
        while at < len(words):
            move, length = self._spelt_at(words, at)
            start = at if move is not None or not moves else start
            if move is not None:
                moves.add(move)
                endings.update(self._endings[move])
                endings.update(() if words[at].isdigit() else _HARMLESS_AFTER_A_NAME)
            elif moves and words[at] in _REASONS - endings:
                break
            elif words[at] not in endings and words[at] not in _HARMLESS:
                if any(_MOVE_SHAPED.fullmatch(" ".join(words[i:])) for i in (start, at)):
                    return {None}, ()
                break
            at += length
        return moves, words[at:]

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
        moves = {move for named, rest in openings if not rest for move in named}
        is_judged = not _HARMLESS.issuperset(_JUDGED_IN_BOLD.findall(sentence))
        if not moves or is_judged or not _DOUBTS.isdisjoint(words := _words(sentence)):
            return None
        return _Statement(_agreed(moves | self._mentions(words)), has_remarks=True)

    def _favours_another(self, sentence: str, move: int | None) -> bool:
        return _DOUBTS.isdisjoint(words := _words(sentence)) and not self._mentions(words) <= {move}

    def _mentions(self, words: tuple[str, ...]) -> set[int | None]:
        words = tuple(_GERUND.sub(r"\1", word) for word in words)
        return {self._spelt_at(words, at)[0] for at, w in enumerate(words) if w.isalpha()} - {None}


def _sentences(text: str) -> list[str]:
    found = _SENTENCE.findall(_ARTICLE_OF_A_NUMBER.sub("some ", _NOISE.sub(" ", text)))
    return [sentence.strip() for sentence in found if _WORD.search(sentence)]


def _words(text: str) -> tuple[str, ...]:
    """Splits text into words, numbers and the signs that matter, and drops the articles."""
    found = _WORD.findall(_ARTICLE.sub(" ", text.lower().replace("player_0", "i")))
    words = (normalised(word) if word.replace("'", "").isalpha() else word for word in found)
    return tuple(filter(None, words))


_spelt = cache(_words)  # A game has only so many spellings.


def _agreed(moves: set[int | None]) -> int | None:
    return next(iter(moves)) if len(moves) == 1 else None
