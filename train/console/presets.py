"""Finding the files that commands take by a path or by the name of a preset in configs/."""

import os
from pathlib import Path
from typing import Any

from zoobreak import configs
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.files import PathLike, read_yaml
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import Schema, check_format, is_list

FORMAT = 1
PRESETS = Path(configs.__file__).parent


class _VariantsFile(Schema):
    format: int = FORMAT
    variants: Any


def find_config(name: PathLike, folders: tuple[str, ...] = ("", "pretrained")) -> Path:
    """Finds a file, or the preset in these folders of configs/ that has this name in the first."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"name a file or a preset, not {quoted(name)}; settings go in as keywords")
    if (path := Path(name)).is_file():
        return path
    presets = {
        preset.relative_to(PRESETS / folders[0]).with_suffix("").as_posix(): preset
        for folder in folders
        for preset in sorted((PRESETS / folder).glob("*.yaml"))
    }
    try:
        return presets[choose(os.fspath(name).removesuffix(".yaml"), presets, "preset")]
    except InputError as error:
        raise InputError(f"no file {printable(path)}, and {error}") from None


def is_preset(path: Path) -> bool:
    return path.resolve().parent == PRESETS.resolve()


def read_variants(given: Any) -> Any:
    """Returns the list in a file or a preset. All else is left for `read_rule_sets` to check."""
    if not isinstance(given, str | os.PathLike):
        return given
    path = find_config(given, ("variants",))
    stored = read_yaml(path)
    if isinstance(stored, dict):
        check_format(stored, FORMAT, path)
        stored = _VariantsFile.read(stored, path).variants
    if not is_list(stored) or not stored:
        raise InputError(
            f"{printable(path)}: it must list variants, as in `- {{paws: 2}}`, not {quoted(stored)}"
        )
    return stored
