"""The example that compares estimates of the policy gradient, run briefly."""

import re
import runpy
from pathlib import Path

import pytest
from PIL import Image

EXAMPLE = Path(__file__).parents[1] / "examples" / "gradient_estimates.py"


@pytest.mark.slow
def test_true_advantages_point_along_the_exact_gradient(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [EXAMPLE.name, "--brief"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out

    def cosines(name):  # at each checkpoint, with the larger batch
        return [float(found) for found in re.findall(rf"{name} .* 256: +(\S+)", printed)]

    true, noisy = cosines("true advantages"), cosines("mean baseline")
    assert len(true) == 3 and min(true) > 0.9
    assert all(one > other for one, other in zip(true, noisy, strict=True))
    assert Image.open("gradient_estimates.png").width > 1000
