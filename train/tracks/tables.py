"""The benchmark's tables, for the terminal, for Markdown, for LaTeX and as CSV."""

from collections.abc import Iterator
from typing import Any

from zoobreak.agents.evaluation.display import wrapped
from zoobreak.agents.evaluation.labels import short_labels
from zoobreak.train.console.tables import (
    Report,
    Table,
    csv_table,
    figure_text,
    interval_cells,
    margin_text,
    print_lines,
)
from zoobreak.train.runs.record import TITLES
from zoobreak.train.sweeps.report.tables import (
    EFFORT_CAPTION,
    count_text,
    effort_table,
    failure_notes,
    release_notes,
)
from zoobreak.train.tracks.format import BenchmarkResults, TrackResults, TrackRow, TrackScore

PICTURE = "benchmark.png"
FILES = ("benchmark.json", "benchmark.csv", "benchmark.md", "benchmark.tex", PICTURE)
NOT_COMPARABLE = "not comparable"
BUDGET_CHANGED = "the budget was changed"
_EFFORT = ("decisions", "moves_played", "simulated_per_move", "cpu_seconds")
_LONGEST_NAME = 32


def title(track: TrackResults) -> str:
    return f"{track['name']}_v{track['version']}"


def label(document: BenchmarkResults, row: TrackRow) -> str:
    """Returns a row's name with its marks, as a user's `ppo` stands beside the published one."""
    name, marks = row["name"], ["best known"] * (row["kind"] == "best known")
    if not row["published"]:
        own = (one["name"] for one in document["tracks"][0]["rows"] if not one["published"])
        name = short_labels(own, _LONGEST_NAME)[name]
        marks.append("this run" if row["comparable"] else NOT_COMPARABLE)
    if row.get("simulated_per_move"):
        marks.append("searches")
    return f"{name} ({', '.join(marks)})" if marks else name


def print_benchmark(document: BenchmarkResults) -> None:
    """Prints a table for each track, with your rows among the published ones, and their caveats.

    Args:
        document: What `benchmark` returns, or the content of a benchmark.json.
    """
    print_lines(benchmark_lines(document))


def benchmark_lines(document: BenchmarkResults) -> list[str]:
    tables = [line for track in document["tracks"] for line in _ranking(track).lines()]
    return [*tables, *(line for note in _notes(document, False) for line in wrapped(note))]


def benchmark_report(document: BenchmarkResults) -> Report:
    tables = [table.trimmed() for table in _track_tables(document) if table.rows]
    notes = ["Intervals are over training seeds for methods, and over deals for the other agents."]
    notes += _notes(document, True)
    return Report("Benchmark", ("The tracks", PICTURE), _overview(document), tables, notes)


def as_csv(document: BenchmarkResults) -> str:
    """Returns a line for each track, agent and part. The headline has no part."""
    lines = []
    for track in document["tracks"]:
        for row in track["rows"]:
            line: dict[str, Any] = {"track": track["name"], "version": track["version"]}
            line |= {"agent": row["name"], "published": row["published"]}
            line |= {"comparable": row["comparable"], "note": _caveat(row)}
            line |= {"seeds": len(row["seeds"]) or None, "measure": track["score"]}
            effort = {key: row.get(key) for key in _EFFORT}
            for part, one in {"": row, **row["parts"]}.items():
                score = {"part": part, "score": one["score"]} | interval_cells("", one["ci95"])
                lines.append(line | score | effort)
    return csv_table(lines)


def _overview(document: BenchmarkResults) -> Table:
    tracks = document["tracks"]
    cells: dict[tuple[bool, bool, str], dict[str, str]] = {}
    for track in tracks:
        for row in track["rows"]:
            name, cell = label(document, row), _with_margin(track, row)
            if row["kind"] == "best known":
                name, cell = "best known play", f"{cell} ({row['name']})"
            key = row["published"], row["kind"] != "method", name
            cells.setdefault(key, {})[title(track)] = cell
    rows = [
        [key[2], *(cells[key].get(title(track), figure_text(None)) for track in tracks)]
        for key in sorted(cells, key=lambda key: key[:2])
    ]
    header = [f"{title(track)}: {TITLES[track['score']]}" for track in tracks]
    return Table("Headline figures (± holds the 95% interval)", ["agent", *header], rows)


