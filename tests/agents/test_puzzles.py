"""`puzzles_v0`, and the rows for training."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from zoobreak import agents
from zoobreak.agents import puzzles
from zoobreak.agents.puzzles import positions

ROW = {"moves": ["flip a token", "stop"], "values": [0.5, 0.75]}


@pytest.fixture(scope="module")
def rows():
    return puzzles.test_set()


def regrets(row):
    return max(row["values"]) - np.array(row["values"])


def test_the_test_set_is_frozen(rows):
    """A change to a prompt or a position needs a `puzzles_v1` beside this one."""
    exact = json.dumps([row | {"values": None} for row in rows], sort_keys=True)
    assert hashlib.sha256(exact.encode()).hexdigest()[:16] == "c6134c6c0e83c985"
    assert sum(sum(row["values"]) for row in rows) == pytest.approx(3997.00406621, abs=1e-7)


def test_another_machines_rounding_gives_the_same_puzzles(rows, monkeypatch):
    real, generator = positions.solving.action_values, np.random.default_rng(0)

    def noisy(*arguments):
        values = real(*arguments)
        return values * generator.uniform(1 - 1e-14, 1 + 1e-14, values.shape)

    monkeypatch.setattr(positions.solving, "action_values", noisy)
    again = positions._held_out.__wrapped__(positions._TEST)
    assert [position.id for position in again] == [row["id"] for row in rows]


def test_it_covers_the_rules_and_the_kinds_with_clear_choices(rows):
    assert len({row["id"] for row in rows}) == len({row["prompt"] for row in rows}) == 1000
    groups = Counter((str(row["rules"]), row["kind"]) for row in rows)
    assert len(groups) == 24 and min(groups.values()) >= 40
    assert {row["rules"]["num_players"] for row in rows} == {1, 2, 3}
    assert min(regrets(row).max() for row in rows) > 0.0249
    assert json.loads(json.dumps(rows)) == rows
    for row in rows:
        assert re.findall(r"^\d+\) (.*)", row["prompt"], re.MULTILINE) == row["moves"]
        margin = min(regret for regret in regrets(row) if regret > 1e-6)
        assert row["difficulty"] == ("hard", "medium", "easy")[int(min(margin // 0.035, 2))]


def chances_from(prompt):
    """Solves a puzzle from its words alone, with none of the project's code."""

    def numbers(pattern):
        return [int(number) for number in re.search(pattern, prompt, re.DOTALL).groups()]

    tokens, paws = numbers(r"of (\d+) shuffled tokens, which show (\d+)")
    (shoes,) = numbers(r"Tokens: (\d+)")
    backs = tuple(numbers(r"hide (\d+) x blank, (\d+) x.*?, (\d+) x.*?(\d+)\sx\sturn"))
    first, *others = map(int, re.findall(r": (\d+) ahead of the bear", prompt))

    @cache
    def flip(gaps, backs, shoes):
        paw = paws / (tokens - shoes)
        value = paw * choose_tile(tuple(gap - 1 for gap in gaps), backs)
        if gaps[0] + shoes + 1 == sum(backs) or paw == 1:
            return value + 1 - paw
        return value + (1 - paw) * max(flip(gaps, backs, shoes + 1), stop(gaps, backs, shoes + 1))

    def stop(gaps, backs, shoes):
        return choose_tile((gaps[0] + shoes, *gaps[1:]), backs)

    @cache
    def choose_tile(gaps, backs):
        if min(gaps) <= 0:
            return 0
        free = [remove(gaps, backs, tile) for tile in range(1, sum(backs)) if tile not in gaps]
        return max(free) if free else next_turn(gaps, backs)

    def remove(gaps, backs, tile):
        gaps, value = [gap - (gap > tile) for gap in gaps], 0
        for back in np.flatnonzero(backs).tolist():
            left = tuple(count - (kind == back) for kind, count in enumerate(backs))
            moved = tuple(sum(left) - gap if back == 3 else gap - back for gap in gaps)
            value += backs[back] / sum(backs) * next_turn(moved, left)
        return value

    def next_turn(gaps, backs):
        return flip((*gaps[1:], gaps[0]), backs, 0) if min(gaps) > 0 else 0

    start = (first - shoes, *others)
    if shoes:
        return [flip(start, backs, shoes), stop(start, backs, shoes)]
    return [remove(start, backs, int(tile)) for tile in re.findall(r"the tile (\d+)", prompt)]


def test_a_prompt_holds_all_that_it_takes_to_find_the_values(rows):
    small = [row for row in rows if re.search(r"The [3-7] tiles", row["prompt"])][:60]
    assert len({(row["kind"], row["rules"]["num_players"]) for row in small}) == 6
    for row in small:
        assert chances_from(row["prompt"]) == pytest.approx(row["values"], abs=1e-9)


