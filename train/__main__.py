"""The `zoobreak` command, which hands its arguments to the module of the subcommand."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from zoobreak import checkout
from zoobreak.train.console.interrupts import exit_at_once_on_ctrl_c

COMMANDS = {
    "train": "train any method, built-in or your own",
    "ppo": "the same as `train ppo`",
    "evaluate": "score an agent",
    "tournament": "play agents against each other",
    "exploit": "measure exploitability, the gain of a best response",
    "sweep": "run a grid of tasks, settings and seeds",
    "benchmark": "run a method on the tracks, beside the published results",
    "report": "rewrite the tables and plots of a sweep or a benchmark",
    "play": "play in the terminal",
    "replay": "turn a record into a page or a GIF",
}


def module_of(command: str) -> str:
    return f"zoobreak.train.{'run' if command == 'train' else command}"


def main() -> None:
    listing = "\n".join(f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="zoobreak",
        epilog=f"commands (each takes --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS)
    command = parser.parse_args(sys.argv[1:2]).command
    exit_at_once_on_ctrl_c()
    module = import_module(module_of(command))
    # As under `python -m`, a user's own agent may lie in the current folder.
    # It hides no library, but comes before a checkout of ours, whose short names are a last resort.
    ours = str(checkout.ROOT)
    is_listed = checkout.IN_CHECKOUT and ours in sys.path
    sys.path.insert(sys.path.index(ours) if is_listed else len(sys.path), str(Path.cwd()))
    module.main(sys.argv[2:])


if __name__ == "__main__":
    main()
