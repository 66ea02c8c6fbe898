"""From a sweep config to its jobs, and to the outline of its report."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.matches import SELF, Roster, default_opponent
from zoobreak.agents.loading import agent_names, find_source
from zoobreak.envs.engine.game import Options
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import read_rule_sets, seats_alike
from zoobreak.envs.inputs.errors import InputError, in_words, quoted, within
from zoobreak.envs.inputs.factories import named_modules
from zoobreak.envs.inputs.modules import Code
from zoobreak.envs.inputs.names import check_distinct, choose, folder_name, normalised
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.console.presets import read_variants
from zoobreak.train.runs.config import merged
from zoobreak.train.runs.job import Job, Place
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.record import RECORD
from zoobreak.train.runs.request import Request, read_request
from zoobreak.train.runs.settings import COMMON
from zoobreak.train.sweeps.config import (
    MethodConfig,
    MethodEntry,
    ReferenceConfig,
    SweepConfig,
    TaskConfig,
    Values,
    check_shared_keys,
)

#: The file that holds what the last command has asked for: sweep.json without its figures.
OUTLINE = "_outline.json"
#: The agents that score 0 and 1 when normalised. Every sweep scores them.
FLOOR, UNIT = "random", "scripted"
_PPO = MethodConfig(name="ppo", train="ppo")


class Plan:
    """All that a sweep config asks for, checked. `root` is the sweep's folder.

    A `seed` that the config lacks joins its own, with any others that the folder holds. If the work
    is `remote`, this machine need not have the devices that the config names.
    """

    def __init__(
        self, config: SweepConfig, root: Path, seed: int | None = None, remote: bool = False
    ) -> None:
        self._config, self.root, self._remote, self.code = config, root, remote, Code()
        self._entries, self._seeds = config.methods or (_PPO,), list(config.seeds)
        if seed is not None:
            self._seeds = sorted({*config.seeds, seed, *held_seeds(root)})
        self.jobs: list[Job] = []
        #: For each agent that cannot be loaded now: the path of its score, and why.
        self.unavailable: dict[str, str] = {}
        check_distinct("method", [entry.name for entry in self._entries])
        check_distinct("task", [task_folder(task.name) for task in config.tasks])
        search_path = sys.path[:]
        with self.code.importing(named_modules(config.model_dump())):
            self._methods = {one.name: self._method(one) for one in self._entries if one.train}
            check_shared_keys(config, [entry.method for entry in self._methods.values()])
            tasks = [self._task(task) for task in config.tasks]
        sys.path[:] = search_path  # What one method adds to it must not reach the others' runs.
        self.code.named.clear()  # Each job names its own modules.
        self.outline: dict[str, Any] = {"seeds": self._seeds, "tasks": tasks}
        if baseline := self._baseline(tasks):
            self.outline["differences"] = [d for task in tasks for d in _pairs(task, baseline)]

    def chosen(self, game: str | None, rules: Mapping[str, Any], seed: int | None) -> set[str]:
        """Returns the paths of the results that have this game, these rules and this seed."""
        wanted = game and find_game(game).name
        tasks = [task for task in self.outline["tasks"] if wanted in (None, task["game"])]
        options = dict.fromkeys(key for task in tasks for key in task["options"])
        rules = {choose(key, options, "option"): value for key, value in rules.items() if tasks}
        if not (tasks := [task for task in tasks if _has_rules(task, rules)]):
            names = ", ".join(quoted(task["name"]) for task in self.outline["tasks"])
            raise InputError(f"no task of the sweep has this game and these rules; it has {names}")
        runs = [run for task in tasks for row in task["ppo"] for run in row["runs"]]
        references = [reference for task in tasks for reference in task["references"]]
        return {
            one["path"] for one in (*references, *(r for r in runs if seed in (None, r["seed"])))
        }

    def _method(self, entry: MethodConfig) -> MethodEntry:
        with within(f"method {quoted(entry.name)}"):
            return MethodEntry(
                entry, {self._task_named(k): v for k, v in entry.task_settings.items()}
            )

    def _task(self, given: TaskConfig) -> Values:
        with within(f"task {quoted(given.name)}"):
            stated = given.model_dump(include={"game", "version", "rules", "variants", "data"})
            task = merged([{key: value for key, value in stated.items() if value is not None}])
            shared = [{"threads": 1}, self._config.settings, given.settings]
            if given.data:  # Its budget is their length.
                shared[1] = {k: v for k, v in shared[1].items() if normalised(k) != "steps"}
            common = _scored(read_request(Method("ppo"), task | _common(shared), {}), given)
            if self._config.methods and not given.data:  # Each network has a preset of its own.
                task["steps"] = common.steps
            rows = []
            for entry in (one for one in self._entries if self._applies(one.tasks, given)):
                with within(self._config.methods and f"method {quoted(entry.name)}"):
                    if entry.agents:
                        rows += self._finished_row(given, entry, common)
                    else:
                        rows += self._trained_rows(given, entry.name, task, shared, common)
            check_distinct("grid point", [row["name"].removeprefix("ppo, ") for row in rows])
            outline = {"name": given.name, "game": common.game, "version": common.version}
            outline |= {"options": common.rules, "ppo": rows}
            outline["against"] = given.against or default_opponent(
                common.found_game, common.options
            )
            outline["references"] = list(self._references(given, common))
        if common.variants:
            outline["variants"] = common.variants
        if common.scored != (common.options,):
            outline["scored_on"] = [options.plain() for options in common.scored]
        return outline

    def _trained_rows(
        self, given: TaskConfig, name: str, task: Values, shared: list[Values], common: Request
    ) -> Iterator[Values]:
        points = self._methods[name].requests(given.name, task, shared, self._config.grid)
        for point, as_given, request in points:
            request = request.scored_on(common.scored if common.held_out else (), common.against)
            request.check(has_device=not self._remote)
            request = request.with_files()
            # Release 0.2 named some folders by a value as it was given, such as 1 for 1.0.
            names = [self._row_name(name, one) for one in (point, point | guessed(as_given))]
            folders = [f"{task_folder(given.name)}/{row_folder(one)}" for one in names]
            folder = next((one for one in folders if (self.root / one).exists()), folders[0])
            runs = [{"seed": seed, "path": f"{folder}/seed-{seed}"} for seed in self._seeds]
            for seed, run in zip(self._seeds, runs, strict=True):
                place = Place(self.root, str(run["path"]))
                self.jobs.append(Job(place, request.model_copy(update={"seed": seed})))
            yield {"name": names[0], "method": name, "grid": point, "runs": runs}

    def _row_name(self, method: str, point: Values) -> str:
        texts = {k: "+".join(map(str, v)) if isinstance(v, list) else v for k, v in point.items()}
        words = [f"{key}={text}" for key, text in texts.items()]
        return ", ".join([method, *words] if self._config.methods else words or [method])

    def _finished_row(self, task: TaskConfig, entry: MethodConfig, common: Request) -> list[Values]:
        agents, seeds = entry.agents, self._config.seeds
        if isinstance(agents, dict):
            lists = [names for name, names in agents.items() if self._applies([name], task)]
            if not lists:
                return []
            agents = [name for names in lists for name in names]
        if len(agents) != len(seeds):
            raise InputError(
                f"`agents` must list one for each of the {len(seeds)} seeds, not {len(agents)}"
            )
        runs = []
        for seed, agent in zip(seeds, agents, strict=True):
            path = f"{task_folder(task.name)}/{folder_name(entry.name)}/seed-{seed}.json"
            self._add_score(path, common, agent, common.eval_games, seed)
            runs.append({"seed": seed, "path": path})
        return [{"name": entry.name, "method": entry.name, "grid": {}, "runs": runs}]

    def _references(self, task: TaskConfig, common: Request) -> Iterator[Values]:
        listed = [one for one in self._config.references if self._applies(one.tasks, task)]
        anchors = [name for name in (FLOOR, UNIT) if name not in [one.agent for one in listed]]
        entries = [*(ReferenceConfig(agent=anchor) for anchor in anchors), *listed]
        check_distinct("reference", [entry.name or entry.agent for entry in entries])
        for entry in entries:
            name, games = entry.name or entry.agent, entry.games or self._config.reference_games
            path = f"{task_folder(task.name)}/references/{folder_name(name)}.json"
            with within(f"reference {quoted(entry.agent)}"):
                self._add_score(path, common, entry.agent, games, seed=0)
            yield {"name": name, "path": path}

    def _add_score(self, path: str, common: Request, agent: str, games: int, seed: int) -> None:
        source = find_source(agent, common.found_game)
        try:
            for options in common.scored:
                Roster.of(common.found_game, options).match(agent, common.against)
        except Exception as error:
            # Weights and users' modules may arrive later. Any other error is the config's.
            if source.name in agent_names() and source.name != "pretrained":
                raise
            self.unavailable[path] = in_words(error)
            return
        rules = [options.plain() for options in common.scored]
        asked = common.model_dump(include={"game", "version", "against"})
        asked |= {"rules": rules[0], "variants": rules[1:] and rules, "agent": agent, "seed": seed}
        asked |= {"eval_games": games, "gain_points": min(common.gains(), 1), "threads": 1}
        self.jobs.append(Job(Place(self.root, path), Request.read(asked).with_files()))

    def _applies(self, chosen: Iterable[str], task: TaskConfig) -> bool:
        """Says whether a list of tasks' names holds this one. An empty list holds all."""
        found = list(map(self._task_named, chosen))
        return task.name in found or not found

    def _task_named(self, name: str) -> str:
        names = [one.name for one in self._config.tasks]
        return name if name in names else choose(name, names, "task")

    def _baseline(self, tasks: list[Values]) -> str | None:
        given, methods = self._config.baseline, [entry.name for entry in self._entries]
        if given is None:
            return methods[0] if len(methods) > 1 else None
        names = [*methods, *(row["name"] for task in tasks for row in task["ppo"])]
        return given if given in names else choose(given, names, "baseline")


