"""An evaluation document as tables in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.evaluation.matches import label
from agents.evaluation.result import Result
from envs.engine.registry import find_game
from train.console.tables import print_line, print_table

_MISTAKES_SHOWN = 3


def print_evaluation(document: Mapping[str, Any]) -> None:
    game = find_game(document["game"], document["version"])
    word = "with" if game.options.read(document["options"]).cooperative else "against"
    results = [Result({"agent": document["agent"]}, **row) for row in document["results"]]
    print_line(task_title(document))
    rows = [row for result in results for row in _with_parts(result)]
    print_table(
        ["agent", word, "games", "win rate", "95% interval"],
        [
            [_name(row), label(row.against), _games(row), *_figure(row, "win_rate", "ci95")]
            for row in rows
        ],
        words=2,
    )
    if results[0].other:
        _print_differences(results, word)
    if results[0].regret is not None:
        _print_regrets(rows)
    _print_mistakes(results)


def task_title(document: Mapping[str, Any]) -> str:
    """The game, the rules that are not its defaults, and the seed."""
    game, options = find_game(document["game"], document["version"]), document["options"]
    usual = game.options.read({}).plain() | {"num_players": None}
    rules = [f"{name}={value}" for name, value in options.items() if value != usual[name]]
    return ", ".join([game.title, *rules, f"seed {document['seed']}"])


def _with_parts(result: Result) -> list[Result]:
    parts = [Result(part) for part in result.seeds or []]
    return [*parts, result, *([Result(result.other)] if result.other else [])]


def _name(row: Result) -> str:
    return f"mean of {len(row.seeds)} seeds" if row.seeds else label(row.agent)


def _games(row: Result) -> str:
    return "exact" if row.exact else f"{row.games:,}"


def _figure(row: Mapping[str, Any], value: str, interval: str, sign: str = "") -> list[str]:
    low, high = row[interval]
    if low == high:
        return [f"{row[value]:{sign}.7f}", ""]
    return [f"{row[value]:{sign}.4f}", f"{low:{sign}.4f} to {high:{sign}.4f}"]


def _print_differences(results: Sequence[Result], word: str) -> None:
    print_line(f"{results[0].agent} minus {results[0]['other']['agent']}, paired by deal")
    figures = {"win rate": "difference", "regret": "regret_difference"}
    rows = [
        [label(result.against), name, *_figure(result, key, f"{key}_ci95", "+")]
        for result in results
        for name, key in figures.items()
        if key in result
    ]
    print_table([word, "in", "difference", "95% interval"], rows, words=2)


def _print_regrets(results: Sequence[Result]) -> None:
    print_line(
        f"Regret: the win rate lost against best play, which wins {results[0].best_play:.7f}"
    )
    kinds = list(results[0].regret_by_kind or {})

    def cells(name: str, row: Mapping[str, Any]) -> list[str]:
        parts = row.get("regret_by_kind")
        by_kind = [f"{parts[kind]:.4f}" if parts else "" for kind in kinds]
        return [name, *_figure(row, "regret", "regret_ci95"), *by_kind]

    rows = []
    for result in results:
        rows.append(cells(f"{_name(result)} with {label(result.against)}", result))
        seats = result.regret_by_seat or []
        if any(seat != seats[0] for seat in seats):
            for place, seat in enumerate(seats):
                where = f"{place} to its left" if place else "its seat"
                rows.append(cells(f"  {where}: {seat['agent']}", seat))
    print_table(["team", "regret", "95% interval", *kinds], rows)


def _print_mistakes(results: Sequence[Result]) -> None:
    by_position = {m["position"]: m for result in results for m in result.mistakes or []}
    if not by_position:
        return
    print_line(f"Costliest mistakes of {results[0].agent}")
    for mistake in sorted(by_position.values(), key=lambda m: -m["cost"])[:_MISTAKES_SHOWN]:
        print_line("")
        print_line(f"  Cost {mistake['cost']:.4f}: {mistake['kind']}")
        print_line(
            f"  Chose ({mistake['probability']:.0%}): {mistake['action']}, "
            f"which wins {mistake['value']:.4f}"
        )
        print_line(f"  Best: {mistake['best_action']}, which wins {mistake['best_value']:.4f}")
        for line in mistake["position"].splitlines():
            print_line(f"    {line}")
    print_line("")
