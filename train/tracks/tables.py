"""The benchmark's tables, for the terminal, for Markdown, for LaTeX and as CSV."""

import csv
import io
from collections.abc import Iterator

from zoobreak.envs.inputs.errors import csv_text
from zoobreak.train.console.labels import short_labels
from zoobreak.train.console.tables import (
    Table,
    latex_table,
    latex_text,
    markdown_table,
    markdown_text,
    print_line,
    print_table,
)
from zoobreak.train.sweeps.report.tables import bounds, failure_notes, figure_text, margin_text
from zoobreak.train.tracks.format import BenchmarkResults, Figure, Row, TrackResults

PICTURE = "benchmark.png"
NOT_COMPARABLE = "not comparable"
SCORES = {"regret": "regret", "gain": "exact gain", "win_rate": "win rate"}
_LONGEST_NAME = 32


def title(track: TrackResults) -> str:
    return f"{track['name']}_v{track['version']}"


def label(document: BenchmarkResults, row: Row) -> str:
    """A user's `ppo` stands beside the published one, so each row says what it is."""
    if row["published"]:
        return row["name"] + (" (best known)" if row["kind"] == "best known" else "")
    own = (one["name"] for one in document["tracks"][0]["rows"] if not one["published"])
    name = short_labels(own, _LONGEST_NAME)[row["name"]]
    return f"{name} ({'this run' if row['comparable'] else NOT_COMPARABLE})"


def print_benchmark(document: BenchmarkResults) -> None:
    """Prints each track's scores and differences, and last what is not comparable or failed."""
    for table in _track_tables(document):
        print_line(table.caption)
        print_table(table.header, table.rows)
    for note in _notes(document):
        print_line(note)


def as_markdown(document: BenchmarkResults) -> str:
    lines = ["# Benchmark", "", f"![The tracks]({PICTURE})"]
    for table in (_overview(document), *_track_tables(document)):
        lines += markdown_table(table)
    lines += ["", *(f"- {markdown_text(note)}" for note in _notes(document))]
    return "\n".join(lines) + "\n"


def as_latex(document: BenchmarkResults) -> str:
    """A fragment for `\\input`, which needs no package."""
    tables = (_overview(document), *_track_tables(document))
    lines = [line for table in tables for line in latex_table(table)]
    return "\n".join([*lines, *(f"{latex_text(note)}\n" for note in _notes(document))])


def as_csv(document: BenchmarkResults) -> str:
    """A line for each track, agent and part. The headline has no part."""
    text = io.StringIO()
    writer = csv.writer(text)
    header = ["track", "version", "agent", "published", "comparable", "note", "seeds", "measure"]
    writer.writerow([*header, "part", "score", "ci95_low", "ci95_high"])
    for track in document["tracks"]:
        for row in track["rows"]:
            cells = [track["name"], track["version"], csv_text(row["name"]), row["published"]]
            cells += [row["comparable"], _caveat(row), len(row["seeds"]) or None, track["score"]]
            for part, figure in {"": row, **row["parts"]}.items():
                writer.writerow([*cells, part, figure["score"], *bounds(figure["ci95"])])
    return text.getvalue()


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
    header = [f"{title(track)}: {SCORES[track['score']]}" for track in tracks]
    return Table("Headline figures (± holds the 95% interval)", ["agent", *header], rows)


def _track_tables(document: BenchmarkResults) -> Iterator[Table]:
    for track in document["tracks"]:
        score, form = SCORES[track["score"]], _form(track)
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
        for row in (row for row in track["rows"] if not row["published"] and row["seeds"]):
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
            yield Table(
                f"{title(track)}: {label(document, row)} minus each published row", header, gaps
            )


def _notes(document: BenchmarkResults) -> Iterator[str]:
    yield "Intervals are over training seeds for methods, and over deals for the other agents."
    tracks_by_note: dict[tuple[str, str], list[str]] = {}
    for track in document["tracks"]:
        for row in (row for row in track["rows"] if row["caveats"]):
            tracks_by_note.setdefault((row["name"], _caveat(row)), []).append(title(track))
    for (name, caveat), tracks in tracks_by_note.items():
        yield f"{name} in {', '.join(tracks)} is {caveat}."
    yield from failure_notes(document["failures"])


def _caveat(row: Row) -> str:
    return f"{NOT_COMPARABLE}: {'; '.join(row['caveats'])}" if row["caveats"] else ""


def _interval(figure: Figure) -> list[float] | None:
    """An exact figure shows none."""
    return None if figure["ci95"] == [figure["score"]] * 2 else figure["ci95"]


def _form(track: TrackResults) -> str:
    return ".4f" if track["lower_is_better"] else ".3f"


def _with_margin(track: TrackResults, figure: Figure) -> str:
    return margin_text(figure["score"], _interval(figure), _form(track))
