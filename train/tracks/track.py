"""A track: frozen tasks with their budgets and score, and the sweep that runs methods on it."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from zoobreak.agents.networks.files import DEFAULT, MLP
from zoobreak.agents.registry import BASELINES
from zoobreak.envs.inputs.errors import InputError, quoted, within
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.envs.inputs.validation import Schema, between, is_list
from zoobreak.train.console.presets import PRESETS
from zoobreak.train.runs.method import METHODS
from zoobreak.train.runs.request import OPPONENTS
from zoobreak.train.runs.settings import MAX_BUDGET, TASK, network_name
from zoobreak.train.selfplay.rollouts import PAST, SELF
from zoobreak.train.sweeps.config import function_name
from zoobreak.train.sweeps.report.format import Json

FOLDER = PRESETS / "tracks"
#: The scores of `random` and `scripted` in every task. They are frozen, as tasks and agents are.
REFERENCES = FOLDER / "references.json"
#: Each track's newest version, in the order of the report.
NEWEST = {"efficiency": 0, "generalisation": 0, "equilibrium": 0, "full": 0, "offline": 0}
_ONLY_WHEN_NAMED = ("offline",)  # Its methods are of another kind.
SWEEP = "sweep"  # the folder of the runs, within the benchmark's
SEEDS, FIRST_TUNING_SEED = 5, 100
_CURVES = {"curve_points": 10, "curve_games": 400}
_FIXED = ("steps", "eval_games", "curve_points", "curve_games", "gain_points")
_OPPONENTS = (SELF, PAST, *BASELINES)  # whom a built-in method may train against
_REFERENCE_GAMES = 400  # for the sweep's own report; the benchmark shows published ones
FORMAT = 1
METHOD, REFERENCE, BEST_KNOWN = "method", "reference", "best known"  # the kinds of row


class TrackTask(Schema):
    name: str
    game: str
    version: int = 0
    rules: dict[str, Any]
    variants: str | None = None  # a preset's name, as is the next
    held_out: str | None = None
    against: str | None = None
    steps: Annotated[int, between(1, MAX_BUDGET)] | None = None  # or else the length of its data
    data: dict[str, Any] | None = None
    gain_points: int | None = None


class Track(Schema):
    format: int
    name: str
    version: int
    score: Literal["regret", "gain", "win_rate"]
    tasks: list[TrackTask]
    #: The columns beside the headline. Each is a mean over some of the tasks' scored rules,
    #: which are numbered through.
    parts: dict[str, list[int]]
    eval_games: int
    best_known: str
    is_for_tuning: bool = False
    steps: int | None = None  # a budget in place of those of its tasks

    @property
    def title(self) -> str:
        return f"{self.name}_v{self.version}"

    def for_tuning(self) -> Self:
        """Returns it without what tuning may not see: held-out rules and the test opponent."""
        tasks = [task.model_copy(update={"held_out": None, "against": None}) for task in self.tasks]
        parts = {} if any(task.held_out for task in self.tasks) else self.parts
        return self.model_copy(update={"tasks": tasks, "parts": parts, "is_for_tuning": True})

    def with_budget(self, steps: int | None) -> Self:
        """Returns it with one budget. Of tasks that differed only in that, the nearest is left."""
        if steps is None or all(task.steps == steps for task in self.tasks):
            return self
        if any(task.data for task in self.tasks):
            raise InputError(f"{self.title} has the length of its data as its budget, not --steps")
        nearest = min(self.budgets, key=lambda budget: abs(math.log((budget or 1) / steps)))
        tasks = [task for task in self.tasks if task.steps == nearest]
        parts = self.parts if tasks == self.tasks else {f"{steps:,}": list(range(len(tasks)))}
        return self.model_copy(update={"tasks": tasks, "parts": parts, "steps": steps})

    @property
    def budgets(self) -> list[int | None]:
        """The different budgets of its tasks, as they are frozen."""
        return list(dict.fromkeys(task.steps for task in self.tasks))

    def name_of(self, task: TrackTask) -> str:
        """Returns the task's name in a sweep. A changed task gets a folder of its own."""
        changed = [] if self.steps in (None, task.steps) else [f"steps={self.steps}"]
        return ", ".join([self.title, task.name, *changed, *["tuning"] * self.is_for_tuning])

    def sweep_task(self, task: TrackTask) -> dict[str, Any]:
        config = task.model_dump(include={"game", "version", "rules", "against", "data"})
        for key in ("variants", "held_out"):  # By their paths, which no file of a user's can hide.
            config[key] = (name := getattr(task, key)) and PRESETS / "variants" / f"{name}.yaml"
        settings = {"gain_points": task.gain_points, "eval_games": self.eval_games, **_CURVES}
        settings |= {"steps": self.steps or task.steps} if task.steps else {}
        return config | {"name": self.name_of(task), "settings": settings}


def find_tracks(names: str | Iterable[str] | None) -> list[Track]:
    """Finds tracks by names such as `full` or `full_v0`. None stands for the usual four."""
    known = {name: (name, newest) for name, newest in NEWEST.items()}
    known |= {f"{name}_v{v}": (name, v) for name in NEWEST for v in range(NEWEST[name] + 1)}
    usual = [name for name in NEWEST if name not in _ONLY_WHEN_NAMED]
    given = usual if names is None else [names] if isinstance(names, str) else names
    chosen = dict.fromkeys(known[choose(name, known, "track")] for name in given)
    if not chosen:
        raise InputError(f"tracks must name at least one of {', '.join(NEWEST)}")
    return [_read(*one) for one in chosen]


