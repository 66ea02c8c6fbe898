"""The keys of benchmark.json."""

from typing import TypedDict

from zoobreak.train.sweeps.report.format import Json

FORMAT = 1
METHOD, REFERENCE, BEST_KNOWN = "method", "reference", "best known"  # the kinds of row


class BenchmarkResults(TypedDict):
    """The results of the benchmark, as benchmark.json holds them. An unknown figure is None.

    - **A track** has `name`, `version`, the name of its `score`, `lower_is_better`, `budgets` by
      task (None where that is the length of the data), `rows` and `differences`. `curve_of` names
      the task of its curves, or is None where each point is a run with a budget of its own.
    - **A row** has `name`, `kind` ("method", "reference" or "best known"), `published`,
      `comparable`, the `caveats` that say why it is not, the headline `score` with `ci95`, the
      same two for each of its `parts` and `seeds` (with `seed`), and `simulated_per_move` in play.
    - **A method's row** has a `curve` of `steps`, `mean` and `ci95`, where other rows have a
      `level`. It also has its `observation`, its `settings` by task, the `source_sha256` of your
      modules, the releases of `zoobreak` that made its runs, and the means of their `cpu_seconds`,
      `decisions` by the method's count and `moves_played` by the engine's.
    - **A difference** is your row `name` minus the row `published`. It has `difference`, `ci95`,
      `comparable`, and a `verdict`: "clearly better", "clearly worse", "not clear" or, for one
      seed, "no interval".

    Attributes:
        zoobreak: The release that wrote the file.
        comparable: Whether every row is.
        failures: The `path` and the `error` of each.
    """

    format: int
    zoobreak: str
    seeds: list[int]
    comparable: bool
    tracks: list[Json]
    failures: list[Json]
