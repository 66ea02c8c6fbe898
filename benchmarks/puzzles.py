"""The reference rows of `puzzles_v0`, and how fast replies are asked for, read and generated."""

import asyncio
import time
import warnings

from zoobreak import agents
from zoobreak.agents import puzzles

DELAY = 0.05  # seconds for a reply
MEGABYTE = 2**20
FLOODS = ("stop ", "Move: ", "<think>", "\\boxed{", "```", '"move": "', "<a", "é1 ", "\u0301")
CONSTANT_ANSWERS = {
    "always flip": lambda row: "flip a token",
    "always stop": lambda row: "stop",
    "first of the menu": lambda row: row["moves"][0],
    "last of the menu": lambda row: row["moves"][-1],
}


def table_row(name, report):
    def cell(figures, key, form):
        low, high = figures[f"{key}_ci95"]
        return f"{figures[key]:{form}} ±{(high - low) / 2:{form}}"

    parts = [*report["by_kind"].values(), *report["by_difficulty"].values()]
    cells = [cell(report, "regret", ".4f"), cell(report, "best", ".2f"), f"{report['no_move']:.2f}"]
    return f"| {' | '.join([name, *cells, *(cell(part, 'regret', '.3f') for part in parts)])} |"


def seconds(work, *arguments, **settings):
    started = time.perf_counter()
    result = work(*arguments, **settings)
    return time.perf_counter() - started, result


def print_asking_times():
    calls = []

    def plain(prompt):
        calls.append(prompt)
        time.sleep(DELAY)
        return "1"

    def batched(prompts):
        calls.append(prompts)
        time.sleep(DELAY)
        return ["1"] * len(prompts)

    async def awaited(prompt):
        calls.append(prompt)
        await asyncio.sleep(DELAY)
        return "1"

    for game, rules in ("voila_lours", {}), ("pingvasion", {"num_players": 2, "rounds": 4}):
        agents.evaluate(agents.TextAgent(str, game, **rules), game, games=2, **rules)  # compiles
        for reply in plain, batched, awaited:
            agent = agents.TextAgent(reply, game, batched=reply is batched, **rules)
            calls.clear()
            taken, result = seconds(agents.evaluate, agent, game, games=64, **rules)
            print(f"64 games of {game}, {reply.__name__}: {taken:.2f} s", end=", ")
            print(f"{len(calls)} calls, wins {result.win_rate}")


def main():
    warnings.filterwarnings("ignore", ".*not trained for these rules")
    rows = puzzles.test_set()
    for name, answer in CONSTANT_ANSWERS.items():
        print(table_row(name, puzzles.report(rows, list(map(answer, rows)))))
    for name in "random", "scripted", "pretrained":
        print(table_row(f"`{name}`", puzzles.evaluate(name)))
    print(f"10,000 rows: {seconds(puzzles.generate, 10_000, 0)[0]:.1f} s")
    floods = (piece * (MEGABYTE // len(piece)) for piece in FLOODS)
    print(f"A megabyte: {max(seconds(puzzles.score, rows[0], text)[0] for text in floods):.2f} s")
    print_asking_times()


if __name__ == "__main__":
    main()
