"""The task `zoobreak/puzzles`. Inspect imports this module through an entry point."""

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from zoobreak.agents.puzzles.positions import test_set
from zoobreak.agents.puzzles.scoring import Grade, grade, summary

_METADATA = ("kind", "difficulty", "moves", "values", "rules")


@task
def puzzles() -> Task:
    """Grades each reply to the frozen `puzzles_v0` by its exact regret."""
    samples = [
        Sample(
            input=row["prompt"],
            target=[name for name in row["moves"] if grade(row, name).best],
            id=row["id"],
            metadata={key: row[key] for key in _METADATA},
        )
        for row in test_set()
    ]
    return Task(MemoryDataset(samples, "puzzles_v0"), scorer=exact_regret(), version=0)


@metric(scores="unreduced")  # Reducers such as pass_at_k would turn a regret into 0 or 1.
def figures() -> Metric:
    """Flattens the report, to names such as `regret`, `regret_low` and `tile/best`."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:  # Inspect asks before the first reply too.
            return {}
        grades = [Grade(**one.score.as_dict()) for one in scores]
        report = summary([one.sample_metadata | {"id": one.sample_id} for one in scores], grades)
        parts = report["by_kind"] | report["by_difficulty"]
        flat: dict[str, float] = {}
        for prefix, part in [("", report), *((f"{name}/", part) for name, part in parts.items())]:
            values = (part["regret"], *part["regret_ci95"], part["best"], *part["best_ci95"])
            names = (f"{name}{end}" for name in ("regret", "best") for end in ("", "_low", "_high"))
            flat |= {prefix + name: value for name, value in zip(names, values, strict=True)}
            flat[f"{prefix}no_move"] = part["no_move"]
        return flat

    return compute


@scorer(metrics=[figures()])
def exact_regret() -> Scorer:
    """Reads a reply as `puzzles.score` does."""

    async def score(state: TaskState, target: Target) -> Score:
        row = state.metadata | {"prompt": "<think>" if _may_be_a_draft(state.output) else ""}
        return Score(value=grade(row, state.output.completion)._asdict())

    return score


def _may_be_a_draft(output: ModelOutput) -> bool:
    """A chat template that we cannot see may have opened reasoning, which the limit cut off."""
    if not output.choices or output.stop_reason not in ("max_tokens", "model_length"):
        return False
    return not any(part.type == "reasoning" for part in output.message.content_list)
