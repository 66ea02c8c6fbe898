"""A record: a request with what has been measured of it so far, as measurements.json holds it."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import ConfigDict

from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.engine.counting import Tally
from zoobreak.envs.inputs.validation import Schema, between
from zoobreak.train.runs.request import Request

FORMAT = 1
#: The files of a run's folder.
RECORD, CONFIG, POLICY = "measurements.json", "config.yaml", POLICY_NAME
CHECKPOINT, EVALUATION, TRACEBACK = "checkpoint.safetensors", "evaluation.json", "traceback.txt"
PROGRESS, EVENTS, PICTURE = "progress.csv", "events.out.tfevents.zoobreak", "curves.png"

#: How far an agent is from perfect play. Cooperative games have the first, and others the second.
LOSSES = REGRET, GAIN = "regret", "gain"
WIN_RATE = "win_rate"
TITLES = {WIN_RATE: "win rate", REGRET: "regret", GAIN: "exploitability"}
OWN_MOVES = "moves that it played itself, which offline learning may not"  # among `touched`

_Share = Annotated[float, between(-1e-9, 1 + 1e-9)]  # with room for rounding
_Amount = Annotated[float, between(0.0, 1e18)]
Curve = list[tuple[int, _Share]]  # decisions and a figure
Curves = dict[str, Curve]  # by the figure's name


class Figures(Schema):
    """The part of an evaluation's result that reports use."""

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
    observation: str | None = None
    sha256: str | None = None  # of a finished agent's weights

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

    def after(self, decisions: int, spent: Tally, seconds: float) -> "Effort":
        return Effort.model_construct(
            decisions=decisions,
            learner_moves=self.learner_moves + spent.decisions,
            moves_of_any_seat=self.moves_of_any_seat + spent.moves_of_any_seat,
            cpu_seconds=self.cpu_seconds + seconds,
        )


class Record(Schema):
    model_config = ConfigDict(frozen=False)

    format: int = FORMAT
    zoobreak: str | None  # the release that made it, which those before 0.4.0 did not store
    request: Request
    sources: dict[str, tuple[str, str]] = {}  # See `modules.Hashes`.
    budget: int = 0  # the request's steps, or the length of its data
    curve: Curve = []  # of the win rate
    losses: Curves = {}  # of the regret or the gain
    #: One for each point from which the run may resume. None if a part of it was not counted.
    efforts: list[Effort] | None = None
    touched: list[str] = []
    saved: list[str] = []  # the files beside this one that are ours
    result: Figures | None = None  # It marks a finished run.

    @property
    def curves(self) -> Curves:
        return {WIN_RATE: self.curve, **self.losses}

    @property
    def effort(self) -> Effort | None:
        return self.efforts[-1] if self.efforts else None

    def set_curves(self, curves: Curves) -> None:
        self.curve = curves.get(WIN_RATE, [])
        self.losses = {name: curves[name] for name in LOSSES if curves.get(name)}

    def add_point(self, decisions: int, point: Mapping[str, float]) -> None:
        curves = self.curves
        self.set_curves(curves | {k: [*curves.get(k, []), (decisions, point[k])] for k in point})

    def forget_after(self, decisions: int) -> None:
        self.set_curves(
            {k: [p for p in one if p[0] <= decisions] for k, one in self.curves.items()}
        )

    def resume_at(self, decisions: int, has_checkpoint: bool) -> Effort:
        """Keeps what earlier attempts measured up to these decisions, and gives their effort."""
        self.forget_after(decisions)
        self.efforts = [one for one in self.efforts or () if 0 < one.decisions <= decisions]
        if not self.efforts and (has_checkpoint or any(mark for mark, _ in self.curve)):
            self.efforts = None  # A release that counted nothing began it.
        elif not self.efforts:
            self.touched = []
        return self.effort or Effort()

    def standing(self) -> list[str]:
        """Returns the latest figures in words: the result's, or else those of the curves."""
        latest = {name: curve[-1][1] for name, curve in self.curves.items() if curve}
        if self.result:
            latest |= self.result.model_dump(include={*TITLES}, exclude_none=True)
        return [f"{TITLES[k]} {value:.{4 if k in LOSSES else 3}f}" for k, value in latest.items()]
