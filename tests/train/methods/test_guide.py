"""The page "Benchmark your own method", followed in a folder that has its own train.py."""

import json
import re
import subprocess
import sys

import pytest

from tests.train.sweeps import tiny


def first_block(language):
    page = (tiny.ROOT / "docs/methods.md").read_text()
    return re.search(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[1]


@pytest.mark.slow
def test_the_guide_leads_to_a_comparison(tmp_path):
    (tmp_path / "train.py").write_text("raise SystemExit('the wrong train was imported')")
    (tmp_path / "mine.py").write_text(first_block("python"))
    (tmp_path / "compare.yaml").write_text(first_block("yaml"))
    command = f"{sys.exec_prefix}/bin/{first_block('sh')} --workers 1".split()
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "difference from ppo" in done.stdout
    assert max(map(len, (done.stdout + done.stderr).splitlines())) <= 80
    results = json.loads((tmp_path / "runs/compare/sweep.json").read_text())
    (task,) = results["tasks"]
    assert not results["overshoots"] and (tmp_path / "runs/compare/short-duel/mine").is_dir()
    assert task["ppo"][1]["normalised"] > 0.5
