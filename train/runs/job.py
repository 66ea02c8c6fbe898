"""A request with the place of its result, and the one rule for reusing what is there.

A stored result, finished or not, is used if its request and its code are those that are asked for
now. Any other moves to `_superseded/`, and comes back from there when it is asked for again.
"""

import glob
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import read_results, write_json
from zoobreak.envs.inputs.folders import holding_lock
from zoobreak.envs.inputs.modules import Code
from zoobreak.envs.inputs.validation import check_format
from zoobreak.train.console.outputs import locked
from zoobreak.train.runs import inputs, older
from zoobreak.train.runs.record import CHECKPOINT, CONFIG, FORMAT, POLICY, RECORD, Record
from zoobreak.train.runs.request import Request

SUPERSEDED, _HELD_OUT = "_superseded", "_held_out"


class DamagedError(InputError):
    """A stored result cannot be read."""


@dataclass(frozen=True)
class Place:
    """Where a result lies: a run's folder, or the JSON file of a finished agent's score.

    `root` is the folder of a sweep. A single run is its own root, with an empty `path`.
    """

    root: Path
    path: str = ""

    @property
    def is_run(self) -> bool:
        return not self.path.endswith(".json")

    @property
    def file(self) -> Path:
        return self.root / self.path / RECORD if self.is_run else self.root / self.path

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def held_out_file(self) -> Path:
        """Where a run's held-out curves lie until it ends, as its method must not see them."""
        return self.root / _HELD_OUT / f"{self.path}.json"

    def locked(self) -> AbstractContextManager[None]:
        if self.is_run:
            return locked(self.folder, "run")
        return holding_lock(self.file.with_name(f".{self.file.name}.lock"), "evaluation")

    def contents(self) -> list[Path]:
        """Lists the files and folders of the result, with its record last."""
        paths = self.folder.glob("*") if self.is_run else filter(Path.exists, [self.file])
        apart = (".lock", SUPERSEDED, inputs.FOLDER)
        ours = (path for path in paths if not path.name.startswith(apart))
        return sorted(ours, key=lambda path: path == self.file)

    def read(self) -> Record | None:
        """Returns None if it holds no result, not even an unfinished one."""
        names = (CONFIG, CHECKPOINT, POLICY) if self.is_run else ()
        if not any(file.exists() for file in (self.file, *map(self.folder.joinpath, names))):
            return None
        content = None
        try:
            content = read_results(self.file) if self.file.exists() else {}
            is_today = "zoobreak" in content or content.get("format", FORMAT) != FORMAT
            record = (Record.read if is_today else older.upgraded)(content, self.file)
            if not record.result and self.held_out_file.exists():
                hidden = read_results(self.held_out_file)
                curves = {key: hidden[key] for key in ("curve", "losses")}
                record = Record.read(dict(record) | curves, self.held_out_file)
        except (InputError, LookupError, TypeError, AttributeError) as error:
            if isinstance(content, dict):
                check_format(content, FORMAT, self.file)
            cause = error if isinstance(error, InputError) else f"{self.file} is damaged"
            raise DamagedError(printable(cause)) from None
        return record

    def write(self, record: Record) -> None:
        content, hides = record.plain(), bool(record.request.held_out and not record.result)
        self.folder.mkdir(parents=True, exist_ok=True)
        if hides:
            self.held_out_file.parent.mkdir(parents=True, exist_ok=True)
            write_json(self.held_out_file, {key: content[key] for key in ("curve", "losses")})
        write_json(self.file, content | ({"curve": [], "losses": {}} if hides else {}))
        if not hides:
            self.held_out_file.unlink(missing_ok=True)

    def move_to(self, other: "Place") -> None:
        moves = {p: other.folder / p.name if self.is_run else other.file for p in self.contents()}
        if self.held_out_file.exists():
            moves = {self.held_out_file: other.held_out_file} | moves
        for source, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)

    def superseded(self) -> list["Place"]:
        """Lists the places of the results that have moved away from here, and last a free one."""
        suffix = "" if self.is_run else ".json"
        stem = f"{SUPERSEDED}/{self.path.removesuffix(suffix) or 'run'}."
        taken = (path.name.removesuffix(suffix) for path in self.root.glob(f"{glob.escape(stem)}*"))
        numbers = sorted(int(n) for name in taken if (n := name.rpartition(".")[2]).isdigit())
        return [
            Place(self.root, f"{stem}{n}{suffix}") for n in (*numbers, max(numbers, default=0) + 1)
        ]


@dataclass(frozen=True, eq=False)
class Job:
    place: Place
    request: Request

    def changes(self, code: Code, place: Place | None = None) -> str | None:
        """Says how the stored result differs from the one asked for. None if there is none."""
        try:
            record = (place or self.place).read()
        except DamagedError as error:
            return str(error)
        if record is None:
            return None
        if record.zoobreak is None:  # Releases before 0.4.0 stored a path as it was spelt.
            old, new = record.request.settings, self.request.settings
            old |= {k: new[k] for k in old.keys() & new.keys() if str(Path(str(old[k]))) == new[k]}
        return record.request.changes(self.request) or code.changes(record.sources)

    def is_done(self, code: Code) -> bool:
        return self.changes(code) == "" and bool((record := self.place.read()) and record.result)

    def settle(self, code: Code) -> str:
        """Leaves in its place only a result that may be used. Says why another had to move away.

        The caller holds the place's lock.
        """
        if (changes := self.changes(code)) == "":
            return ""
        *earlier, free = self.place.superseded()
        match = next((one for one in reversed(earlier) if self.changes(code, one) == ""), None)
        if changes or match:
            self.place.move_to(free)
        if match:
            match.move_to(self.place)
            with suppress(OSError):
                match.folder.rmdir()
        return changes or ""
