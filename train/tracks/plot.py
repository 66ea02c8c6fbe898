"""A column for each track: its headline figures above, and its learning curves below."""

from collections.abc import Mapping

from zoobreak.train.console.plots import BUDGETS, DECISIONS, METHODS, Line, Panel, panels_picture
from zoobreak.train.runs.record import TITLES, Curve
from zoobreak.train.sweeps.report.format import Json
from zoobreak.train.tracks.tables import BEST, label, title
from zoobreak.train.tracks.track import BEST_KNOWN, METHOD, BenchmarkResults

SeedCurves = Mapping[tuple[str, str], list[Curve]]  # of the user's rows, by track and name


def tracks_picture(document: BenchmarkResults, seeds: SeedCurves) -> bytes:
    tracks = document["tracks"]
    above, below = zip(*(_panels(track, seeds) for track in tracks), strict=True)
    caveats = [caveat for track in tracks for row in track["rows"] for caveat in row["caveats"]]
    warning = f"Not comparable: {'; '.join(dict.fromkeys(caveats))}" if caveats else ""
    return panels_picture(above + below, len(tracks), warning)


def _panels(track: Json, seeds: SeedCurves) -> tuple[Panel, Panel]:
    points, scores, curves, levels = [], {}, [], {}
    # The published rows come first, so that they keep their colours.
    for x, row in enumerate(sorted(track["rows"], key=lambda row: not row["published"])):
        name = BEST if row["kind"] == BEST_KNOWN else label(row)
        # Under --steps, the published curves may be of other tasks than the user's.
        is_alike = row["parts"].keys() == track["rows"][0]["parts"].keys()
        if row["kind"] != METHOD:
            scores[name] = row["score"]
            if is_alike:
                levels[name] = row["level"]
        elif row["curve"]:
            each = [[(x, seed["score"])] for seed in row["seeds"]]
            points.append(Line([x], [row["score"]], row["ci95"] and [row["ci95"]], name, each))
            each = [] if row["published"] else seeds[title(track), row["name"]]
            curves += [Line(**row["curve"], name=name, seeds=each)] if is_alike else []
    is_loss, task = track["lower_is_better"], track["curve_of"]
    y_label = f"{TITLES[track['score']]} ({'lower' if is_loss else 'higher'} is better)"
    return (
        Panel(title(track), is_loss, points, scores, y_label, METHODS, BEST),
        Panel(task or "", is_loss, curves, levels, y_label, DECISIONS if task else BUDGETS, BEST),
    )
