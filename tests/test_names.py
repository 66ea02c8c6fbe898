"""Every promised name explains itself and its arguments."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import get_origin

import pytest

from docs.site.promised import CONSTRUCTED, MEMBERS, MODULES, sections

ROOT = Path(__file__).parents[1]
PROMISED = {name: members for names in sections().values() for name, members in names.items()}


def unexplained(value):
    """The arguments that have no entry in the docstring."""
    function = value.__init__ if inspect.isclass(value) else value
    if not inspect.isfunction(function):
        return []
    text = f"{inspect.getdoc(value)}\n{inspect.getdoc(function)}"
    return [
        name
        for name in inspect.signature(function).parameters
        if name != "self"
        if not re.search(rf"^    \**{name}: ", text, re.MULTILINE)
    ]


@pytest.mark.parametrize("name", PROMISED)
def test_a_promised_name_is_explained(name):
    value = resolve_name(name)
    assert value.__doc__ or get_origin(value)  # An alias of a type can have only a comment.
    if name in CONSTRUCTED or inspect.isfunction(value):
        assert unexplained(value) == []
    for member in (getattr(value, member) for member in PROMISED[name]):
        assert member.__doc__ and unexplained(member) == [], member


def test_every_public_module_is_promised():
    commands = {f"zoobreak.train.{file.stem}" for file in ROOT.glob("train/[!_]*.py")}
    assert commands <= set(MODULES) and {*MEMBERS, *CONSTRUCTED} <= set(PROMISED)


def test_the_manual_uses_only_promised_names():
    text = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    used = re.findall(r"(?<![\w./])((?:envs|agents)\.\w+)[(`]", text)
    known = {name.removeprefix("zoobreak.") for name in (*PROMISED, *MODULES)}
    assert used and not set(used) - known
