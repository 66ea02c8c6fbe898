"""An evaluation as text, with its headline last."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from typing import Any

from zoobreak.agents.evaluation.display import COLUMNS, short_labels, shown, table_lines, wrapped
from zoobreak.agents.evaluation.matches import default_opponent, label
from zoobreak.agents.evaluation.result import Evaluation, Result
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import printable

_MAX_LINES = 26  # A command may add a few of its own, and still fit in 30.
_MISTAKES_SHOWN = 3
_OPPONENT_WIDTH = 18
_NAMES_WIDTH = 41  # what the figures of a row leave for the agent and the opponent
_Row = Mapping[str, Any]


def print_evaluation(document: Mapping[str, Any], details: bool = False) -> None:
    """Prints an evaluation in at most 30 lines.

    Args:
        document: What `evaluation_document` or `agents.read_evaluation` returns.
        details: Whether to add all else: each seat, each seed, and the boards of the mistakes.
    """
    report = _Printout(document)
    lines, kept = report.lines(report.results, details=details, hint=True), len(report.results)
    while len(lines) > _MAX_LINES and kept and not details:
        lines, kept = report.lines(report.results[:kept], seeds=False, hint=True), kept - 1
    print("\n".join(map(printable, lines)))


def shown_evaluation(document: Evaluation) -> Evaluation:
    """Makes the document print as its tables, and so each result in it."""
    task = {key: value for key, value in document.items() if key != "results"}
    for row in _with_parts(document["results"], seeds=True):
        for part in row, *(row.variants or []):
            shown(part, partial(_result_lines, task))
    return shown(document, _all_lines)


def _all_lines(document: Mapping[str, Any]) -> list[str]:
    report = _Printout(document)
    return report.lines(report.results)


def _result_lines(task: dict[str, Any], row: Result) -> list[str]:
    return _all_lines(task | {"options": row.options or task["options"], "results": [row]})


def task_title(document: Mapping[str, Any], leaving: Container[str] = ()) -> str:
    """Returns the game, the rules that are not its defaults, and the seed."""
    game, options = find_game(document["game"], document["version"]), document["options"]
    usual = game.options.read({}).plain() | {"num_players": None}
    rules = [f"{k}={v}" for k, v in options.items() if v != usual[k] and k not in leaving]
    return ", ".join([game.title, *rules, f"seed {document['seed']}"])


class _Printout:
    def __init__(self, document: Mapping[str, Any]) -> None:
        game = find_game(document["game"], document["version"])
        options = game.options.read(document["options"])
        self._gain = document.get("gain")
        self._word = "with" if options.cooperative else "against"
        self.results = [Result({"agent": document["agent"]}, **row) for row in document["results"]]
        usual = (row for row in self.results if row.against == default_opponent(game, options))
        self._main = next(usual, self.results[-1])
        each = [variant["options"] for variant in self._main.variants or []]
        self._varying = [
            key for key in options.plain() if any(o[key] != each[0][key] for o in each)
        ]
        self._title = task_title(document, leaving=self._varying)
        rows = _with_parts(self.results, seeds=True)
        self._opponents = short_labels((label(row.against) for row in rows), _OPPONENT_WIDTH)
        room = _NAMES_WIDTH - max(map(len, [self._word, *self._opponents.values()]))
        self._has_one_agent = len(rows) == len(self.results)  # which then needs no column
        room = COLUMNS - len("Agent: ") if self._has_one_agent else room
        self._agents = short_labels(map(_agent_name, rows), room)

    def lines(
        self, results: list[Result], seeds: bool = True, details: bool = False, hint: bool = False
    ) -> list[str]:
        rows = _with_parts(results, seeds)
        lines = wrapped(self._title)
        if self._has_one_agent:
            lines += [f"Agent: {name}" for name in self._agents.values()]
        lines += self._win_rates(rows)
        if counts := [row.replaced_replies for row in rows if row.replaced_replies is not None]:
            lines += wrapped(f"Replies replaced by random moves: {', '.join(map(str, counts))}")
        if self._main.other:
            lines += self._differences(results)
        if self._main.regret is not None:
            lines += self._regrets(rows)
        if self._main.variants:
            lines += self._variants(self._main.variants if seeds else [])
        if self._gain is not None:
            lines += ["", f"A best response gains exactly {self._gain:.4f} against it."]
        if details:
            lines += [*self._by_seat(rows), *self._mistakes()]
        elif hint and (self._main.mistakes or not seeds):
            hidden = "the costliest mistakes" if seeds else "the rows that are left out here"
            lines += ["", f"--details shows {hidden}, and the split by seat."]
        return [*lines, "", *wrapped(self._headline())]

    def _table(self, caption: str, header: list[str], rows: list[tuple[Result, Any]]) -> list[str]:
        """Returns a table in which each row begins with the names of its result."""
        skip = int(self._has_one_agent)
        cells = [
            [self._agents[_agent_name(row)], self._opponent(row), *figures][skip:]
            for row, figures in rows
        ]
        table = table_lines(["agent", self._word, *header][skip:], cells, words=2 - skip)
        return ["", *wrapped(caption), *table]

    def _opponent(self, row: Result) -> str:
        return self._opponents[label(row.against)]

    def _win_rates(self, rows: list[Result]) -> list[str]:
        figures = [
            (row, ["exact" if row.exact else f"{row.games:,}", *_figure(row, "win_rate", "ci95")])
            for row in rows
        ]
        return self._table("", ["games", "win rate", "95% interval"], figures)

    def _differences(self, results: list[Result]) -> list[str]:
        ours, theirs = (self._agents[row["agent"]] for row in (self._main, self._main["other"]))
        keys = {"win rate": "difference", "regret": "regret_difference"}
        rows = [
            [self._opponent(result), name, *_figure(result, key, f"{key}_ci95", "+")]
            for result in results
            for name, key in keys.items()
            if key in result
        ]
        table = table_lines([self._word, "in", "difference", "95% interval"], rows, words=2)
        return ["", *wrapped(f"{ours} minus {theirs}, paired by deal"), *table]

    def _regrets(self, rows: list[Result]) -> list[str]:
        best = self._main.best_play
        caption = f"Regret: the win rate lost against best play, which wins {best:.7f}"
        figures = [(row, _figure(row, "regret", "regret_ci95")) for row in rows]
        lines = self._table(caption, ["regret", "95% interval"], figures)
        if self._has_one_agent and self._main.regret_by_kind:
            parts = (f"{kind} {lost:.4f}" for kind, lost in self._main.regret_by_kind.items())
            lines += [f"Its parts, with {self._opponent(self._main)}:", *wrapped(", ".join(parts))]
        return lines

    def _variants(self, variants: list[Result]) -> list[str]:
        note = ["", f"These are means over {len(self._main['variants'])} variants of the rules."]
        figures = ["win_rate", "regret"] if self._main.regret is not None else ["win_rate"]
        cells = [
            [
                ", ".join(f"{key}={row['options'][key]}" for key in self._varying),
                *(f"{row[figure]:.4f}" for figure in figures),
            ]
            for row in variants
        ]
        header = [f"{self._word} {self._opponent(self._main)}", "win rate", "regret"]
        return note + (table_lines(header[: len(figures) + 1], cells) if variants else [])

    def _by_seat(self, rows: list[Result]) -> Iterator[str]:
        rates = [(row, [f"{rate:.4f}" for rate in row.win_rate_by_seat]) for row in rows]
        seats = [f"seat {seat}" for seat in range(len(self._main.win_rate_by_seat))]
        yield from self._table("Win rate by seat", seats, rates)
        for row in (row for row in rows if row.regret_by_seat):
            parts = row.regret_by_seat or []
            names = short_labels((part["agent"] for part in parts), _OPPONENT_WIDTH)
            cells = [
                [
                    f"{f'{place} to its left' if place else 'its seat'}: {names[part['agent']]}",
                    *_figure(part, "regret", "regret_ci95"),
                    *(f"{lost:.4f}" for lost in part["regret_by_kind"].values()),
                ]
                for place, part in enumerate(parts)
            ]
            team = f"{self._agents[_agent_name(row)]} with {self._opponent(row)}"
            yield from ["", *wrapped(f"Regret by seat of {team}")]
            header = ["seat", "regret", "95% interval", *parts[0]["regret_by_kind"]]
            yield from table_lines(header, cells)

    def _mistakes(self) -> Iterator[str]:
        by_position = {m["position"]: m for row in self.results for m in row.mistakes or []}
        if by_position:
            yield from ["", *wrapped(f"Costliest mistakes of {self._agents[self._main['agent']]}")]
        for mistake in sorted(by_position.values(), key=lambda m: -m["cost"])[:_MISTAKES_SHOWN]:
            yield from ["", f"Cost {mistake['cost']:.4f}: {mistake['kind']}"]
            yield from wrapped(
                f"Chose ({mistake['probability']:.0%}): {mistake['action']}, "
                f"which wins {mistake['value']:.4f}"
            )
            yield from wrapped(
                f"Best: {mistake['best_action']}, which wins {mistake['best_value']:.4f}"
            )
            yield from mistake["position"].splitlines()

    def _headline(self) -> str:
        row = self._main
        if row.other:
            name, figure = "Difference", _figure(row, "difference", "difference_ci95", "+")
        else:
            name, figure = "Win rate", _figure(row, "win_rate", "ci95")
        value, interval = figure
        regret = "" if row.regret is None or row.other else f", regret {row.regret:.4f}"
        return f"{name} {self._word} {self._opponent(row)}: {value} ({interval or 'exact'}){regret}"


def _with_parts(results: list[Result], seeds: bool) -> list[Result]:
    """Returns each result, after those of its seeds and before the one that it is compared with."""
    return [
        row if isinstance(row, Result) else Result(row)
        for result in results
        for row in (*(result.seeds or [] if seeds else []), result, result.other)
        if row
    ]


def _agent_name(row: Result) -> str:
    return f"mean of {len(row.seeds)} seeds" if row.seeds else label(row.agent)


def _figure(row: _Row, value: str, interval: str, sign: str = "") -> list[str]:
    low, high = row[interval]
    if low == high:
        return [f"{row[value]:{sign}.7f}", ""]
    return [f"{row[value]:{sign}.4f}", f"{low:{sign}.4f} to {high:{sign}.4f}"]
