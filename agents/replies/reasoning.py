"""Telling a model's reasoning from what it then says. Tokens are known by shape, not by model."""

import re

# As <|im_end|>, <|turn>, <turn|>, [|endofturn|], <end_of_turn> and <unused95>. A box is a mark.
_SPECIAL = r"(?!<\|\w{1,9}_of_box)(?:<\|[^\n<>]{1,60}>|<\w+(?:\||_of_\w{1,9}|\d\d)>|\[\|\w+\|\])"
_STEM = r"(?<!no)(?<!no_)(?:think|thought|reason|analysis|reflect|scratch|inner|working|\bcot)"
_NAME = rf"[\w:|▁-]{{0,24}}?{_STEM}(?!_off)[\w:|▁-]{{0,24}}"
# A word between special tokens, or alone after one, names a part of the reply.
_HEADER = r"(?: ?to=[^<\n]{0,60})?(?:<\|(?:message|sep|\w*header\w*)\|>|(?= ?<|\n|\Z))"
_TOKEN = re.compile(
    rf"(?P<final>{_SPECIAL}(?-i:final|answer){_HEADER}|assistant ?final|here is my response:"
    r"|[<\[]\|?(?:(?:start|begin)[_ ](?:of_|final )?)?response\|?[>\]]|(?=\[(?:final )?answer\])"
    r"|(?-i:\Afinal(?=[A-Z\d])))"
    rf"|(?P<close>[<◁\[] ?(?:\|?/ ?|(?=[\w:|▁]{{0,48}}(?:end|stop|suffix))){_NAME} ?[>▷\]]"
    rf"|<(?:channel|{_STEM})\|>|\.\.\.done thinking\.|\[end {_STEM}ing\]|<\|close\|>{_STEM})"
    rf"|(?P<open>[<◁] ?{_NAME}(?: [^<>\n]{{0,80}})?[>▷]|\[(?-i:(?![A-Z][a-z])){_NAME}\]"
    rf"|{_SPECIAL}{_STEM}(?:ing)?{_HEADER}|\Athinking\.\.\.\n(?=(?s:.*)done thinking)"
    rf"|\[start {_STEM}ing\]|(?-i:(?:\A|assistant)analysis(?!:| [a-z])))"
    rf"|{_SPECIAL}(?:(?:assistant|model){_HEADER})?|\[e~\[|(?-i:\[(?!STOP|FLIP|ANSWER)[A-Z_]+\])"
    r"|\[(?:eos|unused\d+)\]|<0x\w\w>",
    re.IGNORECASE,
)
# A model that is not stopped runs on past its end, and may make up the user's next turn.
_UP_TO_THE_END = re.compile(
    r"(?:<[^<>]{0,60}>|\s)*+(?!system|user).+?"
    rf"(?=<[|\w:]{{0,6}}(?:eos|end.?of.?(?:text|sentence))|{_SPECIAL}user\b|\Bassistant\n)",
    re.DOTALL,
)


def without_reasoning(text: str) -> str:
    """Drops all reasoning, closed or not, and puts a line's end for each special token."""
    text = found[0] if (found := _UP_TO_THE_END.match(text)) else text
    kept, depth, start, opening = [], 0, 0, ""
    for token in _TOKEN.finditer(text):
        before, start = text[start : token.start()], token.end()
        if not depth:
            kept.append(before)
        if token["open"]:  # A reply may open again what its prompt has opened.
            depth += not depth or bool(before.strip())
            opening = token[0]
        elif token.lastgroup == "final" or (token["close"] and not depth):
            kept, depth = [], 0
        elif token["close"] or re.match(_SPECIAL, opening):  # Then any special token ends it.
            depth = max(depth - 1, 0)
    return "\n".join([*kept, "" if depth else text[start:]])


def open_reasoning(prompt: str) -> str:
    """Returns the end of a prompt, if that opens reasoning for the reply to go on with."""
    *_, token = None, *_TOKEN.finditer(prompt)
    if token is None or not token["open"]:
        return ""
    before, after = prompt[: token.start()][-2:], prompt[token.end() :]
    is_in_a_sentence = re.search(r"[\w,] $|[`'\"(*]$", before) or after.startswith((".", ","))
    return "" if is_in_a_sentence and after.strip() else token[0] + after
