"""The reader of replies."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoobreak.agents.replies import read_move

STOP, FLIP = 0, 1
TOKENS = {FLIP: ("1", "f", "flip", "flip a token"), STOP: ("2", "s", "stop")}
TILES = {
    k: (*(f"{verb}{k}" for verb in ("", "tile ", "remove ", "remove tile ")), name)
    for k in (1, 2, 5, 12)
    for name in [f"remove the tile {k} ahead of the bear"]
}
HAND = ["Antarctica 7", "Desert 3", "Jungle 1", "Jungle 7"]


def cards(name):
    spellings = {}
    for number, card in enumerate(HAND, 1):
        short = [f"{card[:length]} {card[-1]}" for length in range(1, len(card) - 1)]
        verbs = [f"{name.split()[0]} {form}" for form in short]
        spellings[number] = (str(number), *short, *verbs, name.format(card))
    return spellings


PLAYS, PASSES = cards("play {}"), cards("pass {} to the left")
MENU = "1) flip a token\n2) stop"

CHOOSE_TO_FLIP = [
    "Best move: flip\nRunner-up move: stop",
    "Answer: flip\n\nSecond-best move: stop",
    "Move: 1\n\nSecond best move: 2",
    "Move: 1\n\nRationale behind the move: speed",
    "Move: 1\n\nEffect of move: none",
    "Move: 1\n\nThus, stopping would waste the turn.",
    "Move: 1\n\nThen I will stop.",
    # Marked answers
    "It is too early to stop. Move: 1",
    "I won't stop Move: 1",
    "**Final Answer:** flip a token",
    "**Move**: `1`",
    "Move: <1>, not 2",
    "The best legal move is: 1",
    "Move: 1. It is too early to stop.",
    "Move: 1 (flip a token)",
    "Move: flip a token (option 1), since to stop gains little",
    "Move: 1 because stopping is timid",
    "Move: 1, stop is too timid",
    "Move: 1 - if I stop now I gain little",
    "Move: 1\nI could stop, but I will not.",
    "Move: 1\nstop",
    "Move: 1\nWorst move: stop",
    "Move: 1\nPaws as a fraction: 2",
    "Move: 1\nValue of the move: 2",
    "[Reasoning] It is early. [Answer] 1",
    "Move: 1\nReason for my move: the odds",
    "Move: 1\n```python\nprint(2 / 9)\n```",
    "Move: 2\nNo, wait.\nMove: 1",
    "Move: 7\nThat is illegal. Answer: 1",
    "Move:\n\n1\n\nIt is too early to stop.",
    "### Answer\n1",
    "Answer: Since the risk is low, I will flip a token.",
    "Answer: \\boxed{1}",
    "\\text{Answer: } 1",
    "The final answer is 1. I hope it is correct.",
    "$$\\boxed{\\text{flip a token}}$$",
    "\\[\n\\boxed{\\textbf{1) flip\\ a\\ token}}\n\\]",
    "First \\boxed{2}, but on reflection \\boxed{1}.",
    "<answer>1</answer> stop",
    "<ANSWER>\n\\boxed{1}\n</ANSWER>",
    "I could stop. <answer>flip",
    "<move>flip a token</move>",
    '{"reasoning": "Too early to stop.", "move": 1}',
    '{"move": "1", "why": "He said \\"Move: 2\\", but no."}',
    "{'action': 'flip a token'}",
    '```json\n{\n  "final_answer": "1) flip a token"\n}\n```',
    '{"move": 2}\nSorry, I meant:\n{"move": 1}',
    "I will stop.\n```text\nflip\n```",
    "```flip```",
    "```\nB . . @\n```\nstop?\n```\n1\n```",
    "\uff2d\uff4f\uff56\uff45\uff1a\uff11",
    "Move:\xa01\u200b\r\n",
    "Move: 1<|im_end|>",
    "\\textbf{Move:}~1",
    "\\textbf{Move}:\\qquad\\emph{1}",
    "<b>Move:</b>&nbsp;1<br/>",
    "<strong>Move</strong>: 1",
    "Move: <flip>",
    "Move: 1です。",
    "Move: 1입니다.",
    "Move: 1 号",
    "<|begin_of_box|>1<|end_of_box|>",
    # Later remarks
    "Move: 1\n\nWhy this is the best move: it gains a step.",
    "Move: 1\n\n**Why it is the right choice:** stop keeps too little.",
    "Move: 1\n\nWhy this is the best move:\n- The risk is low.\n- The bear is far.",
    "Move: 1\nIt is a good decision: 2 paws are out.",
    "Move: 1\nNext move: depends on the token",
    "Move: 1\nConfidence in answer: high",
    "Move: 1\nExpected value of chosen action: 0.62",
    "Move: 1\n\nThe chance to win is about $\\boxed{0.62}$.",
    "Move: 1\nIt wins \\boxed{62\\%}, or \\boxed{\\frac{5}{8}}.",
    "I will flip a token. It wins with \\boxed{0.62}.",
    "Move: 1\n```\n0.62\n```",
    "Move: 1\nP(win | move = 2) = 0.4",
    "Move: 1\nThe second best move is to stop.",
    "Move: 1\nIf I choose to stop, I keep one step. I will not stop.",
    "Move: 1\nThe best outcome is 2.",
    "Move: 1\nAfter that, I will stop.",
    "Move: 1\nIf it shows a shoe, I will stop.",
    "Move: 1\nStopping is safer. It gains little, though.",
    "Move: 1\nStopping gives 0.4, which is actually lower.",
    "Move: 1\nFlipping is better than stopping.",
    "Move: 1\nTherefore, the best move is to flip a token.",
    # Reasoning
    "Here is my thought process: Move: 2\nHere is my response: 1",
    "Here are my reasoning steps:\nMove: 2\n[BEGIN FINAL RESPONSE]\n1\n[END FINAL RESPONSE]",
    "Thinking...\nMove: 2\n...done thinking.\n\n1",
    "[REASONING] It is early. [ANSWER] 1",
    "[Thinking] It is early. Move: 1",
    "Analysis: it is early.\nMove: 1",
    "analysis shows that it is early.\nMove: 1",
    "finalMove: 1",
    "Move: 1assistant\n\nMove: 2",
    "<|nothink|>1",
    "Move: 2<channel|>1",
    "<think>Move: 2<|tool_call|>Move: 2</think>1",
    '<|channel|>final <|constrain|>json<|message|>{"move": 1}<|return|>',
    "<|endoftext|>Move: 1<|endoftext|>",
    "<|im_start|>system\nHi.<|im_end|><|im_start|>user\nMove?<|im_end|><|im_start|>assistant\n1",
    "<think>Should I stop? No.</think>1",
    "<think>Move: 2</think>flip",
    "Move: 2 perhaps\n</think>\n1",
    "Move: 1\n<think>Or rather\nMove: 2",
    "<thinking>a <think>b</think> Move: 2</thinking>1",
    "[THINK]Move: 2[/THINK]1",
    "<|channel|>analysis<|message|>Move: 2<|end|><|channel|>final<|message|>1",
    # Prose
    "1",
    "1.",
    "(1)",
    "- F",
    "1. Flip a token",
    "1) flip a token: the odds are good",
    "Option 1",
    "I choose **flip a token** over stop.",
    "In this case, flip one more token.",
    "I have decided to flip again.",
    "I choose to flip a token.",
    "I’ll flip another token!",
    "The answer is 1.",
    "The best move is to flip a token, because it is too early to stop.",
    "There's no reason to stop, so flip.",
    "I will not stop, I will flip a token.",
    "I will flip a token rather than stop.",
    "I will flip a token. Then I will stop.",
    "Should I stop? No, flip.",
    "**flip a token**\n\nThere's no reason to stop yet.",
    "With the bear so far away the sensible thing is to **flip a token**.",
    "**Stop** is a bad idea. Flip a token.",
    f"{MENU}\n\n1) flip a token",
    f"{MENU}\nI choose 1.\nGood luck!",
    "Let me weigh each move:\n1) flip a token: 60%\n2) stop: 40%\n\nflip a token",
    "To find the best move:\n1. Count the shoes.\n2. Weigh the risk.\n\n1",
    "2\nNo, wait.\n1",
]
CHOOSE_NOTHING = [
    "Move: 1\n\nI will stop, as that is safe.",
    "Move: 1\n\nThe right move is to stop.",
    "Move: 1\n\nSorry, I mean 2.",
    "Move: 1\n\nHmm, that's wrong. Stop.",
    "Move: 1\n\nIn conclusion, the keeper should stop.",
    "Move: 1\n\nI will stop and then pass the turn.",
    "Move: 1\n\nFinal verdict: stop",
    "Move: 1\n\nThus, **stop**.",
    "Flipping beats **stop** here.",
    "I prefer flipping over **stop**.",
    "**Stop** is suboptimal here, so keep going.",
    "**Stop** wastes the turn. Keep flipping.",
    "Final answer: 1\nRisky move: 2",
    "Move: 1\n\nIf I drew a paw, my next move: stop",
    "Move: stop\nWait, that's wrong. Flipping is better.",
    "Move: 1\nActually, stopping is better here.",
    "Option 2 (stop) is worse. Go on flipping.",
    "Move: stop (not recommended)",
    "I flip. Paws left:\n2",
    "Flip.\nOption to avoid:\nStop",
    # A later sentence that chooses another move
    "Action: stop\nChance 0.7\n\nAction: flip\nChance 0.6\n\nTherefore, the best move is to stop.",
    "Move: 1\n\nEdit: I miscounted. The correct move is 2 (stop).",
    "Move: 1\nHaving checked the sums, I choose to stop.",
    "Move: 1\nOn balance, stopping is better than flipping.",
    "Move: 1\nBut the correct answer is 2.",
    "Move: 1\nHence option 2 is best.",
    "Move: 1\nOverall, the optimal play is to stop.",
    "Move: 1\nIn the end I'd rather stop.",
    "Move: 1\nThe safest move is to stop, so I will stop.",
    "Move: 1\nA paw is likely, so we should stop.",
    "\\boxed{1}\nThe best move is actually stop.",
    "<answer>1</answer>\nOops, I meant 2.",
    "Move: 1\nMy revised answer: not sure",
    "Move: 1\nHaving checked the final answer: flip or stop",
    # An illegal or unclear final answer
    "Move: 1\nMove: banana",
    "Move: 1\n\\boxed{7}",
    "Move: 1または2",
    "Move: 1ではない",
    "Move: ~~1~~",
    "2\nNo, on second thought:\nMove: 7",
    "I will stop.\nMove: banana",
    "I will stop.\nMove:",
    "stop\n\\boxed{}",
    "stop\n\\boxed{1",
    "stop\n<answer>3</answer>",
    "stop\n```\nbanana\n```",
    'I will stop. {"move": null}',
    "stop\n7",
    "Move: 7. I will stop.",
    "Move: 1) stop",
    "Move: 2. Flip a token",
    "Move: 1 (stop the turn)",
    "Move: 1 or 2",
    "Move: 1 (or 2)",
    "Move: 1, 2",
    "Move: 1/2",
    "Move: 1-2",
    "Move: 1.5",
    "Move: .1",
    "Move: -1",
    "Move: \u22121",
    "Move: 12",
    "Move: ½",
    "Move: 1?",
    "Move: not stop",
    "Move: stop is bad",
    "Move: 2 shoes are enough",
    "Move: stop, no wait, flip",
    "Move: 1\nWait, no. I will stop.",
    "\\boxed{1} or \\boxed{2}",
    "I would not choose \\boxed{2}",
    '{"move": [1, 2]}',
    '[{"move": 1, "value": 0.6}, {"move": 2, "value": 0.4}]',
    '{"reasoning": "Too early to stop.", "mo',
    # Reasoning
    "<think>I could flip a token, or",
    "<think>\nMove: 1",
    "<think>Move: 1</think>",
    "Move: 1</think>",
    "<think>a <think>b</think> Move: 2",
    # Prose
    "",
    "I will not stop",
    "Don't stop",
    "I will not\nstop",
    "It would be madness to stop.",
    "It is too early to **stop**.",
    "It would be madness to **stop**.",
    "It is madness to **stop**.",
    "**Stop** would be a mistake.",
    "Instead of **stop**, keep going.",
    "~~stop~~",
    "Worst option: stop",
    "Previous move: stop",
    "Should I stop?",
    "If the bear is near, I will stop.",
    "I would stop, but the bear is far.",
    "I will stop. Actually, that is silly.",
    "stop\nI think that to flip a token has better odds.",
    "Let me stop and think.",
    "stop, or flip a token",
    "flip and stop",
    "unstoppable",
    "It's",
    "Shoes flipped: 1",
    "Shoes flipped:\n1\nThe risk is low.",
    "I have 2.",
    "Move: 2 tokens",
    "Tokens: 1",
    "Case 1: a paw appears",
    "The number of shoes is **2**.",
    "1. The bear is far.\n2. The risk is low.",
    "1) stop",
    MENU,
    "The legal moves are:\n1) flip a token",
    "1) flip a token: risky\n2) stop: safe",
    "1) flip a token\nThat gains a tile.\n2) stop\nThat keeps one.",
    "\x00\ud800",
]


DRAFT = "A first guess.\nMove: 2\nNow for the chance of a paw, which is"
HARMONY = "<|end|><|start|>assistant<|channel|>final<|message|>"
#: What stands before reasoning and after it, in the ways of many families of models.
REASONING = [
    ("<think>\n", "\n</think>\n\n"),
    ("<THINKING>", "</THINKING>"),
    ("<thought>\n", "</thought>"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "<seed:cot_budget_reflect>9 left</seed:cot_budget_reflect>2</seed:think>"),
    ("<deep-think>", "</deep-think>"),
    ("<cot>", "</cot>"),
    ("<think:1f>", "</think:1f>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<reasoning_content>", "</reasoning_content>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ('<thinking mode="long">', "</thinking>"),
    ("<think>", "</think><response>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("[REASONING]", "[/REASONING]"),
    ("[think]", "[/think]"),
    ("<|think|>", "<|/think|>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<\uff5cbegin▁of▁thinking\uff5c>", "<\uff5cend▁of▁thinking\uff5c>"),
    ("<start_of_thought>", "<end_of_thought>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<start_working_out>", "<end_working_out>"),
    ("[Start thinking]\n", "[End thinking]\n"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|think>", "<think|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|im_start|>think\n", "\n<|im_start|>answer\n"),
    ("<|channel|>analysis<|message|>", HARMONY),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|>"),
    ("<|channel|>analysis<|message|>Hm.<|end|><|channel|>analysis<|message|>", HARMONY),
    ("analysis", "assistantfinal"),
    ("analysisHm.assistantanalysis", "assistantfinal"),
]
ENDS = [
    *("<|im_end|>", "<|eot_id|>", "<|endoftext|>", "<|return|>", "<|end|>", "<|end_of_text|>"),
    *("<|END_RESPONSE|><|END_OF_TURN_TOKEN|>", "<EOS_TOKEN>", "<\uff5cend▁of▁sentence\uff5c>"),
    *("<end_of_turn>\n<eos>", "<turn|>", "</s>", "<pad><pad>", "<seed:eos>", "[|endofturn|]"),
    *("[e~[", "[EOS]", "<extra_id_1>", "<SPECIAL_12>", "<|reserved_special_token_2|>", "<eod>"),
    *("</response>", "\n[END FINAL RESPONSE]<|end|>", "<|user|>", "[/INST]", "<|im-end|>"),
    *("<|END OF TURN|>", "<end-of-turn>", "[eos]", "[unused10]", "<0x0A>"),
    *("<|endoftext|>Which move?\nMove: 2", "<|im_end|>\n<|im_start|>user\nNo.\nMove: 2"),
]


@pytest.mark.parametrize(("opening", "closing"), REASONING)
def test_a_draft_inside_reasoning_never_counts(opening, closing):
    for answer in "1", "Move: 1", "I will flip a token.":
        assert read_move(opening + DRAFT + closing + answer, TOKENS) == FLIP
    assert read_move(opening + DRAFT, TOKENS) is None
    assert read_move(opening + DRAFT + closing, TOKENS) is None


@pytest.mark.parametrize(("opening", "closing"), REASONING[:-3])
def test_reasoning_goes_on_where_the_prompt_opened_it(opening, closing):
    prompt = f"Which move?<|im_end|>\n<|im_start|>assistant\n{opening}"
    assert read_move(DRAFT, TOKENS, prompt) is None
    assert read_move(f"{DRAFT}{closing}1", TOKENS, prompt) == FLIP
    assert read_move("1", TOKENS, prompt + closing) == FLIP


@pytest.mark.parametrize(("opening", "closing"), REASONING[:-3])
def test_a_reply_may_open_again_what_its_prompt_has_opened(opening, closing):
    assert read_move(f"{opening}{DRAFT}{closing}1", TOKENS, "Which move?\n<think>\n") == FLIP


@pytest.mark.parametrize(
    ("prompt", "is_open"),
    [
        ("Which move? Assistant: <think>", True),
        ("Which move?\n<think>\nOkay,", True),
        ("Reason in <think> tags. Which move?\n", False),
        ("Begin with `<think>`.", False),
        ("Use this tag: <think>. Which move?", False),
        ("Reason inside **<think>** tags.\nWhich move?", False),
        ("Reason in <think> </think> tags. Which move?\nAssistant:\n<think>", True),
        ("<|turn>system\n<|think|><turn|>\n<|turn>user\nWhich?<turn|>\n<|turn>model\n", False),
        ("", False),
    ],
)
def test_a_prompt_that_only_speaks_of_a_tag_opens_nothing(prompt, is_open):
    assert read_move("1", TOKENS, prompt) == (None if is_open else FLIP)


@pytest.mark.parametrize("end", ENDS)
def test_an_end_token_is_no_part_of_the_answer(end):
    for answer in "1", "Move: 1", "**Move:** flip a token ", "I will flip a token.":
        assert read_move(answer + end, TOKENS) == FLIP


@pytest.mark.parametrize("reply", CHOOSE_TO_FLIP)
def test_a_reply_that_chooses_is_read(reply):
    assert read_move(reply, TOKENS) == FLIP


@pytest.mark.parametrize("reply", CHOOSE_NOTHING)
def test_a_reply_in_doubt_is_not_guessed_at(reply):
    assert read_move(reply, TOKENS) is None


@pytest.mark.parametrize(
    ("spellings", "reply", "move"),
    [
        (TOKENS, "I will stop flipping to keep my steps.", STOP),
        (TOKENS, "Move: 2 (1 paw in 8, so 0.125)", STOP),
        (TILES, "12", 12),
        (TILES, "12) remove the tile 12 ahead of the bear", 12),
        (TILES, "I remove tile 5, which is 2 behind me.", 5),
        (TILES, "Move: remove the tile 5 ahead", 5),
        (TILES, "3", None),
        (TILES, "3) remove the tile 5 ahead of the bear", None),
        (TILES, "Move: remove the tile 5 behind the bear", None),
        (TILES, "Move: tile 1 2", None),
        (TILES, "tile 5\nremove the tile 3 ahead of the bear", None),
        (TILES, "5\nstop.", None),
        (PLAYS, "3", 3),
        (PLAYS, "Desert 3", 2),
        (PLAYS, "I play **Désert-3**.", 2),
        (PLAYS, "Move: j7", 4),
        (PLAYS, "a7", 1),
        (PLAYS, "3) play Jungle 1", 3),
        (PLAYS, "\\boxed{\\text{Jungle } 1}", 3),
        (PLAYS, "Jungle 7 is too precious, so I play Jungle 1.", 3),
        (PLAYS, "7", None),
        (PLAYS, "Move: Moon 3", None),
        (PLAYS, "Move: Jungle 3", None),
        (PLAYS, "Move: the 3 of Jungle", None),
        (PLAYS, "Move: 3) play Moon 9", None),
        (PLAYS, "Move: 1) play Jungle 1", None),
        (PLAYS, "Move: play Jungle 17", None),
        (PLAYS, "I play a 7.", None),
        (PLAYS, "I play 3.", None),
        (PLAYS, "I choose the 3.", None),
        (PLAYS, "Jungle 1 and Jungle 7", None),
        (PLAYS, "Jungle 7\nplay Moon 9", None),
        (PASSES, "I pass Jungle 7 to my left neighbour.", 4),
        (PASSES, "Move: Jungle 7 to the left", 4),
        (PASSES, "Move: pass Jungle 7 to the right", None),
        (PASSES, "Move: 4) pass Jungle 7 to the right", None),
        (PASSES, "Move: play Jungle 7", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_numbers_in_names_are_told_from_those_of_the_menu(spellings, reply, move):
    assert read_move(reply, spellings) == move


PIECES = [
    *("<think>", "</think>", "<answer>", "\\boxed{", "}", "{", "```", "**", '"move":', '"a":"'),
    *("Move:", "move", "stop ", "1", "1,", "1) ", " ", "\n", "\\", '"', "#", "-", ".", "\u0301"),
    *("<", "<|", "<|a|>", "[", "<a", "a", "a ", "~", "analysis", "thinking...\n", "1あ", "a move:"),
]


@pytest.mark.slow
@pytest.mark.parametrize("piece", PIECES)
def test_a_megabyte_is_read(piece):
    """A pattern that took quadratic time would need hours."""
    flood = piece * (2**20 // len(piece))
    assert read_move(flood, TOKENS) in (None, STOP, FLIP)
    assert read_move(f"Move: 2 {flood}", TOKENS) in (None, STOP, FLIP)
    assert read_move(f"<think>{flood.replace('<think>', '')}</think>\nMove: 1", TOKENS) == FLIP


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_no_text_raises(reply):
    assert read_move(reply, PASSES) in (None, *PASSES)


def test_the_manuals_examples_are_read_as_it_says():
    page = (Path(__file__).parents[2] / "docs" / "words.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| `(.+)` \| (flip a token|stop|no move)", page, re.MULTILINE)
    moves = {"flip a token": FLIP, "stop": STOP, "no move": None}
    assert len(examples) > 3
    assert [read_move(reply, TOKENS) for reply, _ in examples] == [moves[m] for _, m in examples]
