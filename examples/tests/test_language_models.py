"""The puzzles through Inspect and TRL."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
import torch
from datasets import Dataset
from inspect_ai import Epochs
from inspect_ai import eval as inspect_eval
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from zoobreak.agents import puzzles

EXAMPLES = Path(__file__).parents[1]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """Untrained, but with a real tokenizer and chat template."""
    folder = tmp_path_factory.mktemp("model")
    sizes = {"hidden_size": 18, "intermediate_size": 16, "num_hidden_layers": 1, "head_dim": 2}
    config = AutoConfig.from_pretrained(MODEL, **sizes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.float32).save_pretrained(folder)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(folder)
    return str(folder)


def inspected(answer, limit, **settings):
    """Returns the log of a model whose output is `answer(prompt)`."""

    def output(messages, *_):
        given = answer(messages[-1].text)
        given = ModelOutput.from_content("mockllm", given) if isinstance(given, str) else given
        given.usage = ModelUsage()  # Without it, the mock downloads a tokenizer.
        return given

    model = get_model("mockllm/model", custom_outputs=output, memoize=False)
    (log,) = inspect_eval("zoobreak/puzzles", model, limit=limit, display="none", **settings)
    assert log.status == "success"
    return log


def figures(log):
    (scores,) = log.results.scores
    return {name: metric.value for name, metric in scores.metrics.items()}


def test_inspect_finds_the_task_and_reports_our_figures():
    rows = puzzles.test_set()[:30]
    replies = {row["prompt"]: [*row["moves"], "banana"][n % 3] for n, row in enumerate(rows)}
    shown = figures(inspected(replies.get, len(rows)))
    ours = puzzles.report(rows, list(replies.values()))
    assert shown["regret"] == pytest.approx(ours["regret"])
    assert shown["no_move"] == pytest.approx(ours["no_move"]) != 0
    assert shown["tile/best_high"] == pytest.approx(ours["by_kind"]["tile"]["best_ci95"][1])
    assert shown["hard/best"] == pytest.approx(ours["by_difficulty"]["hard"]["best"])


@pytest.mark.parametrize("reducers", [None, [], "max", ["pass_at_2", "at_least_1", "mode"]])
def test_epochs_give_each_puzzles_mean_under_any_reducer(reducers):
    rows = puzzles.test_set()[:4]
    turns = {row["prompt"]: iter(row["moves"][:2] * 2) for row in rows}
    log = inspected(lambda prompt: next(turns[prompt]), len(rows), epochs=Epochs(4, reducers))
    ours = puzzles.report(rows * 2, [row["moves"][place] for place in (0, 1) for row in rows])
    assert ours["puzzles"] == 4 and not log.reductions
    shown = [figures(log)[name] for name in ("regret", "regret_low", "regret_high", "best")]
    assert shown == pytest.approx([ours["regret"], *ours["regret_ci95"], ours["best"]])


@pytest.mark.parametrize(
    ("content", "no_move"),
    [
        ("A first guess.\nMove: 1\nNow for the paws, which", 1),
        ("A first guess.</think>Move: 1\nIt is best since", 0),
        ([ContentReasoning(reasoning="Hm."), ContentText(text="Move: 1\nIt is best since")], 0),
    ],
)
def test_a_reply_that_was_cut_off_counts_once_its_reasoning_has_ended(content, no_move):
    log = inspected(lambda _: ModelOutput.from_content("mockllm", content, "max_tokens"), 1)
    assert figures(log)["no_move"] == no_move


def test_the_manuals_command_scores_a_log_again():
    log = inspected(lambda _: "Move: 1", 4, epochs=2)
    right = figures(log)
    for sample in log.samples:  # as if an earlier release had not understood the replies
        sample.scores["exact_regret"].value = {"regret": 1.0, "best": 0.0, "no_move": 1.0}
    log.results.scores[0].metrics["regret"].value = 1.0
    write_eval_log(log, "old.eval")
    page = (EXAMPLES.parent / "docs" / "words.md").read_text(encoding="utf-8")
    command = re.search(r"^inspect score .*", page, re.MULTILINE)[0].replace("LOG", "old").split()
    subprocess.run([Path(sys.executable).with_name("inspect"), *command[1:]], check=True)
    assert figures(read_eval_log(command[-1])) == pytest.approx(right)


def test_neither_library_is_imported_unless_it_is_used():
    check = (
        "import sys; from zoobreak.agents import puzzles; puzzles.generate(1, 0); "
        "assert not {'inspect_ai', 'trl', 'transformers', 'datasets', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_dataset_keeps_the_rows_whole():
    rows = puzzles.generate(50, seed=0)
    assert Dataset.from_list(rows).to_list() == rows


@pytest.mark.parametrize("form", ["numpy", "torch", "csv"])
def test_a_dataset_in_another_form_gives_the_same_figures(form):
    rows, replies = puzzles.test_set()[:20], ["Move: 2"] * 20
    dataset = Dataset.from_list(rows)
    if form == "csv":
        dataset.to_csv("rows.csv")
        dataset = Dataset.from_pandas(pandas.read_csv("rows.csv"))
    else:
        dataset = dataset.with_format(form)
        ours, theirs = (puzzles.evaluate("scripted", one)["regret"] for one in (rows, dataset))
        assert theirs == pytest.approx(ours, abs=1e-6)
    regrets = [-puzzles.score(row, "Move: 2") for row in rows]
    for columns in dataset[:], {key: dataset[key] for key in ("moves", "values")}:
        assert puzzles.reward(replies, **columns) == pytest.approx(regrets, abs=1e-6)
    assert puzzles.report(dataset, replies)["best"] == puzzles.report(rows, replies)["best"]


@pytest.mark.parametrize(("flags", "form"), [([], list), (["--plain"], str)])
def test_grpo_takes_two_steps_on_our_reward(flags, form, tiny_model, monkeypatch, capsys):
    calls, real = [], puzzles.reward

    def reward(completions, **columns):
        calls.append((completions, real(completions, **columns)))
        return calls[-1][1]

    monkeypatch.setattr(puzzles, "reward", reward)
    brief = ["--model", tiny_model, "--reply-tokens", "2", "--test-rows", "2"]
    monkeypatch.setattr(sys, "argv", ["trl_grpo.py", *brief, *flags])
    trainer = runpy.run_path(EXAMPLES / "trl_grpo.py", run_name="__main__")["trainer"]
    assert trainer.state.global_step == len(calls) == 2 and trainer.scale_rewards == "none"
    for completions, rewards in calls:
        assert isinstance(completions[0], form) and len(rewards) == 4 and min(rewards) < 0
    printed = capsys.readouterr().out
    assert "before: regret" in printed and "after: regret" in printed