def held_seeds(root: Path) -> set[int]:
    names = (one.parent.name.removeprefix("seed-") for one in root.glob(f"[!_]*/*/*/{RECORD}"))
    return set(map(int, filter(str.isdigit, names)))


def row_folder(name: str) -> str:
    """Leaves out the default method, so that a sweep keeps its runs when it gains `methods`."""
    return folder_name(name.removeprefix("ppo, "))


def task_folder(name: str) -> str:
    return folder_name(name.replace(".", " "))  # A dot could name a report's file.


def _common(layers: Iterable[Mapping[str, Any]]) -> Values:
    keys = {normalised(key): key for key in COMMON}
    pairs = ((keys.get(normalised(k)), v) for layer in layers for k, v in layer.items())
    return {key: value for key, value in pairs if key}


def _scored(request: Request, task: TaskConfig) -> Request:
    """Returns the request with the task's held-out rules and opponent, once they are checked."""
    game, held_out = request.found_game, tuple[Options, ...]()
    with within("held_out"):
        if (variants := read_variants(task.held_out)) not in (None, []):
            held_out = read_rule_sets(game, task.rules, variants).each()
            if not seats_alike(held_out[0], request.options):
                raise InputError("it must have the number of players and the mode of training")
        for index in (i for i, one in enumerate(held_out) if one in request.rule_sets.each()):
            raise InputError(f"variant {index} is also among the rules of training")
    against = None if task.against == default_opponent(game, request.options) else task.against
    if against == SELF:
        raise InputError("against itself every agent wins the same share; name another")
    request = request.scored_on(held_out, against)
    with within("against"):
        for options in request.scored:
            _ = against and Roster.of(game, options).load(against)
    return request


def _pairs(task: Values, baseline: str) -> Iterator[Values]:
    """Pairs each row with the baseline. If that is a method with a grid, with its nearest point."""
    bases = [row for row in task["ppo"] if row["name"] == baseline]
    bases = bases or [row for row in task["ppo"] if row["method"] == baseline]
    for row in (row for row in task["ppo"] if bases and row not in bases):
        distances = [sum(b["grid"].get(k, v) != v for k, v in row["grid"].items()) for b in bases]
        nearest = bases[distances.index(min(distances))]
        yield {"task": task["name"], "name": row["name"], "baseline": nearest["name"]}


def _has_rules(task: Values, rules: Mapping[str, Any]) -> bool:
    options = find_game(task["game"], task["version"]).options
    try:
        return options.read(task["options"] | dict(rules)).plain() == task["options"]  # type: ignore[no-any-return]
    except InputError:  # They may be those of another game.
        return False