def _ranking(track: TrackResults) -> Table:
    """Returns the rows from best to worst. A single row of the user's is compared with each."""
    own = [row for row in track["rows"] if not row["published"]]
    names = short_labels((row["name"] for row in track["rows"]), _LONGEST_NAME - 6)
    gaps = {(one["name"], one["published"]): one for one in track["differences"] if one["ci95"]}
    parts, sign = _parts(track), 1 if track["lower_is_better"] else -1
    rows = []
    for row in sorted(track["rows"], key=lambda r: (r["score"] is None, sign * (r["score"] or 0))):
        mark = "" if row["published"] else "* "
        name = mark + names[row["name"]] + " (searches)" * bool(row.get("simulated_per_move"))
        scores = [figure_text(row["parts"].get(part, {}).get("score")) for part in parts]
        pairs = [gaps.get((one["name"], row["name"])) if not mark else None for one in own]
        verdicts = [gap["verdict"].removeprefix("clearly ") if gap else "" for gap in pairs]
        rows.append([name, _with_margin(track, row), *scores, *verdicts])
    header = ["agent", TITLES[track["score"]], *parts, *(f"{names[one['name']]} is" for one in own)]
    return Table(f"{_caption(track)}. * is yours, ± holds 95%", header, rows).trimmed()


def _parts(track: TrackResults) -> list[str]:
    """Names the parts of the first row. A single one would repeat the headline."""
    parts = list(track["rows"][0]["parts"])
    return parts if len(parts) > 1 else []


def _caption(track: TrackResults) -> str:
    return f"{title(track)}: {TITLES[track['score']]}, where {'lower' if track['lower_is_better'] else 'higher'} is better"


def _track_tables(document: BenchmarkResults) -> Iterator[Table]:
    for track in document["tracks"]:
        form, unknown = _form(track), TrackScore(score=None, ci95=None)
        parts = list(dict.fromkeys(part for row in track["rows"] for part in row["parts"]))
        rows = [
            [
                label(document, row),
                figure_text(row["score"], _interval(row), form),
                *(_with_margin(track, row["parts"].get(part, unknown)) for part in parts),
            ]
            for row in track["rows"]
        ]
        yield Table(
            _caption(track), ["agent", f"{TITLES[track['score']]} (95% interval)", *parts], rows
        )
        efforts = ((label(document, row), row) for row in track["rows"])
        yield from effort_table(f"{title(track)}: {EFFORT_CAPTION}", efforts)
        for row in (row for row in track["rows"] if not row["published"]):
            gaps = [
                [
                    one["published"],
                    figure_text(one["difference"], one["ci95"], f"+{form}"),
                    one["verdict"] if one["ci95"] else "",
                ]
                for one in track["differences"]
                if one["name"] == row["name"]
            ]
            caption = f"{title(track)}: {label(document, row)} minus each published row"
            yield Table(caption, ["published", "difference", "the method is"], gaps)


def _notes(document: BenchmarkResults, of_published: bool) -> Iterator[str]:
    rows = [(title(track), row) for track in document["tracks"] for row in track["rows"]]
    rows = [(track, row) for track, row in rows if of_published or not row["published"]]
    tracks_by_note: dict[tuple[str, str], list[str]] = {}
    for track, row in ((track, row) for track, row in rows if row["caveats"]):
        tracks_by_note.setdefault((row["name"], _caveat(row)), []).append(track)
    for (name, caveat), tracks in tracks_by_note.items():
        yield f"{name} in {', '.join(tracks)} is {caveat}."
    for track, row in rows:
        if moves := row.get("simulated_per_move"):
            count = f"{count_text(moves)} simulated moves per decision"
            yield f"{row['name']} searches in play in {track}: {count}."
    if steps := {n for t in document["tracks"] for n in t["budgets"].values() if _was_changed(t)}:
        yield f"Your runs had {min(steps):,} decisions, and the published ones their full budgets."
    own = (row for _, row in rows if not row["published"])
    yield from release_notes(sorted({one for row in own for one in row.get("zoobreak", [])}))
    yield from failure_notes(document["failures"])


def _was_changed(track: TrackResults) -> bool:
    return any(BUDGET_CHANGED in row["caveats"] for row in track["rows"])


def _caveat(row: TrackRow) -> str:
    return f"{NOT_COMPARABLE}: {'; '.join(row['caveats'])}" if row["caveats"] else ""


def _interval(figure: TrackScore) -> list[float] | None:
    """Returns None for an exact figure."""
    return None if figure["ci95"] == [figure["score"]] * 2 else figure["ci95"]


def _form(track: TrackResults) -> str:
    return ".4f" if track["lower_is_better"] else ".3f"


def _with_margin(track: TrackResults, figure: TrackScore) -> str:
    return margin_text(figure["score"], _interval(figure), _form(track))
