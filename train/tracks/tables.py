"""The benchmark's tables and notes: in short for the terminal, and in full for its files."""

import textwrap
from collections.abc import Iterator
from itertools import cycle
from string import ascii_uppercase

from zoobreak.agents.evaluation.display import COLUMNS, wrapped
from zoobreak.train.console.tables import (
    Table,
    count_text,
    csv_table,
    latex_page,
    markdown_page,
    print_lines,
    with_interval,
    with_margin,
)
from zoobreak.train.runs.record import TITLES
from zoobreak.train.sweeps.report import tables as shared
from zoobreak.train.sweeps.report.format import Json
from zoobreak.train.sweeps.report.tables import form_of
from zoobreak.train.tracks.track import BEST_KNOWN, METHOD, BenchmarkResults

PICTURE = "benchmark.png"
FILES = ("benchmark.json", "benchmark.csv", "benchmark.md", "benchmark.tex", PICTURE)
BUDGET_CHANGED, BEST = "the budget was changed", "best known play"
_EFFORT = ("decisions", "moves_played", "simulated_per_move", "cpu_seconds")
_SIGNS = {"clearly better": "+", "clearly worse": "-", "not clear": "?", "no interval": " "}
_LEGEND = "Last column: yours is clearly better (+), clearly worse (-) or not clear (?)."


def title(track: Json) -> str:
    return f"{track['name']}_v{track['version']}"


def label(row: Json) -> str:
    """Returns a row's name with its marks, as a user's `ppo` stands beside the published one."""
    marks = [BEST_KNOWN] if row["kind"] == BEST_KNOWN else []
    marks += [] if row["published"] else ["this run" if row["comparable"] else "not comparable"]
    marks += ["searches"] if row.get("simulated_per_move") else []
    return f"{row['name']} ({', '.join(marks)})" if marks else str(row["name"])


def print_benchmark(document: BenchmarkResults) -> None:
    """Prints a table for each track, with your rows among the published ones, and their caveats.

    Args:
        document: What `benchmark` returns, or the content of a benchmark.json.
    """
    print_lines(benchmark_lines(document))


def benchmark_lines(document: BenchmarkResults) -> list[str]:
    lines = []
    for track in document["tracks"]:
        lines += [*_ranking(track), *(line for n in _notes(track) for line in wrapped(n)), ""]
    notes = list(shared.closing_notes(_releases(document), []))
    if failures := document["failures"]:
        first = f"{len(failures)} failed, first {failures[0]['path']}: {failures[0]['error']}"
        notes.append(textwrap.shorten(first, 4 * COLUMNS))
    return lines + [line for note in notes for line in wrapped(note)]


def _ranking(track: Json) -> list[str]:
    """Returns the rows from best to worst. The last column has a verdict for each of the user's."""
    own, figure = [row["name"] for row in _own(track)], track["score"]
    marks = dict(zip(own, cycle(ascii_uppercase if own[1:] else "*")))
    signs = {(g["name"], g["published"]): _SIGNS[g["verdict"]] for g in track["differences"]}
    parts, order = list(track["rows"][0]["parts"]), 1 if track["lower_is_better"] else -1
    ranked = sorted(track["rows"], key=lambda r: (r["score"] is None, order * (r["score"] or 0)))
    rows, has_verdicts = [], any(gap["ci95"] for gap in track["differences"])
    for row in ranked:
        cells = {TITLES[figure]: with_margin(row["score"], row["ci95"], form_of(figure)) or "–"}
        if len(parts) > 1:  # A single one would repeat the headline.
            cells |= {part: with_margin(row["parts"][part]["score"], None) for part in parts}
        if has_verdicts:
            verdicts = "".join(signs.get((name, row["name"]), " ") for name in own)
            cells["".join(marks.values())] = verdicts if row["published"] else " "
        rows.append((row["name"] + " (searches)" * bool(row.get("simulated_per_move")), cells))
    table = Table.of(f"{_caption(track)}. ± holds 95%. Yours: {', '.join(marks.values())}", rows)
    lines = table.lines([" " if row["published"] else marks[row["name"]] for row in ranked])
    return [*lines, _LEGEND] if has_verdicts else lines


