"""From a sweep config to all that it asks for, checked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.matches import SELF, Roster, default_opponent
from zoobreak.agents.loading import agent_names, find_source
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets, seats_alike
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.runs.checks import check_runnable, gain_points, opponent_hashes
from zoobreak.train.runs.config import read_variants, resolve
from zoobreak.train.runs.inputs import Inputs, PinnedAgent
from zoobreak.train.runs.run import Run
from zoobreak.train.runs.settings import COMMON, PAST, Settings
from zoobreak.train.sweeps.config import MethodConfig, ReferenceConfig, SweepConfig, TaskConfig
from zoobreak.train.sweeps.entries import MethodEntry, check_shared_keys
from zoobreak.train.sweeps.folder import check_distinct, folder_name
from zoobreak.train.sweeps.jobs import in_words
from zoobreak.train.sweeps.presets import Recipe, as_begun
from zoobreak.train.sweeps.scorings import Scoring

#: The agents that score 0 and 1 when normalised. Every sweep scores them.
FLOOR, UNIT = "random", "scripted"
_REFERENCE_SEED = 0
_DEFAULT_METHOD = "ppo"


@dataclass
class RowPlan:
    """A method at one point of the grid. It has runs, or else finished agents to evaluate."""

    name: str
    method: str
    grid_point: dict[str, Any] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    evaluations: list[Scoring] = field(default_factory=list)


@dataclass
class TaskPlan:
    name: str
    game: Game
    training: RuleSets
    held_out: tuple[Options, ...]
    against: str
    opponent: PinnedAgent | None = None  # None for the game's usual one
    rows: list[RowPlan] = field(default_factory=list)
    references: dict[str, Scoring] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return task_folder(self.name)

    @property
    def options(self) -> Options:
        return self.training.shared

    @property
    def scored(self) -> tuple[Options, ...]:
        """The sets of rules on which agents are measured."""
        return self.held_out or self.training.each()


class Plan:
    """All that a sweep config asks for.

    `root` is the sweep's folder, and `seed` takes the place of the config's seeds. If the work is
    `remote`, this machine need not have the devices that the config names.
    """

    def __init__(
        self,
        config: SweepConfig,
        source: str,
        root: Path,
        seed: int | None = None,
        remote: bool = False,
    ) -> None:
        self._config, self._root, self.inputs = config, root, Inputs()
        self.seeds = config.seeds if seed is None else (seed,)
        self.has_methods, self._remote = bool(config.methods), remote
        #: For each agent that cannot be loaded now: the path of its score, and why.
        self.unavailable: dict[str, str] = {}
        self._entries = config.methods or (
            MethodConfig(name=_DEFAULT_METHOD, train=_DEFAULT_METHOD),
        )
        with _within(source):
            check_distinct("method", [entry.name for entry in self._entries])
            self._methods = {one.name: self._method(one) for one in self._entries if one.train}
            check_shared_keys(config, list(self._methods.values()))
            self.tasks = [self._task(task) for task in config.tasks]
            check_distinct("task", [task.folder for task in self.tasks])
            #: The method or the row with which the others are compared.
            self.baseline = self._baseline()

    @property
    def runs(self) -> list[Run]:
        return [run for task in self.tasks for row in task.rows for run in row.runs]

    @property
    def evaluations(self) -> list[Scoring]:
        finished = [one for task in self.tasks for row in task.rows for one in row.evaluations]
        return [*finished, *(one for task in self.tasks for one in task.references.values())]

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

    def _method(self, entry: MethodConfig) -> MethodEntry:
        with _within(f"method {quoted(entry.name)}"):
            by_task = {self._task_named(k): v for k, v in entry.task_settings.items()}
            return MethodEntry(entry.model_copy(update={"task_settings": by_task}))

    def _task(self, given: TaskConfig) -> TaskPlan:
        with _within(f"task {quoted(given.name)}"):
            game = find_game(given.game, given.version)
            training = read_rule_sets(game, given.rules, read_variants(given.variants), "rules")
            usual = default_opponent(game, training.shared)
            with _within("held_out"):
                held_out = _held_out(game, given, training)
            task = TaskPlan(given.name, game, training, held_out, _spelt(given.against or usual))
            if task.against == SELF != usual:
                raise InputError("against itself every agent wins the same share; name another")
            if task.against != usual:
                with _within("against"):
                    for options in task.scored:
                        task.opponent = self.inputs.pin(task.against, Roster.of(game, options))
            shared = [{"threads": 1}, self._config.settings, given.settings]
            common = _resolved(task, _common(shared))
            self._add_rows(task, shared, common)
            self._add_references(task, common)
        return task

    def _add_rows(self, task: TaskPlan, shared: Sequence[dict[str, Any]], common: Settings) -> None:
        trained: list[tuple[RowPlan, Recipe]] = []
        for entry in self._entries:
            with _within(f"method {quoted(entry.name)}" if self.has_methods else ""):
                if not self._applies(entry.tasks, task):
                    continue
                if entry.agents:
                    self._add_finished_agents(task, entry, common)
                    continue
                method = self._methods[entry.name]
                for point, stated in method.points(task.name, shared, self._config.grid):
                    trained.append(self._trained_row(task, entry.name, point, stated, common))
                    task.rows.append(trained[-1][0])
        check_distinct("grid point", [_short(row.name) for row in task.rows])
        begun = as_begun([recipe for _, recipe in trained], self._root)
        for (row, recipe), settings in zip(trained, begun, strict=True):
            row.runs = self._runs(task, row, recipe, settings)

    def _trained_row(
        self,
        task: TaskPlan,
        name: str,
        point: dict[str, Any],
        stated: dict[str, Any],
        common: Settings,
    ) -> tuple[RowPlan, Recipe]:
        method = self._methods[name]
        # Another network has another preset, but methods are compared on one budget.
        budget = {"steps": common.steps} if self.has_methods else {}
        settings = _resolved(task, budget | method.as_settings(stated))
        check_runnable(settings.model_copy(update={"device": "cpu"}) if self._remote else settings)
        arguments = method.arguments(stated, settings)
        values = {
            key: value for key, value in (settings.plain() | arguments).items() if key in point
        }
        row = RowPlan(self._row_name(name, values), name, values)
        # Release 0.2 named some folders by a value as it was given, such as 1 for 1.0.
        older = self._row_name(name, {key: guessed(point[key]) for key in values})
        usual, old = (f"{task.folder}/{row_folder(one)}" for one in (row.name, older))
        is_old = (self._root / old).exists() and not (self._root / usual).exists()
        folder = old if is_old else usual
        return row, Recipe(folder, method.method, stated, settings)

    def _row_name(self, method: str, values: Mapping[str, Any]) -> str:
        words = [f"{key}={_as_text(value)}" for key, value in values.items()]
        return ", ".join([method, *words] if self.has_methods else words or [method])

    def _runs(self, task: TaskPlan, row: RowPlan, recipe: Recipe, settings: Settings) -> list[Run]:
        hashes = opponent_hashes(settings)
        init = self.inputs.file(settings.init) if settings.init else None
        opponents, inputs = [], [init] if init else []
        for given in settings.opponents:
            own = given in (SELF, PAST)
            opponent, files = (given, []) if own else self.inputs.agent(given, task.game)
            opponents.append(opponent)
            inputs += files
        inputs += task.opponent.inputs if task.opponent else ()
        settings = settings.model_copy(update={"init": init, "opponents": tuple(opponents)})
        arguments = self._methods[row.method].arguments(recipe.stated, settings)
        return [
            Run(
                f"{recipe.folder}/seed-{seed}",
                recipe.method,
                settings.model_copy(update={"seed": seed}),
                arguments,
                task.opponent,
                task.held_out,
                tuple(inputs),
                hashes,
            )
            for seed in self.seeds
        ]

    def _add_finished_agents(self, task: TaskPlan, entry: MethodConfig, common: Settings) -> None:
        agents, seeds = entry.agents, self._config.seeds
        if isinstance(agents, dict):
            lists = [names for name, names in agents.items() if self._applies([name], task)]
            if not lists:
                return
            agents = [name for names in lists for name in names]
        if len(agents) != len(seeds):
            raise InputError(
                f"`agents` must list one for each of the {len(seeds)} seeds, not {len(agents)}"
            )
        row, by_seed = RowPlan(entry.name, entry.name), dict(zip(seeds, agents, strict=True))
        for seed in self.seeds:
            if seed not in by_seed:
                raise InputError(f"it has no agent for seed {seed}, which the config does not list")
            path = f"{task.folder}/{folder_name(entry.name)}/seed-{seed}.json"
            agent, games = _spelt(by_seed[seed]), common.eval_games
            if evaluation := self._evaluation(task, common, path, agent, games, seed):
                row.evaluations.append(evaluation)
        task.rows.append(row)

    def _add_references(self, task: TaskPlan, common: Settings) -> None:
        listed = []
        for entry in self._config.references:
            with _within(f"reference {quoted(entry.agent)}"):
                if self._applies(entry.tasks, task):
                    listed.append(entry.model_copy(update={"agent": _spelt(entry.agent)}))
        anchors = [name for name in (FLOOR, UNIT) if name not in [one.agent for one in listed]]
        entries = [*(ReferenceConfig(agent=anchor) for anchor in anchors), *listed]
        check_distinct("reference", [entry.name or entry.agent for entry in entries])
        for entry in entries:
            name, games = entry.name or entry.agent, entry.games or self._config.reference_games
            path = f"{task.folder}/references/{folder_name(name)}.json"
            with _within(f"reference {quoted(entry.agent)}"):
                agent, seed = entry.agent, _REFERENCE_SEED
                if evaluation := self._evaluation(task, common, path, agent, games, seed):
                    task.references[name] = evaluation

    def _evaluation(
        self, task: TaskPlan, common: Settings, path: str, agent: str, games: int, seed: int
    ) -> Scoring | None:
        source = find_source(agent, task.game)
        try:
            for roster in (Roster.of(task.game, options) for options in task.scored):
                pinned, match = self.inputs.pin(agent, roster), roster.match(agent, task.against)
        except Exception as error:
            # Weights and users' modules may arrive later. Any other error is the config's.
            if source.name in agent_names() and source.name != "pretrained":
                raise
            self.unavailable[path] = in_words(error)
            return None
        deals, gain = match.deals_for(games, len(task.scored)), gain_points(common, task.scored) > 0
        return Scoring(
            path, task.game, task.scored, pinned, task.opponent, seed, deals, match.rotations, gain
        )

    def _applies(self, chosen: Iterable[str], task: TaskPlan) -> bool:
        """Says whether a list of tasks' names holds this one. An empty list holds all."""
        found = list(map(self._task_named, chosen))
        return task.name in found or not found

    def _task_named(self, name: str) -> str:
        names = [one.name for one in self._config.tasks]
        return name if name in names else choose(name, names, "task")

    def _baseline(self) -> str | None:
        given, methods = self._config.baseline, [entry.name for entry in self._entries]
        if given is None:
            return methods[0] if len(methods) > 1 else None
        names = [*methods, *(row.name for task in self.tasks for row in task.rows)]
        return given if given in names else choose(given, names, "baseline")


