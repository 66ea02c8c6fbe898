"""A single run in a folder of its own: beginning it, and resuming it."""

import contextlib
import itertools
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation import Evaluation
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import named_modules, split_settings
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.modules import Code
from zoobreak.train.console.interrupts import signals_interrupt
from zoobreak.train.console.presets import find_config, is_preset
from zoobreak.train.runs.config import network_apart, read_config
from zoobreak.train.runs.inputs import located, store_copies
from zoobreak.train.runs.job import SUPERSEDED, Job, Place
from zoobreak.train.runs.log import Row
from zoobreak.train.runs.method import ONLINE, MethodLike, name_of
from zoobreak.train.runs.perform import imported_method, perform
from zoobreak.train.runs.record import (
    CHECKPOINT,
    CONFIG,
    EVALUATION,
    POLICY,
    PROGRESS,
    RECORD,
    Record,
)
from zoobreak.train.runs.request import Request, read_request
from zoobreak.train.runs.settings import TASK, as_list
from zoobreak.train.runs.task import StoppedError

_SHARED = ".shared"  # It marks a folder that held other files before its run.


class SingleRun:
    """A method that is imported, and ready to run in this process."""

    def __init__(self, method: MethodLike, seed: Any = None) -> None:
        self._code, self._given = Code(reloads=not callable(method)), method
        self._import(checked_seed(0 if seed is None else seed))
        self.callback: Callable[[Row], object] | None = None
        self.progress = True
        self.evaluation: Evaluation | None = None  # unless the run was finished already

    def begin(
        self, out: PathLike | None, config: PathLike | None, given: Mapping[str, Any]
    ) -> Path:
        """Brings the folder to the result of these settings, by the one rule for reuse."""
        with self._importing(given):
            request = read_request(self.method, self._named(given), self.method.settings, config)
            if request.data and request.method in ONLINE:
                raise InputError(f"{request.method} plays games of its own, so it takes no data")
            request.check()
            folder = _new_folder(request) if out is None else Path(out)
            job = Job(Place(folder), request.with_files())
            _check_out(job, self._code)
            with job.place.locked():
                store_copies(job.request.inputs, folder)
                if changes := job.settle(self._code):
                    said = f"the earlier run moves to {folder / SUPERSEDED}: {changes}"
                    print(printable(said), file=sys.stderr)
                return self._perform(job)

    def resume(self, folder: PathLike, config: PathLike | None, given: Mapping[str, Any]) -> Path:
        """Finishes the run in a folder. What is given must repeat its settings."""
        place, name = Place(Path(folder)), printable(folder)
        if not (record := place.read()):
            raise InputError(f"{name} holds no run to resume; begin one with --out in its place")
        stored = record.request
        if stored.method != self.method.name:
            raise InputError(f"{name} holds a run of {stored.method}: {_command(stored, folder)}")
        if (stored.held_out_sha256 or stored.against) and not record.result:
            raise InputError(f"{name} is measured as its sweep says; run that sweep again")
        with self._importing(given), place.locked():
            is_idle = record.result and not (config or given or self.method.settings)
            asked = stored if is_idle else self._asked_again(record, place.folder, config, given)
            free = {"eval_games", *["function_in_memory"] * self.method.is_importable}
            record.request = stored.model_copy(update=asked.model_dump(include=free))
            if changes := record.request.changes(asked) or self._code.changes(record.sources):
                raise InputError(
                    f"a resumed run keeps its settings and its code: {printable(changes)}. To "
                    f"begin anew, give all that you want with --out {name} in place of --resume"
                )
            if not record.result:
                store_copies(asked.inputs, place.root)
            return self._perform(Job(place, asked))

    def _asked_again(
        self, record: Record, folder: Path, config: PathLike | None, flags: Mapping[str, Any]
    ) -> Request:
        stored, method = record.request, self.method
        path = None if config is None else find_config(config)
        given = read_config(path, method) if path else {}
        if path and is_preset(path):  # It may have changed since.
            given = {key: given[key] for key in given.keys() & {"game", "rules", "network"}}
        layers = [given, self._named(flags), {} if method.is_users else method.settings]
        own = located(stored.settings, folder)
        base = {k: v for k, v in located(stored.config(), folder).items() if k != "method"}
        if not method.is_users and (folder / CONFIG).exists():
            base |= read_config(folder / CONFIG, method)
        imported = named_modules(base.get("network") if record.result else [base, own])
        for missing in imported - named_modules([method.name, method.settings, *layers]):
            raise InputError(
                f"this run imports {quoted(missing)}. If you trust it, name it again, by --config "
                f"with the run's {CONFIG} if it has one, or as in: {_command(stored, folder)}"
            )
        for layer in layers if method.is_users else map(network_apart, layers):
            # A function's bare name stands for the one with the run's own settings after commas.
            same = {k for k, v in layer.items() if v == split_settings(str(base.get(k)))[0]}
            rules = base["rules"] if layer.get("game", base["game"]) == base["game"] else {}
            base |= {k: v for k, v in layer.items() if k not in same}
            base["rules"] = rules | dict(layer.get("rules") or {})
        if method.is_users:
            own = {k: base.pop(k) if k not in TASK else v for k, v in own.items()} | method.settings
            return read_request(method, base, own).with_files()
        # A checkpoint makes the file of `init` needless.
        init = base.pop("init") if base.get("init") == own.get("init") else base.get("init")
        request = read_request(method, base, {})
        request.settings["init"] = request.settings["init"] or init
        return request.with_files()

    def _import(self, seed: int) -> None:
        self._seed, modules = seed, named_modules(name_of(self._given).partition(",")[0])
        self._code.named -= modules
        with self._code.importing(modules):
            self.method = imported_method(self._given, seed)

    def _named(self, given: Mapping[str, Any]) -> dict[str, Any]:
        named = self.method.named(given.items(), TASK)
        for key in (key for key in named if key in self.method.settings and key not in TASK):
            raise InputError(f"{key} is given twice: by itself, and after the method's name")
        return named

    @contextlib.contextmanager
    def _importing(self, given: Mapping[str, Any]) -> Iterator[None]:
        with signals_interrupt(), self._code.importing(named_modules(dict(given))):
            yield

    def _perform(self, job: Job) -> Path:
        if job.request.seed != self._seed:  # It came from a file.
            self._import(job.request.seed)
        self._code.named |= job.request.modules
        try:
            self.evaluation = perform(job, self._code, self.method, self.callback, self.progress)
        except KeyboardInterrupt as stop:
            saved = " and saved" * isinstance(stop, StoppedError)
            advice = f"; go on with {_command(job.request, job.place.root)}"
            raise KeyboardInterrupt(f"stopped{saved}{advice * self.method.is_importable}") from None
        return job.place.root


