"""Output that nobody reads any more must not end the work that it tells of."""

import errno
import os
import sys
from contextlib import suppress
from typing import Any, TextIO, cast


def unbreakable(stream: TextIO | None, harmless: type[OSError] = OSError) -> TextIO:
    """Wraps a stream so that it discards output once it is closed or meets a `harmless` error."""
    return cast(TextIO, _Unbreakable(stream, harmless))


class _Unbreakable:
    def __init__(self, stream: TextIO | None, harmless: type[OSError]) -> None:
        self._stream, self._harmless = stream, harmless

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return self._stream is not None and not self._stream.closed and self._stream.isatty()

    def write(self, text: str) -> int:
        if self._stream is not None and not self._stream.closed:
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError as error:
                is_closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
                if not (is_closed_on_windows or isinstance(error, self._harmless)):
                    raise
                # Else the text stays in the buffer, and fails again when Python exits.
                with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                    os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        """Does nothing, as every write is flushed."""