def _resolved(task: TaskPlan, settings: dict[str, Any]) -> Settings:
    own = {"game": task.game.name, "version": task.game.version, "rules": task.options.plain()}
    return resolve(None, settings | own | {"variants": task.training.variants})


def _common(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    keys = {normalised(key): key for key in COMMON}
    pairs = ((keys.get(normalised(k)), v) for layer in layers for k, v in layer.items())
    return {key: value for key, value in pairs if key}


def _held_out(game: Game, given: TaskConfig, training: RuleSets) -> tuple[Options, ...]:
    variants = read_variants(given.held_out)
    if variants is None or variants == []:
        return ()
    sets, trained = read_rule_sets(game, given.rules, variants).each(), training.each()
    if not seats_alike(sets[0], training.shared):
        raise InputError("it must have the number of players and the mode of training")
    for index in (index for index, options in enumerate(sets) if options in trained):
        raise InputError(f"variant {index} is also among the rules of training")
    return sets


def _spelt(agent: str) -> str:
    """Returns a built-in agent's name as we spell it. Any other name stays as it is."""
    is_ours = normalised(agent) in (SELF, *agent_names()) and not agent.startswith((".", "/"))
    return normalised(agent) if is_ours else agent


def row_folder(name: str) -> str:
    return folder_name(_short(name))


def task_folder(name: str) -> str:
    return folder_name(name.replace(".", " "))  # A dot could name a report's file.


def _short(name: str) -> str:
    """Leaves out the default method, so that a sweep keeps its runs when it gains `methods`."""
    return name.removeprefix(f"{_DEFAULT_METHOD}, ")


def _has_rules(task: TaskPlan, rules: Mapping[str, Any]) -> bool:
    try:
        return task.game.options.read(task.options.plain() | dict(rules)) == task.options
    except InputError:  # They may be those of another game.
        return False


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(place)}: {error}" if place else str(error)) from None


def _as_text(value: object) -> str:
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)
