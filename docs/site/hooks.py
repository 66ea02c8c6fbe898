"""What MkDocs adds to the pages: the README as the front page, the references, and source files."""

import os
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, is_typeddict

from mkdocs.structure.files import File, Files
from promised import CONSTRUCTED, sections

from zoobreak.train.__main__ import COMMANDS, module_of

ROOT = Path(__file__).parents[2]
_LINK_OUT_OF_DOCS = re.compile(r"\]\(\.\./([^)#]+)\)")


def on_files(files: Files, config: Any) -> Files:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    readme = re.sub(r"\]\((?!docs/|https?:|#)", "](../", readme)
    files.append(File.generated(config, "index.md", content=re.sub(r'([("])docs/', r"\1", readme)))
    for page in files.documentation_pages():
        for name in _LINK_OUT_OF_DOCS.findall(page.content_string):
            if (ROOT / name).exists() and _copy_of(name) not in files.src_uris:
                files.append(File.generated(config, _copy_of(name), content=_text(ROOT / name)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    generated = {"reference.md": _api_reference, "commands.md": _command_reference}
    markdown += generated.get(page.file.src_uri, str)()
    return _LINK_OUT_OF_DOCS.sub(lambda link: f"]({_copy_of(link[1])})", markdown)


def _copy_of(name: str) -> str:
    """Returns where the site holds a file of the repository, so that a browser shows it as text."""
    return f"source/{name.lstrip('.')}.txt"


def _text(path: Path) -> str:
    """Returns a file's content, or the names in a folder."""
    if path.is_dir():
        return "\n".join(sorted(file.name for file in path.glob("[!_]*")))
    return path.read_text(encoding="utf-8")


def _api_reference() -> str:
    lines = []
    for title, names in sections().items():
        lines.append(f"\n## {title}\n")
        for name, members in names.items():
            shown = _keys(resolve_name(name)) or members
            options = {"members": shown, "inherited_members": shown}
            options |= {"merge_init_into_class": name in CONSTRUCTED}
            lines.append(f"::: {name}\n    options: {options}\n")
    return "\n".join(lines)


def _keys(value: object) -> list[str]:
    return list(value.__annotations__) if is_typeddict(value) else []


def _command_reference() -> str:
    os.environ["COLUMNS"] = "90"
    parsers = [import_module(module_of(name)).build_parser() for name in COMMANDS]
    return "".join(f"\n## {p.prog}\n\n```text\n{p.format_help()}```\n" for p in parsers)
