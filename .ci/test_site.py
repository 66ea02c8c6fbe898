"""The site that `make docs` has built shows the promised names, and a dead link would fail it."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import is_typeddict

import pytest

from docs.site.promised import MODULES, sections
from zoobreak.train.__main__ import COMMANDS

ROOT = Path(__file__).parents[1]


def headings(page):
    return set(re.findall(r'<h\d id="(zoobreak[^"]*)"', (ROOT / "site" / page).read_text()))


def test_the_api_reference_has_exactly_the_promised_names():
    promised = set()
    for name, members in (item for names in sections().values() for item in names.items()):
        keys = resolve_name(name).__annotations__ if is_typeddict(resolve_name(name)) else ()
        promised |= {name, *(f"{name}.{member}" for member in (*members, *keys))}
    titles = {module.replace(".", "") for module in MODULES}
    assert headings("reference.html") - titles == promised


def test_the_command_reference_has_every_command():
    assert headings("commands.html") == {f"zoobreak-{name}" for name in COMMANDS}


@pytest.mark.parametrize("link", ["index.md#here", "index.md#gone", "gone.md"])
def test_a_dead_link_or_anchor_fails_the_build(link, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/index.md").write_text(f"# Here\n\n[a link]({link})")
    (tmp_path / "mkdocs.yml").write_text(
        f"{{INHERIT: '{ROOT}/mkdocs.yml', hooks: [], plugins: [], nav: [index.md]}}"
    )
    built = subprocess.run([sys.executable, "-m", "mkdocs", "build"], cwd=tmp_path)
    assert (built.returncode != 0) == ("gone" in link)
