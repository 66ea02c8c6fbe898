"""A local worker. Jobs come on its input and outcomes leave on its output, both private pipes.

Its input closes however the sweep ends, even by SIGKILL. The worker then saves and leaves.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from train.sweeps.folder import GRACE_SECONDS
from train.sweeps.jobs import Job, attempt


def _listen(orders: BinaryIO, jobs: "queue.SimpleQueue[Job]") -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                jobs.put(pickle.load(orders))
    finally:
        signal.raise_signal(signal.SIGTERM)  # Training saves first; all else ends at once.
        time.sleep(GRACE_SECONDS)
        os._exit(1)


def main(root: Path) -> None:
    # What an agent prints or reads must not touch the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders, jobs), daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        while True:
            pickle.dump(attempt(jobs.get(), root), answers)
            answers.flush()
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
