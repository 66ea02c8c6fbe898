"""measurements.json: what was asked of a method, and what has been measured of it so far."""

import csv
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from zoobreak.agents.evaluation import read_evaluation
from zoobreak.agents.evaluation.matches import default_opponent
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import read_results
from zoobreak.envs.inputs.validation import Schema, between, check_format
from zoobreak.train.runs.checkpoint import opponents_in
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.settings import COMMON, Settings

FORMAT = 1
#: How far an agent is from perfect play. Cooperative games have the first, and others the second.
LOSSES = REGRET, GAIN = "regret", "gain"
LOSS_TITLES = {REGRET: "regret", GAIN: "exact gain of a best response"}
WIN_RATE = "win_rate"
_TASK = ("game", "version", "rules", "seed")

_Share = Annotated[float, between(-1e-9, 1 + 1e-9)]  # with room for rounding
_Amount = Annotated[float, between(0.0, 1e18)]
Curve = list[tuple[int, _Share]]  # decisions and a figure
Curves = dict[str, Curve]  # by the figure's name


class Figures(Schema):
    """The score of one agent on one task."""

    games: int
    win_rate: _Share
    ci95: tuple[_Share, _Share]
    regret: _Share | None = None
    regret_ci95: tuple[_Amount, _Amount] | None = None
    best_play: _Share | None = None
    gain: _Share | None = None
    variants: tuple[Self, ...] = ()  # those of each set of rules, where there are several
    simulated_per_move: _Amount | None = None
    replaced_replies: int | None = None
    observation: str | None = None  # of a run's agent

    @classmethod
    def of(cls, result: Mapping[str, Any], **more: Any) -> Self:
        figures = {key: result.get(key) for key in cls.model_fields}
        variants = [cls.of(variant) for variant in figures["variants"] or ()]
        return cls.read(figures | more | {"variants": variants})


class Effort(Schema):
    """What a method had used when it yielded a count of `decisions`. See `Tally` for the moves."""

    decisions: int = 0
    learner_moves: int = 0
    moves_of_any_seat: int = 0
    cpu_seconds: float = 0.0

    @property
    def moves(self) -> int:
        return self.learner_moves + self.moves_of_any_seat


class Measurements(Schema):
    format: int = FORMAT
    request: dict[str, Any]
    curve: Curve = Field(default_factory=list)  # of the win rate
    losses: Curves = Field(default_factory=dict)  # of the regret or the gain
    #: One for each point from which the run may resume. None if a part of it was not counted.
    efforts: list[Effort] | None = None
    touched: list[str] = Field(default_factory=list)
    sources: dict[str, tuple[str, str]] = Field(default_factory=dict)  # See `Hashes`.
    saved: list[str] = Field(default_factory=list)  # the files beside this one that are ours
    result: Figures | None = None  # It marks a finished run.

    @property
    def curves(self) -> Curves:
        return {WIN_RATE: self.curve, **self.losses}

    @property
    def effort(self) -> Effort | None:
        return self.efforts[-1] if self.efforts else None

    def with_curves(self, curves: Curves) -> Self:
        losses = {name: curves[name] for name in LOSSES if curves.get(name)}
        return self.model_copy(update={"curve": curves.get(WIN_RATE, []), "losses": losses})


def request_for(method: str, settings: Settings) -> dict[str, Any]:
    """Returns the part of a request that every method has."""
    plain = settings.plain()
    common = {key: plain[key] for key in (*_TASK, *COMMON) if key != "device"}
    return {"method": method, **common, "variants": plain["variants"] or None}


def curves_in(rows: Iterable[Mapping[str, Any]]) -> Curves:
    """Returns the curves that the rows of a log hold."""
    curves: Curves = {WIN_RATE: []}
    for row in rows:
        for name in (name for name in (WIN_RATE, *LOSSES) if row.get(name, "") != ""):
            curves.setdefault(name, []).append((int(float(row["steps"])), float(row[name])))
    return curves


def losses_in_words(curves: Curves) -> list[str]:
    """Returns the latest regret or gain, for a progress bar."""
    return [f"{name} {curves[name][-1][1]:.4f}" for name in LOSSES if curves.get(name)]


def read_measurements(folder: RunFolder) -> Measurements | None:
    """Returns None if the folder holds no run."""
    stored = None
    if folder.measurements.exists():
        if isinstance(content := read_results(folder.measurements), dict):
            check_format(content, FORMAT, folder.measurements)
        stored = Measurements.read(content, folder.measurements)
    asked = stored.request if stored else {"method": "ppo"}
    lacks_settings = asked.get("method") == "ppo" and not asked.get("settings")
    return _with_config(folder, stored) if lacks_settings and folder.config.exists() else stored


def _with_config(folder: RunFolder, stored: Measurements | None) -> Measurements:
    """Reads a run of release 0.2's PPO, which kept its settings and mostly its figures apart."""
    settings = folder.settings()
    own = {key: value for key, value in settings.plain().items() if key != "seed"}
    request = {"settings": own, "opponents_sha256": opponents_in(folder)}
    if stored:
        return stored.model_copy(update={"request": stored.request | request})
    stored = Measurements(request=request_for("ppo", settings) | request)
    if not folder.evaluation.exists():
        return stored
    document = read_evaluation(folder.evaluation)
    against = default_opponent(settings.found_game, settings.options)
    try:
        result = {result.against: result for result in document["results"]}[against]
        rows = csv.DictReader(folder.progress.read_text("utf-8-sig").splitlines(), restval="")
        finished = stored.with_curves(curves_in(rows)).plain()
    except (OSError, ValueError, LookupError, OverflowError, csv.Error) as error:
        raise InputError(f"cannot read the run in {folder}: {printable(repr(error))}") from None
    figures = Figures.of(result, gain=document.get("gain"))
    return Measurements.read(finished | {"result": figures}, folder.progress)
