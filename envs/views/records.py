"""A game as plain JSON data, and back."""

import difflib
import os
import warnings
from collections.abc import Mapping
from typing import Annotated, Any

from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.files import read_json
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.inputs.validation import Schema, between, check_format

FORMAT = 1
_TYPO_LIKENESS = 0.75


class Forfeit(Schema):
    seat: Annotated[int, between(0, 99)]
    action: Annotated[int, between(0, 255)]


class GameRecord(Schema):
    format: Any
    game: str
    version: Any = 0
    options: dict[str, Any] = {}
    chance: list[Any]
    actions: list[Any]
    forfeit: Forfeit | None = None


def write_record(games: GameBatch, row: int) -> dict[str, Any]:
    outcomes, actions, forfeit = games.past(row)
    options = games.options_of(row)
    record = {
        "format": FORMAT,
        "game": games.game.name,
        "version": games.game.version,
        "options": options.plain(),
        "chance": games.game.write_chance(outcomes, options),
        "actions": actions,
    }
    if forfeit is not None:
        record["forfeit"] = {"seat": int(games.position(row).offender), "action": forfeit}
    return record


def read_record(record: object) -> tuple[GameRecord, str]:
    """Reads a record or its file. Also gives the name by which errors should call it."""
    source = "record"
    if isinstance(record, str | os.PathLike):
        source, record = printable(record), read_json(record)
    if not isinstance(record, Mapping):
        raise InputError(f"{source}: a record is a JSON object, not {quoted(record)}")
    names = {normalised(name) for name in GameRecord.model_fields}
    known = {key: value for key, value in record.items() if normalised(key) in names}
    check_format(known, FORMAT, source)
    _point_out_typos(record, source)
    return GameRecord.read(known, source), source


def _point_out_typos(record: Mapping[Any, Any], source: str) -> None:
    """Unknown keys are ignored, but one that resembles an absent key was probably meant as it."""
    spellings = {normalised(key): key for key in record}
    unknown = spellings.keys() - GameRecord.model_fields.keys()
    for name, field in GameRecord.model_fields.items():
        if name in spellings:
            continue
        for typo in difflib.get_close_matches(name, unknown, 1, _TYPO_LIKENESS):
            message = f"{source}: unknown key {quoted(spellings[typo])}. Did you mean {name!r}?"
            if field.is_required():
                raise InputError(message)
            warnings.warn(message, stacklevel=2)
