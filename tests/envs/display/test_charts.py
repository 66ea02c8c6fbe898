"""Our charts need no backend, and leave the user's choice of one as it is."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os
from zoobreak.train.console.plots import Line, Panel, panels_picture
assert panels_picture([Panel("wins", False, [Line([1, 2], [0.1, 0.2])])]).startswith(b"\\x89PNG")
import matplotlib
print(os.environ["MPLBACKEND"], dict.get(matplotlib.rcParams, "backend"))
"""


@pytest.mark.parametrize("backend", ["svg", "module://absent", "inline_of_another_environment"])
def test_a_chart_is_drawn_under_any_backend(backend):
    variables = os.environ | {"MPLBACKEND": backend}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables, text=True)
    variable, in_force = output.split()[:2]
    assert variable == backend
    assert (in_force == backend) == (backend != "inline_of_another_environment")
