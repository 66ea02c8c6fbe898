"""A game as plain JSON data, and back."""

import difflib
import os
import warnings
from collections.abc import Mapping
from typing import Annotated, Any

from envs._engine.core import Core
from envs._input.errors import InputError, printable, quoted
from envs._input.files import read_json
from envs._input.models import Model, between, check_format
from envs._input.names import folded

FORMAT = 1
_TYPO_LIKENESS = 0.75


class Forfeit(Model):
    seat: Annotated[int, between(0, 99)]
    action: Annotated[int, between(0, 255)]


class GameRecord(Model):
    format: Any
    game: str
    version: Any = 0
    options: dict[str, Any] = {}  # noqa: RUF012
    chance: list[Any]
    actions: list[Any]
    forfeit: Forfeit | None = None


def write_record(core: Core, row: int) -> dict[str, Any]:
    outcomes, actions, forfeit = core.past(row)
    record = {
        "format": FORMAT,
        "game": core.game.name,
        "version": core.game.version,
        "options": core.options.plain(),
        "chance": core.game.write_chance(outcomes, core.options),
        "actions": actions,
    }
    if forfeit is not None:
        record["forfeit"] = {"seat": int(core.position(row).offender), "action": forfeit}
    return record


def read_record(record: object) -> tuple[GameRecord, str]:
    """Reads a record or its file. Also gives the name by which errors should call it."""
    source = "record"
    if isinstance(record, str | os.PathLike):
        source, record = printable(record), read_json(record)
    if not isinstance(record, Mapping):
        raise InputError(f"{source}: a record is a JSON object, not {quoted(record)}")
    names = {folded(name) for name in GameRecord.model_fields}
    known = {key: value for key, value in record.items() if folded(key) in names}
    check_format(known, FORMAT, source)
    _point_out_typos(record, source)
    return GameRecord.read(known, source), source


def _point_out_typos(record: Mapping[Any, Any], source: str) -> None:
    """Unknown keys are ignored, but one that resembles an absent key was probably meant as it."""
    spellings = {folded(key): key for key in record}
    unknown = spellings.keys() - GameRecord.model_fields.keys()
    for name, field in GameRecord.model_fields.items():
        if name in spellings:
            continue
        for typo in difflib.get_close_matches(name, unknown, 1, _TYPO_LIKENESS):
            message = f"{source}: unknown key {quoted(spellings[typo])}. Did you mean {name!r}?"
            if field.is_required():
                raise InputError(message)
            warnings.warn(message, stacklevel=2)
