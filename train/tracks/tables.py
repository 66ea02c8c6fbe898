"""The benchmark's tables, for the terminal, for Markdown, for LaTeX and as CSV."""

from collections.abc import Iterator
from typing import Any

from zoobreak.train.console.labels import short_labels
from zoobreak.train.console.tables import (
    Report,
    Table,
    csv_table,
    figure_text,
    interval_cells,
    margin_text,
)
from zoobreak.train.sweeps.report.tables import (
    EFFORT_CAPTION,
    FIGURES,
    count_text,
    effort_table,
    failure_notes,
)
from zoobreak.train.tracks.format import BenchmarkResults, TrackResults, TrackRow, TrackScore

PICTURE = "benchmark.png"
NOT_COMPARABLE = "not comparable"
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


def searches(document: BenchmarkResults) -> Iterator[str]:
    """Yields a sentence for each row whose agent simulates moves while it plays."""
    for track in document["tracks"]:
        for row in track["rows"]:
            if moves := row.get("simulated_per_move"):
                count = f"{count_text(moves)} simulated moves per decision"
                yield f"{row['name']} searches in play in {title(track)}: {count}."


def print_benchmark(document: BenchmarkResults) -> None:
    """Prints each track's scores and differences, and last what is not comparable or failed.

    Args:
        document: What `benchmark` returns, or the content of a benchmark.json.
    """
    benchmark_report(document).print()


def benchmark_report(document: BenchmarkResults) -> Report:
    tables, notes = list(_track_tables(document)), list(_notes(document))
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
    header = [f"{title(track)}: {FIGURES[track['score']]}" for track in tracks]
    return Table("Headline figures (± holds the 95% interval)", ["agent", *header], rows)


def _track_tables(document: BenchmarkResults) -> Iterator[Table]:
    for track in document["tracks"]:
        score, form = FIGURES[track["score"]], _form(track)
        direction = "lower" if track["lower_is_better"] else "higher"
        rows = [
            [
                label(document, row),
                figure_text(row["score"], _interval(row), form),
                *(_with_margin(track, part) for part in row["parts"].values()),
            ]
            for row in track["rows"]
        ]
        header = ["agent", f"{score} (95% interval)", *track["rows"][0]["parts"]]
        yield Table(f"{title(track)}: {score}, where {direction} is better", header, rows)
        efforts = ((label(document, row), row) for row in track["rows"])
        yield from effort_table(f"{title(track)}: {EFFORT_CAPTION}", efforts)
        for row in (row for row in track["rows"] if not row["published"]):
            gaps = [
                [
                    one["published"],
                    figure_text(one["difference"], one["ci95"], f"+{form}"),
                    one["verdict"],
                ]
                for one in track["differences"]
                if one["name"] == row["name"]
            ]
            header = ["published", "difference (95% interval)", "the method is"]
            caption = f"{title(track)}: {label(document, row)} minus each published row"
            yield from [Table(caption, header, gaps)] * bool(gaps)


def _notes(document: BenchmarkResults) -> Iterator[str]:
    yield "Intervals are over training seeds for methods, and over deals for the other agents."
    tracks_by_note: dict[tuple[str, str], list[str]] = {}
    for track in document["tracks"]:
        for row in (row for row in track["rows"] if row["caveats"]):
            tracks_by_note.setdefault((row["name"], _caveat(row)), []).append(title(track))
    for (name, caveat), tracks in tracks_by_note.items():
        yield f"{name} in {', '.join(tracks)} is {caveat}."
    yield from searches(document)
    yield from failure_notes(document["failures"])


def _caveat(row: TrackRow) -> str:
    return f"{NOT_COMPARABLE}: {'; '.join(row['caveats'])}" if row["caveats"] else ""


def _interval(figure: TrackScore) -> list[float] | None:
    """Returns None for an exact figure."""
    return None if figure["ci95"] == [figure["score"]] * 2 else figure["ci95"]


def _form(track: TrackResults) -> str:
    return ".4f" if track["lower_is_better"] else ".3f"


def _with_margin(track: TrackResults, figure: TrackScore) -> str:
    return margin_text(figure["score"], _interval(figure), _form(track))