@pytest.mark.parametrize("source", ["test", "validation", "training"])
def test_no_habit_does_much_better_than_random_play(rows, source):
    """For each number of shoes, the habit takes the place in the menu that proves best."""
    by_shoes = defaultdict(list)
    held_out = {"test": puzzles.test_set, "validation": puzzles.validation_set}
    for row in held_out[source]() if source in held_out else puzzles.generate(1000, seed=3):
        by_shoes[int(re.search(r"Tokens: (\d+)", row["prompt"])[1])].append(regrets(row))
    for groups in ([by_shoes.pop(0)], by_shoes.values()):  # tiles, then flip or stop
        everything = [lost for group in groups for lost in group]
        habits = [np.array([lost[[0, 1, len(lost) // 2, -2, -1]] for lost in g]) for g in groups]
        least = sum(lost.sum(axis=0).min() for lost in habits)
        most_hits = sum((lost < 1e-9).sum(axis=0).max() for lost in habits)
        assert least > 0.85 * sum(lost.mean() for lost in everything)
        assert most_hits < sum((lost < 1e-9).mean() + 0.05 for lost in everything)


def test_training_rows_are_new_and_follow_from_the_seed(rows):
    training = puzzles.generate(1100, seed=0)
    assert len({row["id"] for row in [*rows, *training]}) == 2100
    assert puzzles.generate(5, seed=0) == training[:5] != puzzles.generate(5, seed=1)
    assert puzzles.generate(0, seed=0) == []
    with pytest.raises(ValueError, match="count"):
        puzzles.generate(-1, seed=0)


def test_even_the_test_sets_own_games_give_none_of_its_positions(rows, monkeypatch):
    monkeypatch.setattr(positions, "_TRAINING", positions._TEST)
    assert {row["id"] for row in rows}.isdisjoint(row["id"] for row in puzzles.generate(900, 0))


def test_the_validation_set_is_frozen_and_apart_from_all_else(rows, monkeypatch):
    validation = puzzles.validation_set()
    exact = json.dumps([row | {"values": None} for row in validation], sort_keys=True)
    assert hashlib.sha256(exact.encode()).hexdigest()[:16] == "1ff02224b57c7ab9"
    monkeypatch.setattr(positions, "_TRAINING", positions._VALIDATION)  # its very own games
    everything = [*rows, *validation, *puzzles.generate(500, seed=0)]
    assert len({row["prompt"] for row in everything}) == 2500


def test_a_changed_row_does_not_change_the_test_set(rows):
    puzzles.test_set()[0]["values"].clear()
    assert puzzles.test_set()[0]["values"] == rows[0]["values"] != []


def test_every_move_is_read_by_its_number_and_by_its_name(rows):
    for row in rows[:100]:
        menu = re.findall(r"^(\d+)\) (.*)", row["prompt"], re.MULTILINE)
        for (number, name), regret in zip(menu, regrets(row), strict=True):
            for reply in (f"Move: {number}", name, f"{number}) {name}"):
                assert puzzles.score(row, reply) == regret
        assert puzzles.score(row, "Move: 99") == regrets(row).max()


def test_the_reward_takes_text_and_chats():
    def chat(content):
        return [{"role": "assistant", "content": content}]

    parts = [{"type": "thinking", "text": "Move: 1"}, {"type": "text", "text": "stop"}]
    told = [*chat("stop"), {"role": "tool", "content": "1"}]
    completions = ["stop", "1", "", chat("2"), chat(None), chat(parts), told]
    columns = {key: [value] * len(completions) for key, value in ROW.items()}
    rewards = puzzles.reward(completions=completions, trainer_state=object(), **columns)
    assert rewards == [0, -0.25, -0.25, 0, -0.25, 0, 0]


@pytest.mark.parametrize(
    "completion",
    [
        {"role": "assistant", "content": "stop"},
        ({"role": "model", "content": "stop"},),
        [{"role": "assistant", "content": [{"type": "output_text", "text": "stop"}]}],
        [{"role": "assistant", "content": [{"type": "reasoning_text", "text": "Move: 1"}, "2"]}],
        [{"role": "assistant", "content": ["Move: 2", {"type": "text", "text": "Good luck"}]}],
        np.array([{"role": "assistant", "content": np.array([{"type": "text", "text": "2"}])}]),
        [{"role": "assistant", "content": np.array(["Move: 2", {"type": "text", "text": "Bye"}])}],
        [{"role": "assistant", "content": "stop", "tool_calls": np.array([])}],
    ],
)
def test_messages_of_other_forms_are_read(completion):
    assert puzzles.reward([completion], moves=[ROW["moves"]], values=[ROW["values"]]) == [0]


@pytest.mark.parametrize(
    "completion",
    [
        [],
        None,
        [{"role": "user", "content": "stop"}],
        [{"from": "gpt", "value": "stop"}],
        [{"role": "model", "parts": [{"text": "stop"}]}],
        [{"role": "assistant", "text": "stop", "tool_calls": None}],
        [{"role": "assistant", "content": 2}],
        [{"role": "assistant", "content": [{"type": "speech", "text": "stop"}]}],
        [{"role": "assistant", "content": [{"type": "text", "value": "stop"}]}],
    ],
)
def test_a_message_that_cannot_be_read_is_refused_and_not_scored(completion):
    with pytest.raises(agents.InputError):
        puzzles.reward([completion], moves=[ROW["moves"]], values=[ROW["values"]])


def test_a_draft_earns_nothing_in_reasoning_that_the_prompt_opened():
    def paid(prompt, completion):
        columns = {key: [value] for key, value in ROW.items()}
        return puzzles.reward(completions=[completion], prompts=[prompt], **columns)[0]

    draft, opened = "Move: 2\nNow for the paws, which", "Which?<|im_start|>assistant\n<think>\n"
    assert paid(opened, draft) == paid([{"role": "assistant", "content": "<think>"}], draft) < 0
    assert paid("Which?", draft) == paid([{"role": "user", "content": "<think>"}], draft) == 0
    assert paid(opened, f"{draft}</think>2") == 0
    assert paid(opened, [{"role": "assistant", "reasoning_content": "Hm.", "content": "2"}]) == 0
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "2"}]
    assert paid(opened, [{"role": "assistant", "content": parts}]) == 0
    assert (
        paid([{"role": "assistant", "content": [{"type": "text", "text": "<think>"}]}], draft) < 0
    )
    assert puzzles.score(ROW | {"prompt": opened}, draft) == 0.25


@pytest.mark.parametrize("moves", [None, float("nan"), "", [], ["e4", "d4"], ["go", "stop"]])
def test_another_tasks_row_gets_no_reward(moves):
    columns = {"moves": [moves, ROW["moves"]], "values": [None, ROW["values"]]}
    assert puzzles.reward([object(), "1"], **columns) == [None, -0.25]


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        str,
        json.dumps,
        lambda items: str(np.array(items)),
        lambda items: str(list(np.array(items))),
    ],
)
def test_rows_are_read_as_arrays_and_as_a_csv_files_text(rows, form):
    for row in [*rows[:20], ROW | {"values": [1e-5, 0.0]}]:
        changed = {key: form(row[key]) for key in ROW}
        assert [puzzles.score(changed, move) for move in row["moves"]] == pytest.approx(
            regrets(row), abs=1e-7
        )


def test_more_replies_to_the_same_puzzles_narrow_no_interval(rows):
    once = puzzles.report(rows[:20], ["Move: 1"] * 20)
    assert puzzles.report(rows[:20] * 4, ["Move: 1"] * 80) == once


def test_a_report_prints_as_a_table(rows):
    report = puzzles.report(rows[:40], ["Move: 1"] * 40)
    lines = repr(report).splitlines()
    assert lines[2].split()[:3] == ["all", "40", f"{report['regret']:.4f}"]
    assert len(lines) == 8 and json.loads(json.dumps(report)) == report


def test_the_report_has_the_figures_of_each_group():
    rows = [ROW | {"kind": "flip_or_stop", "difficulty": d} for d in ("easy", "easy", "hard") * 2]
    report = puzzles.report(rows, ["stop", "flip", "banana", "stop", "stop", "flip"])
    assert (report["regret"], report["best"]) == (0.125, 0.5)
    assert report["no_move"] == pytest.approx(1 / 6)
    assert report["best_ci95"] == pytest.approx([0.1181, 0.8819], abs=1e-4)  # Clopper-Pearson
    assert report["regret_ci95"][0] < 0.125 < report["regret_ci95"][1]
    easy, hard = report["by_difficulty"].values()
    assert (easy["puzzles"], easy["best"], hard["regret"], hard["no_move"]) == (4, 0.75, 0.25, 0.5)
    assert list(report["by_kind"]) == ["flip_or_stop"]


def test_agents_and_functions_are_scored_alike(rows):
    some = [row for row in rows if row["rules"]["num_players"] == 1][:40]
    best = {row["prompt"]: row["moves"][regrets(row).argmin()] for row in some}
    perfect = puzzles.evaluate(lambda prompts: [best[p] for p in prompts], some, batched=True)
    assert perfect == puzzles.evaluate("optimal", some)
    assert (perfect["regret"], perfect["best"]) == (0, 1)
    chance = np.mean([regrets(row).mean() for row in some])
    assert puzzles.evaluate("random", some)["regret"] == pytest.approx(chance)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: puzzles.score(ROW, None), "must be text"),
        (lambda: puzzles.reward(["stop"]), "columns"),
        (lambda: puzzles.reward(["stop"], moves=[ROW["moves"]], values=[None]), "'values'"),
        (lambda: puzzles.score(ROW | {"values": [0.5]}, "stop"), "'values'"),
        (lambda: puzzles.score(ROW | {"values": [0.5, np.nan]}, "stop"), "'values'"),
        (lambda: puzzles.score(ROW | {"moves": ["e4", "d4"]}, "stop"), "'moves'"),
        (lambda: puzzles.score({"question": "1 + 1"}, "2"), "'moves'"),
        (lambda: puzzles.report([ROW], ["stop"]), "'kind'"),
        (lambda: puzzles.evaluate("random", [ROW | {"rules": "{}"}]), "'rules'"),
        (lambda: puzzles.report([ROW], []), "one text for each"),
        (lambda: puzzles.report([], []), "no puzzles"),
        (lambda: puzzles.evaluate("random", batched=True), "for a function"),
        (lambda: puzzles.evaluate(agents.TextAgent(str, "voila_lours")), "must be a function"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
