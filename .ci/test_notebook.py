"""The quickstart runs in a real kernel, from an installed wheel, without an error or a warning.

Only `.ci/run wheel` runs these tests, as they need a package index. They install the last commit.
"""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOK = json.loads((ROOT / "examples/quickstart.ipynb").read_text(encoding="utf-8"))
CODE = ["".join(cell["source"]) for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code"]
JUPYTER = ["ipykernel==7.4.0", "ipython==9.19.1", "jupyter_client==8.10.0", "nbclient==0.11.0"]
IS_INSTALLED = "import sys, zoobreak\nassert zoobreak.__file__.startswith(sys.prefix)"

pytestmark = pytest.mark.xdist_group("notebook")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The folders of this environment's libraries and of Jupyter. Neither gives Zoobreak."""
    jupyter = tmp_path_factory.mktemp("jupyter")
    pip("install", "--constraint", ROOT / "constraints.txt", "--target", jupyter, *JUPYTER)
    return f"{sysconfig.get_path('purelib')}\n{jupyter}\n"


@pytest.fixture
def python(libraries, tmp_path):
    """The Python of a new environment, with empty caches and no Jupyter settings."""
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(libraries)
    return tmp_path / "venv/bin/python"


def clone(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    return folder


def outputs_of(sources, python, folder):
    """Runs these cells in a kernel, and returns the outputs of each."""
    blank = next(cell for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code")
    cells = [blank | {"id": f"cell-{i}", "source": source} for i, source in enumerate(sources)]
    file = folder / "run.ipynb"
    file.write_text(json.dumps(NOTEBOOK | {"cells": cells}))
    own = ("XDG_CACHE_HOME", "IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")
    variables = os.environ | dict.fromkeys(own, str(folder / "home")) | {"PYTHONPATH": ""}
    # Matplotlib's first import builds its font cache, and says so on a slow machine.
    program = "import matplotlib.font_manager; from nbclient.cli import main; main()"
    command = [python, "-c", program, "--inplace", "--allow-errors", file]
    subprocess.run(command, cwd=folder, env=variables, check=True)
    return [cell["outputs"] for cell in json.loads(file.read_text(encoding="utf-8"))["cells"]]


def complaints(outputs):
    return [one for one in outputs if one["output_type"] == "error" or one.get("name") == "stderr"]


def test_it_is_stored_without_outputs():
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in NOTEBOOK["cells"])


def test_it_runs_from_a_wheel_without_complaint(python, tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, clone(tmp_path / "clone"))
    pip("--python", python, "install", "--no-deps", "--ignore-installed", *tmp_path.glob("*.whl"))

    faulty = ["import warnings; warnings.warn('a warning')", "1 / 0"]
    *cells, warned, raised = outputs_of([*CODE, IS_INSTALLED, *faulty], python, tmp_path)
    outputs = [output for cell in cells for output in cell]
    assert complaints(outputs) == []
    assert complaints(warned) and complaints(raised)
    assert cells[0] == [], "pip ran, though Zoobreak was there"

    shown = [output["data"] for output in outputs if "data" in output]
    assert sum("image/png" in data for data in shown) == 6  # 2 games, 3 runs and the critic
    assert sum("95% interval" in "".join(data["text/plain"]) for data in shown) == 2


def test_its_first_cell_installs_from_a_clone(python, tmp_path):
    clone(tmp_path / "zoobreak")
    installing, importing = outputs_of([CODE[0], IS_INSTALLED], python, tmp_path)
    assert importing == [], installing
