"""Prints each library that users install as `name==floor`, from pyproject.toml."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
# examples/requirements.txt pins the floors of the other extras.
extras = [project["optional-dependencies"][name] for name in ("openspiel", "ray")]
for requirements in (project["dependencies"], *extras):
    for requirement in requirements:
        name, floor = requirement.partition(",<")[0].split(">=")
        print(f"{name}=={floor}")