def _command(request: Request, folder: PathLike) -> str:
    """Returns the command that resumes a run. It names all code, as a file may import none."""
    words = ["zoobreak", "train", str(request.method), "--resume", str(folder)]
    for key, value in located(request.settings, Path(folder)).items():
        if named_modules(value):
            words += [f"--{key.replace('_', '-')}", *map(str, as_list(value))]
    return printable(shlex.join(words))


def _check_out(job: Job, code: Code) -> None:
    """Refuses a folder where a user's file would be replaced, or moved with the old run."""
    folder, name = job.place.folder, printable(job.place.folder)
    if not job.place.file.exists():
        for file in (CONFIG, CHECKPOINT, POLICY, PROGRESS, EVALUATION):
            if (folder / file).exists():
                raise InputError(f"{name} already holds a {file}; choose another --out")
        if job.place.contents():
            (folder / _SHARED).touch()
    elif job.changes(code):
        needed = [".", *job.request.files, *(path for _, path in code.imported().values())]
        is_needed = any(Path(path).resolve().is_relative_to(folder.resolve()) for path in needed)
        if is_needed or (folder / _SHARED).exists() or any(folder.glob(f"[!_]*/**/{RECORD}")):
            raise InputError(f"{name} already holds a run, among your files; choose another --out")


def _new_folder(request: Request) -> Path:
    """Makes a folder, which claims it. So runs that start in the same second get one each."""
    name = f"{request.game}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for copy in itertools.count(1):
        path = Path("runs", name if copy == 1 else f"{name}-{copy}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path
