"""The manual's snippets run, and its links, flags and limits are real."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from zoobreak.train import run
from zoobreak.train.__main__ import COMMANDS
from zoobreak.train.methods.ppo.settings import Settings
from zoobreak.train.runs.method import Method

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def parser_of(command, method=None, *_):
    if command == "train":
        return run.build_parser(method and Method(method))
    return import_module(f"zoobreak.train.{command}").build_parser()


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "snippet"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def test_commands_use_flags_that_exist():
    text = "\n".join(block for page in PAGES for block in blocks(page, "(?:sh|bash)"))
    commands = re.findall(r"(?m)^zoobreak (\w+)(.*)", text.replace("\\\n", " "))
    assert len(commands) > 10
    for name, flags in commands:
        words = shlex.split(re.sub(r"\$\w+", "0", flags), comments=True)
        if name == "train" and ":" in words[0].partition(",")[0]:
            words[0] = "dqn"  # It stands in for the reader's own.
        parser_of(name, *words).parse_args([word for word in words if word != "--help"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    text = (ROOT / "docs" / "training.md").read_text() + parser_of("ppo").format_help()
    spellings = {name: rf"`{name}`|--{name.replace('_', '-')}\b" for name in Settings.model_fields}
    assert [name for name, pattern in spellings.items() if not re.search(pattern, text)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_explained(command):
    assert [action.dest for action in parser_of(command)._actions if not action.help] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_teaches_one_spelling(page):
    code = "\n".join(blocks(page, "(?:python|sh|bash)"))
    assert not re.findall(r"(?m)^(?:from|import) (?:envs|agents|train)\b", code)
