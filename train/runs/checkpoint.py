"""All that a run needs to go on exactly as if unbroken, in one file that is replaced whole."""

import random
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numba.core import event

from zoobreak.agents.networks.files import read_tensors, write_tensors
from zoobreak.agents.networks.state import pack, unpack
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs import older

MAX_CHECKPOINT_BYTES = 1 << 33
LONGEST_GAP = 60.0  # seconds between checkpoints


class Checkpoints:
    """Saves a method's objects now and then, and holds Ctrl-C back until that is safe."""

    def __init__(self, file: Path, objects: dict[str, Any], seconds: float) -> None:
        for name, one in objects.items():
            if not (isinstance(one, dict) or hasattr(one, "load_state_dict")):
                raise InputError(f"checkpoint: {name} must be a dict, or have a state_dict")
        self._file, self._objects, self._seconds = file, objects, seconds
        try:
            pack(self._states(), "", {})
        except TypeError as error:  # now, and not after the training
            raise InputError(f"checkpoint: it cannot hold {error}") from None
        self._compiling, self._has_warned = event.TimingListener(), False
        self._saved = self._asked = self._clock()
        self.is_asked_to_stop = False

    def save(self, decisions: int, log: dict[str, Any]) -> None:
        noise = random.getstate(), np.random.get_state(legacy=False), torch.get_rng_state()  # noqa: NPY002
        state = {"decisions": decisions, "log": log, "objects": self._states(), "noise": noise}
        arrays: dict[str, Array] = {}
        write_tensors(self._file, "checkpoint", {"state": pack(state, "", arrays)}, arrays)
        self._saved = self._clock()

    def load(self) -> tuple[int, dict[str, Any]] | None:
        """Restores the objects if there is a checkpoint, and returns its decisions and its log."""
        if not self._file.exists():
            return None
        try:
            about, arrays, _ = read_tensors(self._file, "checkpoint", MAX_CHECKPOINT_BYTES)
        except InputError as error:
            raise InputError(f"{error}. Without that file, the run begins anew") from None
        state = unpack(about.get("state"), arrays, torch.device("cpu"))
        state = state or older.checkpoint_state(about, arrays)
        for name, one in self._objects.items():
            (one.update if isinstance(one, dict) else one.load_state_dict)(state["objects"][name])
        setters: Any = random.setstate, np.random.set_state, torch.set_rng_state
        for restore, noise in zip(setters, state.get("noise", ()), strict=False):
            restore(noise)
        return state["decisions"], state["log"]

    def is_due(self) -> bool:
        """Says whether to save at this yield."""
        now = self._clock()
        waited, update, self._asked = now - self._saved, now - self._asked, now
        return waited >= self._seconds or waited + update >= max(LONGEST_GAP, self._seconds)

    def warn_if_late(self) -> None:
        if not self._has_warned and self._clock() - self._asked > LONGEST_GAP:
            self._has_warned = True
            cause = "no checkpoint for over a minute, as each must follow a whole update"
            warnings.warn(f"{cause}. A lower num_envs brings them sooner", stacklevel=1)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Defers Ctrl-C and SIGTERM, but not a second Ctrl-C."""

        def defer(number: int, _: object) -> None:
            if self.is_asked_to_stop and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.is_asked_to_stop = True

        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        usual = {number: signal.signal(number, defer) for number in numbers}
        try:
            with event.install_listener("numba:compile", self._compiling):
                yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)

    def _states(self) -> dict[str, Any]:
        return {k: v if isinstance(v, dict) else v.state_dict() for k, v in self._objects.items()}

    def _clock(self) -> float:
        """Leaves out the time of compiling, which fewer games would not shorten."""
        return time.monotonic() - (self._compiling.duration if self._compiling.done else 0)
