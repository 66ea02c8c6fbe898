"""A track can be read at a glance, and no output says more or less than was measured."""

import csv
import json

import pytest

import zoobreak
from tests.train.figures import legend_of
from tests.train.sweeps import tiny
from zoobreak.envs.inputs.files import read_results
from zoobreak.train.benchmark import benchmark, main, print_benchmark
from zoobreak.train.report import report
from zoobreak.train.tracks.results import PUBLISHED

SHOWING = tiny.SHOWING["train"]
STORED = read_results(PUBLISHED)
NAMES = ["my_project.methods:train,learning_rate=0.003", "ppo,epochs=2", "mine:train"]
VERDICTS = {"clearly better": "+", "clearly worse": "-", "not clear": "?"}


def with_rows_of_a_user(track, names):
    """The last one has failures, and is not comparable."""
    own = [track["rows"][0] | {"name": name, "published": False} for name in names]
    caveats = ["it has finished 3 of the 5 seeds", "it passed its budget by over 10%"]
    own[-1] |= {"comparable": False, "caveats": caveats, "simulated_per_move": 20}
    gaps = [
        {"name": name, "published": row["name"], "ci95": [0, 1], "verdict": verdict}
        for name, verdict in zip(names, VERDICTS, strict=False)
        for row in track["rows"]
    ]
    failures = [{"path": f"a-task/mine/seed-{n}", "error": f"{n} words " * 50} for n in range(4)]
    tracks = [track | {"rows": own + track["rows"], "differences": gaps}]
    return STORED | {"tracks": tracks, "failures": failures}


@pytest.mark.parametrize("methods", [1, 2, 3])
@pytest.mark.parametrize("track", STORED["tracks"], ids=lambda track: track["name"])
def test_a_track_is_one_table_on_one_screen(track, methods, capsys):
    print_benchmark(with_rows_of_a_user(track, NAMES[:methods]))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 30 and max(map(len, lines)) <= 80  # The command adds where the files are.
    (rule,) = (number for number, line in enumerate(lines) if line.startswith("---"))
    heading, rows = " ".join(lines[:rule]), lines[rule + 1 :][: len(track["rows"]) + methods]
    assert all(word in heading for part in track["rows"][0]["parts"] for word in part.split())
    assert sorted(row[0] for row in rows if row[0] != " ") == list(["*", "AB", "ABC"][methods - 1])
    assert all(row.endswith(" " + "+-?"[:methods]) for row in rows if row[0] == " ")
    scores = [float(next(w for w in row.split() if w.startswith("0."))) for row in rows]
    assert scores == sorted(scores, reverse=not track["lower_is_better"])


def test_a_quick_look_leaves_out_what_says_nothing(tmp_path, quick, no_picture, capsys):
    main([SHOWING, "--track", "generalisation", "--seeds", "1", "--out", str(tmp_path)])
    printed, page = capsys.readouterr().out, (tmp_path / "benchmark.md").read_text("utf-8")
    assert len(printed.splitlines()) <= 30 and "benchmark.md" in printed and "–" not in printed
    for text in (printed, page):
        assert not any(words in text for words in ("no interval", "IQM", "clearly", "yours is"))
        assert f"Zoobreak {zoobreak.__version__}" in text


def test_under_another_budget_no_part_has_a_budget_that_it_never_had(tmp_path, quick, figures):
    results = benchmark(SHOWING, tmp_path, tracks="efficiency", seeds=2, steps=300)
    assert sum("seed-" in path for path in quick) == 2 * 2  # Equal runs are trained once.
    assert "300 decisions" in str(results) and "10k" not in str(results)
    for kind, start in (("md", "\n**"), ("tex", r"\begin{table}")):
        tables = (tmp_path / f"benchmark.{kind}").read_text("utf-8").split(start)
        own = [table for table in tables if "showing" in table]
        assert " 300 " in own[0] and not any("10k" in table for table in own)
        assert any("10k" in table for table in tables)
    lines = csv.DictReader((tmp_path / "benchmark.csv").read_text().splitlines())
    assert [line["part"] for line in lines if line["published"] == "False"] == ["", "300"]
    _, curves = figures[-1].axes
    assert curves.get_xlabel() == "decisions in training" and curves.get_xlim()[1] < 400


@pytest.mark.parametrize("track", ["efficiency", "generalisation"])
@pytest.mark.slow
def test_few_seeds_get_lines_beside_the_published_bands(track, tmp_path, quick, figures):
    results = benchmark(SHOWING, tmp_path, tracks=track, seeds=2)
    published = [row for row in results["tracks"][0]["rows"] if row["published"] and row["curve"]]
    for axes in figures[-1].axes:
        assert len(axes.collections) == len(published)
        assert sum(line.get_alpha() is not None for line in axes.lines) == 2
    assert legend_of(figures[-1])[-2:] == ["each seed", "95% interval of the mean"]


def test_every_result_is_saved_before_anything_is_drawn(tmp_path, quick, no_picture, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("zoobreak.train.sweeps.report.plot.curves_picture", lambda *_: 1 / 0)
        benchmark(SHOWING, tmp_path, tracks="generalisation", seeds=1)
    assert (tmp_path / "sweep/curves.csv").exists() and (tmp_path / "benchmark.tex").exists()
    assert json.loads((tmp_path / "benchmark.json").read_text()) == report(tmp_path)