def texts(document: BenchmarkResults) -> dict[str, str]:
    """Returns the text files by their names."""
    tracks = document["tracks"]
    tables = [*_overview(tracks), *(table for track in tracks for table in _tables(track))]
    notes = ["Intervals are over training seeds for methods, and over deals for the other agents."]
    notes += [f"{title(track)}: {note}" for track in tracks for note in _notes(track)]
    notes += shared.closing_notes(_releases(document), document["failures"])
    return {
        "benchmark.csv": csv_table([line for track in tracks for line in _csv_lines(track)]),
        "benchmark.md": markdown_page("Benchmark", PICTURE, tables, notes),
        "benchmark.tex": latex_page(tables, notes),
    }


def _csv_lines(track: Json) -> Iterator[Json]:
    """Yields each row's headline, which has no part, and then its parts."""
    for row in track["rows"]:
        line = {"track": track["name"], "version": track["version"], "agent": row["name"]}
        line |= {"published": row["published"], "comparable": row["comparable"]}
        line |= {"note": _caveat(row), "seeds": len(row["seeds"]) or None}
        effort = {key: row.get(key) for key in _EFFORT}
        for part, score in {"": row, **row["parts"]}.items():
            cells = {"measure": track["score"], "part": part} | shared.csv_cells(score, "score")
            yield line | cells | effort


def _overview(tracks: list[Json]) -> list[Table]:
    cells: dict[tuple[int, str], dict[str, str]] = {}
    for track in tracks:
        for row in track["rows"]:
            agent = row["published"] + (row["kind"] != METHOD), label(row)
            text = with_margin(row["score"], row["ci95"], form_of(track["score"]))
            if row["kind"] == BEST_KNOWN:
                agent, text = (3, BEST), f"{text} ({row['name']})"
            cells.setdefault(agent, {})[f"{title(track)}: {TITLES[track['score']]}"] = text
    return shared.overview("Headline figures", cells)


def _tables(track: Json) -> Iterator[Table]:
    form, headline = form_of(track["score"]), f"{TITLES[track['score']]} (95% interval)"
    by_parts: dict[tuple[str, ...], list[tuple[str, dict[str, str]]]] = {}
    for row in track["rows"]:  # Under --steps, the user's rows may have parts of their own.
        cells = {headline: with_interval(row["score"], row["ci95"], form)}
        for part, score in row["parts"].items():
            cells[part] = with_margin(score["score"], score["ci95"], form)
        by_parts.setdefault(tuple(row["parts"]), []).append((label(row), cells))
    yield from (Table.of(_caption(track), rows) for rows in by_parts.values())
    yield shared.effort_table(title(track), [(label(row), row) for row in track["rows"]])
    for row in _own(track):
        gaps = []
        for gap in (gap for gap in track["differences"] if gap["name"] == row["name"]):
            cells = {"difference": with_interval(gap["difference"], gap["ci95"], f"+{form}")}
            gaps.append((gap["published"], cells | {"yours is": gap["ci95"] and gap["verdict"]}))
        yield Table.of(f"{title(track)}: {label(row)} minus each published row", gaps)


def _notes(track: Json) -> Iterator[str]:
    own = _own(track)
    for caveat in dict.fromkeys(_caveat(row) for row in own if row["caveats"]):
        yield f"{' and '.join(row['name'] for row in own if _caveat(row) == caveat)}: {caveat}."
    for row in (row for row in own if row.get("simulated_per_move")):
        moves = count_text(row["simulated_per_move"])
        yield f"{row['name']} searches in play: {moves} simulated moves per decision."
    if any(BUDGET_CHANGED in row["caveats"] for row in own):
        steps = max(track["budgets"].values())
        yield f"Your runs had {steps:,} decisions, and the published ones their full budgets."


def _releases(document: BenchmarkResults) -> list[str]:
    """Returns those that made the user's runs. Older rows name none, and take the document's."""
    rows = [row for track in document["tracks"] for row in _own(track) or track["rows"]]
    methods = [row for row in rows if row["kind"] == METHOD]
    return sorted({one for row in methods for one in row.get("zoobreak", [document["zoobreak"]])})


def _own(track: Json) -> list[Json]:
    return [row for row in track["rows"] if not row["published"]]


def _caption(track: Json) -> str:
    direction = "lower" if track["lower_is_better"] else "higher"
    return f"{title(track)}: {TITLES[track['score']]} ({direction} is better)"


def _caveat(row: Json) -> str:
    return f"not comparable: {'; '.join(row['caveats'])}" if row["caveats"] else ""
