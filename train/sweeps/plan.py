"""From a sweep config to all that it asks for, checked."""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from agents.evaluation.matches import Roster
from agents.loading import agent_names, find_source, weights_hash
from envs.engine.game import Game, Options
from envs.engine.registry import find_game
from envs.inputs.errors import InputError, printable, quoted
from envs.inputs.names import choose, normalised
from train.runs.checks import check_runnable, opponent_hashes
from train.runs.config import resolve
from train.runs.settings import PAST, SELF, Settings
from train.sweeps.config import ReferenceConfig, SweepConfig, TaskConfig
from train.sweeps.inputs import Inputs
from train.sweeps.jobs import Run, in_words
from train.sweeps.references import Reference

#: The agents that score 0 and 1 when normalised. Every sweep scores them.
FLOOR, UNIT = "random", "scripted"
_LONGEST_FOLDER, _HASH_DIGITS = 60, 8


@dataclass
class Variant:
    """A point of the grid."""

    name: str
    point: dict[str, Any]
    runs: list[Run]


@dataclass
class Task:
    name: str
    game: Game
    options: Options
    variants: list[Variant] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return _folder_name(self.name.replace(".", " "))  # A dot could name a report's file.


class Plan:
    def __init__(self, config: SweepConfig, source: str) -> None:
        self._config, self.seeds, self.inputs = config, config.seeds, Inputs()
        #: For each reference agent that cannot be loaded now: the path of its score, and why.
        self.unavailable: dict[str, str] = {}
        with _within(source):
            self.tasks = [self._task(task) for task in config.tasks]
            _check_distinct("task", [task.folder for task in self.tasks])
            self._add_references()

    @property
    def runs(self) -> list[Run]:
        return [run for task in self.tasks for variant in task.variants for run in variant.runs]

    @property
    def references(self) -> list[Reference]:
        return [reference for task in self.tasks for reference in task.references]

    def narrow(self, game: str | None, rules: Mapping[str, Any]) -> None:
        """Keeps only the tasks of this game that have these rules."""
        wanted = game and find_game(game).name
        tasks = [task for task in self.tasks if wanted in (None, task.game.name)]
        options = dict.fromkeys(key for task in tasks for key in task.options.plain())
        rules = {choose(key, options, "option"): value for key, value in rules.items() if tasks}
        kept = [task for task in tasks if _has_rules(task, rules)]
        if not kept:
            names = ", ".join(quoted(task.name) for task in self.tasks)
            raise InputError(f"no task of the sweep has this game and these rules; it has {names}")
        self.tasks, folders = kept, tuple(f"{task.folder}/" for task in kept)
        self.unavailable = {k: v for k, v in self.unavailable.items() if k.startswith(folders)}

    def _task(self, given: TaskConfig) -> Task:
        grid = self._config.grid
        with _within(f"task {quoted(given.name)}"):
            game = find_game(given.game, given.version)
            task = Task(given.name, game, game.options.read(given.rules, "rules"))
            fixed = {"threads": 1} | self._config.settings | given.settings
            fixed |= {"game": game.name, "version": game.version, "rules": task.options.plain()}
            for values in itertools.product(*grid.values()):
                settings = resolve(None, fixed | dict(zip(grid, values, strict=True)))
                check_runnable(settings)
                task.variants.append(self._variant(task, settings))
            _check_distinct("grid point", [variant.name for variant in task.variants])
        return task

    def _variant(self, task: Task, settings: Settings) -> Variant:
        point = {key: value for key, value in settings.plain().items() if key in self._config.grid}
        name = ", ".join(f"{key}={_as_text(value)}" for key, value in point.items()) or "ppo"
        hashes = opponent_hashes(settings)
        init = self.inputs.file(settings.init) if settings.init else None
        opponents, inputs = [], [init] if init else []
        for given in settings.opponents:
            own = given in (SELF, PAST)
            opponent, files = (given, []) if own else self.inputs.agent(given, task.game)
            opponents.append(opponent)
            inputs += files
        settings = settings.model_copy(update={"init": init, "opponents": tuple(opponents)})
        path = f"{task.folder}/{_folder_name(name)}"
        seeded = {seed: settings.model_copy(update={"seed": seed}) for seed in self.seeds}
        runs = [Run(f"{path}/seed-{seed}", seeded[seed], tuple(inputs), hashes) for seed in seeded]
        return Variant(name, point, runs)

    def _add_references(self) -> None:
        names = [task.name for task in self.tasks]
        wanted: dict[str, list[ReferenceConfig]] = {name: [] for name in names}
        for entry in self._config.references:
            with _within(f"reference {quoted(entry.agent)}"):
                chosen = [n if n in wanted else choose(n, names, "task") for n in entry.tasks]
            if normalised(entry.agent) in agent_names() and not entry.agent.startswith((".", "/")):
                entry = entry.model_copy(update={"agent": normalised(entry.agent)})
            for name in chosen or names:
                wanted[name].append(entry)
        for task in self.tasks:
            listed = wanted[task.name]
            anchors = [a for a in (FLOOR, UNIT) if a not in [entry.agent for entry in listed]]
            entries = [*(ReferenceConfig(agent=anchor) for anchor in anchors), *listed]
            _check_distinct("reference", [entry.name or entry.agent for entry in entries])
            for entry in entries:
                with _within(f"reference {quoted(entry.agent)} on task {quoted(task.name)}"):
                    self._add_reference(task, entry)

    def _add_reference(self, task: Task, entry: ReferenceConfig) -> None:
        name, game = entry.name or entry.agent, task.game
        path = f"{task.folder}/references/{_folder_name(name)}.json"
        rules = task.options.plain() | {"version": game.version}
        source = find_source(entry.agent, game)
        try:
            match = Roster(game.name, rules, []).match(entry.agent)
            agent, inputs = self.inputs.agent(entry.agent, game)
        except Exception as error:
            # Weights and users' modules may arrive later. Any other error is the config's.
            if source.name in agent_names() and source.name != "pretrained":
                raise
            self.unavailable[path] = in_words(error)
            return
        deals = match.deals_for(entry.games or self._config.reference_games)
        sha256, games = weights_hash(match.lineup[0]), deals * match.rotations
        task.references.append(
            Reference(name, path, game.name, rules, agent, sha256, deals, games, tuple(inputs))
        )


def _has_rules(task: Task, rules: Mapping[str, Any]) -> bool:
    try:
        return task.game.options.read(task.options.plain() | dict(rules)) == task.options
    except InputError:  # They may be those of another game.
        return False


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(place)}: {error}") from None


def _check_distinct(kind: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        folder = _folder_name(name)
        if folder in seen:
            other = "" if seen[folder] == name else f" (also as {quoted(seen[folder])})"
            raise InputError(f"the {kind} {quoted(name)} is given twice{other}")
        seen[folder] = name


def _as_text(value: object) -> str:
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)


def _folder_name(name: str) -> str:
    """The same for any case or spacing, and safe on any file system."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    words = "-".join(re.findall(r"[^\W_]+(?:[._=][^\W_]+)*", letters))
    if 0 < len(words) <= _LONGEST_FOLDER and words.isascii():
        return words
    digest = hashlib.sha256(ascii(words or name).encode()).hexdigest()[:_HASH_DIGITS]
    return f"{words.encode('ascii', 'ignore').decode()[:_LONGEST_FOLDER]}-{digest}".lstrip("-._=")
