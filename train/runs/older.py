"""Bringing what earlier releases stored to today's form, as it is read."""

import csv
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation import read_evaluation
from zoobreak.agents.evaluation.matches import default_opponent
from zoobreak.agents.networks.files import read_tensors
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.factories import named_modules
from zoobreak.envs.inputs.files import write_json
from zoobreak.envs.inputs.modules import Code
from zoobreak.train.runs.config import read_config
from zoobreak.train.runs.inputs import copy_name, named_files
from zoobreak.train.runs.log import COLUMNS
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.record import (
    CHECKPOINT,
    CONFIG,
    EVALUATION,
    PROGRESS,
    TITLES,
    Figures,
    Record,
)
from zoobreak.train.runs.request import Request
from zoobreak.train.runs.settings import COMMON, TASK


def upgraded(content: dict[str, Any], file: Path) -> Record:
    """Reads a record from before 0.4.0. A PPO run of 0.2 has no file, so `content` is empty."""
    asked = dict(content.get("request") or {})
    if "agent" in asked:
        return _of_finished_agent(content, asked, file)
    if asked.get("method", "ppo") == "ppo":
        content, asked = _of_ppo(content, asked, file.parent)
    others = asked["settings"].get("opponents", []) if asked["method"] == "ppo" else []
    names = [asked.get("against"), *(name for name in others if name not in ("self", "past"))]
    hashes = [asked.pop("against_sha256", None), *asked.pop("opponents_sha256", [])]
    request = Request.read(asked, file).with_files()
    for name, then in zip(names, hashes, strict=False):
        request = _with_weights(request, str(name), then) if then else request
    more = {"zoobreak": None, "request": request, "budget": request.steps}
    record = Record.read(content | more, file)
    # Nothing says which code an opponent had, so it counts as today's, and later edits show.
    today = {name: Code().hash_of(name) for name in request.modules - record.sources.keys()}
    if any(today.values()) or request.files:
        record.sources |= {name: (digest, "") for name, digest in today.items() if digest}
        with suppress(OSError):
            write_json(file, record.plain())
    return record


def checkpoint_state(about: dict[str, Any], tensors: dict[str, Array]) -> dict[str, Any]:
    """Reads a checkpoint from before 0.4.0, which only PPO had."""
    log = {"columns": COLUMNS, "table": tensors.pop("log")}
    model = {"iteration": about["iteration"], "steps": about["steps"], "tensors": tensors}
    return {"decisions": about["steps"], "log": log, "objects": {"model": model}}


def _of_finished_agent(content: dict[str, Any], asked: dict[str, Any], file: Path) -> Record:
    rules = asked["rules"] if isinstance(asked["rules"], list) else [asked["rules"]]
    sets = [{key: value for key, value in one.items() if key != "version"} for one in rules]
    result = Figures.read(content["result"] | {"sha256": asked["sha256"]}, file)
    request = {key: asked.get(key) for key in ("game", "seed", "agent", "against")}
    request |= {"version": rules[0]["version"], "rules": sets[0], "variants": sets[1:] and sets}
    request |= {"eval_games": result.games, "gain_points": int("gain" in asked), "threads": 1}
    record = Record(zoobreak=None, request=Request.read(request, file), result=result)
    record.sources = dict.fromkeys(record.request.modules, ("unknown", ""))  # It is scored again.
    return record


def _of_ppo(
    content: dict[str, Any], asked: dict[str, Any], folder: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    """PPO's settings held the task too. In 0.2, they and its figures were in other files."""
    method, stored = Method("ppo"), asked.get("settings")
    if not stored and (folder / CHECKPOINT).exists():
        with suppress(InputError, KeyError):
            about = read_tensors(folder / CHECKPOINT, "checkpoint", 1 << 33)[0]
            stored, asked["opponents_sha256"] = about["settings"], about["opponents"]
    settings = method.schema.read(stored or read_config(folder / CONFIG, method), folder / CONFIG)
    plain = settings.plain()
    common = {key: value for key, value in plain.items() if key in (*TASK, *COMMON)}
    asked = {"method": "ppo"} | common | asked | {"settings": {k: plain[k] for k in method.keys}}
    content = {"saved": [CONFIG, PROGRESS]} | content
    if "curve" in content or not (folder / EVALUATION).exists():
        return content, asked
    document = read_evaluation(folder / EVALUATION)
    against = default_opponent(settings.found_game, settings.options)
    try:
        result = {result.against: result for result in document["results"]}[against]
        rows = list(csv.DictReader((folder / PROGRESS).read_text("utf-8-sig").splitlines()))
        curves = {k: [(float(r["steps"]), r[k]) for r in rows if r.get(k)] for k in TITLES}
    except (OSError, ValueError, LookupError, csv.Error) as error:
        raise InputError(printable(f"cannot read the run in {folder}: {error!r}")) from None
    content |= {"curve": curves.pop("win_rate"), "losses": {k: v for k, v in curves.items() if v}}
    return content | {"result": Figures.of(result, gain=document.get("gain"))}, asked


def _with_weights(request: Request, name: str, then: str) -> Request:
    """Has the request differ from today's if an agent had other weights than its files have now."""
    if named_modules(name.split(",")[0]):
        now = list(named_files(name).values())
        digest = now[0] if len(now) == 1 else hashlib.sha256(" ".join(now).encode()).hexdigest()
        is_same = digest == then or not now
    else:
        is_same = copy_name(then) in str([request.against, request.settings]) or "/" not in name
    return request if is_same else request.model_copy(update={"files": {name: then}})
