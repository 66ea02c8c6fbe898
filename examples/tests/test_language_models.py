"""The puzzles through Inspect and TRL."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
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


def test_inspect_finds_the_task_and_reports_our_figures():
    rows = puzzles.test_set()[:30]
    replies = {row["prompt"]: [*row["moves"], "banana"][n % 3] for n, row in enumerate(rows)}

    def answer(messages, *_):
        output = ModelOutput.from_content("mockllm", replies[messages[-1].text])
        output.usage = ModelUsage()  # Without it, the mock downloads a tokenizer.
        return output

    model = get_model("mockllm/model", custom_outputs=answer)
    (log,) = inspect_eval("zoobreak/puzzles", model, limit=len(rows), display="none")
    assert log.status == "success"
    shown = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    ours = puzzles.report(rows, list(replies.values()))
    assert shown["regret"] == pytest.approx(ours["regret"])
    assert shown["no_move"] == pytest.approx(ours["no_move"]) != 0
    assert shown["tile/best_high"] == pytest.approx(ours["by_kind"]["tile"]["best_ci95"][1])
    assert shown["hard/best"] == pytest.approx(ours["by_difficulty"]["hard"]["best"])


def test_neither_library_is_imported_unless_it_is_used():
    check = (
        "import sys; from zoobreak.agents import puzzles; puzzles.generate(1, 0); "
        "assert not {'inspect_ai', 'trl', 'transformers', 'datasets', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_dataset_keeps_the_rows_whole():
    rows = puzzles.generate(50, seed=0)
    assert Dataset.from_list(rows).to_list() == rows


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
    assert trainer.state.global_step == len(calls) == 2
    for completions, rewards in calls:
        assert isinstance(completions[0], form) and len(rewards) == 4 and min(rewards) < 0
    printed = capsys.readouterr().out
    assert "before: regret" in printed and "after: regret" in printed
