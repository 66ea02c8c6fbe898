"""Reading a stored evaluation."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, cast

from pydantic import ConfigDict

from zoobreak.agents.evaluation.printout import shown_evaluation
from zoobreak.agents.evaluation.result import FORMAT, Evaluation, Result
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.files import PathLike, read_results
from zoobreak.envs.inputs.validation import Schema, between, check_format


class _Extensible(Schema):
    """Keeps the keys that a later version adds within this format."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def with_known_keys(cls, given: Mapping[Any, Any]) -> dict[str, Any]:
        return dict(given)


_Rate = Annotated[float, between(0.0, 1.0)]


class _Row(_Extensible):
    against: str | list[str]
    games: Annotated[int, between(0, 10**18)]
    win_rate: _Rate
    ci95: tuple[_Rate, _Rate]
    exact: bool
    other: Self | None = None
    seeds: list[Self] | None = None
    variants: list[Self] | None = None


class _Document(_Extensible):
    format: int
    game: str
    version: int
    options: dict[str, Any]
    agent: str | list[str]
    seed: int
    results: list[_Row]


def read_evaluation(path: PathLike) -> Evaluation:
    """Reads a stored evaluation, with each of its `results` as a `Result`. It loads no agent.

    Args:
        path: A JSON file, such as a run's `evaluation.json`.
    """
    stored = read_results(path)
    if not isinstance(stored, dict):
        raise InputError(f"{printable(path)}: an evaluation is a JSON object, not {quoted(stored)}")
    check_format(stored, FORMAT, path)
    document = _Document.read(stored, path)
    results = [_result(row.model_dump(mode="json", exclude_unset=True)) for row in document.results]
    return shown_evaluation(cast(Evaluation, document.plain() | {"results": results}))


def _result(row: dict[str, Any]) -> Result:
    parts = {key: list(map(_result, row[key])) for key in ("seeds", "variants") if row.get(key)}
    return Result(row | parts | ({"other": _result(row["other"])} if row.get("other") else {}))
