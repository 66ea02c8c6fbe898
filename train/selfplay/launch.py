"""Setting a run going."""

from train.runs.folder import RunFolder
from train.runs.settings import Settings
from train.runs.signals import deferred_signals


def launch(folder: RunFolder, settings: Settings, progress: bool) -> None:
    """Begins or resumes. The caller has checked the settings, and holds the folder's lock."""
    with deferred_signals(f"go on with --resume {folder}") as signals:
        if not folder.config.exists():
            folder.write_settings(settings)
        from train.selfplay.training import (
            complete,  # Torch takes seconds, so the config comes first.
        )

        complete(folder, settings, signals, progress)
