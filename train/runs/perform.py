"""Taking a request to its result, in this process."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from traceback import format_exception

import yaml

import zoobreak
from zoobreak.agents.evaluation import Evaluation
from zoobreak.agents.evaluation.precompiling import precompiling
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.garbage import collector_paused, collector_spared
from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.envs.inputs.modules import Code
from zoobreak.train.runs.inputs import named_files
from zoobreak.train.runs.job import Job
from zoobreak.train.runs.log import Row
from zoobreak.train.runs.method import Method, MethodLike
from zoobreak.train.runs.record import CONFIG, EVENTS, RECORD, TRACEBACK, Record


def perform(
    job: Job,
    code: Code,
    method: Method | None = None,
    callback: Callable[[Row], object] | None = None,
    progress: bool = False,
) -> Evaluation | None:
    """Trains and scores what is left of a job. The caller holds its lock, and has settled it."""
    request, place = job.request, job.place
    record = _begun(job)
    if record.result:
        return None
    record.request = request.model_copy(update={"files": named_files(list(request.files))})
    if request.agent:
        from zoobreak.train.runs.scorer import Scorer

        record.result = Scorer(request, place.folder).finished_agent()
        record.sources = code.imported()
        place.write(record)
        return None
    _begin_run(job, record)
    game, details = request.found_game, place.folder / TRACEBACK
    with precompiling(game, request.rule_sets.each()[0], baselines(game), request.threads):
        with collector_paused():
            from zoobreak.train.runs.trainer import Trainer  # It brings torch.
        trainer = Trainer(place, record, code, progress)
        sparing = collector_spared() if method else nullcontext()  # A worker's server has done so.
        try:
            method = method or imported_method(str(request.method), request.seed)
            record.request = record.request.model_copy(update={"defaults": method.defaults})
            trainer.store()
            with sparing:
                trainer.train(method, callback)
        except (Exception, SystemExit) as error:
            with suppress(OSError):  # Its code must be on record, or an edit would go unnoticed.
                trainer.store(record.result)
                write_atomically(details, "".join(format_exception(error.__cause__ or error)))
            raise
    return trainer.evaluation


def imported_method(name: MethodLike, seed: int) -> Method:
    """Imports a user's method under the run's seed, as its module may build a network."""
    if isinstance(name, str) and ":" in name.partition(",")[0]:
        with collector_paused():
            import torch  # noqa: F401  # Only a generator that is there can be seeded.
    with seeded_noise(seed):
        return Method(name)


def _begun(job: Job) -> Record:
    """Returns the stored record, if the run has finished or has left something to resume from."""
    stored = job.place.read()
    saved = stored.saved if stored else []
    has_begun = any(path.name not in (RECORD, TRACEBACK, *saved) for path in job.place.contents())
    if not (stored and (stored.result or has_begun)):
        return Record(zoobreak=zoobreak.__version__, request=job.request, saved=saved)
    stored.zoobreak = stored.zoobreak if stored.result else zoobreak.__version__
    return stored


def _begin_run(job: Job, record: Record) -> None:
    """Writes what a resumed run needs, before the imports that take seconds."""
    request, folder = job.request, job.place.folder
    record.saved = sorted({*record.saved, EVENTS, *[CONFIG] * (not request.is_users)})
    job.place.write(record)
    (folder / TRACEBACK).unlink(missing_ok=True)
    if not request.is_users:
        notes = [f"# {copy} is a copy of {printable(at)}\n" for copy, at in request.inputs.items()]
        text = yaml.safe_dump(request.config(), sort_keys=False, allow_unicode=True)
        write_atomically(folder / CONFIG, "".join([*notes, text]))