def tracks_of(task_names: Iterable[str]) -> list[Track]:
    """Returns the tracks whose tasks have these names in a sweep. It undoes `Track.name_of`."""
    names = list(task_names)
    budgets = [int(found[1]) for name in names if (found := re.search(r", steps=(\d+)", name))]
    tracks = find_tracks([name.partition(",")[0] for name in names])
    tracks = [one.for_tuning() if names[0].endswith(", tuning") else one for one in tracks]
    is_whole = [all(one.name_of(task) in names for task in one.tasks) for one in tracks]
    if not budgets and not all(is_whole):  # --steps was the budget of the tasks that it left.
        budgets = [t.steps or 0 for one in tracks for t in one.tasks if one.name_of(t) in names]
    return [one.with_budget(next(iter(budgets), None)) for one in tracks]


def _read(name: str, version: int) -> Track:
    path = FOLDER / f"{name}_v{version}.yaml"
    return Track.read(read_yaml(path) | {"name": name, "version": version}, path)


def sweep_config(methods: Any, tracks: Sequence[Track], seeds: int) -> dict[str, Any]:
    names = [function_name(one) or "" for one in (methods if is_list(methods) else [methods])]
    if not names:
        raise InputError(f"name at least one method: {METHODS}")
    first = FIRST_TUNING_SEED if tracks[0].is_for_tuning else 0
    return {
        "tasks": [track.sweep_task(task) for track in tracks for task in track.tasks],
        "methods": [_entry(name, tracks) for name in names],
        "seeds": list(range(first, first + seeds)),
        "reference_games": _REFERENCE_GAMES,
    }


def _entry(name: str, tracks: Sequence[Track]) -> dict[str, Any]:
    head, given = split_settings(name)
    settings = {normalised(key): value for key, value in given.items()}
    with within(name):
        _check_fixed(settings, _FIXED if is_factory(head) else _FIXED + TASK)
        tuned = {} if is_factory(head) else _tuned(normalised(head), settings)
    by_task = {
        track.name_of(task): tuned.get(track.title, {}).get(task.name, {})
        for track in tracks
        for task in track.tasks
    }
    return {"name": name, "train": name, "task_settings": by_task}


def _check_fixed(settings: Mapping[str, Any], keys: Sequence[str]) -> None:
    for key in (key for key in keys if normalised(key) in settings):
        advice = "; --steps changes it for all methods" if key == "steps" else ""
        raise InputError(f"each track fixes {key}{advice}")


def _tuned(method: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns a method's settings by track and task. A user's network gets any of `mlp`."""
    if "init" in settings:
        raise InputError("a method must learn within its budget, so it cannot start from `init`")
    for key in settings.keys() & OPPONENTS:
        if normalised(settings[key]) not in _OPPONENTS:
            raise InputError(
                f"a method may train only against {', '.join(_OPPONENTS)}, "
                f"not {quoted(settings[key])}"
            )
    tuned: dict[str, Any] = read_yaml(FOLDER / "methods.yaml")
    row, plain = method, f"{method},network={MLP}"
    if network_name(settings.get("network", DEFAULT)) != DEFAULT and plain in tuned:
        row = plain
    by_track: dict[str, Any] = tuned.get(row, {})
    for key, value in guessed(dict(settings)).items():  # Some have had a tuning of their own.
        text = f"{value:g}" if isinstance(value, float) else normalised(str(value))
        by_track = by_track | tuned.get(f"{row},{key}={text}", {})
    return by_track


class BenchmarkResults(TypedDict):
    """The results of the benchmark, as benchmark.json holds them. An unknown figure is None.

    - **A track** has `name`, `version`, the name of its `score`, `lower_is_better`, `budgets` by
      task (None where that is the length of the data), `rows` and `differences`. `curve_of` names
      the task of its curves, or is None where each point is a run with a budget of its own.
    - **A row** has `name`, `kind` ("method", "reference" or "best known"), `published`,
      `comparable`, the `caveats` that say why it is not, the headline `score` with `ci95`, the
      same two for each of its `parts` and `seeds` (with `seed`), and `simulated_per_move` in play.
    - **A method's row** has a `curve` of `steps`, `mean` and `ci95`, where other rows have a
      `level`. It also has its `observation`, its `settings` by task, the `source_sha256` of your
      modules, the releases of `zoobreak` that made its runs, and the means of their `cpu_seconds`,
      `decisions` by the method's count and `moves_played` by the engine's.
    - **A difference** is your row `name` minus the row `published`. It has `difference`, `ci95`,
      `comparable`, and a `verdict`: "clearly better", "clearly worse", "not clear" or, for one
      seed, "no interval".

    Attributes:
        zoobreak: The release that wrote the file.
        comparable: Whether every row is.
        failures: The `path` and the `error` of each.
    """

    format: int
    zoobreak: str
    seeds: list[int]
    comparable: bool
    tracks: list[Json]
    failures: list[Json]
