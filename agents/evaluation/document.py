"""The evaluation document: making one, and reading one back."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self, cast

from pydantic import ConfigDict

from agents.evaluation.evaluator import Evaluator
from agents.evaluation.matches import Match, Roster
from agents.evaluation.result import Evaluation, Result
from agents.evaluation.saving import Outputs
from agents.exact import solving
from agents.loading import AgentLike
from envs.inputs.errors import InputError, printable, quoted
from envs.inputs.files import PathLike, read_results
from envs.inputs.validation import Schema, between, check_format

FORMAT = 1
DEFAULT_GAMES = 12_000  # whole deals for every player count


def evaluation_document(
    agent: Any,
    game: str,
    opponents: Sequence[Any] = (),
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    pool: bool = False,
    compare: AgentLike | None = None,
    exact: bool = False,
    regret: bool | None = None,
    progress: bool = False,
    save_deals: PathLike | None = None,
    save_records: PathLike | None = None,
    plot: PathLike | None = None,
    **rules: Any,
) -> Evaluation:
    """JSON data with a result for each of `opponents`, each as `evaluate` takes `against`.

    With `pool`, `agent` is a list of policies from different training seeds. `compare` is a
    second agent for the same deals, and `plot` a file for the agent's choices beside best play's.
    If a file cannot be written, the `OSError` comes at the end, with the data as its `result`.
    """
    if not isinstance(opponents, list | tuple):
        opponents = [opponents]
    policies = _checked_pool(agent, compare) if pool else [agent]
    scored = policies if compare is None else [agent, compare]
    roster = Roster(game, rules, [*scored, *opponents])
    outputs = Outputs(save_deals, save_records)
    evaluator = Evaluator(roster, games, seed, exact, regret, progress, outputs)
    if plot is not None and (pool or not solving.is_solved(roster.game, roster.options)):
        raise InputError("the plot is of one agent, in a cooperative game whose best play is known")
    groups = [[roster.match(one, against) for one in scored] for against in opponents or [None]]
    if exact:
        if save_deals is not None or save_records is not None:
            raise InputError("an exact score plays no games, so it has no deals or records to save")
        for match in (match for group in groups for match in group):
            solving.check_exact(match.game, match.options, match.lineup)
    if pool and len({id(match.lineup[0]) for match in groups[0]}) < len(policies):
        raise InputError("a policy is given twice; pool one from each training seed")

    def result(matches: list[Match]) -> Result:
        if pool:
            return evaluator.pooled(matches)
        return evaluator.single(matches[0]) if compare is None else evaluator.paired(*matches)

    with outputs.opened(roster.options.num_players):
        if plot is not None:
            with outputs.saves.attempt():
                solving.plot_choices(roster.game, roster.options, roster.load(agent), plot)
        results = [result(matches) for matches in groups]
    document: Evaluation = {
        "format": FORMAT,
        "game": roster.game.name,
        "version": roster.game.version,
        "options": roster.options.plain(),
        "agent": results[0].agent,
        "seed": evaluator.seed,
        "results": results,
    }
    outputs.saves.finish(document)
    return document


def _checked_pool(policies: Any, compare: Any) -> list[Any]:
    if not isinstance(policies, list | tuple) or len(policies) < 2:
        raise InputError("an interval over training seeds needs a list of two policies or more")
    if compare is not None:
        raise InputError("either pool policies or compare two agents, not both at once")
    return list(policies)


class _Open(Schema):
    """Keeps the keys that a later version adds within this format."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def with_known_keys(cls, given: Mapping[Any, Any]) -> dict[str, Any]:
        return dict(given)


_Rate = Annotated[float, between(0.0, 1.0)]


class _Row(_Open):
    against: str | list[str]
    games: Annotated[int, between(0, 10**18)]
    win_rate: _Rate
    ci95: tuple[_Rate, _Rate]
    exact: bool
    other: Self | None = None
    seeds: list[Self] | None = None

    def result(self) -> Result:
        result = Result(self.model_dump(mode="json", exclude_unset=True))
        if self.other:
            result["other"] = self.other.result()
        if self.seeds:
            result["seeds"] = [row.result() for row in self.seeds]
        return result


class _Document(_Open):
    format: int
    game: str
    version: int
    options: dict[str, Any]
    agent: str | list[str]
    seed: int
    results: list[_Row]


def read_evaluation(path: PathLike) -> Evaluation:
    """A stored evaluation, with each of its `results` as a `Result`. It loads no agent."""
    stored = read_results(path)
    if not isinstance(stored, dict):
        raise InputError(f"{printable(path)}: an evaluation is a JSON object, not {quoted(stored)}")
    check_format(stored, FORMAT, path)
    document = _Document.read(stored, path)
    results = [row.result() for row in document.results]
    return cast(Evaluation, document.plain() | {"results": results})
