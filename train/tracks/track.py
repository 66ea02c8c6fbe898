"""A track: frozen tasks with their budgets, and the one figure that scores them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import Schema, between
from zoobreak.train.runs.config import PRESETS
from zoobreak.train.runs.settings import MAX_BUDGET

FOLDER = PRESETS / "tracks"
#: Each track's newest version, in the order of the report.
NEWEST = {"efficiency": 0, "generalisation": 0, "equilibrium": 0, "full": 0}
SEEDS, FIRST_TUNING_SEED = 5, 100
_CURVES = {"curve_points": 10, "curve_games": 400}


class TrackTask(Schema):
    name: str
    game: str
    version: int = 0
    rules: dict[str, Any]
    variants: str | None = None  # a preset's name, as is the next
    held_out: str | None = None
    against: str | None = None
    steps: Annotated[int, between(1, MAX_BUDGET)]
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

    @property
    def title(self) -> str:
        return f"{self.name}_v{self.version}"

    def for_tuning(self) -> Self:
        """Returns it without what tuning may not see: held-out rules and the test opponent."""
        tasks = [task.model_copy(update={"held_out": None, "against": None}) for task in self.tasks]
        parts = {} if any(task.held_out for task in self.tasks) else self.parts
        return self.model_copy(update={"tasks": tasks, "parts": parts, "is_for_tuning": True})

    def name_of(self, task: TrackTask, steps: int | None) -> str:
        """Returns the task's name in a sweep. A changed task gets a folder of its own."""
        changed = [] if steps in (None, task.steps) else [f"steps={steps}"]
        return ", ".join([self.title, task.name, *changed, *["tuning"] * self.is_for_tuning])

    def sweep_task(self, task: TrackTask, steps: int | None) -> dict[str, Any]:
        """Returns it as a sweep's task. `steps` takes the place of its budget."""
        config = task.model_dump(include={"game", "version", "rules", "against"})
        for key in ("variants", "held_out"):  # By their paths, which no file of a user's can hide.
            config[key] = (name := getattr(task, key)) and PRESETS / "variants" / f"{name}.yaml"
        settings = {"steps": steps or task.steps, "gain_points": task.gain_points}
        settings |= {"eval_games": self.eval_games, **_CURVES}
        return config | {"name": self.name_of(task, steps), "settings": settings}


def find_tracks(names: str | Iterable[str] | None) -> list[Track]:
    """Finds tracks by names such as `full` or `full_v0`. None stands for all."""
    known = {name: (name, newest) for name, newest in NEWEST.items()}
    known |= {f"{name}_v{v}": (name, v) for name in NEWEST for v in range(NEWEST[name] + 1)}
    given = NEWEST if names is None else [names] if isinstance(names, str) else names
    chosen = dict.fromkeys(known[choose(name, known, "track")] for name in given)
    if not chosen:
        raise InputError(f"tracks must name at least one of {', '.join(NEWEST)}")
    return [_read(*one) for one in chosen]


def _read(name: str, version: int) -> Track:
    path = FOLDER / f"{name}_v{version}.yaml"
    return Track.read(read_yaml(path) | {"name": name, "version": version}, path)
